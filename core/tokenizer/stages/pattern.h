#pragma once

#include "core/base/json.h"
#include "core/tokenizer/stages/aligned_text.h"

#include <functional>
#include <optional>

namespace loupe {

/// A regular expression over UTF-8, which threads may share.
class Pattern {
public:
    /// One of our own, for PCRE2, which compiles it to machine code.
    explicit Pattern(const std::string& expression);

    /// A file's {"String": …} or {"Regex": …}. Those are written for Oniguruma, and PCRE2 reads some
    /// otherwise.
    static Pattern described(const Json& description);

    /// Appends the matches. An empty one, as of a look-ahead, marks a place to cut.
    void findAll(const AlignedText& text, ByteSpan part, std::vector<ByteSpan>& matches) const;

private:
    /// The first match in a text from a place on.
    using Search = std::function<std::optional<ByteSpan>(std::string_view text, std::size_t from)>;

    explicit Pattern(Search search) : m_search(std::move(search)) {}

    Search m_search;
};

} // namespace loupe
