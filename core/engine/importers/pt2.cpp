#include "core/base/zip_archive.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/graph/whole_graphs.h"
#include "core/engine/importers/module_trail.h"
#include "core/engine/importers/program.h"
#include "core/engine/importers/pt2_arguments.h"
#include "core/saliency/setup/model_config.h"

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
            refuseUnknownInputs(node, values);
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
    /// The nodes are in running order, so a cycle shows as such an input too.
    static void refuseUnknownInputs(const Json& node, const ExportedValues& values) {
        const auto nameOf = [](const Json& argument) {
            return plainText(member(member(argument, "as_tensor"), "name"));
        };
        for (const Json& input : node.at("inputs")) {
            if (input.at("arg").contains("as_tensor") && !values.contains(nameOf(input["arg"]))) {
                const Json& outputs = node.at("outputs");
                throw damagedFile(fmt::format(
                    "the node {} reads {} before it has a value",
                    inQuotes(outputs.empty() ? plainText(node.at("target")) : nameOf(outputs.front())),
                    inQuotes(nameOf(input["arg"]))));
            }
        }
    }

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

/// A symbolic size is that of the example.
Shape exampleShapeOf(const Json& meta) {
    Shape shape;
    for (const Json& size : meta.at("sizes")) {
        shape.push_back((size.contains("as_int") ? size : size.at("as_expr").at("hint")).at("as_int"));
    }
    return shape;
}

/// Returns the batch size that is baked in.
std::int64_t describeExportedInput(const Json& meta, Program& program) {
    std::vector<bool> isSymbolic;
    for (const Json& size : meta.at("sizes")) {
        isSymbolic.push_back(!size.contains("as_int"));
    }
    program.example = exampleShapeOf(meta);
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

/// An exported graph with its weights in memory.
struct LoadedExport {
    Json module;
    ExportedValues weights;
    WeightOrigins origins;
    std::vector<std::string> inputs;

    const Json& metaOf(const std::string& input) const {
        return module.at("graph").at("tensor_values").at(input);
    }

    std::vector<ProgramOutput> run(Recorder& recorder, ExportedValues values, std::int64_t batch) const {
        values.insert(weights.begin(), weights.end());
        recorder.nameWeights(origins);
        ExportedRun exported(recorder, batch);
        std::vector<c10::IValue> outputs = exported.runGraph(module.at("graph"), std::move(values));
        exported.followModules("");
        return userOutputs(module, std::move(outputs));
    }
};

std::shared_ptr<const LoadedExport> loadExport(const Checkpoint& checkpoint, at::Device device,
                                               const Progress& progress) {
    const auto loaded =
        std::make_shared<LoadedExport>(LoadedExport{readExportedModule(checkpoint.path, progress)});
    std::unordered_map<std::string, const NamedTensor*> stored;
    for (const NamedTensor& named : checkpoint.tensors) {
        stored[named.name] = &named;
    }
    for (const Json& specification : loaded->module.at("signature").at("input_specs")) {
        progress.report("Loading the weights", loaded->weights.size(), stored.size());
        const std::string kind = specification.begin().key();
        const Json& argument = member(specification.front(), "arg");
        if (kind == "user_input" && argument.contains("as_tensor")) {
            loaded->inputs.push_back(argument["as_tensor"].at("name"));
        } else if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
            const std::string name = specification.front().at(kind + "_name");
            if (stored[name] == nullptr) {
                throw damagedFile(fmt::format("it lacks the tensor {}", inQuotes(name)));
            }
            const at::Tensor weight = readForComputing(*stored[name]->tensor).to(device);
            loaded->weights[argument.at("name")] = weight;
            loaded->origins.add(weight, *stored[name], kind == "parameter");
        }
    }
    return loaded;
}

} // namespace

Program readExportedProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress) {
    const std::shared_ptr<const LoadedExport> loaded = loadExport(checkpoint, device, progress);
    if (loaded->inputs.size() != 1) {
        throw Error(fmt::format("the model takes {}, not one picture",
                                formatCount(std::ssize(loaded->inputs), "tensor")),
                    "Wrap it in a module whose forward takes the picture alone, and export that.");
    }
    const Json& meta = loaded->metaOf(loaded->inputs.front());
    if (const at::ScalarType type = exportedScalarType(meta.at("dtype"));
        type == at::kLong || type == at::kInt) {
        throw Error("the model takes whole numbers, such as token ids, and not a picture",
                    "Saliency explains models of pictures.");
    }
    Program program{"Exported model"};
    const std::int64_t batch = describeExportedInput(meta, program);
    program.run = [loaded, batch](Recorder& recorder, const at::Tensor& input) {
        return loaded->run(recorder, {{loaded->inputs.front(), input}}, batch);
    };
    return program;
}

AnyInputProgram readAnyExportedProgram(const Checkpoint& checkpoint, at::Device device,
                                       const Progress& progress) {
    const std::shared_ptr<const LoadedExport> loaded = loadExport(checkpoint, device, progress);
    const Shape usual =
        loaded->inputs.empty() ? Shape() : exampleShapeOf(loaded->metaOf(loaded->inputs.front()));
    const auto record = [=](const Shape& first, const Progress& recording) {
        ExampleTensors examples;
        for (const std::string& name : loaded->inputs) {
            const Json& meta = loaded->metaOf(name);
            const Shape shape = exampleShapeOf(meta);
            addExample(examples, name, shape == usual ? first : shape, exportedScalarType(meta.at("dtype")),
                       device);
        }
        Recorder recorder(examples, recording);
        return recorder.finish(loaded->run(recorder, {examples.begin(), examples.end()}, 1));
    };
    return {"Exported model", usual, record};
}

} // namespace loupe
