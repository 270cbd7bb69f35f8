#include "core/model/architectures/architectures.h"

#include <array>

namespace loupe {

std::span<const Architecture> architectureTable() {
    static constexpr auto kArchitectures = std::to_array<Architecture>({
        {"layer1.0.conv1.weight", buildResNet},
        {"resnet.embedder.embedder.convolution.weight", buildTransformersResNet},
    });
    return kArchitectures;
}

} // namespace loupe
