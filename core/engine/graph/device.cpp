#include "core/engine/graph/device.h"

#include "core/base/error.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <dlfcn.h>

namespace loupe {
namespace {

bool hasNvidiaDriver() {
    static const bool kHas = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
    return kHas;
}

} // namespace

// LibTorch's CUDA kernels take a fifth of a second to register, so they are loaded only with a model.
bool cudaAvailable() {
    static const bool kAvailable = hasNvidiaDriver() &&
                                   dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_GLOBAL) != nullptr &&
                                   at::detail::getCUDAHooks().hasCUDA();
    return kAvailable;
}

std::int64_t freeCudaBytes() {
    const c10::DeviceIndex index = at::accelerator::getDeviceIndex();
    const auto own = at::accelerator::getDeviceStats(index);
    return static_cast<std::int64_t>(at::accelerator::getMemoryInfo(index).first) +
           own.reserved_bytes[0].current - own.allocated_bytes[0].current;
}

Device resolveDevice(Device wanted) {
    // Asked even for the CPU: LibTorch counts its devices once, when it first runs a model.
    const bool hasCuda = cudaAvailable();
    if (wanted == Device::Cpu) {
        return Device::Cpu;
    }
    if (hasCuda) {
        return Device::Cuda;
    }
    if (wanted == Device::Auto) {
        return Device::Cpu;
    }
    if (!hasNvidiaDriver() || at::detail::getCUDAHooks().isBuilt()) {
        throw Error("CUDA finds no GPU", "Check the driver with nvidia-smi, or use --device cpu.",
                    "--device cuda");
    }
    throw Error("this LibTorch was built without CUDA",
                "Use --device cpu, or set TENSORLOUPE_LIBTORCH to a CUDA build.", "--device cuda");
}

} // namespace loupe
