#pragma once

#include "core/tagging/reading/tag_columns.h"
#include "core/tagging/tagged_text.h"
#include "core/tokenizer/vocabulary.h"

namespace loupe {

/// One column's tags as they are written, numbered as they come.
struct TagColumn {
    std::vector<TagId> ids;
    std::vector<std::string> names;
    std::vector<std::size_t> firstLines; ///< for each name
    TextMap<TagId> known;

    void add(std::string_view name, std::size_t line);
};

/// What a file of tags holds, before its scheme is known.
struct StoredTags {
    TaggedText text; ///< without any tags
    TagColumn predicted;
    TagColumn gold;
    std::vector<std::string> recordIds; ///< where its records have them
    bool namesTokens = false;           ///< a header or a field says that it has tokens

    /// A cell for each column. A token whose gold tag is -100 is left out, as it is of the loss.
    void addToken(std::span<const std::string_view> cells, const TagColumns& columns, std::size_t line);
    /// A list for each column.
    void addSentence(const std::vector<std::vector<std::string>>& lists, const TagColumns& columns,
                     std::size_t line);
    bool isInSentence() const { return std::ssize(predicted.ids) > text.starts.back(); }
    void closeSentence();
};

} // namespace loupe
