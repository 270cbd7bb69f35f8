#include "core/base/lists.h"
#include "core/checkpoint/formats/archives.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/fused_attention.h"
#include "core/engine/importers/program.h"
#include "core/engine/importers/script_loading.h"

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/serialization/import.h>

#include <array>
#include <span>
#include <unordered_map>

namespace loupe {
namespace {

namespace jit = torch::jit;

constexpr int kDeepestScriptCall = 200;
constexpr std::int64_t kMostScriptSteps = 5'000'000;

/// Statements that compute nothing for us: messages, and the blocks that switch gradients off.
constexpr auto kSkippedStatements =
    std::to_array<std::string_view>({"aten::warn", "prim::Print", "prim::Enter", "prim::Exit",
                                     "aten::set_grad_enabled", "prim::Uninitialized"});

/// The statements that build and take apart containers have no operator.
bool runContainerStatement(jit::Node& node, jit::Stack& stack) {
    switch (node.kind()) {
    case jit::prim::ListConstruct: {
        c10::impl::GenericList list(node.output()->type()->containedType(0));
        std::ranges::for_each(stack, [&](const c10::IValue& item) { list.push_back(item); });
        stack = {list};
        return true;
    }
    case jit::prim::DictConstruct: {
        c10::impl::GenericDict dict(node.output()->type()->containedType(0),
                                    node.output()->type()->containedType(1));
        for (std::size_t key = 0; key + 1 < stack.size(); key += 2) {
            dict.insert_or_assign(stack[key], stack[key + 1]);
        }
        stack = {dict};
        return true;
    }
    case jit::prim::TupleConstruct:
        stack = {c10::ivalue::Tuple::create(stack)};
        return true;
    case jit::prim::ListUnpack:
        stack = stack.front().toListRef().vec();
        return true;
    case jit::prim::TupleUnpack:
        stack = stack.front().toTupleRef().elements().vec();
        return true;
    case jit::prim::CreateObject: {
        const auto type = node.output()->type()->expect<c10::ClassType>();
        stack = {c10::ivalue::Object::create(c10::StrongTypePtr(type->compilation_unit(), type),
                                             type->numAttributes())};
        return true;
    }
    default:
        return false;
    }
}

/// Walks a module's own code, and so sees which module each call belongs to. LibTorch's interpreter would
/// not let us refuse an operator.
class ScriptRun {
public:
    explicit ScriptRun(Recorder& recorder) : m_recorder(recorder) {}

    ScriptRun(const jit::Module& root, Recorder& recorder) : m_recorder(recorder) {
        for (const auto& [name, module] : root.named_modules()) {
            m_names.try_emplace(module._ivalue().get(), name);
        }
        m_current = root._ivalue().get();
    }

    c10::IValue callFunction(jit::Function& function, const jit::Stack& arguments) {
        if (++m_depth > kDeepestScriptCall) {
            throw m_recorder.failure("its calls nest too deeply");
        }
        Frame frame;
        const jit::Stack results =
            runBlock(*jit::toGraphFunction(function).graph()->block(), arguments, frame);
        --m_depth;
        return results.at(0);
    }

private:
    using Frame = std::unordered_map<const jit::Value*, c10::IValue>;

    static jit::Stack valuesOf(c10::ArrayRef<jit::Value*> names, const Frame& frame) {
        jit::Stack values;
        std::ranges::transform(names, std::back_inserter(values),
                               [&](const jit::Value* name) { return frame.at(name); });
        return values;
    }

    static void assign(c10::ArrayRef<jit::Value*> names, const jit::Stack& values, Frame& frame) {
        for (std::size_t index = 0; index < names.size(); ++index) {
            frame[names[index]] = values.at(index);
        }
    }

    jit::Stack runBlock(jit::Block& block, const jit::Stack& arguments, Frame& frame) {
        if (++m_steps > kMostScriptSteps) {
            throw m_recorder.failure("it loops without end");
        }
        assign(block.inputs(), arguments, frame);
        for (jit::Node* node : block.nodes()) {
            const jit::Stack results = runStatement(*node, valuesOf(node->inputs(), frame), frame);
            if (results.size() != node->outputs().size()) {
                throw m_recorder.failure(
                    fmt::format("it unpacks {} values into {}", results.size(), node->outputs().size()));
            }
            assign(node->outputs(), results, frame);
        }
        return valuesOf(block.outputs(), frame);
    }

    /// The stack holds the most turns, the condition, and the values that are carried from turn to turn.
    jit::Stack runLoop(jit::Block& body, jit::Stack stack, Frame& frame) {
        const std::int64_t turns = stack.front().toInt();
        stack.erase(stack.begin());
        for (std::int64_t turn = 0; turn < turns && stack.front().toBool(); ++turn) {
            stack.front() = turn;
            stack = runBlock(body, stack, frame);
        }
        return {stack.begin() + 1, stack.end()};
    }

