#include "core/base/text.h"
#include "core/model/passes/passes.h"
#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

#include <fmt/format.h>

namespace loupe {

at::Tensor gradCam(Attribution& attribution) {
    const Layer& layer = attribution.layer();
    const auto outputs = attribution.forward(withTap(attribution.graph(), layer.output), attribution.input());
    const at::Tensor& activations = outputs.back();
    if (activations.dim() != 4) {
        throw Error(fmt::format("the layer {} gives {}, which has no rows and columns to map",
                                inQuotes(layer.name), formatShape(activations.sizes().vec())),
                    "Choose a layer before the pooling.");
    }
    attribution.score(outputs.front()).backward();
    const at::Tensor channelWeights = activations.grad().mean({2, 3}, /*keepdim=*/true);
    return activations.detach().mul(channelWeights).sum(1, /*keepdim=*/true).relu();
}

} // namespace loupe
