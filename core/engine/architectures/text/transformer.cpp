#include "core/engine/architectures/text/transformer.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::string cacheName(std::int64_t number, const char* part) {
    return fmt::format("layers/{}/{}", number, part);
}

} // namespace

Slot TransformerWriter::embedding(const std::string& name, const at::Tensor& table, Slot ids) {
    const bool isNarrow = table.scalar_type() != at::kFloat;
    return named(name, call(name, isNarrow ? "loupe::embedding" : "aten::embedding", {table, ids}));
}

Slot TransformerWriter::words(const std::string& name, const at::Tensor& table, Slot ids, double scale) {
    Slot value = embedding(name, table, ids);
    if (scale != 1) {
        value = named(name, call(name, "aten::mul.Scalar", {value, scale}));
    }
    m_landmarks.stacks.push_back({value});
    return value;
}

Slot TransformerWriter::positions(const std::string& layer, Slot mask, Slot ids) {
    return *(m_landmarks.positions = call(layer, "loupe::positions", {mask, ids}));
}

Slot TransformerWriter::segments(const std::string& layer, Slot ids) {
    return *(m_landmarks.segments = call(layer, "loupe::first_segment", {ids}));
}

Slot TransformerWriter::sum(const std::string& layer, Slot first, Slot second) {
    return call(layer, "aten::add.Tensor", {first, second});
}

Slot TransformerWriter::product(const std::string& name, Slot value, const at::Tensor& weights,
                                const at::Tensor& bias) {
    // A drawing shows ATen's own operator where that can run.
    const bool isPlain = m_model.isDrawn() && weights.scalar_type() == at::kFloat;
    return named(name, call(name, isPlain ? "aten::linear" : "loupe::linear",
                            {value, weights, bias.defined() ? c10::IValue(bias) : c10::IValue()}));
}

Slot TransformerWriter::linear(const std::string& name, Slot value, std::int64_t inputs, std::int64_t outputs,
                               bool hasBias) {
    return adaptedLinear(name, value, m_model.take(name + ".weight", {outputs, inputs}), hasBias);
}

Slot TransformerWriter::blockLinear(const std::string& name, Slot value, std::int64_t inputs,
                                    std::int64_t outputs, bool hasBias) {
    return m_settings.hasConv1dWeights
               ? adaptedLinear(name, value, m_model.takeTransposed(name + ".weight", {inputs, outputs}),
                               hasBias)
               : linear(name, value, inputs, outputs, hasBias);
}

Slot TransformerWriter::adaptedLinear(const std::string& name, Slot value, const at::Tensor& weights,
                                      bool hasBias) {
    const Slot plain = product(name, value, weights,
                               hasBias ? m_model.take(name + ".bias", {weights.size(0)}) : at::Tensor());
    const std::optional<ModelFolder::Factors> factors = m_model.takeFactors(name + ".weight");
    if (!factors) {
        return plain;
    }
    const Slot update =
        product(name + ".lora_B", product(name + ".lora_A", value, factors->down), factors->up);
    return named(name, sum(name, plain, update));
}

Slot TransformerWriter::norm(const std::string& name, Slot value, std::int64_t width) {
    const Shape shape{width};
    if (m_settings.norm != NormKind::Layer) {
        const at::Tensor gain = m_settings.norm == NormKind::Rms
                                    ? m_model.take(name + ".weight", shape)
                                    : m_model.takePlusOne(name + ".weight", shape);
        return named(name, call(name, m_model.isDrawn() ? "aten::rms_norm" : "loupe::rms_norm",
                                {value, shape, gain, m_settings.epsilon}));
    }
    const bool hasOldNames = m_model.has(name + ".gamma");
    const at::Tensor gain = m_model.take(name + (hasOldNames ? ".gamma" : ".weight"), shape);
    const at::Tensor bias = m_model.take(name + (hasOldNames ? ".beta" : ".bias"), shape);
    return named(name, call(name, "aten::layer_norm", {value, shape, gain, bias, m_settings.epsilon}));
}

/// To [batch, heads, steps, width of a head].
Slot TransformerWriter::splitHeads(const std::string& layer, Slot value) {
    const Slot parted = call(layer, "aten::unflatten.int", {value, 2, Shape{-1, m_settings.headWidth}});
    return call(layer, "aten::transpose.int", {parted, 1, 2});
}

