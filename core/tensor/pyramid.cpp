#include "core/tensor/pyramid.h"

#include "core/base/parallel.h"
#include "core/base/vectorised.h"
#include "core/tensor/read_values.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr std::int64_t kMostKeys = 1 << 24;
constexpr std::int64_t kFewestKeysAcross = 1024;

LOUPE_VECTORISED void raiseToKeys(std::span<std::uint32_t> line, const std::uint32_t* keys) {
    for (std::size_t at = 0; at < line.size(); ++at) {
        line[at] = std::max(line[at], keys[at]);
    }
}

LOUPE_VECTORISED void raiseToValues(std::span<std::uint32_t> line, const float* values) {
    for (std::size_t at = 0; at < line.size(); ++at) {
        const auto bits = std::bit_cast<std::uint32_t>(values[at]);
        line[at] = std::max(line[at], bits << 1U | bits >> 31U);
    }
}

/// `block` starts on a cell of the reduction, and no other block shares one with it.
void reduceBlock(const Plane& plane, const CellRect& block, Reduction& reduction) {
    const std::vector<float> values = plane.read(block);
    const Cell step = reduction.step;
    std::vector<std::uint32_t> line(block.size.column);
    for (std::int64_t top = 0; top < block.size.row; top += step.row) {
        std::ranges::fill(line, 0);
        for (std::int64_t row = top; row < std::min(top + step.row, block.size.row); ++row) {
            raiseToValues(line, &values[row * block.size.column]);
        }
        std::uint32_t* out =
            &reduction.keys[(block.start.row + top - reduction.rect.start.row) / step.row *
                                reduction.size().column +
                            (block.start.column - reduction.rect.start.column) / step.column];
        for (std::int64_t left = 0; left < block.size.column; left += step.column) {
            *out++ = *std::max_element(line.begin() + left,
                                       line.begin() + std::min(left + step.column, block.size.column));
        }
    }
}

std::vector<std::int64_t> edgesEvery(std::int64_t step, std::int64_t length) {
    std::vector<std::int64_t> edges;
    for (std::int64_t edge = 0; edge < length; edge += step) {
        edges.push_back(edge);
    }
    edges.push_back(length);
    return edges;
}

struct KeySpan {
    std::int64_t first;
    std::int64_t end;
};

std::vector<KeySpan> keySpans(const std::vector<std::int64_t>& edges, std::int64_t origin, std::int64_t step,
                              std::int64_t keys) {
    std::vector<KeySpan> spans;
    for (std::size_t at = 0; at + 1 < edges.size(); ++at) {
        const std::int64_t end =
            std::clamp<std::int64_t>((edges[at + 1] - origin + step - 1) / step, 1, keys);
        const std::int64_t first = (edges[at] - origin + (at == 0 ? 0 : step - 1)) / step;
        spans.push_back({std::clamp<std::int64_t>(first, 0, end - 1), end});
    }
    return spans;
}

} // namespace

std::vector<std::uint32_t> Reduction::sample(const std::vector<std::int64_t>& rowEdges,
                                             const std::vector<std::int64_t>& columnEdges) const {
    const std::vector<KeySpan> rows = keySpans(rowEdges, rect.start.row, step.row, size().row);
    const std::vector<KeySpan> columns = keySpans(columnEdges, rect.start.column, step.column, size().column);
    const std::int64_t left = columns.front().first;
    std::vector<std::uint32_t> line(columns.back().end - left);
    std::vector<std::uint32_t> sampled(rows.size() * columns.size());
    auto out = sampled.begin();
    for (const KeySpan& span : rows) {
        std::ranges::fill(line, 0);
        for (std::int64_t row = span.first; row < span.end; ++row) {
            raiseToKeys(line, &keys[row * size().column + left]);
        }
        for (const auto& [first, end] : columns) {
            std::uint32_t most = 0;
            for (std::int64_t column = first; column < end; ++column) {
                most = std::max(most, line[column - left]);
            }
            *out++ = most;
        }
    }
    return sampled;
}

Reduction reducePlane(const Plane& plane, const CellRect& rect, Cell step, const Progress& progress) {
    refuseUnreadable(plane.tensor());
    Reduction reduction{rect, step};
    const Cell size = reduction.size();
    reduction.keys.resize(size.row * size.column);

    // Blocks are whole rows where that suits the file's order, and otherwise tall.
    const bool acrossTheGrain = plane.tensor().isScattered() ||
                                (!plane.layout().tiled && plane.layout().rowAxis > plane.layout().columnAxis);
    const std::int64_t keysInBlock =
        std::max<std::int64_t>((acrossTheGrain ? 1 << 21 : 1 << 17) / (step.row * step.column), 1);
    const std::int64_t wide =
        std::min(size.column, acrossTheGrain ? std::max<std::int64_t>(1024 / step.column, 1) : keysInBlock);
    const Cell block{std::max<std::int64_t>(keysInBlock / wide, 1) * step.row, wide * step.column};
    const Shape blocks{(rect.size.row - 1) / block.row + 1, (rect.size.column - 1) / block.column + 1};
    Tally tally(progress, "Drawing the values", elementCount(blocks));
    parallelFor(elementCount(blocks), [&](std::size_t number) {
        const Shape at = indexAt(static_cast<std::int64_t>(number), blocks);
        const Cell start{rect.start.row + at[0] * block.row, rect.start.column + at[1] * block.column};
        reduceBlock(plane,
                    {start,
                     {std::min(block.row, rect.end().row - start.row),
                      std::min(block.column, rect.end().column - start.column)}},
                    reduction);
        tally.add(1);
    });
    return reduction;
}

Pyramid::Pyramid(const Plane& plane, const Progress& progress) : m_size(plane.size()) {
    const CellRect whole{{}, m_size};
    double cells = 1;
    while (Reduction{whole, stepFor(cells)}.size().row * Reduction{whole, stepFor(cells)}.size().column >
           kMostKeys) {
        cells *= 2;
    }
    m_levels.push_back(reducePlane(plane, whole, stepFor(cells), progress));
    for (cells *= 2; stepFor(cells) != m_levels.back().step; cells *= 2) {
        const Cell step = stepFor(cells);
        m_levels.push_back({whole, step,
                            m_levels.back().sample(edgesEvery(step.row, m_size.row),
                                                   edgesEvery(step.column, m_size.column))});
    }
}

Cell Pyramid::stepFor(double cellsPerPixel) const {
    const auto along = [&](std::int64_t length) {
        const double most = std::min(cellsPerPixel, static_cast<double>(length) / kFewestKeysAcross);
        return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max(most, 1.0))));
    };
    return {along(m_size.row), along(m_size.column)};
}

const Reduction& Pyramid::level(Cell step) const {
    const auto found = std::find_if(m_levels.rbegin(), m_levels.rend(), [&](const Reduction& each) {
        return each.step.row <= step.row && each.step.column <= step.column;
    });
    return found == m_levels.rend() ? m_levels.front() : *found;
}

} // namespace loupe
