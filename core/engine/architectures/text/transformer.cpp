#include "core/engine/architectures/text/transformer.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::string cacheName(std::int64_t number, const char* part) {
    return fmt::format("layers/{}/{}", number, part);
}

} // namespace

TransformerWriter::TransformerWriter(ModelFolder& model, TransformerSettings settings)
    : m_model(model), m_settings(std::move(settings)) {}

Slot TransformerWriter::embedding(const std::string& name, const at::Tensor& table, Slot ids) {
    return named(name, call(name, "aten::embedding", {table, ids}));
}

Slot TransformerWriter::sum(const std::string& layer, Slot first, Slot second) {
    return call(layer, "aten::add.Tensor", {first, second});
}

Slot TransformerWriter::linear(const std::string& name, Slot value, std::int64_t inputs,
                               std::int64_t outputs) {
    const bool isConv1d = m_settings.hasConv1dWeights;
    const at::Tensor weights = isConv1d ? m_model.take(name + ".weight", {inputs, outputs}).t()
                                        : m_model.take(name + ".weight", {outputs, inputs});
    const c10::IValue bias =
        isConv1d || m_model.has(name + ".bias") ? m_model.take(name + ".bias", {outputs}) : c10::IValue();
    return named(name, call(name, "aten::linear", {value, weights, bias}));
}

Slot TransformerWriter::norm(const std::string& name, Slot value) {
    const Shape shape{m_settings.width};
    if (m_settings.hasRmsNorms) {
        return named(name, call(name, "aten::rms_norm",
                                {value, shape, m_model.take(name + ".weight", shape), m_settings.epsilon}));
    }
    const bool hasOldNames = m_model.has(name + ".gamma");
    const at::Tensor gain = m_model.take(name + (hasOldNames ? ".gamma" : ".weight"), shape);
    const at::Tensor bias = m_model.take(name + (hasOldNames ? ".beta" : ".bias"), shape);
    return named(name, call(name, "aten::layer_norm", {value, shape, gain, bias, m_settings.epsilon}));
}

/// To [batch, heads, steps, width of a head].
Slot TransformerWriter::splitHeads(const std::string& layer, Slot value) {
    const Slot parted =
        call(layer, "aten::unflatten.int", {value, 2, Shape{m_settings.heads, m_settings.headWidth}});
    return call(layer, "aten::transpose.int", {parted, 1, 2});
}

Slot TransformerWriter::projectToHeads(const std::string& name, Slot value) {
    return splitHeads(moduleAround(name),
                      linear(name, value, m_settings.width, m_settings.heads * m_settings.headWidth));
}

TransformerWriter::Heads TransformerWriter::projectSelf(const std::string& prefix,
                                                        const AttentionNames& names, Slot value) {
    if (names.key != nullptr) {
        return {projectToHeads(prefix + names.query, value), projectToHeads(prefix + names.key, value),
                projectToHeads(prefix + names.value, value)};
    }
    const std::string name = prefix + names.query;
    const std::int64_t size = m_settings.heads * m_settings.headWidth;
    const Slot all = linear(name, value, m_settings.width, 3 * size);
    const auto third = [&](std::int64_t place) {
        return splitHeads(moduleAround(name),
                          call(moduleAround(name), "aten::narrow", {all, 2, place * size, size}));
    };
    return {third(0), third(1), third(2)};
}

Slot TransformerWriter::appendToCache(const std::string& layer, const std::string& name, Slot fresh) {
    const Slot all =
        concatenate(layer, input(name, {1, m_settings.heads, 0, m_settings.headWidth}), fresh, 2);
    output(name, all);
    return all;
}

Slot TransformerWriter::attend(const std::string& layer, const std::string& outputName, Heads heads,
                               Slot bias, double scale) {
    Slot value =
        call(layer, "aten::scaled_dot_product_attention",
             {heads.queries, heads.keys, heads.values, bias, /*dropout*/ 0.0, /*is causal*/ false, scale});
    value = call(layer, "aten::transpose.int", {value, 1, 2});
    value = call(layer, "aten::flatten.using_ints", {value, 2});
    return linear(outputName, value, m_settings.heads * m_settings.headWidth, m_settings.width);
}

