#include "tests/support/checkpoints/arrays.h"

#include "core/checkpoint/checkpoint.h"
#include "core/tensor/in_memory.h"

namespace loupe::test {

std::map<std::string, FloatArray> arraysIn(const Path& path) {
    std::map<std::string, FloatArray> arrays;
    for (const auto& [name, tensor] : openCheckpoint(path).tensors) {
        arrays[name] = readFloats(*tensor);
    }
    return arrays;
}

} // namespace loupe::test
