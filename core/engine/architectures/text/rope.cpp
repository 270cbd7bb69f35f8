#include "core/engine/architectures/text/rope.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/pow.h>

#include <cmath>
#include <numbers>

namespace loupe {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

double positiveSetting(const ConfigView& settings, const char* key, double usual = 0) {
    const double number = settings.number(key, usual);
    if (!(number > 0)) {
        throw Error(settings.origin() + " gives " + key + " no positive number", "Correct the entry.");
    }
    return number;
}

/// Slow waves are stretched, fast ones are kept, and those between are blended.
at::Tensor stretchedAsLlama3(const at::Tensor& frequencies, const ConfigView& settings, double original) {
    const double low = positiveSetting(settings, "low_freq_factor");
    const double high = positiveSetting(settings, "high_freq_factor");
    const at::Tensor kept = frequencies.mul(original / kFullTurn).sub(low).div(high - low).clamp(0, 1);
    return frequencies.mul(kept).add(
        frequencies.div(positiveSetting(settings, "factor")).mul(kept.neg().add(1)));
}

void stretchAsYarn(Rope& rope, const ConfigView& settings, double base, double original) {
    const auto width = static_cast<double>(2 * rope.frequencies.size(0));
    const double factor =
        positiveSetting(settings, "factor", static_cast<double>(rope.longestInput) / original);
    const auto pairThatTurns = [&](double turns) {
        return width * std::log(original / (turns * kFullTurn)) / (2 * std::log(base));
    };
    double low = pairThatTurns(positiveSetting(settings, "beta_fast", 32));
    double high = pairThatTurns(positiveSetting(settings, "beta_slow", 1));
    if (settings.flag("truncate", true)) {
        low = std::floor(low);
        high = std::ceil(high);
    }
    low = std::max(low, 0.0);
    high = std::min(high, width - 1);
    const at::Tensor stretched = at::arange(rope.frequencies.size(0), at::kFloat)
                                     .sub(low)
                                     .div(high == low ? 0.001 : high - low)
                                     .clamp(0, 1);
    rope.frequencies = rope.frequencies.lerp(rope.frequencies.div(factor), stretched);
    rope.gain = settings.number("attention_factor", factor > 1 ? (0.1 * std::log(factor)) + 1 : 1);
    rope.longestInput =
        std::max<std::int64_t>(rope.longestInput, std::llround(std::min(original * factor, 1e9)));
}

} // namespace

Rope readRope(const Json& stated, double usualBase, std::int64_t headWidth, std::int64_t positions) {
    const ConfigView settings(stated, "config.json, among its rope settings,");
    if (headWidth % 2 != 0) {
        throw Error("its heads have an odd width, which rotary positions cannot turn", "Check head_dim.");
    }
    const double base = positiveSetting(settings, "rope_theta", usualBase);
    const std::string kind = settings.text("rope_type", settings.text("type", "default"));
    const double original =
        positiveSetting(settings, "original_max_position_embeddings", static_cast<double>(positions));
    settings.expect("partial_rotary_factor", {1});

    Rope rope{at::pow(base, at::arange(0, headWidth, 2, at::kFloat).div(headWidth)).reciprocal(), 1,
              positions};
    if (kind == "linear") {
        rope.frequencies = rope.frequencies.div(positiveSetting(settings, "factor"));
    } else if (kind == "llama3") {
        rope.frequencies = stretchedAsLlama3(rope.frequencies, settings, original);
    } else if (kind == "yarn") {
        stretchAsYarn(rope, settings, base, original);
    } else if (kind == "dynamic") {
        settings.ignore("factor"); // it acts only past max_position_embeddings, where no input may go
    } else if (kind != "default") {
        throw settings.unsupported(stated.contains("rope_type") ? "rope_type" : "type",
                                   "These are built: default, linear, dynamic, llama3, yarn.");
    }
    settings.refuseUnread("The model cannot be run with it.");
    return rope;
}

} // namespace loupe
