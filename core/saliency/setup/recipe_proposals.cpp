#include "core/saliency/setup/recipe_proposals.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/image/resample.h"
#include "core/saliency/setup/processor_recipe.h"
#include "core/saliency/setup/saved_transforms.h"
#include "core/saliency/setup/timm_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace loupe {
namespace {

constexpr std::int64_t kImageNetClasses = 1000;

// torchvision names each weights file by its hash, and evaluates these at a short side of 232.
constexpr std::array kTorchvisionHashesFor232{"11ad3fa6", "cd907fc2", "f82ba261", "1a0047aa",
                                              "110c445d", "173b62eb", "9ba9bcbe", "d733dc28",
                                              "7ebf99e0", "5c1a4163", "6075fbad", "ea097f82"};

RecipeProposals usualRecipe(const ClassifierFacts& classifier, const Path& weights) {
    const bool colour = classifier.channels == 3;
    const auto* statistics = colour ? "ImageNet's, which most models use" : "the average of ImageNet's three";
    RecipeProposals usual{.resize = guessed("256", "torchvision's usual short side"),
                          .crop = guessed("224", "the usual size for ImageNet"),
                          .interpolation = guessed("bilinear", "torchvision's default"),
                          .mean = guessed(colour ? "0.485,0.456,0.406" : "0.449", statistics),
                          .deviation = guessed(colour ? "0.229,0.224,0.225" : "0.226", statistics)};
    if (classifier.forSmallPictures) {
        usual.resize = usual.crop = guessed("32", "the stem suits small pictures, such as CIFAR's");
    }
    if (isYolo(classifier.detector)) {
        usual.interpolation = guessed("opencv-linear", "as YOLO resizes");
        usual.mean = guessed("0", "YOLO takes samples from 0 to 1");
        usual.deviation = guessed("1", usual.mean.reason);
    } else if (classifier.layout.isBgr && classifier.isFromKeras) {
        usual.mean = guessed("0.48502,0.45796,0.40761", "Caffe's, which Keras's ResNet and VGG use with BGR");
        usual.deviation = guessed(numberList({1.0 / 255}), usual.mean.reason);
    } else if (classifier.isFromKeras && classifier.outputs == kImageNetClasses) {
        usual.mean = usual.deviation = guessed("0.5", "most of Keras's models take samples from −1 to 1");
    } else if (classifier.isFromKeras) {
        usual.mean = guessed("0", "Keras's tutorials divide by 255");
        usual.deviation = guessed("1", usual.mean.reason);
    }
    const UsualInput& own = classifier.usual;
    for (const auto& [value, proposal] :
         {std::pair(own.resize, &usual.resize), std::pair(own.crop, &usual.crop),
          std::pair(own.interpolation, &usual.interpolation), std::pair(own.meanAndDeviation, &usual.mean),
          std::pair(own.meanAndDeviation, &usual.deviation)}) {
        *proposal = value.empty() ? *proposal : guessed(value, own.reason);
    }
    for (const auto* hash : kTorchvisionHashesFor232) {
        if (contains(weights.filename().string(), hash)) {
            usual.resize = guessed("232", "the file's name is that of torchvision weights that use it");
        }
    }
    return usual;
}

/// The resize before a centre crop, as timm works it out.
std::string resizeFor(double height, double width, double share, const std::string& mode) {
    const std::string scaled = fmt::format("{}x{}", std::floor(height / share), std::floor(width / share));
    if (mode == "squash" || mode == "border") {
        return mode == "squash" ? scaled : "fit:" + scaled;
    }
    return height == width ? fmt::format("{}", std::floor(height / share)) : "cover:" + scaled;
}

/// Height and width, from a side, both, or the channels and both. Empty for anything else.
Shape sidesIn(const Json& size) {
    constexpr std::int64_t kShortest = 8;
    constexpr std::int64_t kLongest = 4096;
    const Json sides = size.is_array() && size.size() == 3 ? Json{size[1], size[2]} : size;
    Shape found;
    for (const Json& side : sides.is_object() ? Json() : sides) {
        found.push_back(parseInteger(plainText(side)).value_or(0));
    }
    const bool fits = !found.empty() && found.size() <= 2 && std::ranges::min(found) >= kShortest &&
                      std::ranges::max(found) <= kLongest;
    return fits ? Shape{found.front(), found.back()} : Shape();
}

void applyTimmConfig(const ConfigView& data, const Shape& fixedSize, RecipeProposals& proposals) {
    proposals.interpolation = statedOr(data["interpolation"], proposals.interpolation, data.origin());
    proposals.mean = statedOr(data["mean"], proposals.mean, data.origin());
    proposals.deviation = statedOr(data["std"], proposals.deviation, data.origin());
    const Shape stated = sidesIn(data["input_size"]);
    const Shape& size = fixedSize.empty() ? stated : fixedSize;
    const double share = data.number("crop_pct", kUsualCropShare);
    const std::string mode = data.text("crop_mode", "center");
    if (stated.empty() && !data["input_size"].is_null()) {
        throw data.unsupported("input_size", kIgnoreConfigAdvice);
    }
    if (mode != "center" && mode != "squash" && mode != "border") {
        throw data.unsupported("crop_mode", kIgnoreConfigAdvice);
    }
    if (!size.empty()) {
        proposals.resize = statedIn(data.origin(), resizeFor(size[0], size[1], share, mode));
        proposals.crop = statedIn(data.origin(), heightByWidth(size[0], size[1]));
    }
    // timm's own transform takes the size for training, unless it is asked for the one for testing.
    data.ignore("architecture tag *url file hf_hub_* source custom_load test_* *_input_size pool_size num_* "
                "first_conv classifier license "
                "paper_* notes description label* global_pool model_args state_dict");
    data.refuseUnread(kIgnoreConfigAdvice);
}

void applyTrainingSizes(const TrainingSettings& training, const Shape& fixedSize,
                        RecipeProposals& proposals) {
    // A bare "input_size" is as often the width of a head's features, which is not tried as a picture's side.
    const auto isSize = [](const Statement& each) {
        const Shape sides = sidesIn(each.value);
        return !sides.empty() &&
               (each.value.is_array() || !each.path.ends_with("input_size") || sides[0] < 512);
    };
    const auto size =
        training.find("val_crop_size crop_size input_size img_size image_size imgsz im_size", isSize);
    const Shape sides = fixedSize.empty() && size ? sidesIn(size->value) : fixedSize;
    if (size && sidesIn(size->value) == sides) {
        const std::string crop = heightByWidth(sides[0], sides[1]);
        if (crop != proposals.crop.value) {
            proposals.resize =
                guessed(resizeFor(sides[0], sides[1], 1, "center"), "no margin is stated around the crop");
        }
        proposals.crop = size->as(crop);
    }
    const Shape crop = sides.empty() ? sidesIn(proposals.crop.value) : sides;
    const auto share = training.find("crop_pct eval_crop_ratio", [](const Statement& each) {
        return each.value.is_number() && each.value > 0;
    });
    const auto mode = training.find(
        "crop_mode", [](const Statement& each) { return each.value == "squash" || each.value == "border"; });
    // Beside a smaller crop, the picture's size is that of the resize.
    const auto isAroundCrop = [&](const Statement& each) {
        return size && isSize(each) && sidesIn(each.value)[0] > sidesIn(size->value)[0] && !share;
    };
    auto resize = training.find("val_resize_size resize_size resize", isSize);
    resize = resize ? resize : training.find("img_size image_size", isAroundCrop);
    if (resize) {
        const Shape both = sidesIn(resize->value);
        proposals.resize = resize->as(resize->value.size() > 1 ? fmt::format("{}x{}", both[0], both[1])
                                                               : std::to_string(both[0]));
        if (sides.empty() && !crop.empty() &&
            (resize->value.size() > 1 || both[0] < crop[0] || both[0] > 2 * crop[0])) {
            proposals.crop = guessed(heightByWidth(both[0], both[1]), "no crop is stated");
        }
    } else if ((share || mode) && !crop.empty()) {
        const double cropShare = share ? share->value.get<double>() : kUsualCropShare;
        const std::string cropMode = mode ? plainText(mode->value) : "";
        proposals.resize = (share ? share : mode)->as(resizeFor(crop[0], crop[1], cropShare, cropMode));
    }
}

void applyTrainingSettings(const TrainingSettings& training, const ClassifierFacts& classifier,
                           RecipeProposals& proposals) {
    applyTrainingSizes(training, classifier.fixedSize, proposals);
    const auto isFilter = [](const Statement& each) {
        return std::ranges::count(interpolationNames(), lowerCase(plainText(each.value))) > 0;
    };
    if (const auto filter = training.find("interpolation train_interpolation", isFilter)) {
        proposals.interpolation = filter->as(plainText(filter->value));
    }

    // One number may as well be the mean of a regression's targets, unless it stands among the arguments.
    const auto isPerChannel = [&](const Statement& each) {
        const bool areNumbers = !each.value.empty() && !each.value.is_object() &&
                                std::ranges::all_of(each.value, &Json::is_number);
        const bool isOneShare =
            each.value.size() == 1 && areNumbers && each.value.front() >= 0 && each.value.front() <= 1;
        return areNumbers &&
               (each.value.size() == 1 ? isOneShare && (classifier.channels == 1 || contains(each.path, "/"))
                                       : std::ssize(each.value) == classifier.channels);
    };
    const auto mean =
        training.find("mean image_mean img_mean norm_mean normalize_mean pixel_mean data_mean", isPerChannel);
    const auto deviation =
        training.find("std image_std img_std norm_std normalize_std pixel_std data_std", isPerChannel);
    // A mean of 0 with a small deviation is how weights start.
    const bool isOfWeights =
        mean && deviation && mean->value == 0 && deviation->value.is_number() && deviation->value < 0.1;
    if ((!mean && !deviation) || isOfWeights) {
        if (const auto halves = training.find("imagenet_default_mean_and_std",
                                              [](const Statement& each) { return each.value == false; })) {
            proposals.mean = proposals.deviation = halves->as("0.5");
        }
        return;
    }
    const auto numbersIn = [](const std::optional<Statement>& stated) {
        return stated ? std::vector<double>(stated->value.begin(), stated->value.end()) : std::vector{0.0};
    };
    const double white =
        std::max(std::ranges::max(numbersIn(mean)), std::ranges::max(numbersIn(deviation))) > 2 ? 255 : 1;
    for (const auto& [stated, proposal] :
         {std::pair(&mean, &proposals.mean), {&deviation, &proposals.deviation}}) {
        std::vector<double> numbers = numbersIn(*stated);
        std::ranges::for_each(numbers, [&](double& number) { number /= white; });
        *proposal = *stated ? (*stated)->as(numberList(numbers)) : *proposal;
    }
}

void applyUltralyticsExport(const UltralyticsExport& stated, const ClassifierFacts& classifier,
                            RecipeProposals& proposals) {
    const auto statedAs = [](std::string value) {
        return statedIn("Ultralytics' metadata", std::move(value));
    };
    const Shape& sides = classifier.fixedSize.empty() ? stated.sides : classifier.fixedSize;
    const bool detects = classifier.task == Task::Detection;
    if (!sides.empty()) {
        const char* mode = detects ? "squash" : "center";
        proposals.crop = statedAs(heightByWidth(sides[0], sides[1]));
        proposals.resize =
            statedAs(resizeFor(sides[0], sides[1], 1, isYolo(classifier.detector) ? "border" : mode));
    }
    if (!stated.task.empty() || detects) { // YOLOv5's classifiers, which state no task, use ImageNet's
        proposals.interpolation = statedAs(detects ? "opencv-linear" : "bilinear");
        proposals.mean = statedAs("0");
        proposals.deviation = statedAs("1");
    }
}

} // namespace

