#include "core/history/measuring.h"

#include "core/base/vectorised.h"
#include "core/history/history_cache.h"
#include "core/tensor/read_values.h"
#include "core/tensor/sweep.h"

#include <unordered_map>

namespace loupe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorFigures, norm, distance, change, gradientRms, hasNan, hasInfinity,
                                   hasBrokenOptimizer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlotNames, ofEach, byOrderAlone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasuredTensor, name, shape, role, type, figures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasuredStep, tensors, brokenSlots, unnamedSlots, optimizerFault)

namespace {

/// NaN and infinity carry through to these, which is how they are found.
struct Sums {
    double values = 0;
    double squares = 0;
    double earlierSquares = 0;
    double differenceSquares = 0;

    void merge(const Sums& later) {
        values += later.values;
        squares += later.squares;
        earlierSquares += later.earlierSquares;
        differenceSquares += later.differenceSquares;
    }
};

template <class Number>
Sums sumsOfRun(const Number* now, const Number* before, std::size_t count) {
    double values = 0;
    double squares = 0;
    double earlierSquares = 0;
    double differenceSquares = 0;
#pragma omp simd simdlen(8) reduction(+ : values, squares, earlierSquares, differenceSquares)
    for (std::size_t index = 0; index < count; ++index) {
        const double value = now[index];
        const double earlier = before[index];
        values += value;
        squares += value * value;
        earlierSquares += earlier * earlier;
        differenceSquares += (value - earlier) * (value - earlier);
    }
    return {values, squares, earlierSquares, differenceSquares};
}

LOUPE_VECTORISED Sums sumsOf(std::span<const float> now, std::span<const float> before) {
    return sumsOfRun(now.data(), before.data(), now.size());
}

Sums sumsOf(std::span<const double> now, std::span<const double> before) {
    return sumsOfRun(now.data(), before.data(), now.size());
}

struct TensorAndEarlier {
    NamedTensor now;
    SharedTensor before; ///< may be null
};

class SumsFolder {
public:
    explicit SumsFolder(const TensorAndEarlier& pair) : m_pair(pair) {}

    void add(const Box& box) {
        const bool fits =
            fitsFloat(m_pair.now.tensor->dtype) && (!m_pair.before || fitsFloat(m_pair.before->dtype));
        m_sums.merge(
            inTensor(m_pair.now.name, [&] { return fits ? sumsIn<float>(box) : sumsIn<double>(box); }));
    }
    Sums result() && { return m_sums; }

private:
    template <class Number>
    static std::span<const Number> read(const StoredTensor& tensor, const Box& box, std::size_t side) {
        // Kept by the thread, as most tensors are one box.
        thread_local std::array<NumberReader<Number>, 2> readers;
        thread_local std::array<std::vector<Number>, 2> buffers;
        if (std::is_same_v<Number, float> && tensor.dtype == DType::Float32) {
            const auto count = static_cast<std::size_t>(elementCount(box.size));
            buffers[side].resize(std::max(count, buffers[side].size()));
            readBox(tensor, box, reinterpret_cast<std::byte*>(buffers[side].data()));
            return {buffers[side].data(), count};
        }
        return readers[side].read(tensor, box);
    }

    template <class Number>
    Sums sumsIn(const Box& box) const {
        const std::span<const Number> now = read<Number>(*m_pair.now.tensor, box, 0);
        return sumsOf(now, m_pair.before ? read<Number>(*m_pair.before, box, 1) : now);
    }