    c10::IValue callMethod(const std::string& method, const jit::Stack& arguments) {
        const c10::ivalue::Object* object = arguments.front().toObject().get();
        const auto name = m_names.find(object);
        if (name == m_names.end() || object == m_current) {
            return callFunction(object->type()->getMethod(method), arguments);
        }
        const auto* outer = std::exchange(m_current, object);
        m_recorder.enter(name->second);
        c10::IValue result = callFunction(object->type()->getMethod(method), arguments);
        m_recorder.leave(result);
        m_current = outer;
        return result;
    }

    jit::Stack runStatement(jit::Node& node, jit::Stack stack, Frame& frame) {
        switch (node.kind()) {
        case jit::prim::Constant:
            return {jit::toIValue(node.output()).value_or(c10::IValue())};
        case jit::prim::If:
            return runBlock(*node.blocks().at(stack.front().toBool() ? 0 : 1), {}, frame);
        case jit::prim::Loop:
            return runLoop(*node.blocks().front(), std::move(stack), frame);
        case jit::prim::CallMethod:
            return {callMethod(node.s(jit::attr::name), stack)};
        case jit::prim::CallFunction:
            return {callFunction(*node.input(0)->type()->expectRef<c10::FunctionType>().function(),
                                 {stack.begin() + 1, stack.end()})};
        case jit::prim::GetAttr:
            return {stack.front().toObjectRef().getAttr(node.s(jit::attr::name))};
        case jit::prim::SetAttr:
            stack.front().toObjectRef().setAttr(node.s(jit::attr::name), stack.back());
            return {};
        case jit::prim::RaiseException:
            throw m_recorder.failure(stack.front().isString() ? printable(stack.front().toStringRef())
                                                              : "it raised an exception");
        case jit::prim::unchecked_cast:
            return stack;
        case jit::prim::isinstance:
            return {std::ranges::any_of(node.tys(jit::attr::types), [&](const c10::TypePtr& type) {
                return stack.front().type()->isSubtypeOf(*type);
            })};
        default:
            return runContainerStatement(node, stack) ? stack : runOperator(node, std::move(stack));
        }
    }

    jit::Stack runOperator(jit::Node& node, jit::Stack stack) {
        const std::string name = node.kind().toQualString();
        if (std::ranges::count(kSkippedStatements, name) > 0) {
            return jit::Stack(node.outputs().size());
        }
        if (name == "aten::is_grad_enabled" || name == "prim::requires_grad") {
            return {true}; // so that modules take the path that has a derivative
        }
        const c10::FunctionSchema* schema = node.maybeSchema();
        if (schema == nullptr) {
            throw m_recorder.unsupported(name);
        }
        if (!expandFusedAttention(name, stack, m_recorder)) {
            const bool isTwin = contains(schema->overload_name(), "hacked_twin");
            if (const auto op =
                    findOperator(isTwin ? name + ".Tensor" : c10::toString(schema->operator_name()))) {
                m_recorder.call(*op, isTwin ? withOptionalIndices(stack) : stack);
            } else {
                runScriptOperator(node, stack);
            }
        }
        return stack;
    }

    static jit::Stack& withOptionalIndices(jit::Stack& stack) {
        c10::List<std::optional<at::Tensor>> indices;
        for (const c10::IValue& index : stack.at(1).toListRef()) {
            indices.push_back(index.toTensor());
        }
        stack[1] = indices;
        return stack;
    }

    /// TorchScript's own operators work on numbers, lists and shapes. None may make a tensor from the input.
    void runScriptOperator(jit::Node& node, jit::Stack& stack) {
        const std::string name = node.kind().toQualString();
        const bool readsInput = std::ranges::any_of(stack, [&](const c10::IValue& value) {
            return value.isTensor() && m_recorder.dependsOnInput(value);
        });
        m_recorder.refuseUnsafe(name, readsInput);
        if (name == "aten::cuda" || name == "aten::cpu" || name == "prim::data") {
            return;
        }
        if (node.schema().is_vararg()) {
            stack.emplace_back(std::ssize(stack));
        }
        try {
            node.getOperation()(stack);
        } catch (const std::exception&) {
            throw m_recorder.failure(currentError().cause());
        }
        if (name == "aten::tensor" || name == "aten::as_tensor") {
            stack.front() = stack.front().toTensor().to(m_recorder.input().device());
        }
        if (readsInput && std::ranges::any_of(stack, [&](const c10::IValue& value) {
                return value.isTensor() && !m_recorder.dependsOnInput(value);
            })) {
            throw m_recorder.unsupported(name);
        }
    }