std::string heightByWidth(double height, double width) {
    return height == width ? fmt::format("{}", height) : fmt::format("{}x{}", height, width);
}

std::string numberList(const std::vector<double>& numbers) {
    return fmt::format("{}", fmt::join(std::vector<float>(numbers.begin(), numbers.end()), ","));
}

RecipeProposals proposeRecipe(const ClassifierFacts& classifier, const ModelConfig& config,
                              const Path& weights) {
    const bool isTimm = config.library == ModelConfig::Library::Timm;
    const bool hasProcessor = !isTimm && config.preprocessor.exists();
    RecipeProposals proposals = hasProcessor ? processorRecipe(config) : usualRecipe(classifier, weights);
    if (isTimm) {
        applyTimmConfig(ConfigView(config.timmData(), config.origin), classifier.fixedSize, proposals);
    } else if (const Json inputs = timmInputsIn(config.training); !inputs.is_null()) {
        applyTimmConfig(ConfigView(inputs, "timm's settings for this model"), classifier.fixedSize,
                        proposals);
    }
    if (!hasProcessor && (!isTimm || config.isSavedInModule)) {
        applySavedTransforms(config.training, proposals);
        applyTrainingSettings(config.training, classifier, proposals);
    }
    if (!config.ultralytics.names.empty()) {
        applyUltralyticsExport(config.ultralytics, classifier, proposals);
    }
    if (classifier.ownWhite) {
        const std::string reason =
            fmt::format("the model normalises samples from 0 to {} itself", *classifier.ownWhite);
        proposals.mean = {"0", Source::Config, reason};
        proposals.deviation = {numberList({1 / *classifier.ownWhite}), Source::Config, reason};
    }
    return proposals;
}

} // namespace loupe
