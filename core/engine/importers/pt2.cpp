#include "core/base/zip_archive.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/module_trail.h"
#include "core/engine/importers/program.h"
#include "core/engine/importers/pt2_arguments.h"

#include <cmath>

namespace loupe {
namespace {

constexpr std::string_view kAtenTarget = "torch.ops.aten.";

/// One run of an exported graph.
class ExportedRun {
public:
    /// `batch` is the size that the graph has baked in, if that is not 1.
    ExportedRun(Recorder& recorder, std::int64_t batch)
        : m_recorder(recorder), m_batch(batch), m_trail(recorder) {}

    std::vector<c10::IValue> runGraph(const Json& graph, ExportedValues values) {
        for (const Json& node : graph.at("nodes")) {
            followModules(member(member(node, "metadata"), "nn_module_stack"));
            const std::vector<c10::IValue> results = runNode(node, values);
            for (std::size_t index = 0; index < std::min(results.size(), node.at("outputs").size());
                 ++index) {
                store(node["outputs"][index], results[index], values);
            }
        }
        std::vector<c10::IValue> outputs;
        for (const Json& output : graph.at("outputs")) {
            outputs.push_back(exportedArgument(output, values));
        }
        return outputs;
    }

    /// `stack` is "key,path,class;…" from the outermost module in. A second call of a module has another key.
    void followModules(const Json& stack) {
        if (!stack.is_string() || stack.get<std::string>().starts_with("_empty")) {
            return;
        }
        std::vector<ModuleTrail::Call> calls;
        for (const std::string_view entry : split(stack.get_ref<const std::string&>(), ";")) {
            if (const auto parts = split(entry, ","); parts.size() > 1 && !parts[1].empty()) {
                calls.push_back({std::string(parts[1]), std::string(parts[0])});
            }
        }
        m_trail.moveTo(calls);
    }

private:
    std::vector<c10::IValue> runNode(const Json& node, const ExportedValues& values) {
        const std::string target = node.at("target");
        const Json& inputs = node.at("inputs");
        if (contains(target, "._assert") || contains(target, "sym_constrain")) {
            return {};
        }
        if (target.ends_with("wrap_with_set_grad_enabled") || target.ends_with("wrap_with_autocast")) {
            return runWrapped(inputs, values);
        }
        if (!target.starts_with("torch.ops.")) {
            const auto operand = [&](const Json& input) {
                return exportedArgument(input.at("arg"), values).toScalar().toDouble();
            };
            const auto result = sizeArithmetic(target, operand(inputs.front()), operand(inputs.back()));
            return {result ? *result : throw m_recorder.unsupported(target)};
        }
        const auto op = target.starts_with(kAtenTarget)
                            ? findOperator("aten::" + target.substr(kAtenTarget.size()))
                            : std::nullopt;
        if (!op) {
            throw m_recorder.unsupported(target);
        }
        torch::jit::Stack stack = bindExportedArguments(op->schema(), inputs, values);
        shrinkBatch(op->operator_name().name, stack);
        m_recorder.call(*op, stack);
        if (!stack.empty()) {
            m_trail.noteResult(stack.front());
        }
        return stack;
    }

    /// A block under torch.no_grad() or autocast is a graph of its own, and its operands follow it.
    std::vector<c10::IValue> runWrapped(const Json& inputs, const ExportedValues& values) {
        auto input = std::ranges::find_if(
            inputs, [](const Json& each) { return each.at("arg").contains("as_graph"); });
        const Json& graph =
            (input == inputs.end() ? inputs.at(0) : *input).at("arg").at("as_graph").at("graph");
        ExportedValues inner;
        for (const Json& parameter : graph.at("inputs")) {
            store(parameter, exportedArgument(inputs.at(++input - inputs.begin()).at("arg"), values), inner);
        }
        return runGraph(graph, std::move(inner));
    }

    void shrinkBatch(const std::string& op, torch::jit::Stack& stack) const {
        const bool takesSizes =
            op == "aten::view" || op == "aten::reshape" || op == "aten::expand" || op == "aten::_unsafe_view";
        if (m_batch > 1 && takesSizes && stack[1].isIntList() && stack[0].toTensor().size(0) == 1) {
            Shape sizes = stack[1].toIntVector();
            sizes.at(0) = sizes.at(0) == m_batch ? 1 : sizes[0];
            stack[1] = sizes;
        }
    }

