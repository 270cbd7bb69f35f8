#include "core/tensor/measure.h"

#include "core/base/vectorised.h"
#include "core/tensor/read_values.h"
#include "core/tensor/sparse.h"
#include "core/tensor/sweep.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr std::int64_t kMostChannels = 1 << 21;

/// The values that a huge sparse or expanded tensor really has, and how they make up the whole.
struct Essence {
    SharedTensor values;
    std::int64_t repeats = 1;
    std::int64_t zeros = 0;
};

Essence essenceOf(const SharedTensor& tensor) {
    StoredTensor compact = *tensor;
    if (std::holds_alternative<Sparse>(tensor->encoding)) {
        compact = storedElementsOf(*tensor);
        return {std::make_shared<StoredTensor>(compact), 1, tensor->elementCount() - compact.elementCount()};
    }
    if (const auto* layout = std::get_if<Strided>(&tensor->encoding)) {
        for (std::size_t axis = 0; axis < compact.shape.size(); ++axis) {
            compact.shape[axis] = layout->strides[axis] == 0 ? 1 : compact.shape[axis];
        }
    }
    return {std::make_shared<StoredTensor>(compact), tensor->elementCount() / compact.elementCount()};
}

Statistics scaledUp(Statistics statistics, const Essence& essence) {
    for (auto* count :
         {&statistics.finiteCount, &statistics.nanCount, &statistics.infCount, &statistics.zeroCount}) {
        *count *= essence.repeats;
    }
    for (double* total : {&statistics.sum, &statistics.imaginarySum, &statistics.squaredDeviations}) {
        *total *= static_cast<double>(essence.repeats);
    }
    if (essence.zeros > 0) {
        statistics.merge({.finiteCount = essence.zeros, .zeroCount = essence.zeros, .min = 0, .max = 0});
    }
    statistics.firstNanAt = statistics.firstInfAt = statistics.minAt = statistics.maxAt = -1;
    return statistics;
}

/// The values are `rows` runs of `columns` runs of `inner`.
LOUPE_VECTORISED void raisePeaks(const float* values, std::span<float> rows, std::span<float> columns,
                                 std::int64_t inner) {
    for (float& rowPeak : rows) {
        float most = rowPeak;
        if (inner == 1) {
            float* peaks = columns.data();
#pragma omp simd reduction(max : most)
            for (std::size_t column = 0; column < columns.size(); ++column) {
                const float size = std::abs(values[column]);
                peaks[column] = size > peaks[column] ? size : peaks[column];
                most = size > most ? size : most;
            }
        } else {
            for (std::int64_t column = 0; column < std::ssize(columns); ++column) {
                float size = 0;
                for (const float value : std::span(values + column * inner, inner)) {
                    size = std::max(size, std::abs(value));
                }
                columns[column] = std::max(columns[column], size);
                most = std::max(most, size);
            }
        }
        rowPeak = most;
        values += columns.size() * inner;
    }
}

struct PartMeasurement {
    Statistics statistics;
    ChannelPeaks peaks;
    std::string wrongChecksum;

    void merge(const PartMeasurement& later) {
        wrongChecksum = wrongChecksum.empty() ? later.wrongChecksum : wrongChecksum;
        statistics.merge(later.statistics);
        for (std::size_t axis = 0; axis < peaks.size(); ++axis) {
            std::ranges::transform(peaks[axis], later.peaks[axis], peaks[axis].begin(), std::ranges::max);
        }
    }
};

class Measurer {
public:
    Measurer(const NamedTensor& named, const StoredTensor& tensor, bool withPeaks, bool forChecks)
        : m_name(named.name), m_tensor(tensor), m_forChecks(forChecks) {
        const Shape& shape = tensor.shape;
        if (withPeaks && traits(tensor.dtype).kind == DTypeKind::Float && shape.size() > 1 &&
            std::max(shape[0], shape[1]) <= kMostChannels) {
            m_part.peaks = {std::vector<float>(shape[0]), std::vector<float>(shape[1])};
        }
    }

    void add(const Box& box) {
        inTensor(m_name, [&] {
            try {
                measure(box);
            } catch (const Error& error) {
                if (!m_forChecks || error.kind() != Error::Kind::Checksum) {
                    throw;
                }
                m_part.wrongChecksum = error.cause();
            }
        });
    }

    PartMeasurement result() && { return std::move(m_part); }

private:
    void measure(const Box& box) {
        const std::int64_t first = positionOf(box.start, m_tensor.shape);
        std::span<const float> floats;
        if (fitsFloat(m_tensor.dtype)) {
            m_part.statistics.add(floats = m_floats.read(m_tensor, box), first);
        } else if (numbersPerElement(m_tensor.dtype) == 1) {
            m_part.statistics.add(m_doubles.read(m_tensor, box), first);
        } else {
            m_part.statistics.addComplex(m_doubles.read(m_tensor, box), first);
        }
        if (auto& [rows, columns] = m_part.peaks; !rows.empty()) {
            floats = floats.empty() ? m_floats.read(m_tensor, box) : floats;
            raisePeaks(floats.data(), std::span(rows).subspan(box.start[0], box.size[0]),
                       std::span(columns).subspan(box.start[1], box.size[1]),
                       std::ssize(floats) / box.size[0] / box.size[1]);
        }
    }

    const std::string& m_name;
    const StoredTensor& m_tensor;
    bool m_forChecks;
    PartMeasurement m_part;
    NumberReader<float> m_floats;
    NumberReader<double> m_doubles;
};

} // namespace

void measureTensors(const std::vector<NamedTensor>& tensors, bool forChecks, const Progress& progress,
                    const std::function<void(std::size_t, const Measurement&)>& measured) {
    std::vector<Essence> essences;
    std::vector<Chunks> chunks;
    for (const auto& [name, tensor] : tensors) {
        const auto compacted = [&named = tensor] { return essenceOf(named); };
        const Essence& essence =
            essences.emplace_back(tensor->isInflated() ? inTensor(name, compacted) : Essence{tensor});
        chunks.push_back(whyUnreadable(*essence.values).empty() ? chunksOf(*essence.values) : Chunks({0}, 1));
    }
    const auto isWhole = [&](std::size_t index) { return essences[index].values == tensors[index].tensor; };
    sweep(
        chunks, progress, "Reading the values",
        [&](std::size_t index) {
            return Measurer(tensors[index], *essences[index].values,
                            forChecks && isWhole(index) && chunks[index].count() > 0, forChecks);
        },
        [&](std::size_t index, PartMeasurement whole) {
            if (!whyUnreadable(*essences[index].values).empty() || !whole.wrongChecksum.empty()) {
                return measured(index, {.wrongChecksum = whole.wrongChecksum});
            }
            measured(index, {isWhole(index) ? whole.statistics : scaledUp(whole.statistics, essences[index]),
                             std::move(whole.peaks)});
        });
}

Statistics statisticsOf(const SharedTensor& tensor, const Progress& progress) {
    std::optional<Statistics> found;
    measureTensors({{"", tensor}}, false, progress,
                   [&](std::size_t, const Measurement& each) { found = each.statistics; });
    if (!found) {
        refuseUnreadable(*tensor);
    }
    return found.value();
}

} // namespace loupe
