#include "core/batch/reading/roles.h"

#include "core/batch/batch.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

constexpr std::size_t kMostFields = 200;

std::string titleOf(const NamedTensor& field) {
    return field.name.empty() ? "the tensor" : field.name;
}

const NamedTensor* checkedReadable(const NamedTensor& field) {
    if (const std::string why = whyUnreadable(*field.tensor); !why.empty()) {
        throw Error(fmt::format("{} cannot be read as a batch: {}", inQuotes(titleOf(field)), why),
                    "Save the batch as the collator returns it, padded and on a real device.");
    }
    if (field.tensor->elementCount() > 4 * kMostBatchCells) {
        throw Error(fmt::format("{} has more than the limit of {}", inQuotes(titleOf(field)),
                                formatCount(4 * kMostBatchCells, "value")),
                    "Save fewer rows.");
    }
    return &field;
}

/// Null for none.
const NamedTensor* chosenField(const std::vector<NamedTensor>& fields, Assumptions& assumptions,
                               const std::string& role, const NamedTensor* likeliest, std::string reason) {
    std::vector<std::string> choices;
    std::ranges::transform(fields, std::back_inserter(choices), titleOf);
    choices.emplace_back("none");
    const std::string name = assumptions.pick(
        role, guessed(likeliest == nullptr ? "none" : titleOf(*likeliest), std::move(reason)), choices);
    const auto chosen = std::ranges::find(fields, name, titleOf);
    return chosen == fields.end() ? nullptr : checkedReadable(*chosen);
}

Error noBatchIn(const std::vector<NamedTensor>& fields) {
    std::vector<std::string> held;
    for (const NamedTensor& field : std::span(fields).first(std::min<std::size_t>(fields.size(), 4))) {
        held.push_back(fmt::format("{} {}", inQuotes(field.name), formatShape(field.tensor->shape)));
    }
    return Error(held.empty() ? "there is no batch in it: it holds no tensor"
                              : fmt::format("there is no batch in it: it holds {}{}", fmt::join(held, ", "),
                                            fields.size() > held.size() ? " and more" : ""),
                 "A batch has ids [B, T], such as input_ids, or features [B, T, C]. Save one with "
                 "torch.save(batch, \"batch.pt\"), or name its tensor with --ids.");
}

class RoleFinder {
public:
    using FieldTest = std::function<bool(const NamedTensor&)>;

    RoleFinder(const std::vector<NamedTensor>& fields, const Strand& strand, Assumptions& assumptions,
               Ledger& ledger)
        : m_fields(fields), m_strand(strand), m_open(strand.companions), m_assumptions(assumptions),
          m_ledger(ledger) {
        take(checkedReadable(*strand.sequences));
    }

    bool has(const FieldTest& isNamed) const {
        return std::ranges::any_of(m_open, [&](const NamedTensor* field) { return isNamed(*field); });
    }

    /// The tensor whose name suits the role and the sequences best, or else the first unnamed one that
    /// `fits`.
    const NamedTensor* pick(const std::string& role, const FieldTest& isNamed,
                            const std::function<bool(const StoredTensor&)>& fits = {}) {
        const bool suitsAnyName =
            role == "labels" || role == "loss-mask" || m_strand.role == SequenceRole::Target;
        const NamedTensor* best = nullptr;
        int bestAffinity = -1;
        for (const NamedTensor* field : m_open) {
            const int score =
                std::max(suitsAnyName ? 0 : -1, affinity(field->name, m_strand.sequences->name));
            if (isNamed(*field) && score > bestAffinity) {
                best = field;
                bestAffinity = score;
            }
        }
        std::string reason = best == nullptr ? "none goes with these ids by its name" : "by its name";
        for (const NamedTensor* field : m_open) {
            if (best == nullptr && fits && isUnnamed(field->name) && fits(*field->tensor)) {
                best = field;
                reason = "by its shape and values";
            }
        }
        return take(chosenField(m_fields, m_assumptions, role, best, reason));
    }

    /// A token carries loss only where all of them say so.
    std::vector<const NamedTensor*> pickLossMasks() {
        const auto isLossMask = [](const NamedTensor& field) {
            return isLossMaskName(field.name) && !field.tensor->shape.empty();
        };
        std::vector<const NamedTensor*> masks;
        if (has(isLossMask) || m_assumptions.isOverridden("loss-mask")) {
            masks.push_back(pick("loss-mask", isLossMask));
        }
        for (const NamedTensor* field : std::vector(m_open)) {
            if (isLossMask(*field) && !m_assumptions.isOverridden("loss-mask")) {
                masks.push_back(take(checkedReadable(*field)));
            }
        }
        std::erase(masks, nullptr);
        return masks;
    }

    const NamedTensor* besideSequences(std::string_view leaf) {
        const std::string& own = m_strand.sequences->name;
        const auto found =
            std::ranges::find(m_fields, own.substr(0, own.rfind('/') + 1).append(leaf), &NamedTensor::name);
        return found == m_fields.end() ? nullptr : take(&*found);
    }

private:
    const NamedTensor* take(const NamedTensor* field) {
        if (field != nullptr) {
            std::erase(m_open, field);
            m_ledger.use(field->name);
        }
        return field;
    }

    const std::vector<NamedTensor>& m_fields;
    const Strand& m_strand;
    std::vector<const NamedTensor*> m_open;
    Assumptions& m_assumptions;
    Ledger& m_ledger;
};

/// completion_mask marks the loss beside input_ids, and the padding beside completion_ids.
bool isOwnMask(const NamedTensor& field, const NamedTensor& sequences) {
    const std::string leaf = leafName(sequences.name);
    return leaf.ends_with("_ids") && leafName(field.name) == leaf.substr(0, leaf.size() - 3) + "mask";
}

