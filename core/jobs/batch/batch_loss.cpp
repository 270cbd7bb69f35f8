#include "core/jobs/batch/batch_loss.h"

#include "core/base/text.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/in_memory.h"

#include <cmath>
#include <ranges>

namespace loupe {
namespace {

template <class Value>
std::vector<TokenId> idsIn(const std::vector<Value>& values, CellRun run) {
    std::vector<TokenId> ids;
    for (std::int64_t cell = run.begin; cell < run.end && !values.empty(); ++cell) {
        ids.push_back(static_cast<TokenId>(std::clamp<std::int64_t>(values[cell], INT32_MIN, INT32_MAX)));
    }
    return ids;
}

/// Without a mask the model attends to everything, padding too.
std::vector<std::uint8_t> keptIn(const Batch& batch, CellRun run) {
    return batch.hasMask ? std::vector(batch.kept.begin() + run.begin, batch.kept.begin() + run.end)
                         : std::vector<std::uint8_t>(run.end - run.begin, 1);
}

TokenId targetOf(std::int64_t label, std::int64_t ignored) {
    if (label != ignored && (label < 0 || label > INT32_MAX)) {
        throw Error(fmt::format("the batch has the label {}, which is no id", label),
                    "If it stands for no loss, say so with --ignored-label.");
    }
    return label == ignored ? kNoToken : static_cast<TokenId>(label);
}

/// What the model reads as one text. Packed sequences are apart, unless a plain mask joins them.
std::vector<CellRun> textsOf(const Batch& batch) {
    const Integers starts = batch.hasPlainMask && batch.form == BatchForm::Flat
                                ? evenStarts(batch.cells() / batch.storedWidth, batch.storedWidth)
                                : batch.starts;
    std::vector<CellRun> texts;
    for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
        texts.push_back({starts[row], starts[row + 1]});
    }
    return texts;
}

void refuseOwnAttention(const Batch& batch, CellRun text, bool isCausal) {
    const std::int64_t side = batch.squares.side;
    for (std::int64_t query = text.begin; side > 0 && query < text.end; ++query) {
        const std::int64_t first = query / side * side;
        for (std::int64_t key = first; batch.kept[query] != 0 && key < first + side; ++key) {
            const bool isUsual =
                key >= text.begin && key < (isCausal ? query + 1 : text.end) && batch.kept[key] != 0;
            if (batch.squares.allows(query, key) != isUsual) {
                throw Error("its [T, T] mask is of a kind that the model cannot be run with",
                            "Leave the mask out with --attention none.");
            }
        }
    }
}

class LossComputer {
public:
    LossComputer(const BatchResult& result, std::int64_t index, BatchCheck& check, const Progress& progress)
        : m_result(result), m_index(index), m_facts(result.model->facts()), m_check(check),
          m_progress(progress), m_first(check.sequences.front().batch) {}

    void compute() {
        if (m_first.channels > 0) {
            throw Error("it holds features, and the model reads tokens", "Leave --model out.");
        }
        const bool writesAfterEncoder =
            m_facts.form == TextForm::EncoderDecoder && m_facts.head == TextHead::NextToken;
        if (!writesAfterEncoder && m_check.sequences.size() > 1) {
            throw Error(fmt::format("it has {} sequences, and this {} reads one", m_check.sequences.size(),
                                    m_facts.title),
                        "Choose one with --ids and --labels, or give the model that it was made for.");
        }
        for (const CellRun text : textsOf(m_first)) {
            refuseOwnAttention(m_first, text, m_facts.form == TextForm::Decoder);
            m_rows.push_back({idsIn(m_first.ids, text), keptIn(m_first, text), idsIn(m_first.positions, text),
                              idsIn(m_segments, text)});
        }
        if (m_facts.head == TextHead::Classes) {
            scoreClasses();
        } else if (writesAfterEncoder) {
            scoreTargets();
        } else {
            scoreTokens();
        }
    }

private:
    /// A saved tensor that the batch's reader had no use for. Empty if there is none of that size.
    Integers savedField(const std::function<bool(std::string_view)>& isNamedSo, std::int64_t count) const {
        if (m_result.request.isBuilding) {
            return {};
        }
        for (const NamedTensor& field : m_result.saved->at(m_index).fields) {
            if (isNamedSo(field.name) && field.tensor->elementCount() == count &&
                !isFloating(*field.tensor)) {
                return readIntegers(*field.tensor);
            }
        }
        return {};
    }

