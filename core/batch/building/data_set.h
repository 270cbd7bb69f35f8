#pragma once

#include "core/base/assumptions.h"
#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/text/input/text_file.h"
#include "core/tokenizer/vocabulary.h"

namespace loupe {

/// Ids are the sequence's own, where not ignored. A Target is a list of another length, and a Class one
/// number.
enum class LabelForm { None, Ids, PerToken, Target, Class };

/// Sequences of ids, without their opening and closing tokens.
struct DataSet {
    std::vector<TokenId> ids;
    std::vector<TextSpan> spans; ///< for each id, if they were asked for
    Integers starts{0};
    std::vector<std::uint32_t> lines; ///< for each sequence, the line, record or file that it is, from 1
    std::shared_ptr<const SubwordTokenizer> tokenizer; ///< null for bare ids
    bool isText = false;                               ///< otherwise any special tokens are there already
    std::vector<std::string> warnings;

    std::vector<std::uint8_t> kept; ///< for each id, if any record's own mask hides some
    LabelForm labelForm = LabelForm::None;
    Integers labels;
    Integers labelStarts{0};

    /// What a model is to write, from `begin` to `end` among its sequence's ids.
    struct Answer {
        std::int64_t sequence = 0;
        std::int64_t begin = 0;
        std::int64_t end = 0;
    };
    std::vector<Answer> answers; ///< of chats, and of prompts with completions

    std::int64_t size() const { return std::ssize(lines); }
    std::int64_t lengthOf(std::int64_t sequence) const { return starts[sequence + 1] - starts[sequence]; }
    bool hasLabelForEachId() const { return labelForm == LabelForm::Ids || labelForm == LabelForm::PerToken; }
    /// A sequence's places in `ids`, less the padding at its edges.
    std::pair<std::int64_t, std::int64_t> keptExtent(std::int64_t sequence) const;
    /// Ends the sequence that has been added to `ids`, unless it is empty.
    void close(std::size_t line);
};

struct DataOptions {
    std::shared_ptr<const SubwordTokenizer> tokenizer; ///< without one, the text's own words are numbered
    std::string column;
    Overrides overrides; ///< "input" is text or ids
    bool keepsSpans = false;
    bool isChat = false;        ///< prompts with completions go through the chat template too
    std::vector<TokenId> stops; ///< at which the model's generation stops, if that is known
};

/// Lines, JSONL or a table of text or ids, or saved samples; or any number of sound files.
DataSet readDataSet(const std::vector<TextSource>& sources, const DataOptions& options,
                    const Progress& progress = {});

} // namespace loupe