Slot TransformerWriter::projectToHeads(const std::string& name, Slot value, std::int64_t heads) {
    return splitHeads(moduleAround(name),
                      blockLinear(name, value, m_settings.width, heads * m_settings.headWidth,
                                  m_settings.projectionsHaveBias));
}

TransformerWriter::Heads TransformerWriter::projectSelf(const std::string& prefix,
                                                        const AttentionNames& names, Slot value) {
    if (names.key != nullptr) {
        return {projectToHeads(prefix + names.query, value, m_settings.heads),
                projectToHeads(prefix + names.key, value, keyHeads()),
                projectToHeads(prefix + names.value, value, keyHeads())};
    }
    const std::string name = prefix + names.query;
    const std::int64_t size = m_settings.heads * m_settings.headWidth;
    const Slot all = blockLinear(name, value, m_settings.width, 3 * size, m_settings.projectionsHaveBias);
    const auto third = [&](std::int64_t place) {
        return splitHeads(moduleAround(name),
                          call(moduleAround(name), "aten::narrow", {all, 2, place * size, size}));
    };
    return {third(0), third(1), third(2)};
}

Slot TransformerWriter::appendToCache(const std::string& layer, const std::string& name, Slot fresh) {
    const Slot all =
        call(layer, "loupe::append_steps", {input(name, {1, keyHeads(), 0, m_settings.headWidth}), fresh});
    output(name, all);
    return all;
}

Slot TransformerWriter::attend(const std::string& prefix, const AttentionNames& names, Heads heads, Slot bias,
                               double scale) {
    const std::string layer = moduleAround(prefix + names.query);
    const double cap = m_settings.attentionCap;
    m_landmarks.stacks.back().attention.push_back(
        {heads.queries, heads.keys, bias, m_settings.heads, scale, cap});
    Slot value = cap > 0 ? call(layer, "loupe::capped_scaled_dot_product_attention",
                                {heads.queries, heads.keys, heads.values, bias, scale, cap})
                         : call(layer, "aten::scaled_dot_product_attention",
                                {heads.queries, heads.keys, heads.values, bias, /*dropout*/ 0.0,
                                 /*is causal*/ false, scale, /*shares keys*/ keyHeads() != m_settings.heads});
    value = call(layer, "aten::transpose.int", {value, 1, 2});
    value = call(layer, "aten::flatten.using_ints", {value, 2});
    return blockLinear(prefix + names.output, value, m_settings.heads * m_settings.headWidth,
                       m_settings.width, m_settings.attentionOutputHasBias);
}

Slot TransformerWriter::activate(const std::string& layer, Slot value) {
    const std::string name = m_settings.activation == "swish" ? "silu" : m_settings.activation;
    if (name == "gelu" || name == "relu" || name == "silu") {
        return call(layer, "aten::" + name, {value});
    }
    if (name == "gelu_new" || name == "gelu_pytorch_tanh" || name == "gelu_fast") {
        return call(layer, "aten::gelu", {value, "tanh"});
    }
    throw Error(fmt::format("its activation {} is not supported", inQuotes(name)),
                "These are: gelu, gelu_fast, gelu_new, gelu_pytorch_tanh, relu, silu, swish.");
}

Slot TransformerWriter::attendToSelf(const std::string& name, const AttentionNames& names, Slot value,
                                     const BlockContext& context) {
    const std::string prefix = name + '.';
    Heads heads = projectSelf(prefix, names, value);
    if (names.queryNorm != nullptr) {
        heads.queries = norm(prefix + names.queryNorm, heads.queries, m_settings.headWidth);
        heads.keys = norm(prefix + names.keyNorm, heads.keys, m_settings.headWidth);
    }
    if (context.rotation) {
        for (Slot* turned : {&heads.queries, &heads.keys}) {
            *turned = call(moduleAround(prefix + names.query), "loupe::rotate",
                           {*turned, context.rotation->cosines, context.rotation->sines});
        }
    }
    if (context.cachedAs) {
        heads.keys = appendToCache(name, cacheName(*context.cachedAs, "self/keys"), heads.keys);
        heads.values = appendToCache(name, cacheName(*context.cachedAs, "self/values"), heads.values);
    }
    return attend(prefix, names, heads, context.bias, context.scale);
}

