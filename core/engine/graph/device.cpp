#include "core/engine/graph/device.h"

#include "core/base/error.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/conv2d.h>
#include <dlfcn.h>

namespace loupe {
namespace {

bool hasNvidiaDriver() {
    static const bool kHas = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
    return kHas;
}

/// A driver and a LibTorch that do not fit may fail at the first kernel, or give other numbers.
bool cudaComputesAsCpu() {
    static const bool kAgrees = [] {
        const auto compute = [](at::Device device) {
            const at::Tensor values = at::arange(4096, at::kFloat).sin().view({4, 16, 8, 8}).to(device);
            const at::Tensor rows =
                at::conv2d(values, values.slice(2, 0, 3).slice(3, 0, 3)).flatten(1).div(100);
            return rows.mm(rows.t()).tanh().softmax(1).cpu();
        };
        try {
            return compute(at::kCUDA).allclose(compute(at::kCPU), 1e-2, 1e-2);
        } catch (const c10::Error&) {
            return false;
        }
    }();
    return kAgrees;
}

} // namespace

// LibTorch's CUDA kernels take a fifth of a second to register, so they are loaded only with a model.
bool cudaAvailable() {
    static const bool kAvailable = [] {
        // By default cuDNN rounds to ten bits, which moves a ResNet's gradient by a tenth of its norm.
        at::globalContext().setAllowTF32CuDNN(false);
        return hasNvidiaDriver() && dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_GLOBAL) != nullptr &&
               at::detail::getCUDAHooks().hasCUDA();
    }();
    return kAvailable;
}

std::int64_t freeCudaBytes() {
    at::globalContext().lazyInitDevice(at::kCUDA); // the allocator has no figures before that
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
    if (hasCuda && (wanted == Device::Cuda || cudaComputesAsCpu())) {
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
