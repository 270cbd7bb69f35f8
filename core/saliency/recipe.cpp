#include "core/saliency/recipe.h"

#include "core/base/text.h"
#include "core/image/resample.h"
#include "core/saliency/setup/recipe_proposals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace loupe {
namespace {

constexpr std::int64_t kLongestSide = 16384;
constexpr std::uint8_t kLetterboxGrey = 114;

void pickResize(Recipe& recipe, const Proposal& proposal, Assumptions& assumptions) {
    const std::string text = lowerCase(assumptions.pick("resize", proposal));
    if (text == "none") {
        return;
    }
    if (const auto bounds = split(text, "-"); bounds.size() == 2) {
        const auto sides = parseSize(fmt::format("{}x{}", bounds[0], bounds[1]));
        if (sides && sides->height <= sides->width) {
            recipe.resize = Recipe::Resize::Bounded;
            recipe.size = *sides;
            return;
        }
    }
    const auto size = parseSize(
        text.starts_with("fit:") || text.starts_with("cover:") ? text.substr(text.find(':') + 1) : text);
    if (!size) {
        throw assumptions.invalid("resize",
                                  fmt::format("Give a short side such as 256, a height and width such as "
                                              "224x224, or none. No side may exceed {}.",
                                              kLongestSide));
    }
    recipe.size = *size;
    if (contains(text, ":")) {
        recipe.resize = text.starts_with("fit:") ? Recipe::Resize::Fit : Recipe::Resize::Cover;
    } else {
        recipe.resize = parseInteger(text) ? Recipe::Resize::ShortSide : Recipe::Resize::Squash;
    }
}

void pickCrop(Recipe& recipe, const Proposal& proposal, Assumptions& assumptions) {
    const std::string text = lowerCase(assumptions.pick("crop", proposal));
    recipe.crop = parseSize(text);
    if (!recipe.crop && text != "none") {
        throw assumptions.invalid("crop",
                                  "Give a side such as 224, a height and width such as 224x320, or none.");
    }
}

/// When the user sets only one of the two sizes, the other follows it.
void pickSizes(Recipe& recipe, RecipeProposals proposals, Assumptions& assumptions) {
    if (assumptions.isOverridden("crop") && !assumptions.isOverridden("resize")) {
        pickCrop(recipe, proposals.crop, assumptions);
        const auto side = parseInteger(proposals.resize.value);
        const auto usualCrop = parseInteger(proposals.crop.value);
        const std::int64_t needed = recipe.crop ? std::max(recipe.crop->width, recipe.crop->height) : 0;
        if (proposals.resize.value.starts_with("fit:") && recipe.crop && recipe.padding) {
            proposals.resize = guessed(fmt::format("fit:{}x{}", recipe.crop->height, recipe.crop->width),
                                       "the letterbox fills your crop");
        } else if (side && usualCrop && *usualCrop > 0 && *side <= kLongestSide && needed > *side) {
            proposals.resize = guessed(std::to_string(needed * *side / *usualCrop),
                                       "it keeps the usual margin around your crop");
        }
        pickResize(recipe, proposals.resize, assumptions);
        return;
    }
    pickResize(recipe, proposals.resize, assumptions);
    if (assumptions.isOverridden("resize")) {
        const auto usualCrop = parseSize(proposals.crop.value);
        if (recipe.resize == Recipe::Resize::Fit && recipe.padding) {
            proposals.crop =
                guessed(heightByWidth(recipe.size.height, recipe.size.width), "it is your letterbox");
        } else if (recipe.resize != Recipe::Resize::ShortSide) {
            proposals.crop = guessed("none", "you chose the whole size");
        } else if (usualCrop && std::max(usualCrop->width, usualCrop->height) > recipe.size.height) {
            proposals.crop =
                guessed(std::to_string(recipe.size.height), "the usual crop is larger than your size");
        }
    }
    pickCrop(recipe, proposals.crop, assumptions);
}

std::vector<float> pickPerChannel(const std::string& name, const Proposal& proposal, std::int64_t channels,
                                  Assumptions& assumptions) {
    const std::string text = assumptions.pick(name, proposal);
    std::vector<float> values;
    for (const std::string_view part : split(text, ",; []()")) {
        if (!part.empty()) {
            values.push_back(static_cast<float>(parseReal(part).value_or(NAN)));
        }
    }
    const bool isDeviation = name == "std";
    const bool usable = std::ranges::all_of(
        values, [&](float value) { return std::isfinite(value) && (!isDeviation || value > 0); });
    if (usable && values.size() == 3 && channels != 3 && !assumptions.isOverridden(name)) {
        values = {std::accumulate(values.begin(), values.end(), 0.0F) / 3}; // as timm adapts a colour config
    }
    if (!usable || (values.size() != 1 && std::ssize(values) != channels)) {
        throw assumptions.invalid(
            name, fmt::format("Give one {}number, or one for each of the model's {}, with commas between.",
                              isDeviation ? "positive " : "", formatCount(channels, "channel")));
    }
    if (std::ranges::max(values) > 2 && assumptions.isOverridden(name)) {
        throw assumptions.invalid(name, "Samples run from 0 to 1 here, so divide it by 255.");
    }
    values.resize(channels, values.front());
    return values;
}

} // namespace

std::optional<PixelSize> parseSize(std::string_view text) {
    const auto parts = split(text, "xX,");
    const auto height = parseInteger(trimmed(parts.front()));
    const auto width = parseInteger(trimmed(parts.back()));
    if (parts.size() > 2 || !height || !width || std::min(*height, *width) < 1 ||
        std::max(*height, *width) > kLongestSide) {
        return std::nullopt;
    }
    return PixelSize{static_cast<int>(*width), static_cast<int>(*height)};
}

Recipe chooseRecipe(const ClassifierFacts& classifier, const ModelConfig& config, const Path& weights,
                    Assumptions& assumptions) {
    const RecipeProposals proposals = proposeRecipe(classifier, config, weights);
    Recipe recipe{.cropRoundsDown = proposals.cropRoundsDown, .layout = classifier.layout};
    if (isYolo(classifier.detector)) {
        recipe.padding = kLetterboxGrey;
    }
    pickSizes(recipe, proposals, assumptions);
    recipe.interpolation = assumptions.pick("interpolation", proposals.interpolation, interpolationNames());
    recipe.mean = pickPerChannel("mean", proposals.mean, classifier.channels, assumptions);
    recipe.deviation = pickPerChannel("std", proposals.deviation, classifier.channels, assumptions);
    return recipe;
}

} // namespace loupe
