#include "core/saliency/recipe_summary.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

std::string sizeInWords(const Recipe& recipe) {
    using enum Recipe::Resize;
    const PixelSize size = recipe.crop.value_or(recipe.size);
    const std::string sides = fmt::format("{} × {}", size.width, size.height);
    if (recipe.resize == Fit) {
        return recipe.crop ? sides + " with a margin" : "The whole picture within " + sides;
    }
    if (recipe.crop && (recipe.resize != Squash || recipe.crop != recipe.size)) {
        return sides + " from the centre";
    }
    if (recipe.resize == Squash) {
        return "The whole picture at " + sides;
    }
    return recipe.resize == None ? "The whole picture as it is"
                                 : fmt::format("The whole picture at a short side of {}", recipe.size.height);
}

/// What is left of a name without the words and numbers that tell one checkpoint from the next.
std::string withoutProgress(const std::string& name) {
    static const NameFilter kProgress(
        R"((?i)^(best|last|latest|final|model|weights|checkpoint|ckpt|e|ep|epoch|step|global|iter|iteration|)"
        R"(val|train|loss|acc|accuracy|top|ema)?\d*$)");
    std::string rest;
    for (const std::string_view word : split(name, "-_=. ")) {
        if (!kProgress.matches(std::string(word))) {
            rest.append(word).append(".");
        }
    }
    return rest;
}

} // namespace

std::string normalisationInWords(const Recipe& recipe) {
    const auto isEven = [](const std::vector<float>& numbers) {
        return std::ranges::min(numbers) == std::ranges::max(numbers);
    };
    const auto isNear = [](const std::vector<float>& numbers, const std::vector<float>& usual) {
        return std::ranges::equal(numbers, usual, [](float a, float b) { return std::abs(a - b) < 1e-4; });
    };
    if ((isNear(recipe.mean, {0.485F, 0.456F, 0.406F}) &&
         isNear(recipe.deviation, {0.229F, 0.224F, 0.225F})) ||
        (isNear(recipe.mean, {0.449F}) && isNear(recipe.deviation, {0.226F}))) {
        return "ImageNet's normalisation";
    }
    if (!isEven(recipe.mean) || !isEven(recipe.deviation)) {
        return "its own mean and deviation";
    }
    const float black = 0 - recipe.mean.front() / recipe.deviation.front();
    return fmt::format("samples from {:.3g} to {:.3g}", black, black + 1 / recipe.deviation.front());
}

std::string summariseRecipe(const Recipe& recipe) {
    if (!recipe.layout.takesPictures) {
        return "A row of " + formatCount(recipe.layout.flatSize.area(), "number");
    }
    return sizeInWords(recipe) + ", " + normalisationInWords(recipe);
}

std::string runOf(const Path& checkpoint) {
    static const NameFilter kOneStep(R"((?i)^(checkpoint|global_step|epoch|step)[-_=]?\d+$)");
    if (checkpoint.string().starts_with("hf:")) {
        return checkpoint;
    }
    Path path = std::filesystem::absolute(checkpoint).lexically_normal();
    if (!path.has_filename()) {
        path = path.parent_path();
    }
    if (kOneStep.matches(path.parent_path().filename().string())) {
        path = path.parent_path();
    }
    const bool isOneOfMany = !isFolder(path) || kOneStep.matches(path.filename().string());
    return isOneOfMany ? path.parent_path() / ('*' + withoutProgress(path.filename())) : path;
}

} // namespace loupe
