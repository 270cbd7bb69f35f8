#include "core/model/device.h"

#include "core/base/error.h"

#include <ATen/detail/CUDAHooksInterface.h>

namespace loupe {

bool cudaAvailable() {
    return at::detail::getCUDAHooks().hasCUDA();
}

Device resolveDevice(Device wanted) {
    if (wanted == Device::Cpu) {
        return Device::Cpu;
    }
    if (cudaAvailable()) {
        return Device::Cuda;
    }
    if (wanted == Device::Auto) {
        return Device::Cpu;
    }
    if (at::detail::getCUDAHooks().isBuilt()) {
        throw Error("CUDA finds no GPU", "Check the driver with nvidia-smi, or use --device cpu.",
                    "--device cuda");
    }
    throw Error("this LibTorch was built without CUDA",
                "Use --device cpu, or set TENSORLOUPE_LIBTORCH to a CUDA build and run scripts/run again.",
                "--device cuda");
}

std::string_view deviceName(Device device) {
    if (device == Device::Auto) {
        return "auto";
    }
    return device == Device::Cuda ? "cuda" : "cpu";
}

} // namespace loupe
