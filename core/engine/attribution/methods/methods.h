#pragma once

#include "core/image/heat.h"
#include "core/saliency/options.h"

namespace at {
class Tensor;
}

namespace loupe {

class Attribution;

using Attribute = at::Tensor(Attribution&);

struct Method {
    std::string_view id; ///< as --method takes it
    std::string_view title;
    std::string_view summary; ///< what its map shows
    Attribute* attribute;
    HeatKind heat;
    bool usesLayer = false;
    bool isSlow = false;       ///< it runs the model many times
    std::string_view settings; ///< the names of those that it takes

    bool takes(const MethodSetting& setting) const;
};

/// The first is the default.
std::span<const Method> methodTable();
const Method& findMethod(std::string_view id);

Attribute gradCam;
Attribute gradCamPlusPlus;
Attribute hiResCam;
Attribute layerCam;
Attribute scoreCam;
Attribute guidedGradCam;
Attribute gradient;
Attribute inputTimesGradient;
Attribute guidedBackprop;
Attribute deconvolution;
Attribute smoothGrad;
Attribute integratedGradients;
Attribute occlusion;
Attribute rise;
Attribute attentionRollout;

} // namespace loupe
