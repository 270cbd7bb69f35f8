#include "core/base/zip_archive.h"
#include "core/engine/graph/tensors.h"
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
    ExportedRun(Recorder& recorder, std::int64_t batch) : m_recorder(recorder), m_batch(batch) {}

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
        std::vector<std::string> wanted;
        for (const std::string_view entry : split(stack.get_ref<const std::string&>(), ";")) {
            if (const auto parts = split(entry, ","); parts.size() > 1 && !parts[1].empty()) {
                wanted.emplace_back(entry);
            }
        }
        const std::size_t shared = std::ranges::mismatch(m_modules, wanted).in1 - m_modules.begin();
        for (; m_modules.size() > shared; m_modules.pop_back()) {
            m_recorder.leave(m_latest);
        }
        for (const std::string& entry : std::span(wanted).subspan(shared)) {
            m_modules.push_back(entry);
            m_recorder.enter(std::string(split(entry, ",")[1]));
            m_latest = {};
        }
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
        m_latest = !stack.empty() && stack.front().isTensor() && m_recorder.dependsOnInput(stack.front())
                       ? stack.front()
                       : m_latest;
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
    std::vector<std::string> m_modules;
    c10::IValue m_latest; ///< what the current module has computed last, which is taken as its output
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
    if (program.example.size() != 4) {
        throw Error(fmt::format("the model's input has the shape {}, not that of a batch of pictures",
                                formatShape(program.example)),
                    "Export it with an example of shape [1, channels, height, width].");
    }
    program.takesOtherSizes = isSymbolic[2] || isSymbolic[3];
    const std::int64_t batch = std::exchange(program.example[0], 1);
    return isSymbolic[0] ? 1 : batch;
}

/// The program's outputs also have the buffers that it changes. A dict's keys are in the specification of its
/// tree.
std::vector<c10::IValue> userOutputs(const Json& module, std::vector<c10::IValue> all) {
    std::vector<c10::IValue> outputs;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (module.at("signature").at("output_specs").at(index).contains("user_output")) {
            outputs.push_back(std::move(all[index]));
        }
    }
    const Json tree =
        Json::parse(module.at("module_call_graph").at(0).at("signature").at("out_spec").get<std::string>());
    const Json& context = member(tree.at(1), "context");
    const Json keys = context.is_string() ? Json::parse(context.get<std::string>(), nullptr, false) : Json();
    if (const auto logits = std::ranges::find(keys, Json("logits"));
        keys.is_array() && logits != keys.end() && keys.size() == outputs.size()) {
        return {outputs[logits - keys.begin()]};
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
    program.run = [module, weights, input = inputs.front(), batch](Recorder& recorder) {
        ExportedValues values = weights;
        values[input] = recorder.input();
        ExportedRun run(recorder, batch);
        std::vector<c10::IValue> outputs = run.runGraph(module->at("graph"), std::move(values));
        run.followModules("");
        return userOutputs(*module, std::move(outputs));
    };
    return program;
}

} // namespace loupe
