#include "core/engine/architectures/vision/builder.h"

#include "core/base/text.h"
#include "core/engine/graph/sized_graphs.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {

Features GraphBuilder::apply(const std::string& layer, const std::string& op, Features input,
                             std::vector<Argument> rest) {
    rest.emplace(rest.begin(), input.slot);
    return {m_writer.call(layer, op, std::move(rest)), input.channels};
}

Features GraphBuilder::named(const std::string& name, Features output, const std::string& alias) {
    m_writer.named(name, output.slot, alias);
    return output;
}

const Shape& GraphBuilder::weightShape(const std::string& name, std::size_t rank) const {
    const Shape& shape = m_weights.shape(name + ".weight");
    if (shape.size() != rank || elementCount(shape) == 0) {
        throw Misfit(fmt::format("{} has the shape {}", inQuotes(name + ".weight"), formatShape(shape)));
    }
    return shape;
}

/// None if the key is missing, as a bias may be.
c10::IValue GraphBuilder::perChannel(const std::string& key, std::int64_t channels) {
    if (!m_weights.has(key)) {
        return {};
    }
    if (m_weights.shape(key) != Shape{channels}) {
        throw Misfit(fmt::format("{} has the shape {} in a layer of {} channels", inQuotes(key),
                                 formatShape(m_weights.shape(key)), channels));
    }
    return m_weights.take(key);
}

Features GraphBuilder::convolution(const std::string& name, Features input, Convolution options) {
    const Shape& shape = weightShape(name, 4);
    const std::int64_t groups = input.channels / shape[1];
    if (groups * shape[1] != input.channels || shape[0] % groups != 0) {
        throw Misfit(fmt::format("{} of shape {} cannot take {} channels", inQuotes(name), formatShape(shape),
                                 input.channels));
    }
    Shape padding{(shape[2] - 1) / 2 * options.dilation, (shape[3] - 1) / 2 * options.dilation};
    const bool padsUnevenly = options.padding != Padding::Even && options.stride > 1;
    if (padsUnevenly && options.padding == Padding::Same) {
        input = apply(name, "loupe::pad_same", input, {Shape{shape[2], shape[3]}, options.stride});
    } else if (padsUnevenly && options.padding == Padding::ShortAtStart) {
        input = apply(name, "aten::constant_pad_nd", input,
                      {Shape{padding[1] - 1, padding[1], padding[0] - 1, padding[0]}});
    }
    padding = padsUnevenly || options.padding == Padding::None ? Shape{0, 0} : padding;
    const Features output = apply(name, "aten::conv2d", input,
                                  {m_weights.take(name + ".weight"), perChannel(name + ".bias", shape[0]),
                                   bothAxes(options.stride), padding, bothAxes(options.dilation), groups});
    return named(name, {output.slot, shape[0]});
}

void GraphBuilder::proposeNorms(Proposal epsilon, Proposal groups) {
    m_proposedEpsilon = std::move(epsilon);
    m_proposedGroups = std::move(groups);
}

double GraphBuilder::epsilon() {
    if (!m_epsilon) {
        m_epsilon = parseReal(m_assumptions.pick("norm-eps", m_proposedEpsilon));
        if (!m_epsilon || std::isnan(*m_epsilon) || *m_epsilon < 0 || *m_epsilon > 1) {
            throw m_assumptions.invalid("norm-eps", "Give a small number, such as 1e-5.");
        }
    }
    return *m_epsilon;
}

Features GraphBuilder::norm(const std::string& name, Features input) {
    const auto part = [&](const char* key) { return perChannel(name + key, input.channels); };
    if (m_weights.has(name + ".running_mean")) {
        m_weights.shape(name + ".running_var");
        m_weights.skip(name + ".num_batches_tracked");
        return named(name, apply(name, "aten::batch_norm", input,
                                 {part(".weight"), part(".bias"), part(".running_mean"), part(".running_var"),
                                  /*training=*/false, /*momentum=*/0.0, epsilon(), /*cudnn_enabled=*/true}));
    }
    weightShape(name, 1);
    if (!m_groups) {
        m_groups = m_assumptions.pickInteger("norm-groups", m_proposedGroups, 1, 1 << 16);
    }
    if (input.channels % *m_groups != 0) {
        throw m_assumptions.invalid("norm-groups",
                                    fmt::format("Assume a number that divides the {} channels of {}.",
                                                input.channels, inQuotes(name)));
    }
    return named(
        name, apply(name, "aten::group_norm", input, {*m_groups, part(".weight"), part(".bias"), epsilon()}));
}