    static void store(const Json& output, const c10::IValue& value, ExportedValues& values) {
        const Json& named = output.front();
        if (named.is_array()) {
            for (std::size_t index = 0; index < named.size(); ++index) {
                values[named[index].at("name")] = value.toListRef().at(index);
            }
        } else if (named.contains("name")) {
            values[named["name"]] = value;
        } else if (named.contains("as_name")) {
            const bool isWhole = output.contains("as_sym_int") && value.isDouble();
            values[named["as_name"]] =
                isWhole ? c10::IValue(static_cast<std::int64_t>(std::llround(value.toDouble()))) : value;
        }
    }

    Recorder& m_recorder;
    std::int64_t m_batch;
    ModuleTrail m_trail;
};

Json readExportedModule(const Path& path, const Progress& progress) {
    const ZipArchive archive(openFile(path), progress);
    for (const std::string& name : archive.names()) {
        if ((contains(name, "models/") && name.ends_with(".json")) ||
            name.ends_with("serialized_exported_program.json")) {
            return parseJson(archive.description(name).readAll(), "its graph").at("graph_module");
        }
    }
    throw damagedFile("it has no graph");
}

/// Returns the batch size that is baked in.
std::int64_t describeExportedInput(const Json& meta, Program& program) {
    std::vector<bool> isSymbolic;
    for (const Json& size : meta.at("sizes")) {
        isSymbolic.push_back(!size.contains("as_int"));
        program.example.push_back((isSymbolic.back() ? size.at("as_expr").at("hint") : size).at("as_int"));
    }
    program.takesOtherSizes =
        isSymbolic.size() > 1 && std::count(isSymbolic.begin() + 1, isSymbolic.end(), true) > 0;
    if (program.example.size() != 2 &&
        program.example.size() != 4) { // the first of three may be the channels
        return 1;
    }
    const std::int64_t batch = std::exchange(program.example[0], 1);
    return isSymbolic[0] ? 1 : batch;
}

/// The program's outputs also have the buffers that it changes. A dict's keys are in the specification of its
/// tree.
std::vector<ProgramOutput> userOutputs(const Json& module, std::vector<c10::IValue> all) {
    std::vector<ProgramOutput> outputs;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (module.at("signature").at("output_specs").at(index).contains("user_output")) {
            outputs.push_back({"", std::move(all[index])});
        }
    }
    const Json tree =
        Json::parse(module.at("module_call_graph").at(0).at("signature").at("out_spec").get<std::string>());
    const Json& context = member(tree.at(1), "context");
    const Json keys = context.is_string() ? Json::parse(context.get<std::string>(), nullptr, false) : Json();
    // A key that holds several tensors ends what can be told of the places.
    const Json& children = member(tree.at(1), "children_spec");
    for (std::size_t place = 0;
         keys.is_array() && place < std::min({keys.size(), children.size(), outputs.size()}) &&
         keys[place].is_string() && member(children[place], "type").is_null();
         ++place) {
        outputs[place].name = keys[place];
    }
    return outputs;
}

} // namespace

Program readExportedProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress) {
    const auto module = std::make_shared<const Json>(readExportedModule(checkpoint.path, progress));
    std::unordered_map<std::string, const StoredTensor*> stored;
    for (const NamedTensor& named : checkpoint.tensors) {
        stored[named.name] = named.tensor.get();
    }
    ExportedValues weights;
    std::vector<std::string> inputs;
    for (const Json& specification : module->at("signature").at("input_specs")) {
        progress.report("Loading the weights", weights.size(), stored.size());
        const std::string kind = specification.begin().key();
        const Json& argument = member(specification.front(), "arg");
        if (kind == "user_input" && argument.contains("as_tensor")) {
            inputs.push_back(argument["as_tensor"].at("name"));
        } else if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
            const std::string name = specification.front().at(kind + "_name");
            weights[argument.at("name")] =
                stored[name] != nullptr
                    ? readForComputing(*stored[name]).to(device)
                    : throw damagedFile(fmt::format("it lacks the tensor {}", inQuotes(name)));
        }
    }
    if (inputs.size() != 1) {
        throw Error(
            fmt::format("the model takes {}, not one picture", formatCount(std::ssize(inputs), "tensor")),
            "Wrap it in a module whose forward takes the picture alone, and export that.");
    }
    Program program{"Exported model"};
    const std::int64_t batch =
        describeExportedInput(module->at("graph").at("tensor_values").at(inputs.front()), program);
    program.run = [module, weights, name = inputs.front(), batch](Recorder& recorder,
                                                                  const at::Tensor& input) {
        ExportedValues values = weights;
        values[name] = input;
        ExportedRun run(recorder, batch);
        std::vector<c10::IValue> outputs = run.runGraph(module->at("graph"), std::move(values));
        run.followModules("");
        return userOutputs(*module, std::move(outputs));
    };
    return program;
}

} // namespace loupe
