#include "core/tagging/reading/sequence_cells.h"

#include "core/batch/reading/axes.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

#include <ranges>

namespace loupe {
namespace {

const NamedTensor* companionOf(const std::vector<NamedTensor>& fields, const NamedTensor& tensor,
                               bool (*isNamed)(std::string_view)) {
    const NamedTensor* found = nullptr;
    for (const NamedTensor& field : fields) {
        const bool isOwn = field.name == tensor.name + kRaggedLengths;
        if (isNamed(field.name) && !contains(field.name, "constraint") &&
            (isOwn || (found == nullptr && !field.name.ends_with(kRaggedLengths)))) {
            found = &field;
        }
    }
    return found;
}

void closeSequence(SequenceCells& found) {
    if (std::ssize(found.cells) == found.starts.back()) {
        throw Error(fmt::format("sequence {} is empty", found.starts.size() - 1),
                    "A CRF needs one step or more. Leave such rows out, or check the mask and the lengths.");
    }
    found.starts.push_back(std::ssize(found.cells));
}

Integers checkedLengths(const NamedTensor& field, std::int64_t most) {
    Integers lengths = readIntegers(*field.tensor);
    const auto wrong =
        std::ranges::find_if(lengths, [most](std::int64_t length) { return length < 0 || length > most; });
    if (wrong != lengths.end()) {
        throw Error(fmt::format("{} gives sequence {} the length {}, and there are {}", inQuotes(field.name),
                                wrong - lengths.begin(), *wrong, formatCount(most, "step")),
                    "Save the lengths of this batch.");
    }
    return lengths;
}

SequenceCells flatCells(const NamedTensor* offsets, const NamedTensor* lengths, std::int64_t total) {
    const Integers starts =
        offsets != nullptr
            ? readIntegers(*offsets->tensor)
            : offsetsOf(lengths != nullptr ? checkedLengths(*lengths, total) : Integers{total});
    if (starts.size() < 2 || starts.front() != 0 || starts.back() != total ||
        !std::ranges::is_sorted(starts)) {
        throw Error(
            fmt::format(
                "{} does not add up: it should rise from 0 to the {} of the data{}",
                inQuotes((offsets != nullptr ? offsets : lengths)->name), formatCount(total, "step"),
                starts.empty() ? "" : fmt::format(", and runs from {} to {}", starts.front(), starts.back())),
            "Offsets are 0, then the running total of the lengths.");
    }
    SequenceCells found{.storedSteps = total};
    for (const std::int64_t end : std::span(starts).subspan(1)) {
        while (std::ssize(found.cells) < end) {
            found.cells.push_back(std::ssize(found.cells));
        }
        closeSequence(found);
    }
    return found;
}

/// In the tensor's own order.
std::vector<bool> paddingByMask(const NamedTensor& mask, const NamedTensor& tensor, const Shape& steps) {
    const Shape shape = squeezed(mask.tensor->shape);
    if (shape != squeezed(steps) && shape != squeezed({steps[1], steps[0]})) {
        throw Error(fmt::format("{} is {}, and {} was expected beside {}", inQuotes(mask.name),
                                formatShape(mask.tensor->shape), formatShape(steps), inQuotes(tensor.name)),
                    "Save the mask of this batch.");
    }
    std::vector<float> values = readReals<float>(*mask.tensor);
    values = shape == squeezed(steps) ? values : gathered(values, transposedPlaces(steps[1], steps[0]));
    const bool oneHides = contains(leafName(mask.name), "pad") ||
                          std::ranges::any_of(values, [](float value) { return value < 0; });
    std::vector<bool> padding;
    std::ranges::transform(values, std::back_inserter(padding),
                           [oneHides](float value) { return (value != 0) == oneHides; });
    return padding;
}

/// With no reason if nothing tells.
Proposal firstAxisOf(const Shape& steps, const NamedTensor* mask, const std::vector<bool>& padding,
                     const NamedTensor* lengths) {
    if (lengths != nullptr && steps[0] != steps[1]) {
        return guessed(lengths->tensor->elementCount() == steps[1] ? "time" : "batch",
                       "by the number of lengths");
    }
    if (mask != nullptr && squeezed(mask->tensor->shape) != squeezed(steps)) {
        return guessed("time", "the mask has its axes the other way round");
    }
    const auto fits = [&](bool isAcross) {
        const std::int64_t lines = steps[isAcross ? 0 : 1];
        const bool opensKept =
            std::ranges::none_of(std::views::iota(std::int64_t{0}, lines), [&](std::int64_t line) {
                return padding[isAcross ? line * steps[1] : line];
            });
        return opensKept && isPaddedAlong(padding, lines, steps[isAcross ? 1 : 0], isAcross);
    };
    if (fits(true) != fits(false)) {
        const bool isTime = fits(false) && !isPaddedAlong(padding, steps[0], steps[1], true);
        return guessed(isTime ? "time" : "batch", "by the way the padding runs");
    }
    return guessed("batch", steps[0] == 1 || !fits(true) ? "the usual order" : "");
}

} // namespace

SequenceCells findSequenceCells(const std::vector<NamedTensor>& fields, const NamedTensor& tensor,
                                const Shape& steps, Assumptions& assumptions,
                                std::vector<std::string>& warnings) {
    const NamedTensor* offsets = companionOf(fields, tensor, isOffsetsName);
    const NamedTensor* lengths = companionOf(fields, tensor, isLengthsName);
    const NamedTensor* mask = companionOf(fields, tensor, isMaskName);
    const bool isRagged = lengths != nullptr && lengths->name == tensor.name + kRaggedLengths;
    if (isRagged || offsets != nullptr || (steps.size() == 1 && mask == nullptr) ||
        (steps.size() == 2 && steps[1] == 1 && lengths != nullptr &&
         lengths->tensor->elementCount() != steps[0])) {
        return flatCells(isRagged ? nullptr : offsets, lengths, elementCount(steps));
    }
    const Shape block = steps.size() == 1 ? Shape{1, steps[0]} : steps;
    const std::vector<bool> padding =
        mask == nullptr ? std::vector<bool>(elementCount(block)) : paddingByMask(*mask, tensor, block);
    Proposal proposal = firstAxisOf(block, mask, padding, lengths);
    if (proposal.reason.empty() && !assumptions.isOverridden("first-axis")) {
        proposal.reason = "the usual order, but nothing shows it";
        warnings.push_back(fmt::format("{} was read as {} of {}. If time comes first, as by default in "
                                       "pytorch-crf, use --first-axis time.",
                                       inQuotes(tensor.name), formatCount(block[0], "sequence"),
                                       formatCount(block[1], "step")));
    }
    const bool isTimeFirst = assumptions.pick("first-axis", proposal, {"batch", "time"}) == "time";
    const std::int64_t rows = block[isTimeFirst ? 1 : 0];
    const std::int64_t width = block[isTimeFirst ? 0 : 1];
    const Integers stated =
        lengths == nullptr || mask != nullptr ? Integers(rows, width) : checkedLengths(*lengths, width);
    if (std::ssize(stated) != rows) {
        throw Error(fmt::format("{} has {}, and {} has {}", inQuotes(lengths->name),
                                formatCount(std::ssize(stated), "length"), inQuotes(tensor.name),
                                formatCount(rows, "sequence")),
                    "Save the lengths of this batch.");
    }
    SequenceCells found{.storedSteps = rows * width};
    for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t step = 0; step < stated[row]; ++step) {
            if (const std::int64_t cell = isTimeFirst ? (step * rows) + row : (row * width) + step;
                !padding[cell]) {
                found.cells.push_back(cell);
            }
        }
        closeSequence(found);
    }
    return found;
}

SequenceCells
filtered(const SequenceCells& all,
         const std::function<bool(std::int64_t first, std::int64_t index, std::int64_t end)>& keeps) {
    SequenceCells kept{.storedSteps = all.storedSteps};
    for (std::size_t sequence = 0; sequence + 1 < all.starts.size(); ++sequence) {
        for (std::int64_t index = all.starts[sequence]; index < all.starts[sequence + 1]; ++index) {
            if (keeps(all.starts[sequence], index, all.starts[sequence + 1])) {
                kept.cells.push_back(all.cells[index]);
            }
        }
        closeSequence(kept);
    }
    return kept;
}

} // namespace loupe
