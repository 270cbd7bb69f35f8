#pragma once

#include "core/saliency/methods.h"

namespace at {
class Tensor;
}

namespace loupe {

class Attribution;

using Attribute = at::Tensor(Attribution&);

/// The function that makes a method's map.
Attribute* attributeOf(const Method& method);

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
Attribute attentionRelevance;
Attribute leGrad;

} // namespace loupe
