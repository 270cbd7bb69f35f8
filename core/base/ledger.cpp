#include "core/base/ledger.h"

#include "core/base/text.h"

#include <algorithm>

namespace loupe {

void Ledger::use(std::string_view name) {
    if (const auto found = m_unused.find(name); found != m_unused.end()) {
        m_unused.erase(found);
    }
}

void Ledger::useWhere(const std::function<bool(const std::string&)>& isAccountedFor) {
    std::erase_if(m_unused, isAccountedFor);
}

std::vector<std::string> Ledger::unused() const {
    std::vector<std::string> names(m_unused.begin(), m_unused.end());
    std::ranges::sort(names, isNaturallyBefore);
    return names;
}

std::string listNames(const std::vector<std::string>& names, std::size_t most) {
    const std::size_t listed = std::min(names.size(), most);
    std::string text;
    for (std::size_t index = 0; index < listed; ++index) {
        if (index > 0) {
            text += index + 1 == names.size() ? " and " : ", ";
        }
        text += inQuotes(names[index]);
    }
    return listed == names.size() ? text : text + " and " + formatCount(std::ssize(names) - listed) + " more";
}

} // namespace loupe
