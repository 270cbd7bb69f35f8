#include "core/engine/importers/onnx/onnx_run.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/module_trail.h"
#include "core/engine/importers/onnx/onnx_operators.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/onnx_scopes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace loupe {
namespace {

const OnnxOperators& onnxOperators() {
    static const OnnxOperators kOperators = [] {
        OnnxOperators operators;
        for (const auto add : {addOnnxElementwise, addOnnxIndexing, addOnnxNorms, addOnnxProducts,
                               addOnnxReductions, addOnnxResizing, addOnnxShapes, addOnnxWindows}) {
            add(operators);
        }
        return operators;
    }();
    return kOperators;
}

std::map<std::string, int> countReads(const OnnxGraph& graph, const std::vector<const OnnxNode*>& nodes) {
    std::map<std::string, int> reads;
    for (const OnnxNode* node : nodes) {
        for (const std::string& name : namesReadBy(*node)) {
            ++reads[name];
        }
    }
    for (const std::string& name : graph.outputs) {
        ++reads[name];
    }
    return reads;
}

std::string adviceOnOperator(const std::string& type) {
    if (contains(type, "Quant") || contains(type, "QLinear") || contains(type, "Integer") ||
        contains(type, "NBits")) {
        return "Quantised operators are not run, as rounding has no gradient. Open the model as it was "
               "before it was quantised.";
    }
    if (contains(type, "NonMaxSuppression") || contains(type, "NMS")) {
        return "Export the model without its non-maximum suppression, which is done here.";
    }
    if (contains(type, ".")) {
        return "Export the model with ONNX's own operators, before a runtime optimises it. For the file's "
               "own functions, use onnx.inliner.";
    }
    return {};
}

class OnnxRun {
public:
    OnnxRun(std::int64_t opset, OnnxValues values, std::int64_t bakedBatch, Recorder& recorder)
        : m_opset(opset), m_values(std::move(values)), m_bakedBatch(bakedBatch), m_recorder(recorder) {}

    std::vector<at::Tensor> runMain(const OnnxGraph& graph) {
        const std::vector<const OnnxNode*> nodes = neededNodes(graph);
        const std::vector<OnnxScopes> scopes = scopesOfNodes(nodes);
        std::map<std::string, int> readsLeft = countReads(graph, nodes);
        for (const OnnxInput& input : graph.inputs) {
            m_recorder.nameValue(input.name, valueNamed(input.name));
        }
        ModuleTrail trail(m_recorder);
        for (std::size_t place = 0; place < nodes.size(); ++place) {
            const OnnxNode& node = *nodes[place];
            if (computesOnPicture(node)) {
                std::vector<ModuleTrail::Call> calls;
                for (const std::string& scope : scopes[place]) {
                    calls.push_back({scope});
                }
                trail.moveTo(calls);
            }
            trail.noteResult(runNode(node).front());
            for (const std::string& name : namesReadBy(node)) {
                if (--readsLeft[name] == 0) {
                    m_values.erase(name);
                }
            }
        }
        trail.moveTo({});
        return outputsOf(graph);
    }

private:
    /// Exporters place constants and the arithmetic of shapes anywhere.
    bool computesOnPicture(const OnnxNode& node) const {
        return node.type != "Shape" && std::ranges::any_of(namesReadBy(node), [&](const std::string& name) {
                   return m_values.contains(name) && m_recorder.dependsOnInput(m_values.at(name));
               });
    }

    at::Tensor valueNamed(const std::string& name) const {
        const auto found = m_values.find(name);
        if (found == m_values.end()) {
            throw damagedFile(fmt::format("its graph reads {} before any node gives it", inQuotes(name)));
        }
        return found->second;
    }

    std::vector<at::Tensor> outputsOf(const OnnxGraph& graph) const {
        std::vector<at::Tensor> outputs;
        for (const std::string& name : graph.outputs) {
            outputs.push_back(valueNamed(name));
        }
        return outputs;
    }

    std::vector<at::Tensor> runNode(const OnnxNode& node) {
        std::vector<at::Tensor> inputs;
        for (const std::string& name : node.inputs) {
            inputs.push_back(name.empty() ? at::Tensor() : valueNamed(name));
        }
        if (m_bakedBatch > 1) {
            shrinkBatch(node.type, inputs);
        }
        OnnxCall call(node, m_opset, std::move(inputs), m_recorder);
        std::vector<at::Tensor> results = resultsOf(call);
        call.refuseUnreadAttributes();
        if (results.empty()) {
            throw call.invalid("it has no output");
        }
        for (std::size_t place = 0; place < node.outputs.size(); ++place) {
            if (place < results.size()) {
                m_values[node.outputs[place]] = results[place];
                m_recorder.nameValue(node.outputs[place], results[place]);
            }
        }
        return results;
    }

