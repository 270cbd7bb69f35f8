#include "core/saliency/recipe_proposals.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/saliency/resample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace loupe {
namespace {

constexpr const char* kPreprocessorFile = "preprocessor_config.json";

// torchvision names each weights file by its hash, and evaluates these at a short side of 232.
constexpr std::array kTorchvisionHashesFor232{"11ad3fa6", "cd907fc2", "f82ba261", "1a0047aa",
                                              "110c445d", "173b62eb", "9ba9bcbe", "d733dc28",
                                              "7ebf99e0", "5c1a4163", "6075fbad", "ea097f82"};

double numberOr(const Json& value, double fallback) {
    if (value.is_string()) {
        if (const auto number = parseReal(plainText(value))) {
            return *number;
        }
        throw Error(
            fmt::format("its config has {} where a size or a scale belongs", inQuotes(plainText(value))),
            "Write a number there, or remove the entry.");
    }
    return value.is_number() ? value.get<double>() : fallback;
}

std::string heightByWidth(double height, double width) {
    return height == width ? fmt::format("{}", height) : fmt::format("{}x{}", height, width);
}

RecipeProposals usualRecipe(const Classifier& classifier, const Path& weights) {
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

void applyTimmConfig(const Json& data, RecipeProposals& proposals) {
    proposals.interpolation = statedOr(member(data, "interpolation"), proposals.interpolation);
    proposals.mean = statedOr(member(data, "mean"), proposals.mean);
    proposals.deviation = statedOr(member(data, "std"), proposals.deviation);
    const Json& size = member(data, "input_size");
    if (!size.is_array() || size.size() != 3) {
        return;
    }
    const double height = numberOr(size[1], 0);
    const double width = numberOr(size[2], 0);
    const double share = numberOr(member(data, "crop_pct"), 0.875);
    const std::string scaled = fmt::format("{}x{}", std::floor(height / share), std::floor(width / share));

    std::string resize = height == width ? fmt::format("{}", std::floor(height / share)) : "cover:" + scaled;
    if (member(data, "crop_mode") == "squash") {
        resize = scaled;
    } else if (member(data, "crop_mode") == "border") {
        resize = "fit:" + scaled;
    }
    proposals.resize = statedIn("config.json", resize);
    proposals.crop = statedIn("config.json", heightByWidth(height, width));
}

/// What a bare number in "size" means, and what a missing key does, depends on the processor's class.
void applyProcessorSizes(const Json& processor, const std::string& className, RecipeProposals& proposals) {
    const auto stated = [](std::string value) { return statedIn(kPreprocessorFile, std::move(value)); };
    const bool convNext = className.starts_with("ConvNext");
    const bool squares =
        className.starts_with("ViT") || className.starts_with("DeiT") || className.starts_with("Beit");
    const Json& size = member(processor, "size");
    const double side =
        numberOr(size.is_object() ? member(size, "shortest_edge") : size, convNext ? 384 : 224);

    if (size.contains("height")) {
        proposals.resize =
            stated(fmt::format("{}x{}", plainText(size["height"]), plainText(member(size, "width"))));
    } else if (convNext && side < 384) {
        proposals.resize =
            stated(fmt::format("{}", std::floor(side / numberOr(member(processor, "crop_pct"), 0.875))));
        proposals.crop = stated(fmt::format("{}", side));
    } else {
        proposals.resize = stated(
            fmt::format(fmt::runtime(convNext || (squares && !size.is_object()) ? "{0}x{0}" : "{0}"), side));
    }
    const Json& crop = member(processor, "crop_size");
    if (!crop.is_null() && member(processor, "do_center_crop") != false) {
        const double square = numberOr(crop, 0);
        proposals.crop = stated(
            heightByWidth(numberOr(member(crop, "height"), square), numberOr(member(crop, "width"), square)));
    } else if (!convNext || side >= 384 || size.contains("height")) {
        proposals.crop = stated("none");
    }
    if (member(processor, "do_resize") == false) {
        proposals.resize = stated("none");
    }
}

/// Restates a processor's mean or deviation for samples that run from 0 to 1.
Proposal processorStatistic(const Json& processor, const char* key, double neutral) {
    const double factor = member(processor, "do_rescale") == false
                              ? 1
                              : numberOr(member(processor, "rescale_factor"), 1.0 / 255);
    const Json given = member(processor, "do_normalize") == false ? Json(neutral) : member(processor, key);
    std::vector<float> values;
    for (const Json& value : given.is_null() ? Json(0.5) : given) {
        values.push_back(static_cast<float>(numberOr(value, NAN) / (255 * factor)));
    }
    return statedIn(kPreprocessorFile, fmt::format("{}", fmt::join(values, ",")));
}

std::string processorClassFor(const std::string& modelType) {
    const std::map<std::string, std::string> classes{
        {"vit", "ViT"}, {"deit", "DeiT"}, {"mobilenet_v2", "MobileNetV2"}, {"efficientnet", "EfficientNet"}};
    return classes.contains(modelType) ? classes.at(modelType) : "ConvNext"; // which ResNets use too
}

/// EfficientNet's processor divides by the deviation a second time.
void divideAgain(const Json& processor, RecipeProposals& proposals) {
    std::vector<double> squares;
    for (const std::string_view part : split(proposals.deviation.value, ",")) {
        squares.push_back(
            std::pow(parseReal(part).value_or(NAN), member(processor, "include_top") == false ? 1 : 2));
    }
    proposals.deviation.value = fmt::format("{:.7g}", fmt::join(squares, ","));
}

void applyProcessorConfig(const ModelConfig& config, RecipeProposals& proposals) {
    const Json& processor = config.preprocessor;
    const Json& named = processor.contains("image_processor_type")
                            ? processor["image_processor_type"]
                            : member(processor, "feature_extractor_type");
    const std::string className =
        named.is_null() ? processorClassFor(config.architecture()) : plainText(named);
    applyProcessorSizes(processor, className, proposals);

    const double filter =
        numberOr(member(processor, "resample"),
                 className.starts_with("ViT") || className.starts_with("MobileNet") ? 2 : 3);
    const auto names = interpolationNames();
    const bool known = filter >= 0 && filter < static_cast<double>(names.size());
    proposals.interpolation = statedIn(kPreprocessorFile, known ? names[static_cast<std::size_t>(filter)]
                                                                : fmt::format("{}", filter));
    proposals.mean = processorStatistic(processor, "image_mean", 0);
    proposals.deviation = processorStatistic(processor, "image_std", 1);
    proposals.cropRoundsDown = true;
    if (className.starts_with("EfficientNet")) {
        divideAgain(processor, proposals);
    }
}

} // namespace

RecipeProposals proposeRecipe(const Classifier& classifier, const ModelConfig& config, const Path& weights) {
    RecipeProposals proposals = usualRecipe(classifier, weights);
    if (config.library == ModelConfig::Library::Timm) {
        applyTimmConfig(config.timmData(), proposals);
    } else if (config.preprocessor.is_object()) {
        applyProcessorConfig(config, proposals);
    }
    return proposals;
}

} // namespace loupe
