#include "core/tokenizer/stages/pattern.h"

#include "core/base/error.h"
#include "core/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <oniguruma.h>
#include <pcre2.h>

#include <array>

namespace loupe {
namespace {

using FoundMatch = std::optional<ByteSpan>;

Error unsupportedPattern(const std::string& expression) {
    return Error("its pattern " + inQuotes(expression) + " is not a regular expression",
                 "Save the tokenizer again with save_pretrained().");
}

Error patternGivesUp(std::string_view text) {
    return Error("the tokenizer's pattern gives up on " + inQuotes(text),
                 "Cut that text into shorter lines.");
}

auto searchByPcre(const std::string& expression) {
    int failure = 0;
    PCRE2_SIZE place = 0;
    const std::shared_ptr<pcre2_code> code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()),
                                                         expression.size(), PCRE2_UTF | PCRE2_UCP, &failure,
                                                         &place, nullptr),
                                           pcre2_code_free);
    if (!code) {
        throw unsupportedPattern(expression);
    }
    pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
    return [code](std::string_view text, std::size_t from) -> FoundMatch {
        thread_local const std::shared_ptr<pcre2_match_data> kMatch(pcre2_match_data_create(1, nullptr),
                                                                    pcre2_match_data_free);
        const int result = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                       from, PCRE2_NO_UTF_CHECK, kMatch.get(), nullptr);
        if (result < PCRE2_ERROR_NOMATCH) {
            throw patternGivesUp(text);
        }
        const PCRE2_SIZE* found = pcre2_get_ovector_pointer(kMatch.get());
        return result == PCRE2_ERROR_NOMATCH ? FoundMatch() : ByteSpan{found[0], found[1]};
    };
}

auto searchByOniguruma(const std::string& expression, OnigSyntaxType* syntax) {
    static std::array<OnigEncoding, 1> encodings{ONIG_ENCODING_UTF8};
    static const int kStatus = onig_initialize(encodings.data(), encodings.size());
    const auto* first = reinterpret_cast<const OnigUChar*>(expression.data());
    OnigRegex compiled = nullptr;
    OnigErrorInfo detail{};
    if (kStatus != ONIG_NORMAL || onig_new(&compiled, first, first + expression.size(), ONIG_OPTION_NONE,
                                           ONIG_ENCODING_UTF8, syntax, &detail) != ONIG_NORMAL) {
        throw unsupportedPattern(expression);
    }
    return [regex = std::shared_ptr<OnigRegexType>(compiled, onig_free)](std::string_view text,
                                                                         std::size_t from) -> FoundMatch {
        thread_local const std::shared_ptr<OnigRegion> kRegion(
            onig_region_new(), [](OnigRegion* region) { onig_region_free(region, 1); });
        const auto* begin = reinterpret_cast<const OnigUChar*>(text.data());
        const auto* end = begin + text.size();
        const int result =
            onig_search(regex.get(), begin, end, begin + from, end, kRegion.get(), ONIG_OPTION_NONE);
        if (result < ONIG_MISMATCH) {
            throw patternGivesUp(text);
        }
        return result == ONIG_MISMATCH ? FoundMatch()
                                       : ByteSpan{static_cast<std::size_t>(kRegion->beg[0]),
                                                  static_cast<std::size_t>(kRegion->end[0])};
    };
}

} // namespace

Pattern::Pattern(const std::string& expression) : m_search(searchByPcre(expression)) {}

Pattern Pattern::described(const Json& description) {
    const bool isLiteral = description.contains("String");
    return Pattern(Search(searchByOniguruma(description.at(isLiteral ? "String" : "Regex"),
                                            isLiteral ? ONIG_SYNTAX_ASIS : ONIG_SYNTAX_DEFAULT)));
}

void Pattern::findAll(const AlignedText& text, ByteSpan part, std::vector<ByteSpan>& matches) const {
    const std::string_view subject = text.view(part);
    std::size_t lastEnd = std::string::npos;
    for (std::size_t at = 0; at < subject.size() || (at == subject.size() && at != lastEnd);) {
        const FoundMatch match = m_search(subject, at);
        if (!match) {
            return;
        }
        if (match->begin < at || match->end < match->begin) {
            throw patternGivesUp(subject);
        }
        if (match->end == lastEnd) { // an empty match where the last one ended
            at += letterAt(subject, at).bytes;
            continue;
        }
        matches.push_back({part.begin + match->begin, part.begin + match->end});
        at = lastEnd = match->end;
    }
}

} // namespace loupe
