#include "core/batch/reading/masks.h"

#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

namespace loupe {
namespace {

constexpr auto* kOneKeeps = "1-keeps";
constexpr auto* kOneHides = "1-hides";
constexpr auto* kAdditive = "additive";

std::optional<Proposal> polarityByName(const NamedTensor& mask, const std::vector<float>& values) {
    const std::string name = leafName(mask.name);
    const bool isAllZero = std::ranges::all_of(values, [](float value) { return value == 0; });
    if (std::ranges::any_of(values, [](float value) { return value < -1; }) ||
        (isAllZero && isFloating(*mask.tensor) && mask.tensor->shape.size() > 2)) {
        return guessed(kAdditive, "it holds 0, and large negative numbers");
    }
    if (contains(name, "padding_mask") || name == "zero_mask") {
        return guessed(kOneHides, "by the mask's name");
    }
    if (contains(name, "attention_mask") || name == "mask" || name == "masks" || name == "input_mask") {
        return guessed(kOneKeeps, "by the mask's name");
    }
    return std::nullopt;
}

/// Padding is all alike, and text is not.
Proposal polarityByContent(const std::vector<float>& values, const Batch& batch) {
    std::array<std::int64_t, 2> first{-1, -1};
    std::array<bool, 2> varies{};
    for (std::int64_t cell = 0; cell < std::ssize(values); ++cell) {
        const std::size_t side = values[cell] != 0 ? 1 : 0;
        first[side] = first[side] < 0 ? cell : first[side];
        varies[side] = varies[side] || (batch.channels == 0 ? batch.ids[cell] != batch.ids[first[side]]
                                                            : !batch.holdsPad(cell));
    }
    return guessed(varies[0] && !varies[1] ? kOneHides : kOneKeeps,
                   "its name does not tell, so by where the padding lies");
}

std::vector<std::uint8_t> keptBy(const std::vector<float>& values, const std::string& polarity) {
    std::vector<std::uint8_t> kept(values.size());
    std::ranges::transform(values, kept.begin(),
                           [additive = polarity == kAdditive, oneKeeps = polarity == kOneKeeps](float value) {
                               constexpr float kLargestBias =
                                   -1000; // position biases such as ALiBi's hide nothing
                               return additive ? value > kLargestBias : (value != 0) == oneKeeps;
                           });
    return kept;
}

void readSquares(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch) {
    const NamedTensor& field = *roles.squares;
    const Shape& shape = field.tensor->shape;
    const std::int64_t side = axes.steps;
    const std::int64_t stored = field.tensor->elementCount() / (side * side);
    if (shape.size() < 2 || shape.back() != side || shape[shape.size() - 2] != side || stored == 0 ||
        (stored % axes.rows != 0 && shape[0] != 1 && shape.size() > 2)) {
        throw misshapen(field, fmt::format("[{0}, 1, {1}, {1}] or [{1}, {1}]", axes.rows, side), roles);
    }
    AttentionSquares& squares =
        batch.squares = {side, stored % axes.rows == 0 && (shape[0] != 1 || axes.rows == 1) ? axes.rows : 1};
    std::vector<float> values = readReals<float>(*field.tensor);
    if (stored > squares.count) { // the first head stands for all
        Integers heads = evenStarts(squares.count - 1, stored / squares.count);
        values = gathered(values, heads, side * side);
    }
    const bool seesItself = values[0] != 0 || values.back() != 0;
    const Proposal proposal =
        polarityByName(field, values)
            .value_or(guessed(seesItself ? kOneKeeps : kOneHides, "a token should see itself"));
    squares.sees = keptBy(values, assumptions.pick(roles.mask == nullptr ? "polarity" : "attention-polarity",
                                                   proposal, {kOneKeeps, kOneHides, kAdditive}));
}

/// A token sees itself. So does padding whose row was opened wide to avoid NaN, but then the last token does
/// not see it.
void keepWhatSeesItself(const Axes& axes, Batch& batch) {
    const AttentionSquares& squares = batch.squares;
    batch.kept.resize(axes.rows * axes.steps);
    for (std::int64_t cell = 0; cell < std::ssize(batch.kept); ++cell) {
        const std::int64_t first = cell - (cell % axes.steps);
        const std::int64_t last = first + axes.steps - 1;
        const bool isOpenedWide =
            squares.allows(cell, first) && squares.allows(cell, last) && !squares.allows(last, cell);
        batch.kept[cell] = squares.allows(cell, cell) && !isOpenedWide ? 1 : 0;
    }
    batch.hasMask = true;
}

} // namespace

Integers readMasks(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch) {
    if (roles.squares != nullptr) {
        readSquares(roles, axes, assumptions, batch);
    }
    if (roles.mask == nullptr) {
        if (batch.squares.count == axes.rows) {
            keepWhatSeesItself(axes, batch);
        }
        return {};
    }
    const std::optional<bool> turned = isTimeFirst(roles.mask->tensor->shape, axes);
    if (!turned) {
        throw misshapen(*roles.mask, formatShape({axes.rows, axes.steps}), roles);
    }
    const bool isAlwaysBatchFirst =
        axes.rows == axes.steps && contains(leafName(roles.mask->name), "key_padding");
    const std::vector<float> values =
        axes.byRow(readReals<float>(*roles.mask->tensor), *turned && !isAlwaysBatchFirst);
    const std::optional<Proposal> named = polarityByName(*roles.mask, values);
    const std::string polarity = assumptions.pick(
        "polarity", named ? *named : polarityByContent(values, batch), {kOneKeeps, kOneHides, kAdditive});
    batch.kept = keptBy(values, polarity);
    batch.hasMask = true;
    const bool numbersSequences =
        polarity == kOneKeeps && !isFloating(*roles.mask->tensor) && std::ranges::max(values) > 1;
    batch.hasPlainMask = !numbersSequences;
    return numbersSequences ? axes.byRow(readIntegers(*roles.mask->tensor), *turned) : Integers();
}

} // namespace loupe
