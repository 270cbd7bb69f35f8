#include "core/engine/architectures/vision/saved_layers.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/engine/architectures/module_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

/// The assumptions that say where the network strides and pools.
constexpr std::array kStrideAssumptions{"stem-stride",   "stem-pool", "first-stage-stride", "stride-in",
                                        "output-stride", "strides",   "strided-blocks",     "anti-alias"};

bool doesNothingInEvaluation(const SavedModule& module) {
    static const NameFilter kClass(
        R"(Drop|StochasticDepth|\.Identity$|Flatten$|\.Permute$|Loss|QuantStub$|FloatFunctional$|)"
        R"(\.(Sequential|ModuleList|ModuleDict)$|^(torchmetrics|transformers)\.|Mixup|CutMix|MixUp)");
    return kClass.matches(module.value->text());
}

bool isPool(const Node& node) {
    return contains(node.op.operator_name().name, "_pool2d");
}

bool isActivation(const Node& node) {
    static const NameFilter kName(
        "::(relu6?|leaky_relu|s?elu|gelu|quick_gelu|silu|mish|hardswish|tanh|(hard)?sigmoid)$");
    return kName.matches(node.op.operator_name().name);
}

Misfit notTheLayer(const SavedModule& module, const std::string& detail = {}) {
    return Misfit(fmt::format("its module {} is a {}{}, which is not built", inQuotes(module.path),
                              printable(module.className()), detail));
}

void requireClass(const SavedModule& module, std::string_view classes) {
    if (!isOneOf(module.className(), classes)) {
        throw notTheLayer(module);
    }
}

class SavedLayerApplier {
public:
    SavedLayerApplier(Graph graph, const Weights& weights, const Assumptions& assumptions)
        : m_graph(std::move(graph)), m_weights(weights), m_assumptions(assumptions),
          m_keepsStrides(std::ranges::any_of(
              kStrideAssumptions, [&](const char* name) { return assumptions.isOverridden(name); })) {
        const SavedModule* normalisation = weights.modules().normalisation();
        for (const SavedModule& module : weights.modules().all()) {
            if (module.isLeaf && !module.hasTensors && !doesNothingInEvaluation(module) &&
                &module != normalisation) {
                m_ledger.give(module.path);
            }
        }
    }

    SavedLayers apply() && {
        for (Node& node : m_graph.nodes) {
            const SavedModule* module = moduleOf(node);
            if (module != nullptr && module->hasTensors) {
                applyWeighted(*module, node);
            } else if (module != nullptr && module->isLeaf && (isPool(node) || isActivation(node))) {
                applyWeightless(*module, node);
            }
        }
        SavedLayers result;
        for (const std::string& path : m_ledger.unused()) {
            const SavedModule& module = *m_weights.modules().find(path);
            if (endsTheModel(module)) {
                result.finalSquashing = module.activation();
            } else if (!isBuiltByItsOwner(module) && !isOverridden(module)) {
                result.unused.push_back(fmt::format("{} ({})", path, module.className()));
            }
        }
        result.graph = std::move(m_graph);
        return result;
    }

    bool keepsStrides() const { return m_keepsStrides; }

private:
    /// A module that is called again has "@" and a number in its earlier layers' names.
    std::string pathOf(const std::string& layer) const {
        return m_weights.pathOf(layer.substr(0, layer.find('@')));
    }

    const SavedModule* moduleOf(const Node& node) const {
        if (const SavedModule* module = m_weights.modules().find(pathOf(node.layer))) {
            return module;
        }
        const auto layer = std::ranges::find(m_graph.layers, node.layer, &Layer::name);
        return layer != m_graph.layers.end() && !layer->alias.empty()
                   ? m_weights.modules().find(pathOf(layer->alias))
                   : nullptr;
    }

    bool isOverridden(const SavedModule& module) const {
        if (!module.activation().empty()) {
            return m_assumptions.isOverridden("activation") || m_assumptions.isOverridden("head-activation");
        }
        return contains(module.className(), "Pool") &&
               (contains(module.className(), "Adaptive") ? m_assumptions.isOverridden("global-pool")
                                                         : m_keepsStrides);
    }

    void applyWeighted(const SavedModule& module, Node& node) const {
        const auto applyEpsilon = [&](std::size_t place) {
            if (!m_assumptions.isOverridden("norm-eps")) {
                node.arguments[place] =
                    module.number("eps", std::get<c10::IValue>(node.arguments[place]).toDouble());
            }
        };
        if (node.calls("aten::conv2d")) {
            requireClass(module, "Conv2d Conv2dSame BlurPool2d");
            applyConvolution(module, node);
        } else if (node.calls("aten::batch_norm")) {
            requireClass(module, "BatchNorm1d BatchNorm2d SyncBatchNorm FrozenBatchNorm2d BatchNormAct2d "
                                 "SyncBatchNormAct FrozenBatchNormAct2d");
            applyEpsilon(7);
        } else if (node.calls("aten::group_norm")) {
            requireClass(module, "GroupNorm GroupNormAct");
            if (!m_assumptions.isOverridden("norm-groups")) {
                node.arguments[1] = module.value->at("num_groups").integer();
            }
            applyEpsilon(4);
        } else if (node.calls("aten::layer_norm")) {
            requireClass(module, "LayerNorm LayerNorm2d LayerNormFp32 LayerNorm2dFp32");
            applyEpsilon(4);
        } else if (node.calls("aten::linear")) {
            requireClass(module, "Linear NonDynamicallyQuantizableLinear Conv2d");
        }
    }

