#include "core/engine/attribution/pixel_curves.h"

#include "core/base/lists.h"
#include "core/engine/graph/tensors.h"
#include "core/saliency/faithfulness.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

constexpr std::int64_t kCurveSteps = 20;
constexpr std::size_t kRandomMaps = 3;

/// As in RISE's code: a Gaussian of 11 × 11 with σ = 5, and zeros beyond the edge.
at::Tensor blurredCopy(const at::Tensor& input) {
    const at::Tensor bell = at::arange(-5, 6, input.options()).square().div(-50).exp();
    const at::Tensor kernel = bell.outer(bell).div(bell.sum().square());
    return at::conv2d(input, kernel.expand({input.size(1), 1, 11, 11}), {}, at::IntArrayRef{1},
                      at::IntArrayRef{5}, at::IntArrayRef{1}, input.size(1));
}

at::Tensor pixelRanks(const at::Tensor& map, const at::Tensor& input) {
    const at::Tensor enlarged = at::upsample_bilinear2d(map, input.sizes().slice(2), /*align_corners=*/false);
    return enlarged.flatten()
        .argsort(/*stable=*/true, 0, /*descending=*/true)
        .argsort()
        .view_as(enlarged)
        .to(input.device());
}

} // namespace

PixelCurves::PixelCurves(Runner& runner)
    : m_runner(runner), m_blank(at::zeros_like(runner.input())), m_blurred(blurredCopy(runner.input())) {
    runner.expectManyRuns();
    const auto chanceOf = [&](const at::Tensor& input) { return runner.chancesOf(input).item<double>(); };
    // A colour or a large shape survives blurring, and then there is nothing to bring back.
    const double whole = chanceOf(runner.input());
    const double blank = chanceOf(m_blank);
    m_insertsIntoBlank = blank < whole && chanceOf(m_blurred) > (whole + blank) / 2;
}

at::Tensor PixelCurves::orderOf(const Heat& heat) const {
    return pixelRanks(toTensor({{1, 1, heat.size.height, heat.size.width}, heat.values}), m_blank);
}

std::vector<at::Tensor> PixelCurves::randomOrders(PixelSize cells, std::int64_t seed) const {
    const at::Generator random = at::detail::createCPUGenerator(seed);
    std::vector<at::Tensor> orders;
    while (orders.size() < kRandomMaps) {
        orders.push_back(pixelRanks(at::rand({1, 1, cells.height, cells.width}, random), m_blank));
    }
    return orders;
}

Curve PixelCurves::meanCurve(const char* activity, const at::Tensor& start, const at::Tensor& end,
                             const std::vector<at::Tensor>& orders, const std::vector<std::int64_t>& counts) {
    const std::int64_t points = std::ssize(counts);
    Curve curve(points);
    m_runner.inBatches(
        activity, points * std::ssize(orders),
        [&](std::int64_t first, std::int64_t count) {
            std::vector<at::Tensor> isChanged;
            for (std::int64_t index = first; index < first + count; ++index) {
                isChanged.push_back(orders[index / points].lt(counts[index % points]));
            }
            return at::where(at::cat(isChanged), end, start);
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            const at::Tensor chances = m_runner.chancesOf(batch).cpu();
            for (std::int64_t place = 0; place < batch.size(0); ++place) {
                curve[(first + place) % points] +=
                    chances[place].item<double>() / static_cast<double>(orders.size());
            }
        });
    return curve;
}

Curve PixelCurves::wholeCurve(const char* activity, const at::Tensor& start, const at::Tensor& end,
                              const std::vector<at::Tensor>& orders) {
    std::vector<std::int64_t> counts;
    for (std::int64_t step = 0; step <= kCurveSteps; ++step) {
        counts.push_back(orders.front().numel() * step / kCurveSteps);
    }
    return meanCurve(activity, start, end, orders, counts);
}

Curve PixelCurves::deletion(const std::vector<at::Tensor>& orders) {
    return wholeCurve("Deleting pixels", m_runner.input(), m_blank, orders);
}

Curve PixelCurves::insertion(const std::vector<at::Tensor>& orders) {
    return wholeCurve("Inserting pixels", m_insertsIntoBlank ? m_blank : m_blurred, m_runner.input(), orders);
}

Curve PixelCurves::earlyDeletion(const at::Tensor& order) {
    std::vector<std::int64_t> counts;
    for (const double share : kEarlyShares) {
        counts.push_back(std::llround(share * static_cast<double>(order.numel())));
    }
    return meanCurve("Deleting pixels", m_runner.input(), m_blank, {order}, counts);
}

void rescaleTogether(const std::vector<Curve*>& curves) {
    std::vector<double> all;
    for (const Curve* curve : curves) {
        append(all, *curve);
    }
    const auto [least, most] = std::ranges::minmax(all);
    for (Curve* curve : curves) {
        for (double& value : *curve) {
            value = most > least ? (value - least) / (most - least) : 0;
        }
    }
}

} // namespace loupe
