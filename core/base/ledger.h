#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// The names that a reader was given: tensors, keys, files. It strikes off each that it uses or knows not to
/// matter, and what is left stops the job. A reader that takes only what it recognises runs a near model.
class Ledger {
public:
    void give(std::string name) { m_unused.insert(std::move(name)); }
    void use(std::string_view name);
    void useWhere(const std::function<bool(const std::string&)>& isAccountedFor);

    /// In natural order.
    std::vector<std::string> unused() const;

private:
    std::set<std::string, std::less<>> m_unused;
};

/// For a message: "a", "b" and 3 more.
std::string listNames(const std::vector<std::string>& names, std::size_t most = 3);

} // namespace loupe
