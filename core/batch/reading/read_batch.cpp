#include "core/batch/reading/read_batch.h"

#include "core/batch/checks/label_shift.h"
#include "core/batch/reading/axes.h"
#include "core/batch/reading/field_names.h"
#include "core/batch/reading/masks.h"
#include "core/batch/reading/padding.h"
#include "core/tensor/fields.h"

#include <set>

namespace loupe {
namespace {

void readPositions(const Roles& roles, const Axes& axes, Batch& batch) {
    const NamedTensor& field = *roles.positions;
    Shape shape = field.tensor->shape;
    Integers values = readIntegers(*field.tensor);
    if (shape.size() == 3 && shape[0] > 1 &&
        !isTimeFirst(shape, axes)) { // rotary positions in several dimensions
        values.resize(values.size() / std::exchange(shape[0], 1));
    }
    if (const std::optional<bool> turned = isTimeFirst(shape, axes)) {
        batch.positions = axes.byRow(std::move(values), *turned);
    } else if (squeezed(shape) == Shape{axes.steps}) {
        batch.positions = gathered(values, Integers(axes.rows), axes.steps);
    } else {
        throw misshapen(field, formatShape({axes.rows, axes.steps}), roles);
    }
}

/// A target that was padded to the source's width by chance, or by max_length. It is a text of its own, and
/// runs on over the source's padding.
bool isTargetOfSameWidth(const Batch& batch) {
    bool runsOn = false;
    std::set<std::int64_t> overPadding;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::span<const std::int64_t> labels = batch.inRow(batch.labels, row);
        const auto end = std::ranges::find(labels, batch.ignoredLabel);
        if (end == labels.begin() ||
            std::count(end, labels.end(), batch.ignoredLabel) != labels.end() - end) {
            return false;
        }
        runsOn = runsOn || (end != labels.end() &&
                            end - labels.begin() != std::ranges::count(batch.inRow(batch.kept, row), 1));
        for (std::int64_t step = 0; step < end - labels.begin() && overPadding.size() < 2; ++step) {
            if (batch.kept[batch.starts[row] + step] == 0 &&
                labels[step] != batch.ids[batch.starts[row] + step]) {
                overPadding.insert(labels[step]);
            }
        }
    }
    return (runsOn || overPadding.size() > 1) && !labelShiftOf(batch).isCausal;
}

void readLabels(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch) {
    const NamedTensor& field = *roles.labels;
    const Shape& shape = field.tensor->shape;
    const std::optional<bool> turned = isTimeFirst(shape, axes);
    const std::size_t rowAxis =
        axes.order == Axes::TimeFirst && shape.size() == 2 && shape[1] == axes.rows ? 1 : 0;
    if (!turned && !shape.empty() && shape[rowAxis] != axes.rows && axes.rows > 1 && shape.size() > 1) {
        throw misshapen(field, "a label, or a row of labels, for each of " + formatCount(axes.rows, "row"),
                        roles);
    }
    if (isFloating(*field.tensor) ||
        (!turned && (squeezed(shape).size() != (axes.rows == 1 ? 1 : 2) || shape.size() < 2))) {
        return; // a class or a score for each row
    }
    Integers values = readIntegers(*field.tensor);
    const bool hasUsual = std::ranges::count(values, kUsualIgnoredLabel) > 0;
    Proposal ignored = guessed(std::to_string(kUsualIgnoredLabel), "PyTorch's default");
    if (!hasUsual && std::ranges::count(values, -1) > 0) {
        ignored = guessed("-1", "the labels hold it, and no -100");
    } else if (!hasUsual && !isLabelsName(field.name) && batch.padId && !assumptions.isOverridden("labels")) {
        ignored = guessed(std::to_string(*batch.padId), "a target of this name is padded like the ids");
    }
    batch.ignoredLabel = assumptions.pickInteger("ignored-label", ignored, -kMostTokens, kMostTokens);
    if (!turned) {
        batch.targetLabels =
            rowAxis == 1 ? gathered(values, transposedPlaces(shape[0], shape[1])) : std::move(values);
        return;
    }
    const bool hasLossMask = roles.lossMask != nullptr && roles.lossMask->tensor->shape == shape;
    for (std::size_t cell = 0; const float weight : hasLossMask ? readReals<float>(*roles.lossMask->tensor)
                                                                : std::vector<float>()) {
        values[cell] = weight == 0 ? batch.ignoredLabel : values[cell];
        ++cell;
    }
    batch.labels = axes.byRow(std::move(values), *turned);
    if (roles.decoderIds != nullptr || (batch.channels == 0 && isTargetOfSameWidth(batch))) {
        batch.targetLabels = std::exchange(batch.labels, {});
    }
}

void refuseUnknownIds(const Batch& batch, const Integers& ids, const NamedTensor* field) {
    if (batch.tokenizer && !ids.empty() && std::ranges::max(ids) >= batch.tokenizer->vocabulary.size()) {
        throw Error(
            fmt::format("{} holds the id {}, and ids below {} were expected, the size of the vocabulary",
                        inQuotes(field->name), std::ranges::max(ids), batch.tokenizer->vocabulary.size()),
            "Give the vocabulary that the batch was made with. If tokens were added to it, save the "
            "tokenizer again.");
    }
}

void cutAtOffsets(const Roles& roles, Batch& batch) {
    if (batch.offsets.size() < 2) {
        throw misshapen(*roles.offsets, "one offset more than there are sequences", roles);
    }
    const std::int64_t cells = batch.cells();
    batch.starts = {0};
    for (const std::int64_t offset :
         std::span(batch.offsets).subspan(1)) { // wrong ones are reported, and still shown
        batch.starts.push_back(std::clamp(offset, batch.starts.back(), cells));
    }
    batch.starts.back() = cells;
}

/// Where a packed row's sequences begin, by a mask that numbers them or by positions that start again.
Integers sequenceStarts(const Batch& batch, const Integers& numbers) {
    Integers starts;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        starts.push_back(batch.starts[row]);
        for (auto [cell, end] = batch.keptExtent(row); ++cell < end;) {
            const bool isFiller =
                numbers.empty() && batch.channels == 0 && batch.holdsPad(cell) && batch.holdsPad(cell - 1);
            if (numbers.empty() ? batch.positions[cell] == 0 && !isFiller
                                : numbers[cell] != numbers[cell - 1]) {
                starts.push_back(cell);
            }
        }
    }
    starts.push_back(batch.cells());
    return starts;
}

