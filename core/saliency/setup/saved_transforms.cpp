#include "core/saliency/setup/saved_transforms.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

std::string classOfStep(const Json& step) {
    const std::string name = plainText(member(step, kClassKey));
    return name.substr(name.rfind('.') + 1);
}

/// Empty unless it is a number or a list of them.
std::vector<double> numbersOfStep(const Json& step, const char* key) {
    const Json& stated = member(step, key);
    if (stated.is_object() || !std::ranges::all_of(stated, &Json::is_number)) {
        return {};
    }
    return {stated.begin(), stated.end()};
}

/// False if the step is of no kind that is built.
bool applyStep(const Statement& compose, const Json& step, RecipeProposals& proposals) {
    static const NameFilter kHarmless(
        "^(ToTensor|ToImage|ToDtype|PILToTensor|ToPILImage|ConvertImageDtype|ToPureTensor|ColorJitter|"
        "GaussianBlur|Rand\\w+|\\w+Augment\\w*|AugMix)$");
    const std::string kind = classOfStep(step);
    const std::vector<double> size = numbersOfStep(step, "size");
    const std::vector<double> mean = numbersOfStep(step, "mean");
    const std::vector<double> deviation = numbersOfStep(step, "std");
    if (kind == "Resize" && !size.empty() && member(step, "max_size").is_null()) {
        if (proposals.crop.value != "none") {
            throw Error(
                fmt::format("the checkpoint's {} resizes after it crops, which is not built", compose.path),
                "Assume config=ignore, and give the preprocessed input as a .npy file.");
        }
        proposals.resize = compose.as(fmt::format("{}", fmt::join(size, "x")));
        proposals.crop = compose.as("none");
        // Python pickles a member of an enum by its value, or by its class and its name.
        const Json& filter = member(step, "interpolation");
        proposals.interpolation =
            compose.as(lowerCase(plainText(filter.empty() ? Json("bilinear") : filter.back())));
    } else if ((kind == "CenterCrop" || kind == "RandomCrop") && !size.empty()) {
        proposals.crop = compose.as(heightByWidth(size.front(), size.back()));
    } else if (kind == "RandomResizedCrop" && !size.empty()) {
        proposals.resize = guessed(fmt::format("cover:{}x{}", std::floor(size.front() / kUsualCropShare),
                                               std::floor(size.back() / kUsualCropShare)),
                                   "the usual margin around the crop for training");
        proposals.crop = compose.as(heightByWidth(size.front(), size.back()));
    } else if (kind == "Normalize" && !mean.empty() && !deviation.empty()) {
        proposals.mean = compose.as(numberList(mean));
        proposals.deviation = compose.as(numberList(deviation));
    } else {
        // A model with one channel gets a grey picture anyway.
        return kHarmless.matches(kind) || (kind == "Grayscale" && member(step, "num_output_channels") == 1);
    }
    return true;
}

} // namespace

void applySavedTransforms(const TrainingSettings& training, RecipeProposals& proposals) {
    const auto compose = training.find(
        "val_transform val_transforms valid_transform valid_transforms eval_transform test_transform "
        "test_transforms val valid test preprocess transform transforms train_transform train_transforms",
        [](const Statement& each) { return classOfStep(each.value) == "Compose"; });
    if (!compose) {
        return;
    }
    proposals.resize = proposals.crop = compose->as("none");
    proposals.mean = compose->as("0");
    proposals.deviation = compose->as("1");
    for (const Json& step : member(compose->value, "transforms")) {
        if (!applyStep(*compose, step, proposals)) {
            const std::string kind =
                member(step, kClassKey).is_null() ? "of the script's own" : classOfStep(step);
            throw Error(
                fmt::format("the checkpoint's {} has a step {}, which is not built", compose->path, kind),
                "Assume config=ignore and give --resize, --crop, --mean and --std, or the preprocessed "
                "input as a .npy file.");
        }
    }
}

} // namespace loupe
