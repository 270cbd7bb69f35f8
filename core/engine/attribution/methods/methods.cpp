#include "core/engine/attribution/methods/methods.h"

#include <map>

namespace loupe {

Attribute* attributeOf(const Method& method) {
    static const std::map<std::string_view, Attribute*> kFunctions{
        {"grad-cam", gradCam},
        {"gradient", gradient},
        {"guided-backprop", guidedBackprop},
        {"integrated-gradients", integratedGradients},
        {"occlusion", occlusion},
        {"smoothgrad", smoothGrad},
        {"rise", rise},
        {"input-x-gradient", inputTimesGradient},
        {"deconvolution", deconvolution},
        {"grad-cam++", gradCamPlusPlus},
        {"hirescam", hiResCam},
        {"layercam", layerCam},
        {"score-cam", scoreCam},
        {"guided-grad-cam", guidedGradCam},
        {"rollout", attentionRollout},
        {"attention-relevance", attentionRelevance},
        {"legrad", leGrad},
    };
    return kFunctions.at(method.id);
}

} // namespace loupe
