#include "core/model/passes/passes.h"
#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

namespace loupe {

at::Tensor gradient(Attribution& attribution) {
    return attribution.inputGradient(attribution.graph());
}

at::Tensor guidedBackprop(Attribution& attribution) {
    if (countRelus(attribution.graph()) == 0) {
        attribution.warnings.emplace_back(
            "The model has no ReLU to guide, so this map is the plain gradient.");
    }
    return attribution.inputGradient(withGuidedRelus(attribution.graph()));
}

} // namespace loupe