    std::vector<at::Tensor> resultsOf(OnnxCall& call) {
        const OnnxOperators& operators = onnxOperators();
        const std::string& type = call.node().type;
        try {
            if (type == "If") {
                return runBranch(call);
            }
            return operators.single.contains(type) ? std::vector{operators.single.at(type)(call)}
                                                   : operators.several.at(type)(call);
        } catch (const c10::Error&) {
            throw call.invalid(currentError().cause());
        } catch (const std::out_of_range&) {
            throw call.invalid("one of its inputs is empty or too short");
        }
    }

    /// PyTorch writes one where it cannot tell whether a squeeze applies.
    std::vector<at::Tensor> runBranch(OnnxCall& call) {
        call.ignore({"then_branch", "else_branch"});
        const OnnxAttribute* branch =
            call.attribute(call.integersAt(0).at(0) != 0 ? "then_branch" : "else_branch");
        if (branch == nullptr || !branch->graph) {
            throw call.invalid("it lacks a branch");
        }
        const std::vector<const OnnxNode*> nodes = neededNodes(*branch->graph);
        refuseUnknownOperators(nodes, m_opset);
        m_values.merge(readInitializers(*branch->graph, m_recorder.input().device(), {}));
        for (const OnnxNode* node : nodes) {
            runNode(*node);
        }
        return outputsOf(*branch->graph);
    }

    /// It knows the common patterns. Whether they were enough is checked against a run of the whole batch.
    void shrinkBatch(const std::string& type, std::vector<at::Tensor>& inputs) const {
        const auto leadsWith = [](const at::Tensor& tensor, std::int64_t size) {
            return tensor.defined() && tensor.dim() > 1 && tensor.size(0) == size;
        };
        if (type == "Concat" &&
            std::ranges::any_of(inputs, [&](const auto& part) { return leadsWith(part, 1); })) {
            for (at::Tensor& part : inputs) {
                if (leadsWith(part, m_bakedBatch) && !m_recorder.dependsOnInput(part)) {
                    part = part.narrow(0, 0, 1);
                }
            }
        }
        const std::size_t place = type == "Resize" ? 3 : 1;
        const bool takesSizes = type == "Reshape" || type == "Expand" || type == "Resize";
        if (takesSizes && place < inputs.size() && inputs[place].defined() && inputs[place].dim() == 1 &&
            inputs[place].size(0) > 1 && !m_recorder.dependsOnInput(inputs[place])) {
            const auto leading = inputs[place][0].item<std::int64_t>();
            if (leading > 0 && leading % m_bakedBatch == 0) {
                inputs[place] = inputs[place].clone();
                inputs[place][0].fill_(leading / m_bakedBatch);
            }
        }
    }

    std::int64_t m_opset;
    OnnxValues m_values;
    std::int64_t m_bakedBatch;
    Recorder& m_recorder;
};

} // namespace

std::vector<const OnnxNode*> neededNodes(const OnnxGraph& graph) {
    std::set<std::string> wanted(graph.outputs.begin(), graph.outputs.end());
    std::vector<const OnnxNode*> needed;
    for (const OnnxNode& node : graph.nodes | std::views::reverse) {
        if (std::ranges::any_of(node.outputs,
                                [&](const std::string& name) { return wanted.contains(name); })) {
            needed.push_back(&node);
            std::ranges::copy(namesReadBy(node), std::inserter(wanted, wanted.end()));
        }
    }
    std::ranges::reverse(needed);
    return needed;
}

void refuseUnknownOperators(const std::vector<const OnnxNode*>& nodes, std::int64_t opset) {
    const OnnxOperators& operators = onnxOperators();
    std::map<std::string, const OnnxNode*> notGiven;
    for (const OnnxNode* node : nodes) {
        const bool givesOne = operators.single.contains(node->type);
        if (!givesOne && !operators.several.contains(node->type) && node->type != "If") {
            throw unsupportedOnnxNode(*node, opset, "", adviceOnOperator(node->type));
        }
        for (const std::string& name : namesReadBy(*node)) {
            if (notGiven.contains(name)) {
                throw unsupportedOnnxNode(*notGiven.at(name), opset, "for its output " + inQuotes(name), "");
            }
        }
        for (std::size_t place = 1; givesOne && place < node->outputs.size(); ++place) {
            notGiven[node->outputs[place]] = node;
        }
    }
}

OnnxValues readInitializers(const OnnxGraph& graph, at::Device device, const Progress& progress) {
    const std::map<std::string, int> reads = countReads(graph, neededNodes(graph));
    OnnxValues values;
    for (const auto& initializer : graph.initializers) {
        progress.report("Loading the weights", values.size(), graph.initializers.size());
        if (reads.contains(initializer.first)) {
            values[initializer.first] =
                inTensor(initializer.first, [&] { return readForComputing(*initializer.second).to(device); });
        }
    }
    return values;
}

std::vector<at::Tensor> runOnnxModel(const OnnxModel& model, OnnxValues values, std::int64_t bakedBatch,
                                     Recorder& recorder) {
    return OnnxRun(model.opset, std::move(values), bakedBatch, recorder).runMain(model.graph);
}

} // namespace loupe
