#include "core/batch/reading/read_batch.h"

#include "core/base/ledger.h"
#include "core/batch/reading/axes.h"
#include "core/batch/reading/field_names.h"
#include "core/batch/reading/labels.h"
#include "core/batch/reading/masks.h"
#include "core/batch/reading/packing.h"
#include "core/batch/reading/padding.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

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

/// A decoder may have a vocabulary of its own.
void matchVocabulary(Batch& batch) {
    if (!batch.tokenizer || batch.ids.empty() ||
        std::ranges::max(batch.ids) < batch.tokenizer->vocabulary.size()) {
        return;
    }
    if (batch.role == SequenceRole::Decoder || batch.role == SequenceRole::Target) {
        batch.warnings.push_back(fmt::format(
            "{} holds ids that the vocabulary lacks, so it was checked without.", inQuotes(batch.idsName)));
        batch.tokenizer = nullptr;
        return;
    }
    throw Error(fmt::format("{} holds the id {}, and ids below {} were expected, the size of the vocabulary",
                            inQuotes(batch.idsName), std::ranges::max(batch.ids),
                            batch.tokenizer->vocabulary.size()),
                "Give the vocabulary that the batch was made with. If tokens were added to it, save the "
                "tokenizer again.");
}

/// Fills `offsets` or `statedLengths`, as the stored rows are packed or not. Returns the lengths as stored.
Integers readExtents(Roles& roles, const Axes& axes, Batch& batch) {
    Integers lengths = roles.lengths == nullptr ? Integers() : readIntegers(*roles.lengths->tensor);
    if (roles.offsets != nullptr) {
        batch.offsets = readOffsets(*roles.offsets);
    } else if (axes.rows == 1 && lengths.size() > 1 && roles.batchSizes == nullptr &&
               std::ranges::max(lengths) <= kMostBatchCells && std::ranges::min(lengths) >= 0) {
        batch.offsets = offsetsOf(lengths);
    }
    // Beside a mask, one for each padded row counts the tokens that are left once the padding is taken out.
    if (batch.hasMask && axes.rows > 1 && std::ssize(batch.offsets) == axes.rows + 1 &&
        batch.offsets.back() < batch.cells() && batch.offsets.front() == 0 &&
        std::ranges::is_sorted(batch.offsets)) {
        lengths.resize(axes.rows);
        std::transform(batch.offsets.begin() + 1, batch.offsets.end(), batch.offsets.begin(), lengths.begin(),
                       std::minus());
        batch.offsets.clear();
        roles.offsets = nullptr;
    }
    if (batch.offsets.empty() && std::ssize(lengths) == axes.rows) {
        batch.statedLengths = lengths;
    }
    return lengths;
}

struct ReadSequence {
    Batch batch;
    Roles roles;
    Axes axes;
    LabelUse labels = LabelUse::Read;
};

/// `batch` comes with its role and its tokenizer, and with the pad id to fall back on.
ReadSequence readSequence(Roles roles, Assumptions& assumptions, Batch batch) {
    batch.idsName = roles.sequences->name;
    const Axes axes = readSequences(roles, assumptions, batch);
    batch.starts = evenStarts(axes.rows, batch.storedWidth = axes.steps);
    matchVocabulary(batch);
    const Integers numbers = readMasks(roles, axes, assumptions, batch);
    const Integers lengths = readExtents(roles, axes, batch);
    if (roles.offsets != nullptr || !batch.offsets.empty() || roles.batchSizes != nullptr) {
        batch.kept.resize(batch.cells(), 1);
    } else if (batch.role == SequenceRole::Target) {
        settleTarget(roles, axes, assumptions, batch);
    } else {
        settlePadding(assumptions, batch);
    }
    if (roles.positions != nullptr) {
        readPositions(roles, axes, batch);
    }
    const LabelUse labels =
        batch.role == SequenceRole::Target ? LabelUse::Read : readLabels(roles, axes, assumptions, batch);
    findSequences(roles, numbers, batch);
    if (roles.lengths != nullptr && std::ssize(lengths) != batch.rows() && std::ssize(lengths) != axes.rows) {
        throw misshapen(*roles.lengths, formatShape({batch.rows()}), roles);
    }
    batch.statedLengths = std::ssize(lengths) == batch.rows() ? lengths : Integers();
    return {std::move(batch), roles, axes, labels};
}

/// They say nothing about padding or loss.
bool isBesideThePoint(const NamedTensor& field) {
    const bool isForWholeRows = field.tensor->shape.size() < 2 && !isMaskName(field.name);
    return isForWholeRows ||
           isNamedWith(leafName(field.name),
                       {"type", "types", "segment", "special", "idx", "offset", "word", "pixel", "image",
                        "video", "logps", "logprobs", "advantages", "bbox", "global"});
}

