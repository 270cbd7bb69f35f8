#pragma once

#include <span>
#include <string_view>

namespace at {
class Tensor;
}

namespace loupe {

class Attribution;

struct Method {
    std::string_view id; ///< as --method takes it
    std::string_view title;
    std::string_view summary; ///< what its map shows
    bool usesLayer;           ///< its map has a layer's resolution, not the input's
    at::Tensor (*attribute)(Attribution&);
};

/// The first is the default.
std::span<const Method> methodTable();
const Method& findMethod(std::string_view id);

at::Tensor gradCam(Attribution& attribution);
at::Tensor gradient(Attribution& attribution);
at::Tensor guidedBackprop(Attribution& attribution);

} // namespace loupe
