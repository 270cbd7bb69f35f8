#include "core/language/tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include "core/base/error.h"
#include "core/base/text.h"

#include <pcre2.h>

namespace loupe {

Pattern::Pattern(const std::string& expression, bool isLiteral) {
    int failure = 0;
    PCRE2_SIZE place = 0;
    pcre2_code* code =
        pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                      PCRE2_UTF | (isLiteral ? PCRE2_LITERAL : PCRE2_UCP), &failure, &place, nullptr);
    if (code == nullptr) {
        throw Error("its pattern " + inQuotes(expression) + " is not supported",
                    "Use a plain vocabulary, or lists of ids.");
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    m_code = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
}

Pattern Pattern::described(const Json& description) {
    const bool isLiteral = description.contains("String");
    return Pattern(description.at(isLiteral ? "String" : "Regex"), isLiteral);
}

void Pattern::findAll(const AlignedText& text, ByteSpan part, std::vector<ByteSpan>& matches) const {
    thread_local const std::shared_ptr<pcre2_match_data> kMatch(pcre2_match_data_create(1, nullptr),
                                                                pcre2_match_data_free);
    const std::string_view subject = text.view(part);
    const PCRE2_SIZE* found = pcre2_get_ovector_pointer(kMatch.get());
    for (std::size_t at = 0; at < subject.size(); at = found[1]) {
        const int result = pcre2_match(static_cast<const pcre2_code*>(m_code.get()),
                                       reinterpret_cast<PCRE2_SPTR>(subject.data()), subject.size(), at,
                                       PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, kMatch.get(), nullptr);
        if (result == PCRE2_ERROR_NOMATCH) {
            return;
        }
        if (result < 0 || found[1] <= at || found[0] < at || found[0] >= found[1]) {
            throw Error("the tokenizer's pattern gives up on " + inQuotes(subject),
                        "Cut that text into shorter lines.");
        }
        matches.push_back({part.begin + found[0], part.begin + found[1]});
    }
}

} // namespace loupe