/// [B, 1, T, T], [B, T, T], or one [T, T] for all rows.
bool isSquareMask(const StoredTensor& mask, const StoredTensor& sequences) {
    const Shape& shape = mask.shape;
    if (shape.size() < 2 || shape.back() < 2 || shape.back() != shape[shape.size() - 2]) {
        return false;
    }
    return shape.size() > 2 || sequences.shape.size() < 2 || sequences.shape[0] != sequences.shape[1];
}

/// Its first row is that of the ids, or up to two steps ahead of it, as y is of x.
bool repeatsIds(const StoredTensor& tensor, const StoredTensor& sequences) {
    constexpr std::int64_t kShortestTellingRow = 6;
    if (tensor.shape != sequences.shape || tensor.shape.size() != 2 ||
        tensor.shape[1] < kShortestTellingRow || tensor.shape[0] == 0 || isFloating(tensor) ||
        isFloating(sequences) || !whyUnreadable(tensor).empty()) {
        return false;
    }
    const Integers labels = readIntegers(tensor);
    const Integers ids = readIntegers(sequences);
    return std::ranges::any_of(std::array{0, 1, 2}, [&](std::int64_t shift) {
        return std::equal(ids.begin() + shift, ids.begin() + tensor.shape[1], labels.begin());
    });
}

bool mayBeLengths(const StoredTensor& tensor, const Shape& sequences) {
    if (tensor.shape.size() != 1 || isFloating(tensor) || sequences.size() < 2 || tensor.shape[0] == 0 ||
        (tensor.shape[0] != sequences[0] && tensor.shape[0] != sequences[1])) {
        return false;
    }
    return std::ranges::max(readIntegers(tensor)) == sequences[tensor.shape[0] == sequences[0] ? 1 : 0];
}

bool mayBeOffsets(const StoredTensor& tensor, const Shape& sequences) {
    if (tensor.shape.size() != 1 || isFloating(tensor) || squeezed(sequences).size() != 1 ||
        tensor.shape[0] < 2 || tensor.shape[0] > kMostBatchCells) {
        return false;
    }
    const Integers values = readIntegers(tensor);
    return values.front() == 0 && values.back() == elementCount(sequences);
}

} // namespace

const NamedTensor& firstSequences(const std::vector<NamedTensor>& fields, Assumptions& assumptions) {
    if (fields.size() > kMostFields || (!mayBeFieldsOfBatch(fields) && !assumptions.isOverridden("ids"))) {
        throw noBatchIn(fields);
    }
    const NamedTensor* likeliest = likeliestSequences(fields);
    const bool isNamed = likeliest != nullptr && sequenceRank(*likeliest) > 1;
    const NamedTensor* chosen =
        chosenField(fields, assumptions, "ids", likeliest, isNamed ? "by its name" : "by its type and shape");
    if (chosen == nullptr) {
        throw noBatchIn(fields);
    }
    return *chosen;
}

Roles assignRoles(const std::vector<NamedTensor>& fields, const Strand& strand, Assumptions& assumptions,
                  Ledger& ledger) {
    RoleFinder finder(fields, strand, assumptions, ledger);
    Roles roles{strand.sequences};
    const StoredTensor& sequences = *roles.sequences->tensor;
    roles.batchSizes = finder.besideSequences("batch_sizes");
    roles.sortedIndices = finder.besideSequences("sorted_indices");
    roles.mask = finder.pick(
        "mask",
        [&](const NamedTensor& field) {
            return (isMaskName(field.name) || isOwnMask(field, *roles.sequences)) &&
                   !isSquareMask(*field.tensor, sequences);
        },
        [](const StoredTensor& tensor) { return tensor.shape.size() > 1 && holdsOnlyFlags(tensor); });
    const auto isSquare = [&](const NamedTensor& field) {
        return isMaskName(field.name) && isSquareMask(*field.tensor, sequences);
    };
    if (finder.has(isSquare) || assumptions.isOverridden("attention")) {
        roles.squares = finder.pick("attention", isSquare);
    }
    roles.labels = finder.pick(
        "labels", [](const NamedTensor& field) { return isTargetName(field.name); },
        [&](const StoredTensor& tensor) {
            return holdsIgnoredLabels(tensor) || repeatsIds(tensor, sequences);
        });
    roles.lossMasks = finder.pickLossMasks();
    if (strand.role == SequenceRole::Completion && roles.mask != nullptr &&
        isLossMaskName(roles.mask->name)) {
        roles.lossMasks.push_back(roles.mask);
    }
    roles.positions =
        finder.pick("positions", [](const NamedTensor& field) { return isPositionsName(field.name); });
    roles.lengths = finder.pick(
        "lengths", [](const NamedTensor& field) { return isLengthsName(field.name); },
        [&](const StoredTensor& tensor) { return mayBeLengths(tensor, sequences.shape); });
    roles.offsets = finder.pick(
        "offsets",
        [](const NamedTensor& field) {
            return isOffsetsName(field.name) && squeezed(field.tensor->shape).size() <= 1;
        },
        [&](const StoredTensor& tensor) { return mayBeOffsets(tensor, sequences.shape); });
    return roles;
}

Shape squeezed(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

Error misshapen(const NamedTensor& field, const std::string& expected, const Roles& roles) {
    return Error(
        fmt::format("{} is {}, and {} was expected beside {} {}", inQuotes(field.name),
                    formatShape(field.tensor->shape), expected, inQuotes(roles.sequences->name),
                    formatShape(roles.sequences->tensor->shape)),
        "Pad and cut all of a batch's tensors alike. If this one has another use, set its role to none.");
}

} // namespace loupe
