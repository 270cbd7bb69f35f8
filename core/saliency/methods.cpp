#include "core/saliency/methods.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <array>

namespace loupe {

bool Method::takes(const MethodSetting& setting) const {
    return isOneOf(setting.name, settings);
}

bool Method::followsAttention() const {
    return isOneOf(id, "rollout attention-relevance legrad");
}

bool Method::isSigned() const {
    return isOneOf(id, "integrated-gradients input-x-gradient occlusion");
}

bool Method::suits(const ClassifierFacts& model) const {
    return followsAttention() ? model.attendsOverGrid && (id != "legrad" || model.hasPlainBlocks)
                              : !usesLayer || model.hasLayerForCam;
}

std::span<const Method> methodTable() {
    using enum HeatKind;
    static constexpr auto kMethods = std::to_array<Method>({
        {"grad-cam", "Grad-CAM", "The regions of one layer that raise the score.", Regions, true},
        {"gradient", "Gradient", "The pixels where a small change moves the score most.", Pixels},
        {"guided-backprop", "Guided backprop",
         "The edges that the features respond to, for almost any class.", Pixels},
        {"integrated-gradients", "Integrated gradients",
         "Each pixel's share of the score, against a blank picture.", Pixels, false, true, "steps"},
        {"occlusion", "Occlusion", "How far the score falls when a square is covered.", Regions, false, true,
         "window stride"},
        {"smoothgrad", "SmoothGrad", "The gradient, averaged over noisy copies of the picture.", Pixels,
         false, true, "samples noise seed"},
        {"rise", "RISE", "The regions that keep the class likely when random others are hidden.", Relative,
         false, true, "samples seed"},
        {"input-x-gradient", "Input × gradient", "A first estimate of each pixel's share of the score.",
         Pixels},
        {"deconvolution", "Deconvolution",
         "The patterns that the layers look for. It sees little of this picture.", Pixels},
        {"grad-cam++", "Grad-CAM++", "Like Grad-CAM, and fairer to a class that appears several times.",
         Regions, true},
        {"hirescam", "HiResCAM", "The cells of one layer that raise the score, without averaging.", Regions,
         true},
        {"layercam", "LayerCAM", "Like Grad-CAM, and still useful in early, finer layers.", Regions, true},
        {"score-cam", "Score-CAM", "A layer's maps, weighted by the score that each gives as a mask.",
         Regions, true, true},
        {"guided-grad-cam", "Guided Grad-CAM", "Guided backprop's edges, within Grad-CAM's regions.", Pixels,
         true},
        {"rollout", "Attention rollout",
         "Where a transformer's attention flows from. It is the same for every class.", Regions},
        {"attention-relevance", "Attention relevance",
         "The patches whose attention raises the score, through all blocks.", Regions},
        {"legrad", "LeGrad", "The patches to which more attention would raise each block's score.", Relative},
    });
    return kMethods;
}

std::string usualMethodFor(const ClassifierFacts& model) {
    if (isOneRow(model.task) && model.attendsOverGrid) {
        return model.hasPlainBlocks ? "legrad" : "attention-relevance";
    }
    return model.hasLayerForCam || !isOneRow(model.task) ? usualCamFor(model) : "gradient";
}

std::string usualCamFor(const ClassifierFacts& model) {
    // Grad-CAM averages its gradient over the picture, so for one box or region it would show every object of
    // the class.
    return isOneRow(model.task) ? "grad-cam" : "layercam";
}

const Method& findMethod(std::string_view id) {
    std::vector<std::string_view> ids;
    for (const Method& method : methodTable()) {
        if (method.id == lowerCase(id)) {
            return method;
        }
        ids.push_back(method.id);
    }
    throw Error(fmt::format("there is no method named {}", inQuotes(id)),
                fmt::format("Choose one of: {}.", fmt::join(ids, ", ")));
}

} // namespace loupe