Slot TransformerWriter::attendToSource(const std::string& name, const AttentionNames& names, Slot value,
                                       const BlockContext& context) {
    const std::string prefix = name + '.';
    const auto ofSource = [&](const char* projection, const char* part) {
        return context.cachedAs ? input(cacheName(*context.cachedAs, part))
                                : projectToHeads(prefix + projection, context.source, m_settings.heads);
    };
    const Heads heads{projectToHeads(prefix + names.query, value, m_settings.heads),
                      ofSource(names.key, "cross/keys"), ofSource(names.value, "cross/values")};
    const Slot result = attend(prefix, names, heads, context.sourceBias, context.scale);
    m_landmarks.stacks.back().attention.back().isCross = true;
    return result;
}

Slot TransformerWriter::feedForward(const std::string& name, const BlockNames& names, Slot value) {
    const std::string prefix = name + '.';
    const std::string feed = moduleAround(prefix + names.widen);
    const auto widened = [&](const char* part) {
        return blockLinear(prefix + part, value, m_settings.width, m_settings.inner, m_settings.feedHasBias);
    };
    Slot wide = activate(feed, widened(names.widen));
    if (names.gate != nullptr) {
        wide = call(feed, "aten::mul.Tensor", {wide, widened(names.gate)});
    }
    return blockLinear(prefix + names.narrow, wide, m_settings.inner, m_settings.width,
                       m_settings.feedHasBias);
}

Slot TransformerWriter::block(const std::string& name, const BlockNames& names, Slot hidden,
                              const BlockContext& context) {
    const std::string prefix = name + '.';
    const auto addBranch = [&](const char* normName, const char* resultNorm,
                               const std::function<Slot(Slot)>& branch) {
        const std::string around = moduleAround(prefix + normName);
        if (!m_settings.normsFirst) {
            hidden = norm(prefix + normName, sum(around, branch(hidden), hidden));
            return;
        }
        const Slot result = branch(norm(prefix + normName, hidden));
        hidden = sum(around, resultNorm != nullptr ? norm(prefix + resultNorm, result) : result, hidden);
    };
    addBranch(names.self.norm, names.self.resultNorm,
              [&](Slot value) { return attendToSelf(name, names.self, value, context); });
    if (names.cross.query != nullptr) {
        addBranch(names.cross.norm, nullptr,
                  [&](Slot value) { return attendToSource(name, names.cross, value, context); });
    }
    addBranch(names.feedNorm, names.feedResultNorm,
              [&](Slot value) { return feedForward(name, names, value); });
    m_landmarks.stacks.back().blocks.push_back(hidden);
    return named(name, hidden);
}

Slot TransformerWriter::growingMask(Slot idsMask) {
    const Slot mask = concatenate("mask", input("mask", {1, 0}), idsMask, 1);
    output("mask", mask);
    return mask;
}

void TransformerWriter::outputForCrossAttention(const std::string& name, const AttentionNames& names,
                                                Slot hidden, std::int64_t number) {
    output(cacheName(number, "cross/keys"), projectToHeads(name + '.' + names.key, hidden, m_settings.heads));
    output(cacheName(number, "cross/values"),
           projectToHeads(name + '.' + names.value, hidden, m_settings.heads));
}

Slot TransformerWriter::tokenLogits(const std::string& name, Slot normed, const at::Tensor& embedding,
                                    bool isTied) {
    const at::Tensor weights = isTied ? m_model.takeTied(name + ".weight", embedding)
                                      : m_model.take(name + ".weight", embedding.sizes().vec());
    return product(name, normed, weights,
                   m_model.has(name + ".bias") ? m_model.take(name + ".bias", {embedding.size(0)})
                                               : at::Tensor());
}

std::int64_t headsOf(const ModelFolder& model, const char* key, std::int64_t width) {
    if (width % model.size(key) != 0) {
        throw Error(fmt::format("its config.json has {} heads, which do not divide the width of {}",
                                model.size(key), width),
                    "Use the config that was saved with these weights.");
    }
    return model.size(key);
}

} // namespace loupe