    void applyConvolution(const SavedModule& module, Node& node) const {
        if (module.className() == "BlurPool2d" || m_keepsStrides) {
            return;
        }
        if (module.className() == "Conv2dSame") { // the padding before it was made for the stride
            if (std::get<c10::IValue>(node.arguments[3]).toIntVector() != module.pair("stride")) {
                throw notTheLayer(module, " of another stride");
            }
            return;
        }
        const std::string padding = describe(module.value->at("padding"));
        Shape margins = padding == "same" || padding == "valid" ? Shape{0, 0} : module.pair("padding");
        for (std::size_t axis = 0; padding == "same" && axis < margins.size(); ++axis) {
            const std::int64_t total =
                module.pair("dilation").at(axis) * (module.pair("kernel_size").at(axis) - 1);
            if (total % 2 != 0) {
                throw notTheLayer(module, " with uneven padding");
            }
            margins[axis] = total / 2;
        }
        if (const Value* mode = module.value->find("padding_mode");
            mode != nullptr && describe(*mode) != "zeros" && margins != Shape{0, 0}) {
            throw notTheLayer(module, " with the padding_mode " + inQuotes(describe(*mode)));
        }
        node.arguments[3] = module.pair("stride");
        node.arguments[4] = margins;
        node.arguments[5] = module.pair("dilation");
    }

    void applyWeightless(const SavedModule& module, Node& node) {
        const bool isUsers =
            isActivation(node) ? m_assumptions.isOverridden("activation") : isOverridden(module);
        const std::optional<ModuleCall> call =
            doesNothingInEvaluation(module) ? ModuleCall{"aten::alias"} : callOf(module);
        const bool poolsAll = contains(node.op.operator_name().name, "adaptive");
        if (isUsers || (poolsAll && call && call->op == "aten::alias")) {
            return; // whatever pools in its place is held to account
        }
        if (!call) {
            throw notTheLayer(module);
        }
        std::vector<Argument> arguments{node.arguments.front()};
        arguments.insert(arguments.end(), call->arguments.begin(), call->arguments.end());
        const Slot result = node.results.front();
        node = makeNode(m_graph, call->op, std::move(arguments), node.layer);
        node.results.front() = result;
        m_ledger.use(module.path);
    }

    /// A builder names some layers after the block that they are in, and a global pool as it likes.
    bool isBuiltByItsOwner(const SavedModule& module) const {
        const std::optional<ModuleCall> call = callOf(module);
        const bool isGlobal =
            call && contains(call->op, "adaptive") && module.pair("output_size") == Shape{1, 1};
        return call && std::ranges::any_of(m_graph.nodes, [&](const Node& node) {
                   if (!node.calls(call->op) ||
                       !(isGlobal || module.path.starts_with(pathOf(node.layer) + '.'))) {
                       return false;
                   }
                   return isPool(node) || call->arguments.empty() ||
                          std::get<c10::IValue>(node.arguments[1]) == call->arguments[0];
               });
    }

    bool endsTheModel(const SavedModule& module) const {
        const std::vector<SavedModule>& all = m_weights.modules().all();
        const bool isLast = std::none_of(&module, all.data() + all.size(), [](const SavedModule& later) {
            return later.hasTensors && !doesNothingInEvaluation(later);
        });
        return isLast && (module.activation() == "sigmoid" || module.activation().ends_with("softmax"));
    }

    Graph m_graph;
    const Weights& m_weights;
    const Assumptions& m_assumptions;
    bool m_keepsStrides;
    Ledger m_ledger;
};

} // namespace

SavedLayers withSavedLayers(Graph graph, const Weights& weights, Assumptions& assumptions) {
    SavedLayerApplier applier(std::move(graph), weights, assumptions);
    const bool hasConvolutions = std::ranges::any_of(weights.modules().all(), [](const SavedModule& each) {
        return each.className().starts_with("Conv2d");
    });
    if (hasConvolutions && !applier.keepsStrides()) {
        for (const char* name :
             {"first-stage-stride", "stride-in", "output-stride", "strides", "strided-blocks"}) {
            assumptions.withdrawGuess(name);
        }
    }
    return std::move(applier).apply();
}

} // namespace loupe
