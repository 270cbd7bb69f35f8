#include "core/batch/batch.h"

#include <map>

namespace loupe {

std::int64_t Batch::width() const {
    std::int64_t widest = 0;
    for (std::int64_t row = 0; row < rows(); ++row) {
        widest = std::max(widest, widthOf(row));
    }
    return widest;
}

std::int64_t Batch::rowOf(std::int64_t cell) const {
    return std::ranges::upper_bound(starts, cell) - starts.begin() - 1;
}

std::int64_t Batch::padRun(std::int64_t row) const {
    std::int64_t run = 0;
    while (padSide != PadSide::None && run < widthOf(row) && holdsPad(fromEdge(row, run))) {
        ++run;
    }
    return run;
}

std::pair<std::int64_t, std::int64_t> Batch::keptExtent(std::int64_t row) const {
    std::int64_t begin = starts[row];
    std::int64_t end = starts[row + 1];
    while (begin < end && kept[begin] == 0) {
        ++begin;
    }
    while (begin < end && kept[end - 1] == 0) {
        --end;
    }
    return {begin, end};
}

Integers Batch::lengths() const {
    if (!hasMask && offsets.empty() && !statedLengths.empty()) {
        return statedLengths;
    }
    Integers declared;
    for (std::int64_t row = 0; row < rows(); ++row) {
        const std::int64_t keeps = std::ranges::count(inRow(kept, row), 1);
        declared.push_back(
            hasMask || offsets.empty() ? keeps : offsets[row + 1] - offsets[row] - (widthOf(row) - keeps));
    }
    return declared;
}

double Batch::paddingFraction() const {
    return cells() == 0 ? 0 : static_cast<double>(std::ranges::count(kept, 0)) / static_cast<double>(cells());
}

std::string Batch::spell(std::int64_t id) const {
    const bool isKnown =
        tokenizer && id >= 0 && id < tokenizer->vocabulary.size() && !tokenizer->vocabulary.token(id).empty();
    return isKnown ? tokenizer->vocabulary.spelling(id) : std::to_string(id);
}

Integers evenStarts(std::int64_t rows, std::int64_t width) {
    Integers starts(rows + 1);
    for (std::int64_t row = 0; row <= rows; ++row) {
        starts[row] = row * width;
    }
    return starts;
}

std::int64_t commonest(const Integers& values) {
    std::map<std::int64_t, std::int64_t> counts;
    for (auto run = values.begin(); run != values.end();) {
        const auto end = std::find_if(run, values.end(), [&](std::int64_t value) { return value != *run; });
        counts[*run] += end - run;
        run = end;
    }
    return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

} // namespace loupe
