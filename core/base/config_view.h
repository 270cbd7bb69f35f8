#pragma once

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/ledger.h"

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace loupe {

/// A config's keys, with a ledger of those that were read. Copies share the ledger.
class ConfigView {
public:
    ConfigView() : ConfigView(Json(), "") {}
    /// `origin` names it in messages, as "config.json". Anything but an object has no keys.
    ConfigView(Json object, std::string origin);

    const std::string& origin() const { return m_state->origin; }
    bool exists() const { return m_state->json.is_object(); }
    /// To look without taking responsibility for a key.
    const Json& json() const { return m_state->json; }

    /// A key that the caller applies. Null if the config leaves it out.
    const Json& operator[](std::string_view key) const;

    /// These throw if the value is of another type. A number may stand in quotes.
    bool flag(std::string_view key, bool usual) const;
    double number(std::string_view key, double usual) const;
    std::int64_t integer(std::string_view key, std::int64_t usual) const;
    std::string text(std::string_view key, std::string_view usual = {}) const;

    /// Keys that cannot change the result, parted by spaces. One may begin or end with "*".
    void ignore(std::string_view keys) const;
    /// A key that is not built: it passes if it is null or has one of these values, and else stays unread.
    void expect(std::string_view key, std::initializer_list<Json> values) const;

    std::vector<std::string> unread() const { return m_state->ledger.unused(); }
    /// Throws, with their names, if keys are left that are not null.
    void refuseUnread(const std::string& advice) const;
    Error unsupported(std::string_view key, const std::string& advice) const;

private:
    struct State {
        Json json;
        std::string origin;
        Ledger ledger;
    };

    Error wrongType(std::string_view key, const char* expected) const;

    std::shared_ptr<State> m_state;
};

/// A config that may be missing, under its file's name.
ConfigView readConfigView(const Path& file);

} // namespace loupe
