#pragma once

#include "core/base/json.h"
#include "core/language/tokenizer/aligned_text.h"

namespace loupe {

/// A regular expression over UTF-8, which threads may share.
class Pattern {
public:
    explicit Pattern(const std::string& expression, bool isLiteral = false);
    /// {"String": …} or {"Regex": …}
    static Pattern described(const Json& description);

    /// Appends the matches that are not empty.
    void findAll(const AlignedText& text, ByteSpan part, std::vector<ByteSpan>& matches) const;

private:
    std::shared_ptr<void> m_code;
};

} // namespace loupe
