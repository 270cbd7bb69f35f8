#include "core/tokenizer/stages/added_tokens.h"

#include "core/base/text.h"

namespace loupe {
namespace {

bool isWordLetterAt(std::string_view text, std::size_t at) {
    const std::int32_t code = letterAt(text, at).code;
    return code == '_' || contains("LNM", {utf8proc_category_string(code), 1});
}

bool standsAlone(std::string_view text, ByteSpan span) {
    return (span.begin == 0 || !isWordLetterAt(text, letterBefore(text, span.begin))) &&
           (span.end == text.size() || !isWordLetterAt(text, span.end));
}

} // namespace

void AddedTokens::add(std::string_view content, TokenId id, const Json& description) {
    m_contents.add(content, static_cast<std::int32_t>(m_rules.size()));
    m_rules.push_back({id, settingOf(description, "single_word", false),
                       settingOf(description, "lstrip", false), settingOf(description, "rstrip", false)});
}

void AddedTokens::cut(const AlignedText& text, std::vector<Found>& parts) const {
    const std::string_view bytes = text.bytes;
    parts.clear();
    std::size_t done = 0;
    for (std::size_t at = 0; !m_contents.empty() && at < bytes.size(); at = std::max(at + 1, done)) {
        const Rule* rule = nullptr;
        ByteSpan span;
        m_contents.forEachPrefix(bytes.substr(at), [&](std::size_t length, std::int32_t index) {
            rule = &m_rules[index];
            span = {at, at + length};
        });
        if (rule == nullptr || (rule->isWholeWord && !standsAlone(bytes, span))) {
            continue;
        }
        while (rule->takesSpaceBefore && span.begin > done &&
               isWhiteSpace(letterAt(bytes, letterBefore(bytes, span.begin)).code)) {
            span.begin = letterBefore(bytes, span.begin);
        }
        while (rule->takesSpaceAfter && span.end < bytes.size() &&
               isWhiteSpace(letterAt(bytes, span.end).code)) {
            span.end += letterAt(bytes, span.end).bytes;
        }
        if (span.begin > done) {
            parts.push_back({{done, span.begin}, kNoToken});
        }
        parts.push_back({span, rule->id});
        done = span.end;
    }
    if (done < bytes.size()) {
        parts.push_back({{done, bytes.size()}, kNoToken});
    }
}

} // namespace loupe
