#include "core/batch/reading/labels.h"

#include "core/base/text.h"
#include "core/batch/checks/end_tokens.h"
#include "core/batch/checks/label_shift.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/in_memory.h"

#include <map>
#include <set>

namespace loupe {
namespace {

constexpr std::int64_t kMostClasses = 256;
constexpr std::int64_t kTellingRun = 3;

std::int64_t pickIgnoredLabel(const Roles& roles, const NamedTensor& field, const Integers& values,
                              Assumptions& assumptions, const Batch& batch) {
    const bool hasUsual = std::ranges::count(values, kUsualIgnoredLabel) > 0;
    Proposal ignored = guessed(std::to_string(kUsualIgnoredLabel), "PyTorch's default");
    if (!hasUsual && std::ranges::count(values, -1) > 0) {
        ignored = guessed("-1", "the labels hold it, and no -100");
    } else if (!hasUsual && !isLabelsName(field.name) && batch.padId && roles.lossMasks.empty() &&
               !assumptions.isOverridden("labels")) {
        ignored = guessed(std::to_string(*batch.padId), "a target of this name is padded like the ids");
    }
    return assumptions.pickInteger("ignored-label", ignored, -kMostTokens, kMostTokens);
}

/// A mask that is narrower than the rows, as one for the response alone is, covers their ends.
void applyLossMask(const NamedTensor& mask, const Roles& roles, const Axes& axes, Batch& batch) {
    const Shape& shape = mask.tensor->shape;
    const std::optional<bool> turned = isTimeFirst(shape, axes);
    if (!turned && (shape.size() != 2 || shape[0] != axes.rows || shape[1] > axes.steps)) {
        throw misshapen(mask, formatShape({axes.rows, axes.steps}), roles);
    }
    const std::vector<float> weights = axes.byRow(readReals<float>(*mask.tensor), turned.value_or(false));
    const std::int64_t width = turned ? axes.steps : shape[1];
    for (std::int64_t cell = 0; cell < batch.cells(); ++cell) {
        const std::int64_t step = (cell % axes.steps) - (axes.steps - width);
        if (step < 0 || weights[(cell / axes.steps * width) + step] == 0) {
            batch.labels[cell] = batch.ignoredLabel;
        }
    }
}

/// Every row closes with one id, which stands nowhere else.
bool closeWithOwnToken(const Integers& labels, std::int64_t width) {
    std::set<std::int64_t> closers;
    for (auto end = labels.end(); end != labels.begin(); end -= width) {
        const auto last = std::find_if(std::reverse_iterator(end), std::reverse_iterator(end - width),
                                       [](std::int64_t label) { return label >= 0; });
        closers.insert(last.base() == end - width ? -1 : *last);
    }
    return closers.size() == 1 && std::ranges::count(labels, *closers.begin()) * width == std::ssize(labels);
}

/// Tags and classes are few, and the tokens of a text are as many as those of its source.
bool areClasses(const Integers& labels, const Batch& batch) {
    const std::int64_t highest = std::ranges::max(labels);
    return highest <= 1 ||
           (batch.channels == 0 && highest < kMostClasses && 2 * highest < std::ranges::max(batch.ids) &&
            !closeWithOwnToken(labels, std::ssize(labels) / batch.rows()));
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
    return (runsOn || overPadding.size() > 1) && !labelShiftOf(batch).isCausal &&
           !areClasses(batch.labels, batch);
}

LabelUse useOfOtherShape(const Roles& roles, const Axes& axes, const Batch& batch) {
    const StoredTensor& labels = *roles.labels->tensor;
    const Shape& shape = labels.shape;
    const std::size_t rowAxis =
        axes.order == Axes::TimeFirst && shape.size() == 2 && shape[1] == axes.rows ? 1 : 0;
    if (shape.size() > 1 && shape[rowAxis] != axes.rows && axes.rows > 1) {
        throw misshapen(*roles.labels,
                        "a label, or a row of labels, for each of " + formatCount(axes.rows, "row"), roles);
    }
    if (isFloating(labels) || shape.size() < 2 || labels.elementCount() <= axes.rows) {
        return LabelUse::Read;
    }
    if (squeezed(shape).size() != (axes.rows == 1 ? 1 : 2)) {
        return LabelUse::Unknown;
    }
    const Integers values = readIntegers(labels);
    return !areClasses(values, batch)     ? LabelUse::Target
           : std::ranges::min(values) < 0 ? LabelUse::Unknown
                                          : LabelUse::Read;
}

/// How many times a row's labels end in the id, before those that are ignored.
std::int64_t closingRun(const Batch& batch, std::int64_t row, std::int64_t id) {
    const auto labels = batch.inRow(batch.labels, row);
    const auto last = std::find_if(labels.rbegin(), labels.rend(),
                                   [&](std::int64_t label) { return label != batch.ignoredLabel; });
    return std::find_if(last, labels.rend(), [&](std::int64_t label) { return label != id; }) - last;
}

Proposal likeliestTargetPad(const Batch& batch) {
    std::map<std::int64_t, std::int64_t> runs;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::int64_t last = batch.labels[batch.starts[row + 1] - 1];
        if (const std::int64_t run = closingRun(batch, row, last); run >= kTellingRun) {
            runs[last] += run;
        }
    }
    const auto longest = std::ranges::max_element(runs, {}, [](const auto& run) { return run.second; });
    const bool isMasked = batch.ignoredLabel < 0 && std::ranges::count(batch.labels, batch.ignoredLabel) > 0;
    if (longest != runs.end() && !isMasked) {
        return guessed(std::to_string(longest->first), "it fills the longest runs at the rows' ends");
    }
    if (batch.tokenizer && batch.tokenizer->vocabulary.pad != kNoToken) {
        return guessed(std::to_string(batch.tokenizer->vocabulary.pad), "from the vocabulary");
    }
    return batch.padId ? guessed(std::to_string(*batch.padId), "as in the first sequence")
                       : guessed("none", "nothing looks like padding");
}

/// Ignored labels at the edges are padding, and so are pad ids at the end, but for one that closes the text.
void keepTargetText(Batch& batch) {
    Integers runs(batch.rows());
    for (std::int64_t row = 0; row < batch.rows() && batch.padId; ++row) {
        runs[row] = closingRun(batch, row, *batch.padId);
    }
    const bool padCloses =
        batch.padId && (batch.tokenizer ? endTokensIn(batch.tokenizer->vocabulary).contains(*batch.padId)
                                        : std::ranges::min(runs) > 0 && *batch.padId > 1);
    batch.kept.resize(batch.cells());
    std::ranges::transform(batch.labels, batch.kept.begin(),
                           [&](std::int64_t label) { return label != batch.ignoredLabel; });
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        const std::int64_t textEnd = end - std::max<std::int64_t>(runs[row] - (padCloses ? 1 : 0), 0);
        std::fill(batch.kept.begin() + begin, batch.kept.begin() + textEnd, 1);
        std::fill(batch.kept.begin() + textEnd, batch.kept.begin() + end, 0);
    }
}

} // namespace

