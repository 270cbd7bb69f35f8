#include "core/batch/building/collator.h"

#include "core/base/lists.h"
#include "core/batch/layouts.h"
#include "core/batch/saving.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/in_memory.h"

#include <numeric>

namespace loupe {
namespace {

/// Each kept cell counts those before it in its row, and padding has 0.
Integers positionsByMask(const Batch& batch) {
    Integers positions(batch.cells());
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        std::int64_t next = 0;
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            positions[cell] = batch.kept[cell] != 0 ? next++ : 0;
        }
    }
    return positions;
}

} // namespace

Collator::Collator(std::shared_ptr<const DataSet> data, BuildOptions options)
    : m_data(std::move(data)), m_options(std::move(options)), m_order(m_data->size()) {
    const auto specials = [&](const std::string& chosen, std::vector<TokenId> SubwordTokenizer::* usual,
                              std::string_view role) {
        const std::vector<TokenId> ids =
            chosen.empty() && m_data->isText ? (*m_data->tokenizer).*usual : std::vector<TokenId>();
        return chosen.empty() || lowerCase(chosen) == "none" ? Integers(ids.begin(), ids.end())
                                                             : idsOf(chosen, role);
    };
    m_opening = specials(m_options.bos, &SubwordTokenizer::opening, "BOS");
    m_closing = specials(m_options.eos, &SubwordTokenizer::closing, "EOS");
    append(m_opening, idsOf(m_options.prefix, "prefix"));
    if (m_options.movesEosToFront && m_closing.empty() && m_data->isText) {
        if (!m_options.eos.empty() || m_data->tokenizer->vocabulary.eos == kNoToken) {
            throw Error("there is no EOS to move to the front", "Name one, as in --eos \"</s>\".");
        }
        m_closing = {m_data->tokenizer->vocabulary.eos};
    }
    const std::int64_t specialCount = std::ssize(m_opening) + std::ssize(m_closing);
    if (m_options.maxLength > 0 && m_options.maxLength <= specialCount) {
        throw Error(fmt::format("a maximum length of {} leaves no room beside {}", m_options.maxLength,
                                formatCount(specialCount, "special token")),
                    "Raise it.");
    }
    if (m_options.movesEosToFront && m_data->labelForm != LabelForm::None) {
        throw Error("moving EOS to the front makes labels, and the records have their own",
                    "Leave that option out, or remove the labels.");
    }
    m_pad = choosePad();
    m_side = chooseSide();
    m_keepsOwnPadding = !m_data->kept.empty() && specialCount == 0 && m_options.maxLength == 0 &&
                        !m_options.movesEosToFront && m_options.pad.empty() &&
                        m_options.padSide == PadSide::None;
    std::iota(m_order.begin(), m_order.end(), 0);
    if (m_options.sortsByLength) {
        std::ranges::stable_sort(m_order, std::greater(),
                                 [this](std::int64_t sequence) { return truncated(fullLength(sequence)); });
    }
}

Integers Collator::idsOf(std::string_view tokens, std::string_view role) const {
    const Vocabulary* vocabulary = m_data->tokenizer ? &m_data->tokenizer->vocabulary : nullptr;
    Integers ids;
    forEachSpacedWord(checkedUtf8(std::string(tokens)), [&](std::string_view word) {
        const std::int64_t id =
            parseInteger(word).value_or(vocabulary == nullptr ? kNoToken : vocabulary->find(word));
        if (id < 0 || (vocabulary != nullptr && id >= vocabulary->size())) {
            throw Error(fmt::format("the {} token {} is not in the vocabulary", role, inQuotes(word)),
                        vocabulary == nullptr
                            ? "Give its id, or a vocabulary."
                            : fmt::format("Spell it as the vocabulary does, or give an id below {}.",
                                          vocabulary->size()));
        }
        ids.push_back(id);
    });
    return ids;
}

std::int64_t Collator::choosePad() const {
    if (const Integers chosen = idsOf(m_options.pad, "pad"); !chosen.empty()) {
        return chosen.front();
    }
    for (std::int64_t sequence = 0; sequence < m_data->size() && !m_data->kept.empty(); ++sequence) {
        for (const std::int64_t edge : {m_data->starts[sequence + 1] - 1, m_data->starts[sequence]}) {
            if (m_data->kept[edge] == 0) {
                return m_data->ids[edge];
            }
        }
    }
    const Vocabulary* vocabulary = m_data->tokenizer ? &m_data->tokenizer->vocabulary : nullptr;
    return vocabulary == nullptr
               ? 0
               : std::max(0, vocabulary->pad != kNoToken ? vocabulary->pad : vocabulary->eos);
}

