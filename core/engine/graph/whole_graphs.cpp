#include "core/engine/graph/whole_graphs.h"

#include "core/engine/graph/tensors.h"
#include "core/network/example_inputs.h"

namespace loupe {

at::Tensor exampleTensor(const std::string& name, const Shape& shape, at::ScalarType type,
                         at::Device device) {
    return toTensor(exampleInput(name, shape, type != at::kFloat)).to(device, type);
}

} // namespace loupe
