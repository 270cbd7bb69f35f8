#include "core/jobs/model/model_job.h"
#include "core/jobs/saliency/saliency_job.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

void bindDrawingOptions(ModelRequest& request, OptionTable& table) {
    std::vector<std::pair<std::string, std::optional<Tint>>> tints;
    for (const char* name : kTintNames) {
        tints.emplace_back(name, static_cast<Tint>(tints.size()));
    }
    table.beginGroup("Output");
    table.text("-o,--output", request.output, "OUT.svg|.pdf|.png", "The drawing");
    table.choice("--colour,--color", request.tint, tints, "What the drawing's boxes are coloured by");
    table.add({"--depth", Option::Count::One, "N",
               "How many levels of modules are open, in the drawing and the table",
               [&request] {
                   return request.depth == ModelRequest::kUsualDepth
                              ? std::vector<std::string>()
                              : std::vector{std::to_string(request.depth)};
               },
               [&request](const std::string& text) {
                   request.depth = static_cast<int>(OptionTable::wholeNumberIn(text, 0, 100));
               }});
    table.texts("--open", request.opened, "MODULE", "Open this module too");
}

void bindModelOptions(ModelRequest& request, OptionTable& table) {
    table.text("MODEL", request.model, "", kCheckpointHelp).required();
    table.text("INPUT", request.input, "", "A picture, a text file, or the first input as .npy");
    table.text("--against", request.against, "OTHER",
               "Run this model too, and find the first layer that differs");
    table.flag("--check", request.check, "Exit with 1 if the models differ, or a value is NaN or infinite");
    table.add({"--input-shape", Option::Count::One, "1x3x224x224",
               "Of the first input, where the model takes several sizes",
               [&request] {
                   return request.inputShape.empty()
                              ? std::vector<std::string>()
                              : std::vector{fmt::format("{}", fmt::join(request.inputShape, "x"))};
               },
               [&request](const std::string& text) { request.inputShape = parseInputShape(text); }});
    table.enumChoice("--device", request.modelOptions.device, kDeviceNames, kDeviceHelp);
    bindBuildingOptions(request.modelOptions, /*explains=*/false, table);
    bindDrawingOptions(request, table);
}

} // namespace

Shape parseInputShape(const std::string& text) {
    constexpr std::int64_t kLongestAxis = 1 << 24;
    Shape shape;
    for (const std::string_view size : split(text, "xX×, []()")) {
        if (!size.empty()) {
            shape.push_back(parseInteger(size).value_or(0));
        }
    }
    if (shape.empty() || shape.size() > kMaxRank || std::ranges::min(shape) < 1 ||
        std::ranges::max(shape) > kLongestAxis) {
        throw Error(inQuotes(text) + " is no shape", "Write every size, the batch's too, as in 1x3x224x224.");
    }
    return shape;
}

const Subcommand<ModelRequest> kModel{
    "model", "Show a network's layers, draw it, or compare it with its export", bindModelOptions};

} // namespace loupe
