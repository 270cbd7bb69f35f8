#pragma once

#include "core/base/json.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/trie.h"

namespace loupe {

/// Tokens such as [MASK], which are cut out of a text before its words are split.
class AddedTokens {
public:
    struct Found {
        ByteSpan span;
        TokenId id; ///< none for the text between them
    };

    void add(std::string_view content, TokenId id, const Json& description);
    /// All of the text, in parts that are not empty.
    void cut(const AlignedText& text, std::vector<Found>& parts) const;

private:
    struct Rule {
        TokenId id;
        bool isWholeWord;
        bool takesSpaceBefore;
        bool takesSpaceAfter;
    };

    Trie m_contents;
    std::vector<Rule> m_rules;
};

} // namespace loupe