class BatchReader {
public:
    BatchReader(const SavedBatch& saved, Assumptions& assumptions,
                std::shared_ptr<const SubwordTokenizer> tokenizer)
        : m_saved(saved), m_fields(withChoicesAsRows(saved.fields)), m_assumptions(assumptions),
          m_tokenizer(std::move(tokenizer)) {
        for (const NamedTensor& field : m_fields) {
            if (!isBesideThePoint(field)) {
                m_ledger.give(field.name);
            }
        }
    }

    std::vector<Batch> read() {
        std::vector<Strand> strands = strandsOf(m_fields, firstSequences(m_fields, m_assumptions));
        Strand target = strands.back();
        strands.pop_back();
        const bool hasDecoder = std::ranges::count(strands, SequenceRole::Decoder, &Strand::role) > 0 ||
                                !target.companions.empty();
        const SequenceRole role =
            hasDecoder && strands[0].role == SequenceRole::Input ? SequenceRole::Encoder : strands[0].role;
        ReadSequence first = readSequence(
            assignRoles(m_fields, strands[0], m_assumptions, m_ledger), m_assumptions,
            {.name = m_saved.name, .role = role, .tokenizer = m_tokenizer, .warnings = m_saved.warnings});
        std::vector<Batch> sequences(1);
        if (first.labels == LabelUse::Target) {
            first.batch.role = SequenceRole::Encoder;
            target.sequences = first.roles.labels;
            std::ranges::copy(first.roles.lossMasks, std::back_inserter(target.companions));
            sequences.push_back(readOther(target, first));
        } else if (first.labels == LabelUse::Unknown) {
            m_ledger.give(first.roles.labels->name);
        }
        for (const Strand& strand : std::span(strands).subspan(1)) {
            if (!m_assumptions.isOverridden("ids") || strand.role == SequenceRole::Decoder) {
                sequences.push_back(readOther(strand, first));
            }
        }
        sequences[0] = std::move(first.batch);
        finish(sequences);
        return sequences;
    }

private:
    Batch readOther(const Strand& strand, const ReadSequence& first) {
        Overrides shared;
        for (const char* name : {"pad-id", "ignored-label"}) {
            if (m_assumptions.isOverridden(name)) {
                shared[name] = m_assumptions.overrideOf(name);
            }
        }
        Assumptions own(shared);
        const Shape& shape = strand.sequences->tensor->shape;
        const bool isTimeFirst =
            first.axes.order == Axes::TimeFirst && shape.size() > 1 && shape[1] == first.axes.rows;
        own.state("first-axis", guessed(isTimeFirst ? "time" : "batch", "as in the first sequence"));
        ReadSequence other = readSequence(assignRoles(m_fields, strand, own, m_ledger), own,
                                          {.name = m_saved.name,
                                           .role = strand.role,
                                           .padId = first.batch.padId,
                                           .tokenizer = m_tokenizer});
        if (other.labels != LabelUse::Read) {
            m_ledger.give(other.roles.labels->name);
        }
        for (const Assumption& assumption : own.all()) {
            const bool isNew =
                std::ranges::count(m_assumptions.all(), assumption.name, &Assumption::name) == 0;
            if (isNew && (assumption.name == "ignored-label" || assumption.name == "pad-id")) {
                m_assumptions.pick(assumption.name, guessed(assumption.value, assumption.reason));
            }
        }
        return std::move(other.batch);
    }

    void finish(std::vector<Batch>& sequences) const {
        const bool isForTraining =
            sequences.size() > 1 || std::ranges::any_of(m_fields, [](const NamedTensor& field) {
                return isTargetName(field.name) || isLossMaskName(field.name) || isUnnamed(field.name) ||
                       isNamedWith(field.name, {"start", "type"});
            });
        std::vector<std::string>& warnings = sequences[0].warnings;
        for (Batch& batch : sequences) {
            batch.mayBePrompts = !isForTraining;
        }
        for (Batch& batch : std::span(sequences).subspan(1)) {
            std::ranges::move(std::exchange(batch.warnings, {}), std::back_inserter(warnings));
        }
        if (const std::vector<std::string> unused = m_ledger.unused(); !unused.empty()) {
            warnings.push_back(fmt::format("Not checked: {}.", listNames(unused, 8)));
        }
    }

    const SavedBatch& m_saved;
    std::vector<NamedTensor> m_fields;
    Assumptions& m_assumptions;
    std::shared_ptr<const SubwordTokenizer> m_tokenizer;
    Ledger m_ledger;
};

} // namespace

std::vector<Batch> readBatch(const SavedBatch& saved, Assumptions& assumptions,
                             const std::shared_ptr<const SubwordTokenizer>& tokenizer) {
    return blaming(contains(saved.name, "[") ? Path(saved.file).replace_filename(saved.name) : saved.file,
                   [&] { return BatchReader(saved, assumptions, tokenizer).read(); });
}

} // namespace loupe