    const TensorAndEarlier& m_pair;
    Sums m_sums;
};

std::vector<Sums> sumsOfAll(const std::vector<TensorAndEarlier>& pairs, const Progress& progress) {
    std::vector<Chunks> chunks;
    for (const TensorAndEarlier& pair : pairs) {
        chunks.push_back(chunksOf(*pair.now.tensor));
    }
    std::vector<Sums> sums(pairs.size());
    sweep(
        chunks, progress, "Reading", [&](std::size_t place) { return SumsFolder(pairs[place]); },
        [&](std::size_t place, const Sums& whole) { sums[place] = whole; });
    return sums;
}

TensorFigures figuresOf(const Sums& sums, bool hasEarlier) {
    TensorFigures figures{.hasNan = std::isnan(sums.squares), .hasInfinity = std::isinf(sums.squares)};
    if (std::isfinite(sums.squares)) {
        figures.norm = std::sqrt(sums.squares);
    }
    if (hasEarlier && std::isfinite(sums.differenceSquares)) {
        figures.distance = std::sqrt(sums.differenceSquares);
        figures.change = figures.distance == 0 ? 0 : figures.distance / std::sqrt(sums.earlierSquares);
    }
    return figures;
}

} // namespace

MeasuredStep StepMeter::measure(const RunCheckpoint& checkpoint, const RunCheckpoint* previous,
                                const Progress& progress) {
    const std::vector<std::string>& slotNames = slotNamesFor(checkpoint).ofEach;
    const std::string purpose = fmt::format("figures {}\n{}", m_pattern, fmt::join(slotNames, "\n"));
    return remembered(purpose,
                      {checkpoint.path, checkpoint.optimizer, previous == nullptr ? Path() : previous->path},
                      [&] { return Json(measureAnew(checkpoint, previous, slotNames, progress)); })
        .get<MeasuredStep>();
}

MeasuredStep StepMeter::measureAnew(const RunCheckpoint& checkpoint, const RunCheckpoint* previous,
                                    const std::vector<std::string>& slotNames, const Progress& progress) {
    std::unordered_map<std::string, SharedTensor> earlier;
    if (previous != nullptr) {
        for (const auto& [name, tensor] : weightsOfSave(*opened(previous->path))) {
            earlier[withoutWrappers(name)] = tensor;
        }
    }
    std::vector<TensorAndEarlier> pairs;
    for (const NamedTensor& named : weightsOfSave(*opened(checkpoint.path))) {
        if (m_filter.matches(named.name)) {
            const SharedTensor& before = earlier[withoutWrappers(named.name)];
            const bool isComparable =
                before && before->shape == named.tensor->shape &&
                numbersPerElement(before->dtype) == numbersPerElement(named.tensor->dtype);
            pairs.push_back({named, isComparable ? before : nullptr});
        }
    }
    const std::vector<Sums> sums = sumsOfAll(pairs, progress);
    MeasuredStep step;
    for (std::size_t place = 0; place < pairs.size(); ++place) {
        const auto& [named, before] = pairs[place];
        step.tensors.push_back({named.name, named.tensor->shape, roleOf(named),
                                std::string(named.tensor->typeName()),
                                figuresOf(sums[place], before != nullptr)});
    }
    if (!checkpoint.optimizer.empty()) {
        try {
            addGradients(checkpoint, slotNames, step, progress);
        } catch (const Error& error) {
            step.optimizerFault = error.cause();
        }
    }
    return step;
}

