#include "core/engine/importers/local_response.h"

namespace loupe {

at::Tensor localResponseNorm(Recorder& recorder, const at::Tensor& input, const LocalResponse& norm) {
    constexpr std::int64_t kWidestWindow = 1 << 16;
    if (norm.size < 1 || norm.size > kWidestWindow || input.dim() < 3) {
        throw recorder.failure("its window of channels does not suit its input");
    }
    const std::int64_t before = (norm.reachesBack ? norm.size : norm.size - 1) / 2;
    const at::Tensor squares =
        recorder.call("aten::reshape", {recorder.call("aten::mul.Tensor", {input, input}),
                                        Shape{input.size(0), 1, input.size(1), -1}});
    const at::Tensor padded =
        recorder.call("aten::constant_pad_nd", {squares, Shape{0, 0, before, norm.size - 1 - before}});
    const at::Tensor means = recorder.call(
        "aten::reshape",
        {recorder.call("aten::avg_pool2d", {padded, Shape{norm.size, 1}, Shape{1, 1}}), input.sizes().vec()});
    const at::Tensor base = recorder.call(
        "aten::add.Scalar", {recorder.call("aten::mul.Scalar", {means, norm.alpha}), norm.bias});
    return recorder.call("aten::div.Tensor",
                         {input, recorder.call("aten::pow.Tensor_Scalar", {base, norm.beta})});
}

} // namespace loupe
