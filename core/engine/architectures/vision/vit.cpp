#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"
#include "core/engine/architectures/vision/vit_names.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

#include <cmath>

namespace loupe {
namespace {

/// Each head has 64 features, but in the largest models.
std::int64_t usualHeads(std::int64_t width) {
    return width == 1280 || width == 1408 || width == 1664 || width == 1152
               ? 16
               : std::max<std::int64_t>(width / 64, 1);
}

class VitBuilder {
public:
    VitBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_config(config), m_assumptions(assumptions), m_builder(weights, assumptions),
          m_names(vitNamesOf(weights)) {}

    Classifier build() {
        const Features input = m_builder.input(m_names.patches);
        const Shape kernel = m_weights.shape(m_names.patches + ".weight");
        m_weights.shape(m_names.positions); // which Swin and BEiT lack
        chooseOptions(kernel[0]);
        Features tokens =
            m_builder.convolution(m_names.patches, input, {.stride = kernel[3], .padding = Padding::None});
        tokens = m_builder.apply(m_names.patches, "aten::transpose.int",
                                 m_builder.apply(m_names.patches, "aten::flatten.using_ints", tokens, {2}),
                                 {1, 2});
        tokens = embed(tokens, kernel[3]);
        tokens = m_weights.hasModule("norm_pre") ? m_builder.layerNorm("norm_pre", tokens) : tokens;
        int depth = 0;
        for (; m_weights.hasModule(blockName(depth)); ++depth) {
            tokens = block(blockName(depth), tokens);
        }
        tokens = m_weights.hasModule("fc_norm") ? tokens : m_builder.layerNorm(m_names.lastNorm, tokens);
        const bool isDeit = m_weights.has("dist_token") || m_weights.hasModule("deit") ||
                            m_config.architecture().starts_with("deit");
        Classifier classifier = m_builder.finish(
            fmt::format("{}/{}, {} blocks", isDeit ? "DeiT" : "ViT", kernel[3], depth), input, head(tokens));
        classifier.fixedSize = {m_grid[0] * kernel[2], m_grid[1] * kernel[3]};
        classifier.usual = usualInput(classifier.fixedSize, isDeit);
        return classifier;
    }

private:
    std::string blockName(int index) const { return fmt::format(fmt::runtime(m_names.block), index); }

    void chooseOptions(std::int64_t width) {

        const Proposal heads = guessed(std::to_string(usualHeads(width)), "the usual count for this width");
        m_heads = m_assumptions.pickInteger(
            "heads", statedOr(m_config.argument("num_attention_heads"), heads), 1, width);
        if (width % m_heads != 0) {
            throw m_assumptions.invalid("heads",
                                        fmt::format("Assume a number that divides the width of {}.", width));
        }
        const char* epsilon = m_weights.hasModule("norm_pre") ? "1e-5" : "1e-6";
        m_builder.proposeNorms(m_config.setting("layer_norm_eps", m_names.isTransformers ? "1e-12" : epsilon,
                                                "as is usual with these names"));
        m_activation = m_assumptions.pick(
            "activation", m_config.setting("hidden_act", "gelu", "as in the paper"), activationNames());
    }

    /// Rows and columns of patches for the size that the config states; empty if it states none.
    Shape statedGrid(std::int64_t patchSide) const {
        const Shape sides = m_config.inputSides();
        return sides.empty() ? sides : Shape{sides[0] / patchSide, sides[1] / patchSide};
    }

    /// Square, unless the config or the user says otherwise.
    void chooseGrid(std::int64_t patches, const Shape& stated) {
        const bool isStated = !stated.empty() && elementCount(stated) == patches;
        std::int64_t rows = isStated ? stated[0] : std::llround(std::sqrt(patches));
        if (rows < 1 || (!isStated && rows * rows != patches) || m_assumptions.isOverridden("patch-rows")) {
            rows = m_assumptions.pickInteger("patch-rows", guessed("1", "the patches do not make a square"),
                                             1, patches);
            if (!m_assumptions.isOverridden("patch-rows") || patches % rows != 0) {
                throw Error(fmt::format("its {} patches do not make a square", patches),
                            "Give their rows with --assume patch-rows=N.")
                    .mendedBy("--assume");
            }
        }
        m_grid = {rows, patches / rows};
    }

