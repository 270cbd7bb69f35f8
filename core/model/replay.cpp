#include "core/model/replay.h"

#include "core/cuda/capture.h"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>

#include <algorithm>
#include <mutex>

namespace loupe {
namespace {

/// Null where the build found no CUDA headers.
auto* cudaCapturer() {
    static void* const kModule = dlopen("libtensorloupe_cuda.so", RTLD_NOW);
    return reinterpret_cast<decltype(loupeCaptureCudaGraph)*>(
        kModule == nullptr ? nullptr : dlsym(kModule, "loupeCaptureCudaGraph"));
}

Replay::Tensors copiesOf(Replay::Tensors tensors) {
    std::ranges::transform(tensors, tensors.begin(), [](const at::Tensor& tensor) { return tensor.clone(); });
    return tensors;
}

bool holdsHostTensor(const c10::IValue& value) {
    if (value.isList()) {
        return std::ranges::any_of(value.toListRef(), holdsHostTensor);
    }
    return value.isTensor() && value.toTensor().defined() && value.toTensor().is_cpu() &&
           value.toTensor().dim() > 0;
}

bool meetsHost(const Node& node) {
    return node.op.hasTag(at::Tag::dynamic_output_shape) || node.op.hasTag(at::Tag::data_dependent_output) ||
           std::ranges::any_of(node.arguments, [](const Argument& argument) {
               const auto* list = std::get_if<SlotList>(&argument);
               const auto* constant =
                   list != nullptr ? &list->constants : std::get_if<c10::IValue>(&argument);
               return constant != nullptr && holdsHostTensor(*constant);
           });
}

} // namespace

bool Replay::suits(const Graph& graph) {
    return std::ranges::none_of(graph.nodes, meetsHost);
}

void Replay::capture(const Tensors& inputs, const Work& work) {
    m_inputs = copiesOf(inputs);
    const c10::Device device = inputs.front().device();
    const c10::impl::VirtualGuardImpl cuda(at::kCUDA);
    cuda.getStream(device).synchronize();
    const c10::StreamGuard side(cuda.getStreamFromGlobalPool(device));
    work(m_inputs); // cuDNN and cuBLAS set up for each thread and stream, which a capture forbids
    cuda.getStream(device).synchronize();
    cudaCapturer()([&] { m_outputs = work(m_inputs); }, m_replay);
}

Replay::Tensors Replay::run(const Tensors& inputs, const Work& work) {
    static std::mutex oneAtATime; // LibTorch allows one capture, and graphs may share cuBLAS's workspace
    const std::scoped_lock lock(oneAtATime);
    if (++m_runs == 2 && cudaCapturer() != nullptr) {
        capture(inputs, work);
    }
    if (!m_replay) {
        return work(inputs);
    }
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        m_inputs[place].copy_(inputs[place]);
    }
    m_replay();
    return copiesOf(m_outputs);
}

} // namespace loupe