PadSide Collator::chooseSide() const {
    if (m_options.padSide != PadSide::None) {
        return m_options.padSide;
    }
    const auto startsPadded = [this](std::int64_t start) {
        return start < std::ssize(m_data->kept) && m_data->kept[start] == 0;
    };
    return std::ranges::any_of(m_data->starts, startsPadded) ? PadSide::Left : PadSide::Right;
}

std::int64_t Collator::fullLength(std::int64_t sequence) const {
    const auto [begin, end] = m_data->keptExtent(sequence);
    return end - begin + std::ssize(m_opening) + std::ssize(m_closing);
}

/// A closing token that is added to a text with language-model labels is there to be learnt.
Integers Collator::labelsAt(const Integers& sources, const Integers& ids, const Integers& offsets) const {
    Integers labels = gathered(m_data->labels, sources, 1, kUsualIgnoredLabel);
    for (const std::int64_t end : std::span(offsets).subspan(1)) {
        for (std::int64_t step = end - std::ssize(m_closing); step < end; ++step) {
            labels[step] = m_data->labelForm == LabelForm::Ids ? ids[step] : kUsualIgnoredLabel;
        }
    }
    return labels;
}

/// The places of `count` of a sequence's ids. Ids that came with the tokenizer's closing tokens keep them.
void Collator::appendSources(std::int64_t sequence, std::int64_t count, Integers& sources) const {
    const auto [begin, end] = m_keepsOwnPadding
                                  ? std::pair(m_data->starts[sequence], m_data->starts[sequence + 1])
                                  : m_data->keptExtent(sequence);
    const std::span<const TokenId> closing = m_data->tokenizer && !m_data->isText
                                                 ? std::span(m_data->tokenizer->closing)
                                                 : std::span<const TokenId>();
    const bool isClosed =
        count > std::ssize(closing) &&
        std::equal(closing.begin(), closing.end(), m_data->ids.begin() + end - std::ssize(closing));
    for (std::int64_t step = 0; step < count; ++step) {
        sources.push_back(isClosed && count - step <= std::ssize(closing) ? end - (count - step)
                                                                          : begin + step);
    }
}

void Collator::addRowLabels(std::span<const std::int64_t> sequences, BuiltBatch& built) const {
    Integers flat;
    Integers lengths;
    for (const std::int64_t sequence : sequences) {
        lengths.push_back(m_data->labelStarts[sequence + 1] - m_data->labelStarts[sequence]);
        std::copy_n(m_data->labels.begin() + m_data->labelStarts[sequence], lengths.back(),
                    std::back_inserter(flat));
    }
    const bool isClass = m_data->labelForm == LabelForm::Class;
    const bool areFlags = std::ranges::all_of(
        flat, [](std::int64_t label) { return label == 0 || label == 1; }); // one for each class
    const std::int64_t width =
        isClass || areFlags ? std::ranges::max(lengths) : widthFor(std::ranges::max(lengths));
    built.rowLabels = gathered(flat, paddedPlaces(lengths, width, m_side), 1, kUsualIgnoredLabel);
    built.rowLabelsShape = isClass ? Shape{std::ssize(lengths)} : Shape{std::ssize(lengths), width};
    if (!isClass && m_options.isTimeMajor) {
        built.rowLabels = gathered(built.rowLabels, transposedPlaces(std::ssize(lengths), width));
        std::ranges::reverse(built.rowLabelsShape);
    }
}

Collator::Cut Collator::cutOf(const DataSet::Answer& answer) const {
    const std::int64_t room =
        truncated(fullLength(answer.sequence)) - std::ssize(m_opening) - std::ssize(m_closing);
    return answer.end <= room ? Cut::Not : answer.begin < room ? Cut::Partly : Cut::Wholly;
}

std::int64_t Collator::batchOf(std::int64_t sequence) const {
    return (std::ranges::find(m_order, sequence) - m_order.begin()) / m_options.batchSize;
}

