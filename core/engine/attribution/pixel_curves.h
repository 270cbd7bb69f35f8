#pragma once

#include "core/engine/attribution/runner.h"

namespace loupe {

using Curve = std::vector<double>;

/// The target's probability as pixels are deleted or inserted in some order. An order gives each pixel its
/// place.
class PixelCurves {
public:
    /// The runner must have its target's index.
    explicit PixelCurves(Runner& runner);

    /// The highest first, and ties by position.
    at::Tensor orderOf(const Heat& heat) const;
    /// By random maps of so many cells.
    std::vector<at::Tensor> randomOrders(PixelSize cells, std::int64_t seed) const;

    /// Each is the mean over the orders, from no pixel to all in equal steps.
    Curve deletion(const std::vector<at::Tensor>& orders);
    Curve insertion(const std::vector<at::Tensor>& orders);
    /// At kEarlyShares.
    Curve earlyDeletion(const at::Tensor& order);

    bool insertsIntoBlank() const { return m_insertsIntoBlank; }

private:
    Curve meanCurve(const char* activity, const at::Tensor& start, const at::Tensor& end,
                    const std::vector<at::Tensor>& orders, const std::vector<std::int64_t>& counts);
    Curve wholeCurve(const char* activity, const at::Tensor& start, const at::Tensor& end,
                     const std::vector<at::Tensor>& orders);

    Runner& m_runner;
    at::Tensor m_blank;
    at::Tensor m_blurred;
    bool m_insertsIntoBlank = false;
};

/// Values and cosines have no scale of their own, so their curves are brought to run from 0 to 1 together.
void rescaleTogether(const std::vector<Curve*>& curves);

} // namespace loupe
