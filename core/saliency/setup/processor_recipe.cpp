#include "core/saliency/setup/processor_recipe.h"

#include "core/base/text.h"
#include "core/image/resample.h"
#include "core/saliency/setup/model_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace loupe {
namespace {

constexpr const char* kGiveTheRecipe = "Assume config=ignore and give --resize, --crop, --mean and --std, or "
                                       "give the preprocessed input as a .npy file.";

enum class UsualStatistics { Halves, ImageNet, Clip, None };

/// What a class does where its config leaves a key out.
struct ProcessorClass {
    std::string_view name;
    int side;
    bool isSquare; ///< a bare number is both sides, and not the shorter
    int crop;
    bool crops;
    int filter;
    UsualStatistics statistics = UsualStatistics::Halves;
    int longest = 0; ///< a detector's bound on the long side
};

constexpr auto kProcessorClasses = std::to_array<ProcessorClass>({
    {"ViT", 224, true, 0, false, 2},
    {"DeiT", 256, true, 224, true, 3},
    {"Beit", 224, true, 224, false, 3},
    {"Siglip", 224, false, 0, false, 3},
    {"ConvNext", 384, false, 0, false, 3},
    {"MobileNetV1", 256, false, 224, true, 2},
    {"MobileNetV2", 256, false, 224, true, 2},
    {"EfficientNet", 346, true, 289, false, 3},
    {"Bit", 224, false, 224, true, 3, UsualStatistics::Clip},
    {"CLIP", 224, false, 224, true, 3, UsualStatistics::Clip},
    {"Segformer", 512, true, 0, false, 2, UsualStatistics::ImageNet},
    {"Detr", 800, false, 0, false, 2, UsualStatistics::ImageNet, 1333},
    {"ConditionalDetr", 800, false, 0, false, 2, UsualStatistics::ImageNet, 1333},
    {"DeformableDetr", 800, false, 0, false, 2, UsualStatistics::ImageNet, 1333},
    {"RTDetr", 640, true, 0, false, 2, UsualStatistics::None},
});

const ProcessorClass& classOf(const ModelConfig& config) {
    const ConfigView& processor = config.preprocessor;
    const std::string older = processor.text("feature_extractor_type");
    const std::string stated = processor.text("image_processor_type", older);
    std::string name =
        stated.substr(0, std::min(stated.find("ImageProcessor"), stated.find("FeatureExtractor")));
    if (name.empty()) {
        name = config.architecture();
        std::erase(name, '_');
        name =
            name.empty() || name == "resnet" || name == "regnet" || name == "convnextv2" ? "convnext" : name;
    }
    const auto* found = std::ranges::find(kProcessorClasses, lowerCase(name),
                                          [](const ProcessorClass& each) { return lowerCase(each.name); });
    if (found == kProcessorClasses.end()) {
        throw Error(fmt::format("{} is for the processor of {}, whose steps are not built",
                                processor.origin(), inQuotes(name)),
                    kGiveTheRecipe);
    }
    return *found;
}

struct StatedSize {
    double height = 0;
    double width = 0;
    bool isShortSide = false;
    double longest = 0;

