#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/batch/building/data_set.h"
#include "core/tensor/walk.h"

namespace loupe {

struct BuildOptions {
    std::int64_t batchSize = 32;
    PadSide padSide = PadSide::None; ///< None takes the side of the records' own padding, or else the right
    std::int64_t maxLength = 0;      ///< with the special tokens; 0 for none
    std::int64_t multiple = 1;
    /// Tokens or ids. Empty takes what the tokenizer has, and "none" leaves BOS or EOS out.
    std::string pad;
    std::string bos;
    std::string eos;
    std::string prefix; ///< after BOS, with spaces between
    bool movesEosToFront = false;
    bool addsPositions = false;
    bool isTimeMajor = false;
    bool sortsByLength = false;

    bool operator==(const BuildOptions&) const = default;
};

struct BuiltBatch {
    Batch batch;
    Integers lines;
    std::vector<TextSpan> spans; ///< for each cell, if the data set has them
    std::int64_t truncatedRows = 0;
    std::int64_t truncatedAnswers = 0;
    Integers rowLabels; ///< those that are not one for each cell: a padded target or a class for each row
    Shape rowLabelsShape;
};

/// Cuts a data set into padded batches, each made when it is asked for.
class Collator {
public:
    Collator(std::shared_ptr<const DataSet> data, BuildOptions options);

    std::int64_t batchCount() const {
        return (m_data->size() + m_options.batchSize - 1) / m_options.batchSize;
    }
    BuiltBatch build(std::int64_t index) const;
    /// As they are saved, and so with time first if that was asked for.
    std::vector<NamedTensor> tensorsOf(const BuiltBatch& built) const;

    const DataSet& data() const { return *m_data; }
    const BuildOptions& options() const { return m_options; }
    std::int64_t pad() const { return m_pad; }
    /// With its special tokens and without any padding of its own, before truncation.
    std::int64_t fullLength(std::int64_t sequence) const;
    /// The records stay as they are padded, since no option changes their rows.
    bool keepsOwnPadding() const { return m_keepsOwnPadding; }
    std::int64_t truncated(std::int64_t length) const {
        return m_options.maxLength > 0 ? std::min(length, m_options.maxLength) : length;
    }
    std::int64_t widthFor(std::int64_t longest) const {
        return (longest + m_options.multiple - 1) / m_options.multiple * m_options.multiple;
    }
    enum class Cut { Not, Partly, Wholly };
    /// What the maximum length does to it.
    Cut cutOf(const DataSet::Answer& answer) const;
    /// The batch that holds a sequence.
    std::int64_t batchOf(std::int64_t sequence) const;

private:
    Integers idsOf(std::string_view tokens, std::string_view role) const;
    std::int64_t choosePad() const;
    PadSide chooseSide() const;
    Integers labelsAt(const Integers& sources, const Integers& ids, const Integers& offsets) const;
    void appendSources(std::int64_t sequence, std::int64_t count, Integers& sources) const;
    void addRowLabels(std::span<const std::int64_t> sequences, BuiltBatch& built) const;

    std::shared_ptr<const DataSet> m_data;
    BuildOptions m_options;
    Integers m_opening;
    Integers m_closing;
    std::int64_t m_pad = 0;
    PadSide m_side = PadSide::Right;
    bool m_keepsOwnPadding = false;
    Integers m_order;
};

void saveAllBatches(const Collator& collator, const Path& output, const Progress& progress);

} // namespace loupe