Slot TransformerWriter::activate(const std::string& layer, Slot value) {
    const std::string& name = m_settings.activation;
    if (name == "gelu" || name == "relu" || name == "silu") {
        return call(layer, "aten::" + name, {value});
    }
    if (name == "gelu_new" || name == "gelu_pytorch_tanh") {
        return call(layer, "aten::gelu", {value, "tanh"});
    }
    throw Error(fmt::format("its activation {} is not supported", inQuotes(name)),
                "These are: gelu, gelu_new, gelu_pytorch_tanh, relu, silu.");
}

Slot TransformerWriter::block(const std::string& name, const BlockNames& names, Slot hidden,
                              const BlockContext& context) {
    const std::string prefix = name + '.';
    const auto addBranch = [&](const char* normName, const std::function<Slot(Slot)>& branch) {
        if (m_settings.normsFirst) {
            hidden = sum(moduleAround(prefix + normName), branch(norm(prefix + normName, hidden)), hidden);
        } else {
            hidden = norm(prefix + normName, sum(moduleAround(prefix + normName), branch(hidden), hidden));
        }
    };
    addBranch(names.self.norm, [&](Slot value) {
        Heads heads = projectSelf(prefix, names.self, value);
        if (context.cachedAs) {
            heads.keys = appendToCache(name, cacheName(*context.cachedAs, "self/keys"), heads.keys);
            heads.values = appendToCache(name, cacheName(*context.cachedAs, "self/values"), heads.values);
        }
        return attend(moduleAround(prefix + names.self.query), prefix + names.self.output, heads,
                      context.bias, context.scale);
    });
    if (names.cross.query != nullptr) {
        addBranch(names.cross.norm, [&](Slot value) {
            const auto ofSource = [&](const char* projection, const char* part) {
                return context.cachedAs ? input(cacheName(*context.cachedAs, part))
                                        : projectToHeads(prefix + projection, context.source);
            };
            const Heads heads{projectToHeads(prefix + names.cross.query, value),
                              ofSource(names.cross.key, "cross/keys"),
                              ofSource(names.cross.value, "cross/values")};
            return attend(moduleAround(prefix + names.cross.query), prefix + names.cross.output, heads,
                          context.sourceBias, context.scale);
        });
    }
    addBranch(names.feedNorm, [&](Slot value) {
        const std::string feed = moduleAround(prefix + names.widen);
        Slot wide = activate(feed, linear(prefix + names.widen, value, m_settings.width, m_settings.inner));
        if (names.gate != nullptr) {
            wide = call(feed, "aten::mul.Tensor",
                        {wide, linear(prefix + names.gate, value, m_settings.width, m_settings.inner)});
        }
        return linear(prefix + names.narrow, wide, m_settings.inner, m_settings.width);
    });
    return named(name, hidden);
}

Slot TransformerWriter::growingMask(Slot idsMask) {
    const Slot mask = concatenate("mask", input("mask", {1, 0}), idsMask, 1);
    output("mask", mask);
    return mask;
}

void TransformerWriter::outputForCrossAttention(const std::string& name, const AttentionNames& names,
                                                Slot hidden, std::int64_t number) {
    output(cacheName(number, "cross/keys"), projectToHeads(name + '.' + names.key, hidden));
    output(cacheName(number, "cross/values"), projectToHeads(name + '.' + names.value, hidden));
}

Slot TransformerWriter::lastStep(Slot hidden) {
    return call("lm_head", "aten::select.int", {hidden, 1, -1});
}

void TransformerWriter::outputNextToken(Slot normed, const at::Tensor& embedding, bool isTied) {
    const at::Tensor weights = isTied ? m_model.takeTied("lm_head.weight", embedding)
                                      : m_model.take("lm_head.weight", embedding.sizes().vec());
    const c10::IValue bias =
        m_model.has("lm_head.bias") ? m_model.take("lm_head.bias", {embedding.size(0)}) : c10::IValue();
    output(kLogits, named("lm_head", call("lm_head", "aten::linear", {normed, weights, bias})));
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