void StepMeter::addGradients(const RunCheckpoint& checkpoint, const std::vector<std::string>& slotNames,
                             MeasuredStep& step, const Progress& progress) {
    const OptimizerState optimizer = optimizerStateIn(*opened(checkpoint.optimizer)->root);
    std::unordered_map<std::string, TensorFigures*> figuresNamed;
    for (MeasuredTensor& tensor : step.tensors) {
        figuresNamed[withoutWrappers(tensor.name)] = &tensor.figures;
    }
    std::vector<TensorAndEarlier> squares;
    std::vector<std::pair<const OptimizerSlot*, TensorFigures*>> owners;
    for (std::size_t place = 0; place < optimizer.allSlots.size(); ++place) {
        const OptimizerSlot& slot = optimizer.allSlots[place];
        const bool hasName = place < slotNames.size() && !slotNames[place].empty();
        TensorFigures* figures = hasName ? figuresNamed[withoutWrappers(slotNames[place])] : nullptr;
        step.unnamedSlots += slot.meanSquare && !hasName ? 1 : 0;
        if (slot.meanSquare && (figures != nullptr || m_pattern.empty())) {
            squares.push_back({{slot.path + "exp_avg_sq", slot.meanSquare}, nullptr});
            owners.emplace_back(&slot, figures);
        }
    }
    const std::vector<Sums> sums = sumsOfAll(squares, progress);
    for (std::size_t place = 0; place < sums.size(); ++place) {
        const auto [slot, figures] = owners[place];
        const bool isBroken = !std::isfinite(sums[place].values);
        if (figures != nullptr) {
            figures->hasBrokenOptimizer = isBroken;
            figures->gradientRms = isBroken ? NAN : slot->gradientRms(sums[place].values);
        } else if (isBroken) {
            step.brokenSlots.push_back(squares[place].now.name);
        }
    }
    // Tied weights have one slot.
    std::map<StoragePlace, double> gradientAt;
    for (const auto& [name, tensor] : weightsOfSave(*opened(checkpoint.path))) {
        TensorFigures* figures = figuresNamed[withoutWrappers(name)];
        if (const auto place = storagePlaceOf(*tensor); place && figures != nullptr) {
            figures->gradientRms = gradientAt.try_emplace(*place, figures->gradientRms).first->second;
        }
    }
}

std::int64_t StepMeter::slotsNamedByOrder() const {
    std::int64_t most = 0;
    for (const auto& [layout, names] : m_slotNames) {
        most = std::max(most, names.byOrderAlone);
    }
    return most;
}

const SlotNames& StepMeter::slotNamesFor(const RunCheckpoint& checkpoint) {
    const std::uint64_t layout = checkpoint.facts.optimizerLayout;
    const auto [names, isNew] = m_slotNames.try_emplace(layout);
    if (!isNew || layout == 0) {
        return names->second;
    }
    // Best told by a checkpoint that has another before it, to show how the weights moved.
    const RunCheckpoint* witness = &checkpoint;
    Path earlier;
    for (std::size_t place = 1; earlier.empty() && place < m_checkpoints.size(); ++place) {
        if (m_checkpoints[place].facts.optimizerLayout == layout && m_checkpoints[place].fault.empty() &&
            m_checkpoints[place - 1].fault.empty()) {
            witness = &m_checkpoints[place];
            earlier = m_checkpoints[place - 1].path;
        }
    }
    const auto nameBy = [&](const RunCheckpoint& saved, const Path& before) {
        return remembered("slots", {saved.path, saved.optimizer, before},
                          [&] {
                              const auto weightsBefore = before.empty() ? std::vector<NamedTensor>()
                                                                        : weightsOfSave(*opened(before));
                              const auto optimizer = opened(saved.optimizer);
                              return Json(nameSlots(optimizerStateIn(*optimizer->root), *opened(saved.path),
                                                    weightsBefore));
                          })
            .get<SlotNames>();
    };
    try {
        names->second = nameBy(*witness, earlier);
    } catch (const Error&) {
        m_slotNames.erase(names); // a damaged witness is reported in its own turn
        return m_slotNames[layout] = nameBy(checkpoint, {});
    }
    return names->second;
}

std::shared_ptr<const Checkpoint> StepMeter::opened(const Path& save) {
    constexpr std::size_t kKeptOpen = 3; // two checkpoints and an optimizer
    const auto found = std::ranges::find(m_recent, save, [](const auto& recent) { return recent.first; });
    auto checkpoint =
        found == m_recent.end() ? std::make_shared<const Checkpoint>(openCheckpoint(save)) : found->second;
    std::erase_if(m_recent, [&](const auto& recent) { return recent.first == save; });
    m_recent.emplace_back(save, checkpoint);
    if (m_recent.size() > kKeptOpen) {
        m_recent.pop_front();
    }
    return checkpoint;
}

} // namespace loupe
