#pragma once

#include "core/engine/kernels/fused_layer.h"
#include "core/engine/kernels/packed_matrix.h"
#include "core/engine/kernels/winograd.h"

namespace loupe {

/// On the CPU, by our own kernel.
class PackedLayer final : public FusedLayer {
public:
    /// Appends the pointers to the pixels under one output, with null for padding, and returns its shortcut
    /// or null.
    using Locate = std::function<const float*(std::int64_t output, std::vector<const float*>& sources)>;

    /// `weights` are [out, in, height, width]. The bias may be undefined.
    PackedLayer(const at::Tensor& weights, const at::Tensor& bias, ConvolutionGeometry geometry,
                bool rectifies);

    /// [count, out], for any pixels.
    at::Tensor computePixels(std::int64_t count, const Locate& locate) const {
        return multiplyPixels(m_forward, count, locate);
    }
    at::Tensor forward(const at::Tensor& input, const at::Tensor& shortcut) const override;
    std::pair<at::Tensor, at::Tensor> backward(const at::Tensor& gradient, const at::Tensor& output,
                                               Cell inputSize) const override;

private:
    /// Made when it is first needed, as not every method goes backward.
    template <class Weights>
    class Lazy {
    public:
        template <class Make>
        const Weights& get(Make make) const {
            std::call_once(m_making, [&] { m_weights.emplace(make()); });
            return *m_weights;
        }

    private:
        mutable std::once_flag m_making;
        mutable std::optional<Weights> m_weights;
    };

    at::Tensor multiplyPixels(const PackedMatrix& weights, std::int64_t count, const Locate& locate) const;
    /// With few channels, one pointer serves a whole line of the kernel.
    at::Tensor forwardByLines(const at::Tensor& input, Cell outputs, const float* shortcuts) const;
    /// Adds an output's shares, one for each tap, to the image's pixels under them.
    void addShares(const float* shares, Cell output, float* image, Cell size) const;
    /// For one image, transforming the weights would cost more than it saves.
    bool suitsWinograd(const at::Tensor& batch) const {
        return m_threeByThree.defined() && batch.size(0) > 1;
    }
    std::pair<at::Tensor, at::Tensor> backwardByWinograd(const at::Tensor& gradient,
                                                         const at::Tensor& output) const;

    std::int64_t m_inputs;
    at::Tensor m_bias;
    std::vector<float> m_zeros;
    PackedMatrix m_forward;
    at::Tensor m_threeByThree; ///< the weights, where Winograd's method applies
    Lazy<PackedMatrix> m_transposed;
    Lazy<Winograd> m_winograd;
    Lazy<Winograd> m_winogradBackward;
};

} // namespace loupe
