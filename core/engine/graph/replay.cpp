#include "core/engine/graph/replay.h"

#include "core/base/error.h"
#include "core/engine/cuda/capture.h"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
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

/// LibTorch frees a stream's cuBLAS workspace with any graph of that stream, so no two may share one. Null if
/// all are taken.
std::shared_ptr<c10::Stream> unsharedStreamOn(c10::Device device) {
    constexpr int kStreamsInPool = 32;
    static std::map<c10::StreamId, std::weak_ptr<c10::Stream>> taken;
    for (int tries = 0; tries < kStreamsInPool; ++tries) {
        auto stream = std::make_shared<c10::Stream>(
            c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(device));
        if (taken[stream->id()].expired()) {
            taken[stream->id()] = stream;
            return stream;
        }
    }
    return nullptr;
}

bool holdsHostTensor(const c10::IValue& value) {
    if (value.isList()) {
        return std::ranges::any_of(value.toListRef(), holdsHostTensor);
    }
    return value.isTensor() && value.toTensor().defined() && value.toTensor().is_cpu() &&
           value.toTensor().dim() > 0;
}

bool meetsHost(const Node& node) {
    // These, or their derivatives, may read a value from the device, and have no tag that says so.
    constexpr std::array kWaiting{"aten::prod", "aten::cumprod", "aten::index_fill", "aten::lstm",
                                  "aten::gru"};
    return std::ranges::any_of(kWaiting, [&](const char* name) { return node.calls(name); }) ||
           (node.calls("aten::masked_fill") && node.op.operator_name().overload_name == "Tensor") ||
           node.op.hasTag(at::Tag::dynamic_output_shape) || node.op.hasTag(at::Tag::data_dependent_output) ||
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
    const c10::Device device = inputs.front().device();
    m_stream = unsharedStreamOn(device);
    if (!m_stream) {
        return;
    }
    m_inputs = copiesOf(inputs);
    const c10::impl::VirtualGuardImpl cuda(at::kCUDA);
    cuda.getStream(device).synchronize();
    const c10::StreamGuard side(*m_stream);
    work(m_inputs); // cuDNN and cuBLAS set up for each thread and stream, which a capture forbids
    cuda.getStream(device).synchronize();
    cudaCapturer()([&] { m_outputs = work(m_inputs); }, m_replay);
}

Replay::Tensors Replay::run(const Tensors& inputs, const Work& work) {
    static std::mutex oneAtATime; // LibTorch allows one capture
    const std::scoped_lock lock(oneAtATime);
    if (m_hasRun && !m_replay && !m_hasFailed && cudaCapturer() != nullptr) {
        try {
            capture(inputs, work);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception&) { // plain calls will meet any fault that is not the capture's
            m_hasFailed = true;
            m_inputs.clear();
            m_outputs.clear();
        }
    }
    if (!m_replay) {
        m_hasRun = true;
        return work(inputs);
    }
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        m_inputs[place].copy_(inputs[place]);
    }
    m_replay();
    return copiesOf(m_outputs);
}

} // namespace loupe
