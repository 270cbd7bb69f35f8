#pragma once

#include <memory>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace loupe {

/// A Perl-style regular expression that may match anywhere in a name. An empty one matches all.
class NameFilter {
public:
    explicit NameFilter(const std::string& pattern);
    bool matches(std::string_view name) const;
    /// With plain text in place of every match; or that text alone, if searching takes too long.
    std::string replaced(std::string_view text, std::string_view replacement) const;

private:
    std::shared_ptr<pcre2_real_code_8> m_code;
};

} // namespace loupe