    /// `places` says, for each row, which cell its first loss belongs to.
    void keepLosses(CheckedBatch& labelled, const Integers& places, std::int64_t count) {
        const std::vector<std::vector<float>> losses = m_result.model->losses(m_rows, m_progress);
        std::vector<float> all(count, NAN);
        for (std::size_t row = 0; row < losses.size(); ++row) {
            for (std::size_t step = 0; step < losses[row].size(); ++step) {
                if (!std::isnan(losses[row][step])) {
                    all.at(places[row] + step) = losses[row][step];
                }
            }
        }
        m_check.loss = meanLoss(all);
        (m_facts.head == TextHead::Classes ? labelled.rowLosses : labelled.losses) = std::move(all);
    }

    void scoreTokens() {
        const bool predictsNext = m_facts.head == TextHead::NextToken;
        Integers labels = m_first.labels;
        if (labels.empty() && !predictsNext) {
            throw Error("it has no label for each token, and so no loss", "Name the labels with --labels.");
        }
        if (labels.empty()) {
            m_check.warnings.emplace_back(
                "The batch has no labels, so the loss is over all the tokens that are kept.");
            for (std::int64_t cell = 0; cell < m_first.cells(); ++cell) {
                const bool followsText = cell > 0 && m_first.kept[cell - 1] != 0 && m_first.kept[cell] != 0;
                labels.push_back(followsText ? m_first.ids[cell] : m_first.ignoredLabel);
            }
        }
        const std::int64_t shift = predictsNext ? 1 : 0;
        Integers places;
        for (const CellRun text : textsOf(m_first)) {
            // The model shifts a whole stored row, so the end of a packed text predicts the next one's start.
            const bool runsOn = m_first.form == BatchForm::Flat && text.end % m_first.storedWidth != 0;
            LossRow& row = m_rows[places.size()];
            for (std::int64_t cell = text.begin + shift; cell < text.end + (runsOn ? shift : 0); ++cell) {
                row.targets.push_back(text.begin == text.end ? kNoToken
                                                             : targetOf(labels[cell], m_first.ignoredLabel));
            }
            places.push_back(text.begin + shift);
        }
        keepLosses(m_check.sequences.front(), places, m_first.cells());
    }

    /// Without a decoder's input of its own, the model makes one from the labels.
    void feedDecoder(LossRow& row) const {
        row.decoderIds = {m_facts.lead.front()};
        std::ranges::replace_copy(std::span(row.targets).first(row.targets.size() - 1),
                                  std::back_inserter(row.decoderIds), kNoToken, std::max(m_facts.pad, 0));
        row.decoderKept.assign(row.decoderIds.size(), 1);
    }

    void scoreTargets() {
        if (m_result.request.isBuilding && m_first.labels.empty()) {
            addBuiltTarget();
        }
        std::vector<CheckedBatch>& sequences = m_check.sequences;
        const auto labelled = std::ranges::find_if(
            sequences, [](const CheckedBatch& each) { return !each.batch.labels.empty(); });
        if (labelled == sequences.end() || labelled->batch.rows() != std::ssize(m_rows)) {
            throw Error("it has no row of labels for each input, and so no loss",
                        "Name the labels with --labels.");
        }
        const Batch& target = labelled->batch;
        const auto decoder = std::ranges::find(sequences, SequenceRole::Decoder,
                                               [](const CheckedBatch& each) { return each.batch.role; });
        for (std::int64_t place = 0; place < target.rows(); ++place) {
            LossRow& row = m_rows[place];
            for (const std::int64_t label : target.inRow(target.labels, place)) {
                row.targets.push_back(targetOf(label, target.ignoredLabel));
            }
            const CellRun run{target.starts[place], target.starts[place + 1]};
            if (decoder != sequences.end() && decoder->batch.starts == target.starts) {
                row.decoderIds = idsIn(decoder->batch.ids, run);
                row.decoderKept = keptIn(decoder->batch, run);
            } else if (decoder != sequences.end()) {
                throw Error("its decoder's input and its labels differ in shape", "Pad them alike.");
            } else if (!row.targets.empty()) {
                feedDecoder(row);
            }
        }
        keepLosses(*labelled, target.starts, target.cells());
    }