LabelUse readLabels(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch) {
    const std::optional<bool> turned =
        roles.labels == nullptr ? std::nullopt : isTimeFirst(roles.labels->tensor->shape, axes);
    const LabelUse use =
        roles.labels == nullptr || turned ? LabelUse::Read : useOfOtherShape(roles, axes, batch);
    if (turned && !isFloating(*roles.labels->tensor)) {
        batch.labels = axes.byRow(readIntegers(*roles.labels->tensor), *turned);
        batch.labelsName = roles.labels->name;
        batch.ignoredLabel = pickIgnoredLabel(roles, *roles.labels, batch.labels, assumptions, batch);
    } else if (!roles.lossMasks.empty() && use != LabelUse::Target) {
        batch.labels = batch.channels == 0 ? batch.ids : Integers(batch.cells());
        batch.labelsName = roles.lossMasks.front()->name;
    } else {
        return use;
    }
    for (const NamedTensor* mask : roles.lossMasks) {
        applyLossMask(*mask, roles, axes, batch);
    }
    if (turned && batch.role != SequenceRole::Decoder && batch.channels == 0 &&
        (batch.role == SequenceRole::Encoder
             ? !labelShiftOf(batch).isCausal && !areClasses(batch.labels, batch)
             : isTargetOfSameWidth(batch))) {
        batch.labels.clear();
        return LabelUse::Target;
    }
    return use;
}

void settleTarget(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch) {
    batch.labels = batch.ids;
    batch.labelsName = batch.idsName;
    batch.ignoredLabel = pickIgnoredLabel(roles, *roles.sequences, batch.labels, assumptions, batch);
    for (const NamedTensor* mask : roles.lossMasks) {
        applyLossMask(*mask, roles, axes, batch);
    }
    // CTC's loss reads no further than the lengths.
    for (std::int64_t row = 0; row < std::ssize(batch.statedLengths); ++row) {
        const std::int64_t length = std::clamp<std::int64_t>(batch.statedLengths[row], 0, axes.steps);
        std::fill_n(batch.labels.begin() + batch.starts[row] + length, axes.steps - length,
                    batch.ignoredLabel);
    }
    batch.padId = parseInteger(assumptions.pick("pad-id", likeliestTargetPad(batch)));
    if (!batch.hasMask) {
        keepTargetText(batch);
    }
    std::ranges::replace_if(
        batch.ids, [&](std::int64_t id) { return id < 0 && id == batch.ignoredLabel; },
        batch.padId.value_or(0));
    const bool isPadded = std::ranges::count(batch.kept, 0) > 0 || (batch.hasMask && batch.padId);
    const bool opensHidden =
        std::ranges::any_of(std::span(batch.starts).first(batch.rows()), [&](std::int64_t start) {
            return batch.kept[start] == 0 && batch.kept[start + axes.steps - 1] != 0;
        });
    batch.padSide = !isPadded ? PadSide::None : opensHidden ? PadSide::Left : PadSide::Right;
}

} // namespace loupe