void unpack(const Roles& roles, Batch& batch) {
    const PackedOrder order = savedPackedOrder(
        readIntegers(*roles.batchSizes->tensor),
        roles.sortedIndices == nullptr ? Integers() : readIntegers(*roles.sortedIndices->tensor),
        batch.cells());
    Integers places(order.flatIndices.size());
    for (std::int64_t packed = 0; packed < std::ssize(places); ++packed) {
        places[order.flatIndices[packed]] = packed;
    }
    batch.ids = gathered(batch.ids, places);
    batch.features = gathered(batch.features, places, batch.channels);
    batch.labels = gathered(batch.labels, places);
    batch.positions = gathered(batch.positions, places);
    batch.starts = offsetsOf(lengthsOf(order));
    batch.form = BatchForm::PackedSequence;
}

void findSequences(const Roles& roles, const Integers& numbers, Batch& batch) {
    if (roles.batchSizes != nullptr) {
        return unpack(roles, batch);
    }
    const std::int64_t storedRows = batch.rows();
    if (!batch.offsets.empty() || roles.offsets != nullptr) {
        cutAtOffsets(roles, batch);
    } else if (!numbers.empty() || (roles.mask == nullptr && !batch.positions.empty())) {
        batch.starts = sequenceStarts(batch, numbers);
    }
    if (roles.offsets != nullptr || batch.rows() > storedRows) {
        batch.form = BatchForm::Flat;
        batch.padSide = PadSide::None;
    }
}

Batch readFields(const SavedBatch& saved, Assumptions& assumptions, Batch batch) {
    const Roles roles = assignRoles(saved, assumptions, batch.warnings);
    batch.idsName = roles.sequences->name;
    const Axes axes = readSequences(roles, assumptions, batch);
    batch.starts = evenStarts(axes.rows, batch.storedWidth = axes.steps);
    refuseUnknownIds(batch, batch.ids, roles.sequences);
    const Integers numbers = readMasks(roles, axes, assumptions, batch);
    const Integers lengths = roles.lengths == nullptr ? Integers() : readIntegers(*roles.lengths->tensor);
    if (roles.offsets != nullptr) {
        batch.offsets = readIntegers(*roles.offsets->tensor);
    } else if (axes.rows == 1 && lengths.size() > 1 && roles.batchSizes == nullptr &&
               std::ranges::max(lengths) <= kMostBatchCells && std::ranges::min(lengths) >= 0) {
        batch.offsets = offsetsOf(lengths);
    }
    if (roles.offsets != nullptr || !batch.offsets.empty() || roles.batchSizes != nullptr) {
        batch.kept.resize(batch.cells(), 1);
    } else {
        batch.statedLengths = std::ssize(lengths) == axes.rows ? lengths : Integers();
        settlePadding(assumptions, batch);
    }
    if (roles.positions != nullptr) {
        readPositions(roles, axes, batch);
    }
    if (roles.labels != nullptr) {
        readLabels(roles, axes, assumptions, batch);
    }
    findSequences(roles, numbers, batch);
    if (roles.lengths != nullptr && std::ssize(lengths) != batch.rows() && std::ssize(lengths) != axes.rows) {
        throw misshapen(*roles.lengths, formatShape({batch.rows()}), roles);
    }
    batch.statedLengths = std::ssize(lengths) == batch.rows() ? lengths : Integers();
    if (roles.decoderIds != nullptr && batch.form == BatchForm::Padded) {
        const Shape& shape = roles.decoderIds->tensor->shape;
        if (shape.size() != 2 || shape[axes.order == Axes::TimeFirst ? 1 : 0] != axes.rows) {
            throw misshapen(*roles.decoderIds, formatCount(axes.rows, "row"), roles);
        }
        batch.decoderIds = readIntegers(*roles.decoderIds->tensor);
        batch.decoderIds = axes.order == Axes::TimeFirst
                               ? gathered(batch.decoderIds, transposedPlaces(shape[0], shape[1]))
                               : batch.decoderIds;
    }
    return batch;
}

} // namespace

Batch readBatch(const SavedBatch& saved, Assumptions& assumptions,
                const std::shared_ptr<const SubwordTokenizer>& tokenizer) {
    return blaming(
        contains(saved.name, "[") ? Path(saved.file).replace_filename(saved.name) : saved.file, [&] {
            return readFields(saved, assumptions,
                              {.name = saved.name, .tokenizer = tokenizer, .warnings = saved.warnings});
        });
}

} // namespace loupe