    void addBuiltTarget() {
        const BuiltBatch built = m_result.collator->build(m_index);
        if (built.rowLabelsShape.size() != 2 || m_result.request.options.isTimeMajor) {
            return;
        }
        const std::int64_t width = built.rowLabelsShape[1];
        Batch target{.name = built.batch.name,
                     .role = SequenceRole::Target,
                     .starts = evenStarts(built.rowLabelsShape[0], width),
                     .storedWidth = width,
                     .labels = built.rowLabels,
                     .padId = built.batch.padId,
                     .padSide = PadSide::Right,
                     .idsName = "labels",
                     .labelsName = "labels",
                     .tokenizer = built.batch.tokenizer};
        for (const std::int64_t label : target.labels) {
            target.ids.push_back(label < 0 ? *target.padId : label);
            target.kept.push_back(label < 0 ? 0 : 1);
        }
        m_check.sequences.push_back(checkBatch(std::move(target), m_progress));
    }

    void scoreClasses() {
        const std::int64_t rows = m_first.rows();
        const Integers labels = m_result.request.isBuilding ? m_result.collator->build(m_index).rowLabels
                                                            : savedField(isLabelsName, rows);
        if (std::ssize(labels) != rows || std::ssize(m_rows) != rows ||
            m_facts.scoring != TextModelFacts::Scoring::OneOfMany) {
            throw Error("a classifier's loss needs one class for each row, and a model that picks one",
                        "Give the classes as whole numbers named labels. Regression and multi-label losses "
                        "are not computed.");
        }
        for (std::int64_t place = 0; place < rows; ++place) {
            LossRow& row = m_rows[place];
            if (m_facts.form == TextForm::EncoderDecoder) {
                row.targets = row.ids;
                feedDecoder(row);
            }
            row.targets = {targetOf(labels[place], kUsualIgnoredLabel)};
        }
        keepLosses(m_check.sequences.front(), evenStarts(rows, 1), rows);
    }

    const BatchResult& m_result;
    std::int64_t m_index;
    const TextModelFacts& m_facts;
    BatchCheck& m_check;
    const Progress& m_progress;
    const Batch m_first; ///< a copy, as the list that holds it may grow
    Integers m_segments =
        savedField([](std::string_view name) { return name.ends_with("token_type_ids"); }, m_first.cells());
    std::vector<LossRow> m_rows;
};

} // namespace

void addLosses(const BatchResult& result, std::int64_t index, BatchCheck& check, const Progress& progress) {
    const std::string name = result.request.isBuilding ? check.sequences.front().batch.name
                                                       : result.saved->at(index).file.string();
    blaming(name, [&] { LossComputer(result, index, check, progress).compute(); });
}

std::string describeLoss(const BatchCheck& check) {
    constexpr std::size_t kHighestListed = 3;
    if (std::isnan(*check.loss)) {
        return "No label counts, so the loss is NaN.";
    }
    std::multimap<float, std::string, std::greater<>> highest;
    for (const CheckedBatch& checked : check.sequences) {
        const Batch& batch = checked.batch;
        for (std::int64_t cell = 0; cell < std::ssize(checked.losses); ++cell) {
            const float loss = checked.losses[cell];
            if (!std::isnan(loss) && (highest.size() < kHighestListed || loss > highest.rbegin()->first)) {
                const std::int64_t row = batch.rowOf(cell);
                highest.emplace(loss, fmt::format("{:.2f} at {} (row {}, step {})", loss,
                                                  inQuotes(batch.spell(batch.ids[cell])), row,
                                                  cell - batch.starts[row]));
                highest.erase(std::next(highest.begin(), std::min(highest.size(), kHighestListed)),
                              highest.end());
            }
        }
    }
    return fmt::format(
        "The loss is {:.4f}.{}", *check.loss,
        highest.empty() ? ""
                        : fmt::format(" The highest are {}.", fmt::join(highest | std::views::values, ", ")));
}

} // namespace loupe
