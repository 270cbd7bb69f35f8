#include "core/base/name_filter.h"

#include "core/base/error.h"
#include "core/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include <array>

namespace loupe {

NameFilter::NameFilter(const std::string& pattern) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    m_code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.c_str()), pattern.size(),
                               PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, nullptr),
                 pcre2_code_free);
    if (!m_code) {
        std::array<char, 256> message{};
        pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
        throw Error(fmt::format("{} is not a regular expression ({})", inQuotes(pattern), message.data()),
                    "Write .* for any text, and put a backslash before a bracket or a dot.");
    }
    // Without it, each of many matches checks the rest of the text for UTF-8 again.
    pcre2_jit_compile(m_code.get(), PCRE2_JIT_COMPLETE);
}

bool NameFilter::matches(std::string_view name) const {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const int result = pcre2_match(m_code.get(), reinterpret_cast<PCRE2_SPTR>(name.data()), name.size(), 0, 0,
                                   match.get(), nullptr);
    if (result < PCRE2_ERROR_NOMATCH) {
        throw Error("the regular expression takes too long on " + inQuotes(name), "Simplify it.");
    }
    return result != PCRE2_ERROR_NOMATCH;
}

std::string NameFilter::replaced(std::string_view text, std::string_view replacement) const {
    constexpr std::uint32_t kOptions =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_LITERAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
    std::string result;
    int status = PCRE2_ERROR_NOMEMORY;
    for (PCRE2_SIZE size = text.size() + 1;
         status == PCRE2_ERROR_NOMEMORY;) { // it then gives the size that it needs
        result.resize(size);
        status =
            pcre2_substitute(m_code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0,
                             kOptions, nullptr, nullptr, reinterpret_cast<PCRE2_SPTR>(replacement.data()),
                             replacement.size(), reinterpret_cast<PCRE2_UCHAR*>(result.data()), &size);
        result.resize(status >= 0 ? size : 0);
    }
    return status >= 0 ? result : std::string(replacement);
}

} // namespace loupe
