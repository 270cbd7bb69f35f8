#include "core/batch/reading/roles.h"

#include "core/batch/batch.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/fields.h"
#include "core/tensor/read_values.h"

#include <fmt/ranges.h>

#include <set>

namespace loupe {
namespace {

constexpr std::size_t kMostFields = 200;

class RoleFinder {
public:
    RoleFinder(const std::vector<NamedTensor>& fields, Assumptions& assumptions)
        : m_fields(fields), m_assumptions(assumptions) {}

    const NamedTensor* pickSequences() {
        const NamedTensor* likeliest = likeliestSequences(m_fields);
        if (m_fields.size() > kMostFields ||
            (!mayBeFieldsOfBatch(m_fields) && !m_assumptions.isOverridden("ids"))) {
            throw noBatch();
        }
        m_sequences = choose("ids", likeliest,
                             likeliest != nullptr && sequenceRank(*likeliest) > 1 ? "by its name"
                                                                                  : "by its type and shape");
        if (m_sequences == nullptr) {
            throw noBatch();
        }
        return m_sequences;
    }

    /// The tensor whose name suits the role and the sequences best, or else the first unnamed one that
    /// `fits`.
    const NamedTensor* pick(const std::string& role, const std::function<bool(const NamedTensor&)>& isNamed,
                            const std::function<bool(const StoredTensor&)>& fits = {}) {
        const NamedTensor* best = nullptr;
        int bestAffinity = -1;
        for (const NamedTensor& field : m_fields) {
            const int score = role == "labels" ? std::max(0, affinity(field.name, m_sequences->name))
                                               : affinity(field.name, m_sequences->name);
            if (!m_taken.contains(&field) && isNamed(field) && score > bestAffinity) {
                best = &field;
                bestAffinity = score;
            }
        }
        if (best != nullptr || !fits) {
            return choose(role, best, best == nullptr ? "no tensor is named so" : "by its name");
        }
        const auto unnamed = std::ranges::find_if(m_fields, [&](const NamedTensor& field) {
            return !m_taken.contains(&field) && isUnnamed(field.name) && fits(*field.tensor);
        });
        return unnamed == m_fields.end() ? choose(role, nullptr, "no tensor is named so")
                                         : choose(role, &*unnamed, "by its shape and values");
    }

    const NamedTensor* besideSequences(std::string_view leaf) {
        const std::string name = m_sequences->name.substr(0, m_sequences->name.rfind('/') + 1).append(leaf);
        const auto found = std::ranges::find(m_fields, name, &NamedTensor::name);
        return found == m_fields.end() ? nullptr : *m_taken.insert(&*found).first;
    }

    /// Tensors that are named like ids or a mask, and that no role has taken.
    std::vector<std::string> leftOut() const {
        std::vector<std::string> names;
        for (const NamedTensor& field : m_fields) {
            if (!m_taken.contains(&field) && field.tensor->shape.size() > 1 &&
                (sequenceRank(field) > 1 || isMaskName(field.name)) &&
                !contains(field.name, "decoder_attention")) {
                names.push_back(inQuotes(field.name));
            }
        }
        return names;
    }

private:
    static std::string titleOf(const NamedTensor& field) {
        return field.name.empty() ? "the tensor" : field.name;
    }

    const NamedTensor* choose(const std::string& role, const NamedTensor* likeliest, std::string reason) {
        std::vector<std::string> choices;
        std::ranges::transform(m_fields, std::back_inserter(choices), titleOf);
        choices.emplace_back("none");
        const std::string name = m_assumptions.pick(
            role, guessed(likeliest == nullptr ? "none" : titleOf(*likeliest), std::move(reason)), choices);
        const auto chosen = std::ranges::find(m_fields, name, titleOf);
        if (chosen == m_fields.end()) {
            return nullptr;
        }
        if (const std::string why = whyUnreadable(*chosen->tensor); !why.empty()) {
            throw Error(fmt::format("{} cannot be read as a batch: {}", inQuotes(name), why),
                        "Save the batch as the collator returns it, padded and on a real device.");
        }
        if (chosen->tensor->elementCount() > 4 * kMostBatchCells) {
            throw Error(fmt::format("{} has more than the limit of {}", inQuotes(name),
                                    formatCount(4 * kMostBatchCells, "value")),
                        "Save fewer rows.");
        }
        return *m_taken.insert(&*chosen).first;
    }

    Error noBatch() const {
        std::vector<std::string> held;
        for (const NamedTensor& field :
             std::span(m_fields).first(std::min<std::size_t>(m_fields.size(), 4))) {
            held.push_back(fmt::format("{} {}", inQuotes(field.name), formatShape(field.tensor->shape)));
        }
        return Error(held.empty()
                         ? "there is no batch in it: it holds no tensor"
                         : fmt::format("there is no batch in it: it holds {}{}", fmt::join(held, ", "),
                                       m_fields.size() > held.size() ? " and more" : ""),
                     "A batch has ids [B, T], such as input_ids, or features [B, T, C]. Save one with "
                     "torch.save(batch, \"batch.pt\"), or name its tensor with --ids.");
    }

    const std::vector<NamedTensor>& m_fields;
    Assumptions& m_assumptions;
    const NamedTensor* m_sequences = nullptr;
    std::set<const NamedTensor*> m_taken;
};

/// [B, 1, T, T], [B, T, T], or one [T, T] for all rows.
bool isSquareMask(const StoredTensor& mask, const StoredTensor& sequences) {
    const Shape& shape = mask.shape;
    if (shape.size() < 2 || shape.back() < 2 || shape.back() != shape[shape.size() - 2]) {
        return false;
    }
    return shape.size() > 2 || sequences.shape.size() < 2 || sequences.shape[0] != sequences.shape[1];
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

Roles assignRoles(const SavedBatch& saved, Assumptions& assumptions, std::vector<std::string>& warnings) {
    RoleFinder finder(saved.fields, assumptions);
    Roles roles{finder.pickSequences()};
    const StoredTensor& sequences = *roles.sequences->tensor;
    roles.batchSizes = finder.besideSequences("batch_sizes");
    roles.sortedIndices = finder.besideSequences("sorted_indices");
    roles.mask = finder.pick(
        "mask",
        [&](const NamedTensor& field) {
            return isMaskName(field.name) && !isSquareMask(*field.tensor, sequences);
        },
        [](const StoredTensor& tensor) { return tensor.shape.size() > 1 && holdsOnlyFlags(tensor); });
    const auto isSquare = [&](const NamedTensor& field) {
        return isMaskName(field.name) && isSquareMask(*field.tensor, sequences);
    };
    if (std::ranges::any_of(saved.fields, isSquare) || assumptions.isOverridden("attention")) {
        roles.squares = finder.pick("attention", isSquare);
    }
    roles.labels = finder.pick(
        "labels", [](const NamedTensor& field) { return isTargetName(field.name); }, holdsIgnoredLabels);
    roles.lossMask = finder.besideSequences("loss_mask");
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
    roles.decoderIds = finder.besideSequences("decoder_input_ids");
    roles.decoderIds =
        roles.decoderIds == nullptr ? finder.besideSequences("prev_output_tokens") : roles.decoderIds;
    roles.decoderIds = roles.decoderIds == roles.sequences ? nullptr : roles.decoderIds;
    if (const std::vector<std::string> others = finder.leftOut();
        !others.empty() && !assumptions.isOverridden("ids") && !assumptions.isOverridden("mask")) {
        warnings.push_back(fmt::format("Not checked: {}. Choose other ids or another mask to check those.",
                                       fmt::join(others, ", ")));
    }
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