Features GraphBuilder::layerNorm(const std::string& name, Features input, std::optional<double> ownEpsilon) {
    weightShape(name, 1);
    return named(name, apply(name, "aten::layer_norm", input,
                             {Shape{input.channels}, perChannel(name + ".weight", input.channels),
                              perChannel(name + ".bias", input.channels), ownEpsilon.value_or(epsilon())}));
}

Features GraphBuilder::linear(const std::string& name, Features input) {
    const Shape& shape = weightShape(name, m_weights.shape(name + ".weight").size() == 4 ? 4 : 2);
    if (shape[1] != input.channels || elementCount(shape) != shape[0] * shape[1]) {
        throw Misfit(fmt::format("{} takes {} features and is given {}", inQuotes(name),
                                 elementCount(shape) / shape[0], input.channels));
    }
    const Features output =
        apply(name, "aten::linear", input,
              {m_weights.take(name + ".weight").flatten(1), perChannel(name + ".bias", shape[0])});
    return named(name, {output.slot, shape[0]});
}

at::Tensor GraphBuilder::perFeature(const std::string& key, std::int64_t features) {
    if (elementCount(m_weights.shape(key)) != features) {
        throw Misfit(fmt::format("{} has the shape {} in a layer of {} features", inQuotes(key),
                                 formatShape(m_weights.shape(key)), features));
    }
    return m_weights.take(key).flatten();
}

Features GraphBuilder::scaled(const std::string& key, Features input) {
    return m_weights.has(key)
               ? apply(moduleAround(key), "aten::mul.Tensor", input, {perFeature(key, input.channels)})
               : input;
}

Features GraphBuilder::join(const std::string& layer, Features first, Features second) {
    return {m_writer.concatenate(layer, first.slot, second.slot, 1), first.channels + second.channels};
}

Features GraphBuilder::activation(const std::string& layer, Features input, const std::string& kind) {
    if (kind == "gelu_new" || kind == "gelu_pytorch_tanh") {
        return apply(layer, "aten::gelu", input, {"tanh"});
    }
    return apply(layer, (kind == "quick_gelu" ? "loupe::" : "aten::") + (kind == "swish" ? "silu" : kind),
                 input);
}

Features GraphBuilder::maxPool(const std::string& layer, Features input, std::int64_t stride) {
    return apply(layer, "aten::max_pool2d", input, {bothAxes(3), bothAxes(stride), bothAxes(1)});
}

Features GraphBuilder::sum(const std::string& layer, Features branch, Features shortcut) {
    if (branch.channels != shortcut.channels) {
        throw Misfit(
            fmt::format("{} adds {} channels to {}", inQuotes(layer), branch.channels, shortcut.channels));
    }
    return apply(layer, "aten::add.Tensor", branch, {shortcut.slot});
}

Features GraphBuilder::globalPool(const std::string& name, Features input, const std::string& kind,
                                  const std::string& alias) {
    const Features pooled = apply(name, fmt::format("aten::adaptive_{}_pool2d", kind), input, {bothAxes(1)});
    return apply(name, "aten::flatten.using_ints", named(name, pooled, alias), {1});
}

Features GraphBuilder::assumedPool(const std::string& name, Features input, const Proposal& kind,
                                   const std::string& alias) {
    return globalPool(name, input, m_assumptions.pick("global-pool", kind, {"avg", "max"}), alias);
}

Features GraphBuilder::input(const std::string& firstConvolution) {
    const Features pixels{m_writer.input(kPixels), weightShape(firstConvolution, 4)[1]};
    const auto statistics = m_weights.takeInputStatistics(pixels.channels);
    if (!statistics) {
        return pixels;
    }
    return apply(kTopLevel, "aten::div.Tensor",
                 apply(kTopLevel, "aten::sub.Tensor", pixels, {statistics->first}), {statistics->second});
}

Classifier GraphBuilder::finish(std::string architecture, Features input, Features scores) {
    m_writer.output(kLogits, scores.slot);
    Graph graph = m_writer.finish();
    graph.origins = m_weights.origins();
    const auto sized = std::make_shared<SizedGraphs>(graph, m_weights.device());
    return {{.architecture = std::move(architecture), .channels = input.channels, .outputs = scores.channels},
            std::make_shared<const Graph>(graph),
            sized,
            sized};
}

std::vector<std::string> activationNames() {
    return {"relu",       "relu6", "leaky_relu", "elu",  "gelu",     "gelu_new", "gelu_pytorch_tanh",
            "quick_gelu", "silu",  "swish",      "mish", "hardswish"};
}

c10::IValue bothAxes(std::int64_t value) {
    return Shape{value, value};
}

} // namespace loupe