    Recorder& m_recorder;
    std::unordered_map<const c10::ivalue::Object*, std::string> m_names;
    const c10::ivalue::Object* m_current = nullptr;
    int m_depth = 0;
    std::int64_t m_steps = 0;
};

std::vector<ProgramOutput> flattenedOutputs(const c10::IValue& output) {
    std::vector<ProgramOutput> parts;
    if (output.isGenericDict()) {
        for (const auto& entry : output.toGenericDict()) {
            parts.push_back({entry.key().isString() ? entry.key().toStringRef() : "", entry.value()});
        }
    } else if (output.isTuple() || output.isList()) {
        for (const c10::IValue& item :
             output.isList() ? output.toListRef().vec() : output.toTupleRef().elements().vec()) {
            parts.push_back({"", item});
        }
    } else {
        parts.push_back({"", output});
    }
    return parts;
}

WeightOrigins originsOfScript(const jit::Module& module) {
    WeightOrigins origins;
    std::set<const void*> seen; // tied weights
    const auto add = [&](const auto& tensors, bool isLearnt) {
        for (const auto& [name, tensor] : tensors) {
            if (tensor.defined() && tensor.has_storage() && seen.insert(tensor.const_data_ptr()).second) {
                origins.add(tensor, name, isLearnt);
            }
        }
    };
    add(module.named_parameters(), true);
    add(module.named_buffers(), false);
    return origins;
}

jit::Module loadSafely(const Path& path, at::Device device, const Progress& progress) {
    Recorder recorder({1}, device, progress);
    recorder.enter("__setstate__");
    return loadScript(path, device, [&](jit::Function& restore, const jit::Stack& arguments) {
        ScriptRun(recorder).callFunction(restore, arguments);
    });
}

class LoadedScript {
public:
    LoadedScript(const Path& path, at::Device device, const Progress& progress)
        : m_module(loadSafely(path, device, progress)), m_origins(originsOfScript(m_module)),
          m_wasTraining(m_module.hasattr("training") && m_module.attr("training").toBool() &&
                        m_module.get_method("forward").graph()->toString().find("training") !=
                            std::string::npos) {
        for (jit::Module part : m_module.modules()) {
            if (part.hasattr("training")) {
                part.setattr("training", false);
            }
        }
    }

    std::string title() const { return m_module.type()->name().value_or("TorchScript").name(); }

    /// Of forward(): the first, and those after it that have no default.
    std::vector<std::string> inputNames() const {
        std::vector<std::string> names;
        for (const c10::Argument& parameter : parameters()) {
            if (names.empty() || !parameter.default_value()) {
                names.push_back(parameter.name());
            }
        }
        return names;
    }

    std::vector<ProgramOutput> run(Recorder& recorder, const jit::Stack& inputs) const {
        recorder.nameWeights(m_origins);
        if (m_wasTraining) {
            recorder.noteTraining();
        }
        jit::Stack arguments{m_module._ivalue()};
        append(arguments, inputs);
        for (std::size_t place = inputs.size(); place < parameters().size(); ++place) {
            arguments.push_back(parameters()[place].default_value().value());
        }
        return flattenedOutputs(
            ScriptRun(m_module, recorder).callFunction(m_module.get_method("forward").function(), arguments));
    }

private:
    std::span<const c10::Argument> parameters() const {
        return std::span(m_module.get_method("forward").function().getSchema().arguments()).subspan(1);
    }

    jit::Module m_module;
    WeightOrigins m_origins;
    bool m_wasTraining;
};

} // namespace

Program readScriptProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress) {
    const auto script = std::make_shared<const LoadedScript>(checkpoint.path, device, progress);
    if (script->inputNames().size() != 1) {
        throw Error(fmt::format("the model takes {} inputs, not one picture", script->inputNames().size()),
                    "Wrap it in a module whose forward takes the picture alone, and save that.");
    }
    const std::vector<NamedTensor> traced = tracedInputsOf(checkpoint.path, progress);
    const Shape example = traced.empty() ? Shape() : traced.front().tensor->shape;
    return {.title = script->title(),
            .run = [script](Recorder& recorder,
                            const at::Tensor& input) { return script->run(recorder, {input}); },
            .example = example,
            .takesOtherSizes = example.size() != 2};
}

AnyInputProgram readAnyScriptProgram(const Checkpoint& checkpoint, at::Device device,
                                     const Progress& progress) {
    const auto script = std::make_shared<const LoadedScript>(checkpoint.path, device, progress);
    const std::vector<NamedTensor> traced = tracedInputsOf(checkpoint.path, progress);
    const std::vector<std::string> names = script->inputNames();
    if (names.size() != std::max<std::size_t>(traced.size(), 1)) {
        throw Error(
            fmt::format("the file does not say what its {} are", formatCount(std::ssize(names), "input")),
            "Save it with torch.jit.trace or torch.export, which keep their shapes.");
    }
    const Shape usual = traced.empty() ? Shape() : traced.front().tensor->shape;
    const auto record = [=](const Shape& first, const Progress& recording) {
        ExampleTensors examples;
        jit::Stack inputs;
        for (const std::string& name : names) {
            const StoredTensor stated = traced.empty() ? StoredTensor() : *traced[inputs.size()].tensor;
            addExample(examples, name, stated.shape == usual ? first : stated.shape,
                       computingTypeOf(stated.dtype), device);
            inputs.emplace_back(examples.back().second);
        }
        Recorder recorder(examples, recording);
        return recorder.finish(script->run(recorder, inputs));
    };
    return {script->title(), usual, record};
}

} // namespace loupe