    std::string text() const {
        if (isShortSide && longest > 0) {
            return fmt::format("{}-{}", height, longest);
        }
        return isShortSide ? fmt::format("{}", height) : fmt::format("{}x{}", height, width);
    }
};

StatedSize sizeIn(const ConfigView& processor, const char* key, double usual, bool isSquare,
                  bool isBounded = false) {
    const Json& stated = processor[key];
    if (!stated.is_structured()) {
        const double side = processor.number(key, usual);
        return {side, side, !isSquare};
    }
    const ConfigView sides(
        stated.is_array() && stated.size() == 2 ? Json{{"height", stated[0]}, {"width", stated[1]}} : stated,
        fmt::format("{}'s {}", processor.origin(), key));
    const double shortest = sides.number("shortest_edge", 0);
    StatedSize size = shortest > 0 ? StatedSize{shortest, shortest, true}
                                   : StatedSize{sides.number("height", 0), sides.number("width", 0)};
    if (isBounded && size.isShortSide) {
        size.longest = sides.number("longest_edge", 0);
    }
    sides.refuseUnread(kGiveTheRecipe);
    return size;
}

void addSizes(const ConfigView& processor, const ProcessorClass& type, RecipeProposals& recipe) {
    constexpr double kConvNextSquashesFrom = 384;
    const auto stated = [&](std::string value) { return statedIn(processor.origin(), std::move(value)); };
    const bool isUnstatedSquare = type.name == "Siglip" && processor["size"].is_null();
    StatedSize size =
        sizeIn(processor, "size", type.side,
               processor.flag("default_to_square", type.isSquare) || isUnstatedSquare, type.longest > 0);
    if (type.longest > 0 && !processor["size"].is_structured()) {
        size.longest = processor.number("max_size", type.longest);
    }
    const double share = processor.number("crop_pct", kUsualCropShare); // only ConvNeXt's class takes it
    const bool resizes = processor.flag("do_resize", true);
    recipe.crop = stated("none");
    if (type.name == "ConvNext" && size.isShortSide && resizes) {
        size.isShortSide = size.height < kConvNextSquashesFrom;
        recipe.crop = size.isShortSide ? stated(size.text()) : recipe.crop;
        size.height = size.isShortSide ? std::floor(size.height / share) : size.height;
    }
    recipe.resize = stated(resizes ? size.text() : "none");
    const StatedSize crop = sizeIn(processor, "crop_size", type.crop, true);
    if (processor.flag("do_center_crop", type.crops)) {
        recipe.crop = stated(heightByWidth(crop.height, crop.width));
    }
}

std::vector<double> perChannel(const ConfigView& processor, const char* key,
                               const std::vector<double>& usual) {
    std::vector<double> values;
    for (const Json& value : processor[key]) {
        values.push_back(ConfigView({{key, value}}, processor.origin()).number(key, 0));
    }
    return values.empty() ? usual : values;
}

std::pair<std::vector<double>, std::vector<double>> meanAndDeviationOf(UsualStatistics usual) {
    if (usual == UsualStatistics::Halves) {
        return {{0.5}, {0.5}};
    }
    if (usual == UsualStatistics::Clip) {
        return {{0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711}};
    }
    return {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
}

/// Restated for samples that run from 0 to 1.
void addStatistics(const ConfigView& processor, const ProcessorClass& type, RecipeProposals& recipe) {
    const auto [usualMean, usualDeviation] = meanAndDeviationOf(type.statistics);
    std::vector<double> mean = perChannel(processor, "image_mean", usualMean);
    std::vector<double> deviation = perChannel(processor, "image_std", usualDeviation);
    const bool normalises = processor.flag("do_normalize", type.statistics != UsualStatistics::None);
    const bool rescales = processor.flag("do_rescale", true);
    const double factor = processor.number("rescale_factor", 1.0 / 255);
    const double white = 255 * (rescales ? factor : 1);
    // EfficientNet's class may subtract 1 after rescaling, and divides by the deviation once more.
    const double offset =
        type.name == "EfficientNet" && processor.flag("rescale_offset", false) && rescales ? 1 : 0;
    const bool dividesAgain = type.name == "EfficientNet" && processor.flag("include_top", true);
    for (double& each : mean) {
        each = ((normalises ? each : 0) + offset) / white;
    }
    for (double& each : deviation) {
        each = (normalises ? each : 1) * (dividesAgain ? each : 1) / white;
    }
    recipe.mean = statedIn(processor.origin(), numberList(mean));
    recipe.deviation = statedIn(processor.origin(), numberList(deviation));
}

} // namespace

RecipeProposals processorRecipe(const ModelConfig& config) {
    const ConfigView& processor = config.preprocessor;
    const ProcessorClass& type = classOf(config);
    RecipeProposals recipe{.cropRoundsDown = true};
    addSizes(processor, type, recipe);
    addStatistics(processor, type, recipe);
    const std::int64_t filter = processor.integer("resample", type.filter);
    const auto names = interpolationNames();
    recipe.interpolation =
        statedIn(processor.origin(),
                 filter >= 0 && filter < std::ssize(names) - 1 ? names[filter] : std::to_string(filter));

    processor.ignore("_* processor_class do_convert_rgb *reduce_labels *data_format device disable_grouping "
                     "return_tensors pad_size");
    // A detector's processor pads a batch to its largest picture, which leaves a single one as it is.
    if (type.name.ends_with("Detr") && processor["pad_size"].is_null()) {
        processor.ignore("do_pad format do_convert_annotations max_size");
    }
    for (const char* key : {"do_pad", "do_flip_channel_order", "use_square_size", "rescale_offset"}) {
        processor.expect(key, {false});
    }
    processor.refuseUnread(kGiveTheRecipe);
    return recipe;
}

} // namespace loupe
