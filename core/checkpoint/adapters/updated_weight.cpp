#include "core/checkpoint/adapters/updated_weight.h"

#include "core/base/vectorised.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

#include <cstring>
#include <deque>
#include <utility>

namespace loupe {
namespace {

/// The update as left · right, over the weight seen as a matrix of its first axis by all the others.
struct Factors {
    std::int64_t rank = 0;
    std::int64_t columns = 0;
    std::vector<float> left;
    std::vector<float> right;
    std::vector<float> gains; ///< DoRA's, for each output
};

std::vector<float> transposed(const std::vector<float>& matrix, std::size_t rows) {
    const std::size_t columns = matrix.size() / rows;
    std::vector<float> turned(matrix.size());
    for (std::size_t index = 0; index < matrix.size(); ++index) {
        turned[index % columns * rows + index / columns] = matrix[index];
    }
    return turned;
}

/// Adds to a part of one row. The product is summed first, as PEFT sums it.
LOUPE_VECTORISED void addProduct(const Factors& factors, float scale, std::int64_t row, std::int64_t column,
                                 std::span<float> values) {
    constexpr std::size_t kTile = 256;
    for (std::size_t first = 0; first < values.size(); first += kTile) {
        const std::size_t count = std::min(kTile, values.size() - first);
        std::array<float, kTile> sums{};
        float* sum = sums.data();
        for (std::int64_t inner = 0; inner < factors.rank; ++inner) {
            const float left = factors.left[row * factors.rank + inner];
            const float* right = &factors.right[inner * factors.columns + column + first];
#pragma omp simd
            for (std::size_t index = 0; index < count; ++index) {
                sum[index] += left * right[index];
            }
        }
        for (std::size_t index = 0; index < count; ++index) {
            values[first + index] += sum[index] * scale;
        }
    }
}

class WeightUpdater {
public:
    WeightUpdater(SharedTensor weight, LowRankUpdate update, bool isTransposed)
        : m_weight(std::move(weight)), m_update(std::move(update)), m_isTransposed(isTransposed) {}

    void read(const Box& box, std::byte* out) const {
        const std::shared_ptr<const Factors> factors = loaded();
        NumberReader<float> reader;
        const std::span<float> values = reader.read(*m_weight, box);
        forEachRowPart(
            *factors, box, values, [&](std::int64_t row, std::int64_t column, std::span<float> part) {
                for (std::size_t index = 0; !factors->gains.empty() && index < part.size(); ++index) {
                    part[index] *= factors->gains[m_isTransposed ? column + index : row];
                }
            });
        std::memcpy(out, values.data(), values.size_bytes());
    }

private:
    /// Adds the update to `values`, and hands each part of a row to `visit`.
    template <class Visitor>
    void forEachRowPart(const Factors& factors, const Box& box, std::span<float> values,
                        const Visitor& visit) const {
        forEachRunInBox(m_weight->shape, box, [&](std::int64_t first, std::int64_t count) {
            for (const std::int64_t end = first + count; first < end;) {
                const std::int64_t column = first % factors.columns;
                const std::span<float> part = values.first(std::min(end - first, factors.columns - column));
                addProduct(factors, static_cast<float>(m_update.scale), first / factors.columns, column,
                           part);
                visit(first / factors.columns, column, part);
                values = values.subspan(part.size());
                first += std::ssize(part);
            }
        });
    }

    /// DoRA gives each output its own length.
    std::vector<float> gainsFor(const Factors& factors) const {
        std::vector<float> gains = readReals<float>(*m_update.magnitude);
        std::vector<double> squares(gains.size());
        NumberReader<float> reader;
        const Chunks chunks = chunksOf(*m_weight);
        for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
            forEachRowPart(factors, chunks[chunk], reader.read(*m_weight, chunks[chunk]),
                           [&](std::int64_t row, std::int64_t column, std::span<float> part) {
                               for (std::size_t index = 0; index < part.size(); ++index) {
                                   squares[m_isTransposed ? column + index : row] +=
                                       double{part[index]} * part[index];
                               }
                           });
        }
        for (std::size_t output = 0; output < gains.size(); ++output) {
            gains[output] /= static_cast<float>(std::sqrt(squares[output]));
        }
        return gains;
    }

    /// Each thread keeps the last few, which covers a weight that is merged twice over.
    std::shared_ptr<const Factors> loaded() const {
        constexpr std::size_t kKept = 3;
        thread_local std::deque<std::shared_ptr<const Factors>> recent;
        const std::scoped_lock lock(m_mutex);
        if (auto known = m_factors.lock()) {
            return known;
        }
        const auto factors = std::make_shared<Factors>(
            Factors{m_update.rank(), m_weight->elementCount() / m_weight->shape[0],
                    readReals<float>(*m_update.up), readReals<float>(*m_update.down)});
        if (m_isTransposed) {
            factors->left =
                transposed(std::exchange(factors->right, transposed(factors->left, m_update.up->shape[0])),
                           factors->rank);
        }
        if (m_update.magnitude) {
            factors->gains = gainsFor(*factors);
        }
        m_factors = recent.emplace_back(factors);
        if (recent.size() > kKept) {
            recent.pop_front();
        }
        return factors;
    }

    SharedTensor m_weight;
    LowRankUpdate m_update;
    bool m_isTransposed;
    mutable std::mutex m_mutex;
    mutable std::weak_ptr<const Factors> m_factors;
};

} // namespace

SharedTensor updatedWeight(const SharedTensor& weight, const LowRankUpdate& update, bool isTransposed) {
    const auto updater = std::make_shared<WeightUpdater>(weight, update, isTransposed);
    return std::make_shared<StoredTensor>(
        StoredTensor{DType::Float32, weight->shape,
                     Computed{[updater](const Box& box, std::byte* out) { updater->read(box, out); },
                              weight->byteCount(), weight->isScattered()}});
}

} // namespace loupe
