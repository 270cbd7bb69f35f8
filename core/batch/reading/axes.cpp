#include "core/batch/reading/axes.h"

#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

#include <ranges>

namespace loupe {
namespace {

/// 0 if the block's last row or last column holds it, and else the commonest id there.
std::int64_t borderPad(const Integers& ids, std::int64_t width) {
    Integers border(ids.end() - width, ids.end());
    for (std::int64_t rowEnd = width; width > 1 && rowEnd < std::ssize(ids); rowEnd += width) {
        border.push_back(ids[rowEnd - 1]);
    }
    return std::ranges::count(border, 0) > 0 ? 0 : commonest(border);
}

/// For a block that is `height` by `width` as stored.
std::vector<bool> likelyPadding(const Batch& stored, std::int64_t height, std::int64_t width) {
    const std::int64_t pad = stored.channels == 0 ? borderPad(stored.ids, width) : 0;
    std::vector<bool> padding(height * width);
    for (std::int64_t cell = 0; cell < height * width; ++cell) {
        padding[cell] = stored.channels == 0 ? stored.ids[cell] == pad : stored.holdsPad(cell);
    }
    return padding;
}

Proposal orderByPadding(const Batch& stored, std::int64_t height, std::int64_t width) {
    const std::vector<bool> padding = likelyPadding(stored, height, width);
    const bool across = isPaddedAlong(padding, height, width, true);
    const bool down = height > 3 && isPaddedAlong(padding, width, height, false);
    if (down && !across) {
        return guessed("time", "the padding runs down the columns");
    }
    const auto opensAlike = [&](std::int64_t count, std::int64_t stride) {
        return count > 1 &&
               std::ranges::all_of(std::views::iota(std::int64_t{1}, count), [&](std::int64_t index) {
                   return stored.ids[index * stride] == stored.ids[0];
               });
    };
    if (down && !stored.ids.empty() && !padding[0] && opensAlike(width, 1) && !opensAlike(height, width)) {
        return guessed("time", "every column opens with the same id");
    }
    return guessed("batch", "the usual order");
}

/// In a square batch, the mask lies on the padding either as it is or turned.
bool isMaskTurned(const Batch& stored, const NamedTensor& mask, std::int64_t side) {
    const std::vector<bool> padding = likelyPadding(stored, side, side);
    const std::vector<float> values = readReals<float>(*mask.tensor);
    std::int64_t straight = 0;
    std::int64_t turned = 0;
    for (std::int64_t cell = 0; cell < side * side; ++cell) {
        straight += padding[cell] == (values[cell] != 0) ? 1 : -1;
        turned += padding[cell] == (values[(cell % side * side) + (cell / side)] != 0) ? 1 : -1;
    }
    return std::abs(turned) == side * side && std::abs(straight) < side * side;
}

bool lengthsCountColumns(const Roles& roles, std::int64_t side) {
    if (roles.mask == nullptr || roles.mask->tensor->elementCount() != side * side) {
        return false;
    }
    const Integers mask = readIntegers(*roles.mask->tensor);
    Integers across(side);
    Integers down(side);
    for (std::int64_t cell = 0; cell < side * side; ++cell) {
        across[cell / side] += mask[cell] != 0 ? 1 : 0;
        down[cell % side] += mask[cell] != 0 ? 1 : 0;
    }
    const Integers lengths = readIntegers(*roles.lengths->tensor);
    return lengths == down && lengths != across;
}

Proposal firstAxis(const Roles& roles, const Batch& stored, std::int64_t height, std::int64_t width) {
    const Shape mask = roles.mask == nullptr ? Shape() : squeezed(roles.mask->tensor->shape);
    const std::int64_t lengths = roles.lengths == nullptr ? -1 : roles.lengths->tensor->elementCount();
    if (lengths == height || lengths == width) {
        const bool isTime = height == width ? lengthsCountColumns(roles, width) : lengths == width;
        if (isTime || height != width) {
            return guessed(isTime ? "time" : "batch", "by the lengths");
        }
    }
    if (mask == Shape{width, height} && (height != width || isMaskTurned(stored, *roles.mask, width))) {
        return guessed("time", "the mask has its axes the other way round");
    }
    if (roles.mask != nullptr && leafName(roles.mask->name) == "zero_mask") {
        return guessed("time", "as Torch7 has it");
    }
    const bool isSettled = leafName(roles.sequences->name) == "input_ids" &&
                           !roles.sequences->tensor->isScattered() && roles.mask != nullptr &&
                           !std::holds_alternative<Computed>(roles.sequences->tensor->encoding);
    return isSettled ? guessed("batch", "the usual order") : orderByPadding(stored, height, width);
}

bool hasChannelsBeforeTime(const Roles& roles) {
    const Shape& shape = roles.sequences->tensor->shape;
    if (shape.size() != 3 || shape[1] == shape[2]) {
        return false;
    }
    if (roles.mask != nullptr) {
        return squeezed(roles.mask->tensor->shape) == squeezed({shape[0], shape[2]});
    }
    if (roles.lengths == nullptr) {
        const auto countsMelBands = [](std::int64_t size) { return size == 80 || size == 128; };
        return leafName(roles.sequences->name) == "input_features" && countsMelBands(shape[1]) &&
               !countsMelBands(shape[2]) && shape[2] != 160; // two frames of 80, stacked
    }
    return roles.lengths->tensor->elementCount() == shape[0] && shape[0] > 0 &&
           std::ranges::max(readIntegers(*roles.lengths->tensor)) == shape[2];
}

void readStored(const StoredTensor& tensor, std::int64_t channels, Batch& batch) {
    batch.channels = channels;
    if (channels == 0) {
        batch.ids = readIntegers(tensor);
    } else {
        batch.features = readReals<float>(tensor);
    }
}

void putChannelsLast(const Axes& axes, Batch& batch) {
    const Integers places = transposedPlaces(axes.channels, axes.steps);
    for (auto row = batch.features.begin(); row != batch.features.end(); row += std::ssize(places)) {
        std::ranges::copy(gathered(std::vector(row, row + std::ssize(places)), places), row);
    }
}

} // namespace

Axes readSequences(const Roles& roles, Assumptions& assumptions, Batch& batch) {
    const StoredTensor& tensor = *roles.sequences->tensor;
    const bool isFlat = roles.batchSizes != nullptr || (roles.offsets != nullptr && tensor.shape.size() < 3);
    Shape shape = tensor.shape;
    // Samples that were tokenized as batches of one have an axis too many.
    if (!isFloating(tensor) && shape.size() == 3 && (shape[1] == 1 || shape[2] == 1)) {
        shape.erase(shape.begin() + (shape[1] == 1 ? 1 : 2));
    }
    if (shape.empty() || shape.size() > (isFloating(tensor) ? 3 : 2) || tensor.elementCount() == 0) {
        throw Error(fmt::format("{} is {}, and ids [B, T] or features [B, T, C] were expected",
                                inQuotes(roles.sequences->name), formatShape(tensor.shape)),
                    "Choose another tensor as the ids, or reshape this one.");
    }
    if (shape.size() == 1 || (isFlat && (isFloating(tensor) || shape[1] == 1))) {
        shape.insert(shape.begin(), 1);
    }
    Axes axes{Axes::BatchFirst, shape[0], shape[1],
              !isFloating(tensor) ? 0
              : shape.size() == 3 ? shape[2]
                                  : 1};
    if (tensor.elementCount() / std::max<std::int64_t>(axes.channels, 1) > kMostBatchCells) {
        throw Error("it has more than the limit of " + formatCount(kMostBatchCells, "cell"),
                    "Save fewer rows.");
    }
    readStored(tensor, axes.channels, batch);
    if (isFlat || tensor.shape.size() == 1) {
        return axes;
    }
    const std::string channelsFirst = "batch, then channels";
    std::vector<std::string> choices{"batch", "time", channelsFirst};
    choices.resize(shape.size() == 3 ? 3 : 2);
    const std::string first = assumptions.pick("first-axis",
                                               hasChannelsBeforeTime(roles) && shape.size() == 3
                                                   ? guessed(channelsFirst, "the last axis counts the steps")
                                                   : firstAxis(roles, batch, shape[0], shape[1]),
                                               choices);
    if (first == "time") {
        axes = {Axes::TimeFirst, axes.steps, axes.rows, axes.channels};
        const Integers places = transposedPlaces(axes.steps, axes.rows);
        batch.ids = gathered(batch.ids, places);
        batch.features = gathered(batch.features, places, axes.channels);
    } else if (first == channelsFirst) {
        axes = {Axes::ChannelsBeforeTime, axes.rows, axes.channels, axes.steps};
        batch.channels = axes.channels;
        batch.padsWithSilence = roles.mask == nullptr && roles.lengths == nullptr;
        putChannelsLast(axes, batch);
    }
    return axes;
}

std::optional<bool> isTimeFirst(const Shape& shape, const Axes& axes) {
    const bool straight = squeezed(shape) == squeezed({axes.rows, axes.steps});
    const bool turned = squeezed(shape) == squeezed({axes.steps, axes.rows});
    if (turned && axes.order == Axes::TimeFirst) {
        return true;
    }
    return straight ? std::optional(false) : std::nullopt;
}

bool isPaddedAlong(const std::vector<bool>& padding, std::int64_t lines, std::int64_t length, bool isAcross) {
    std::array<bool, 2> changesTo{};
    for (std::int64_t line = 0; line < lines; ++line) {
        for (std::int64_t step = 1; step < length; ++step) {
            const std::int64_t cell = isAcross ? (line * length) + step : (step * lines) + line;
            if (padding[cell] != padding[cell - (isAcross ? 1 : lines)]) {
                changesTo.at(padding[cell] ? 1 : 0) = true;
            }
        }
    }
    return !changesTo[0] || !changesTo[1];
}

} // namespace loupe