BuiltBatch Collator::build(std::int64_t index) const {
    const std::int64_t first = index * m_options.batchSize;
    BuiltBatch built;
    Integers flat;
    Integers lengths;
    Integers sources; // in the data set, or -1 for a special token
    const auto sequences =
        std::span(m_order).subspan(first, std::min(m_options.batchSize, m_data->size() - first));
    for (const std::int64_t sequence : sequences) {

        lengths.push_back(m_keepsOwnPadding ? m_data->lengthOf(sequence) : truncated(fullLength(sequence)));
        built.truncatedRows += lengths.back() < fullLength(sequence) ? 1 : 0;
        built.truncatedAnswers += std::ranges::count_if(
            std::ranges::equal_range(m_data->answers, sequence, {}, &DataSet::Answer::sequence),
            [&](const DataSet::Answer& answer) { return cutOf(answer) != Cut::Not; });
        built.lines.push_back(m_data->lines[sequence]);
        append(flat, m_opening);
        sources.resize(flat.size(), -1);
        appendSources(sequence, lengths.back() - std::ssize(m_opening) - std::ssize(m_closing), sources);
        while (flat.size() < sources.size()) {
            flat.push_back(m_data->ids[sources[flat.size()]]);
        }
        append(flat, m_closing);
        sources.resize(flat.size(), -1);
    }
    const std::int64_t width = widthFor(std::ranges::max(lengths));
    const Integers places = paddedPlaces(lengths, width, m_side);
    Batch& batch = built.batch;
    const Integers offsets = offsetsOf(lengths);
    if (m_options.movesEosToFront || m_data->hasLabelForEachId()) {
        batch.labels = gathered(m_options.movesEosToFront ? flat : labelsAt(sources, flat, offsets), places,
                                1, kUsualIgnoredLabel);
        batch.labelsName = "labels";
    } else if (m_data->labelForm != LabelForm::None) {
        addRowLabels(sequences, built);
    }
    for (std::size_t row = 0; row < lengths.size(); ++row) {
        for (Integers* values : {&flat, &sources}) {
            const auto end = values->begin() + offsets[row + 1];
            std::rotate(values->begin() + offsets[row], m_options.movesEosToFront ? end - 1 : end, end);
        }
    }
    batch.name = fmt::format("Batch {}", index + 1);
    batch.starts = evenStarts(std::ssize(lengths), batch.storedWidth = width);
    batch.ids = gathered(flat, places, 1, m_pad);
    batch.kept = gathered(m_data->kept.empty() ? std::vector<std::uint8_t>(flat.size(), 1)
                                               : gathered(m_data->kept, sources, 1, std::uint8_t{1}),
                          places);
    batch.positions = m_options.addsPositions ? positionsByMask(batch) : Integers();
    batch.mayBePrompts = m_data->labelForm == LabelForm::None;
    batch.hasMask = true;
    batch.padId = m_pad;
    batch.padSide = batch.paddingFraction() > 0 ? m_side : PadSide::None;
    batch.idsName = "input_ids";
    batch.tokenizer = m_data->tokenizer;
    built.spans = m_data->spans.empty()
                      ? built.spans
                      : gathered(m_data->spans, gathered(sources, places, 1, std::int64_t{-1}));
    return built;
}

std::vector<NamedTensor> Collator::tensorsOf(const BuiltBatch& built) const {
    const Batch& batch = built.batch;
    const Integers mask(batch.kept.begin(), batch.kept.end());
    std::vector<NamedTensor> tensors;
    for (const auto& [name, values] : {std::pair{"input_ids", &batch.ids},
                                       {"attention_mask", &mask},
                                       {"labels", &batch.labels},
                                       {"position_ids", &batch.positions}}) {
        if (!values->empty()) {
            tensors.push_back(
                {name, m_options.isTimeMajor
                           ? tensorOf(DType::Int64, {batch.width(), batch.rows()},
                                      gathered(*values, transposedPlaces(batch.rows(), batch.width())))
                           : tensorOf(DType::Int64, {batch.rows(), batch.width()}, *values)});
        }
    }
    if (!built.rowLabelsShape.empty()) {
        tensors.push_back({"labels", tensorOf(DType::Int64, built.rowLabelsShape, built.rowLabels)});
    }
    tensors.push_back({"lengths", tensorOf(DType::Int64, {batch.rows()}, batch.lengths())});
    return tensors;
}

void saveAllBatches(const Collator& collator, const Path& output, const Progress& progress) {
    writerFor(output); // so that a wrong name is refused before the work
    std::vector<std::vector<NamedTensor>> batches;
    for (std::int64_t index = 0; index < collator.batchCount(); ++index) {
        progress.report("Building batches", index, collator.batchCount());
        batches.push_back(collator.tensorsOf(collator.build(index)));
    }
    saveBatches(batches, output, progress);
}

} // namespace loupe