    /// Room is made for the class token and its like, and one constant then adds them and the positions.
    Features embed(Features patches, std::int64_t patchSide) {
        const auto sequence = [&](const std::string& key) {
            if (const Shape& shape = m_weights.shape(key);
                shape.size() != 3 || shape[0] != 1 || shape[2] != patches.channels) {
                throw Misfit(fmt::format("{} has the shape {}", inQuotes(key), formatShape(shape)));
            }
            return m_weights.take(key);
        };
        at::Tensor added = sequence(m_names.positions);
        std::vector<at::Tensor> prefix{added.narrow(1, 0, 0)}; // a view, which stands for the positions below
        for (const std::string& key : m_names.prefixTokens) {
            if (m_weights.has(key)) {
                m_prefix += prefix.emplace_back(sequence(key)).size(1);
            }
        }
        const auto isSquare = [](std::int64_t count) {
            return std::pow(std::llround(std::sqrt(count)), 2) == static_cast<double>(count);
        };
        // DeiT III, FlexiViT and models with registers may give those tokens no position.
        const std::int64_t givenRows = parseInteger(m_assumptions.overrideOf("patch-rows")).value_or(0);
        const bool mayLackThem = m_weights.has("blocks.0.ls1.gamma") || m_weights.has("reg_token") ||
                                 m_config.argument("no_embed_class") == true ||
                                 givenRows == std::llround(std::sqrt(added.size(1)));
        const Shape stated = statedGrid(patchSide);
        const std::int64_t spare = stated.empty() ? -1 : added.size(1) - elementCount(stated);
        const bool placesPrefix = spare == 0 || spare == m_prefix
                                      ? spare == m_prefix
                                      : m_prefix < added.size(1) && !(mayLackThem && isSquare(added.size(1)));
        added = at::constant_pad_nd(added, {0, 0, placesPrefix ? 0 : m_prefix, 0});
        chooseGrid(added.size(1) - m_prefix, stated);
        added.narrow(1, 0, m_prefix).add_(at::cat(prefix, 1));
        for (const at::Tensor& source : prefix) {
            m_weights.origins()->derive(added, m_weights.origins()->of(source));
        }
        const Features padded =
            m_builder.apply(m_names.positions, "aten::constant_pad_nd", patches, {Shape{0, 0, m_prefix, 0}});
        return m_builder.apply(m_names.positions, "aten::add.Tensor", padded, {added});
    }

    Features attend(const std::string& owner, Features tokens) {
        const std::string name = owner + m_names.attention;
        std::vector<Features> parts;
        for (const std::string& projection : m_names.projections) {
            parts.push_back(m_builder.linear(owner + projection, tokens));
        }
        const bool isFused = parts.size() == 1;
        std::vector<Argument> byHead;
        for (std::int64_t index = 0; index < 3; ++index) {
            Features part = parts[isFused ? 0 : index];
            if (part.channels != (isFused ? 3 : 1) * tokens.channels) {
                throw Misfit(fmt::format("{} projects {} features to {}", inQuotes(name), tokens.channels,
                                         part.channels));
            }
            part = isFused ? m_builder.apply(name, "aten::narrow", part,
                                             {2, index * tokens.channels, tokens.channels})
                           : part;
            part = m_builder.apply(name, "aten::unflatten.int", part,
                                   {2, Shape{m_heads, tokens.channels / m_heads}});
            byHead.emplace_back(m_builder.apply(name, "aten::transpose.int", part, {1, 2}).slot);
        }
        Features attended =
            m_builder.apply(name, "aten::scaled_dot_product_attention",
                            {std::get<Slot>(byHead[0]), tokens.channels}, {byHead[1], byHead[2]});
        attended = m_builder.apply(name, "aten::flatten.using_ints",
                                   m_builder.apply(name, "aten::transpose.int", attended, {1, 2}), {2});
        return m_builder.named(name, m_builder.linear(owner + m_names.attentionOutput, attended));
    }

