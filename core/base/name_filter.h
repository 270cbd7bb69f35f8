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

private:
    std::shared_ptr<pcre2_real_code_8> m_code;
};

} // namespace loupe