    Features block(const std::string& name, Features tokens) {
        const std::string owner = name + '.';
        const Features attended = attend(owner, m_builder.layerNorm(owner + m_names.attentionNorm, tokens));
        tokens = m_builder.sum(name, m_builder.scaled(owner + "ls1.gamma", attended), tokens);
        Features hidden =
            m_builder.linear(owner + m_names.expansion, m_builder.layerNorm(owner + m_names.mlpNorm, tokens));
        hidden = m_builder.named(owner + m_names.activation,
                                 m_builder.activation(owner + m_names.activation, hidden, m_activation));
        hidden = m_builder.linear(owner + m_names.contraction, hidden);
        return m_builder.named(name,
                               m_builder.sum(name, m_builder.scaled(owner + "ls2.gamma", hidden), tokens));
    }

    Features head(Features tokens) {
        const auto token = [&](std::int64_t index) {
            return m_builder.apply("head", "aten::select.int", tokens, {1, index});
        };
        if (!m_names.twinHeads[1].empty() && m_weights.hasModule(m_names.twinHeads[1])) {
            const Features first = m_builder.linear(m_names.twinHeads[0], token(0));
            return m_builder.apply(
                "head", "aten::mul.Scalar",
                m_builder.sum("head", first, m_builder.linear(m_names.twinHeads[1], token(1))), {0.5});
        }
        const bool averages = m_weights.hasModule("fc_norm") || m_prefix == 0;
        const Proposal usual =
            guessed(averages ? "avg" : "token",
                    averages ? "it has fc_norm, or no class token" : "it has a class token");
        Features pooled;
        if (m_names.patches == "patch_embed.proj" &&
            m_assumptions.pick("global-pool", usual, {"token", "avg"}) == "avg") {
            pooled = m_builder.apply("head", "aten::mean.dim",
                                     m_builder.apply("head", "aten::slice.Tensor", tokens, {1, m_prefix}),
                                     {Shape{1}});
        } else {
            pooled = token(0);
        }
        pooled = m_weights.hasModule("fc_norm") ? m_builder.layerNorm("fc_norm", pooled) : pooled;
        if (m_weights.hasModule("heads.pre_logits")) {
            pooled = m_builder.activation("heads.act", m_builder.linear("heads.pre_logits", pooled), "tanh");
        }
        return buildHead(m_builder, m_weights, m_assumptions, pooled);
    }

    UsualInput usualInput(const Shape& size, bool isDeit) const {
        const std::string both = fmt::format("{}x{}", size[0], size[1]);
        if (size[0] != size[1] || (m_names.isTransformers && !isDeit)) {
            return {both, "none", "bilinear", isDeit ? "" : "0.5", "the size that its positions are for"};
        }
        const bool isTorchvision = m_weights.hasModule("conv_proj");
        return {std::to_string(size[0] == 224 ? (isTorchvision ? 256 : 248) : size[0]),
                std::to_string(size[0]), isTorchvision ? "bilinear" : "bicubic",
                isTorchvision || isDeit ? "" : "0.5",
                "as is usual for a ViT with these names; DeiT takes ImageNet's mean and std"};
    }

    Weights& m_weights;
    const ModelConfig& m_config;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
    VitNames m_names;
    std::int64_t m_heads = 1;
    std::int64_t m_prefix = 0;
    Shape m_grid;
    std::string m_activation;
};

} // namespace

Classifier buildVisionTransformer(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return VitBuilder(weights, config, assumptions).build();
}

} // namespace loupe
