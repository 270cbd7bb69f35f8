#include "core/base/config_view.h"

#include "core/base/credentials.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

bool matchesKey(std::string_view pattern, std::string_view key) {
    if (pattern.starts_with('*')) {
        return key.ends_with(pattern.substr(1));
    }
    return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1)) : key == pattern;
}

std::string shownSetting(const std::string& key, const Json& value) {
    constexpr std::size_t kLongestShown = 60;
    const std::string text =
        withoutCredentials(key, value.dump(-1, ' ', true, Json::error_handler_t::replace));
    return text.size() > kLongestShown || value.is_object() ? printable(key)
                                                            : fmt::format("{} to {}", printable(key), text);
}

} // namespace

ConfigView::ConfigView(Json object, std::string origin)
    : m_state(std::make_shared<State>(State{std::move(object), std::move(origin)})) {
    if (exists()) {
        for (const auto& [key, value] : m_state->json.items()) {
            if (!value.is_null()) {
                m_state->ledger.give(key);
            }
        }
    }
}

const Json& ConfigView::operator[](std::string_view key) const {
    m_state->ledger.use(key);
    return member(json(), std::string(key).c_str());
}

bool ConfigView::flag(std::string_view key, bool usual) const {
    const Json& value = (*this)[key];
    if (!value.is_null() && !value.is_boolean() && value != 0 && value != 1) {
        throw wrongType(key, "true or false");
    }
    return value.is_null() ? usual : value == true || value == 1;
}

double ConfigView::number(std::string_view key, double usual) const {
    const Json& value = (*this)[key];
    if (value.is_null() || value.is_number()) {
        return value.is_null() ? usual : value.get<double>();
    }
    const auto quoted = value.is_string() ? parseReal(value.get<std::string>()) : std::nullopt;
    if (!quoted || !std::isfinite(*quoted)) {
        throw wrongType(key, "a number");
    }
    return *quoted;
}

std::int64_t ConfigView::integer(std::string_view key, std::int64_t usual) const {
    constexpr double kLargest = 1e15;
    if ((*this)[key].is_null()) {
        return usual;
    }
    const double value = number(key, 0);
    if (value != std::floor(value) || std::abs(value) > kLargest) {
        throw wrongType(key, "a whole number");
    }
    return static_cast<std::int64_t>(value);
}

std::string ConfigView::text(std::string_view key, std::string_view usual) const {
    const Json& value = (*this)[key];
    if (!value.is_null() && !value.is_string()) {
        throw wrongType(key, "text");
    }
    return value.is_null() ? std::string(usual) : value.get<std::string>();
}

void ConfigView::ignore(std::string_view keys) const {
    const auto patterns = split(keys, " ");
    m_state->ledger.useWhere([&](const std::string& key) {
        return std::ranges::any_of(patterns,
                                   [&](std::string_view pattern) { return matchesKey(pattern, key); });
    });
}

void ConfigView::expect(std::string_view key, std::initializer_list<Json> values) const {
    if (std::ranges::count(values, member(json(), std::string(key).c_str())) > 0) {
        m_state->ledger.use(key);
    }
}

void ConfigView::refuseUnread(const std::string& advice) const {
    constexpr std::size_t kMostNamed = 8;
    const std::vector<std::string> unread = m_state->ledger.unused();
    if (unread.size() == 1) {
        throw unsupported(unread.front(), advice);
    }
    if (!unread.empty()) {
        throw Error(fmt::format("{} sets {}, which tensorloupe cannot apply", origin(),
                                listNames(unread, kMostNamed)),
                    advice);
    }
}

Error ConfigView::unsupported(std::string_view key, const std::string& advice) const {
    return Error(fmt::format("{} sets {}, which tensorloupe cannot apply", origin(),
                             shownSetting(std::string(key), (*this)[key])),
                 advice);
}

Error ConfigView::wrongType(std::string_view key, const char* expected) const {
    return Error(fmt::format("{} sets {}, where {} belongs", origin(),
                             shownSetting(std::string(key), (*this)[key]), expected),
                 "Correct the entry, or remove it.");
}

ConfigView readConfigView(const Path& file) {
    if (!isFile(file)) {
        return {};
    }
    Json json = readJsonFile(file);
    if (!json.is_object()) {
        throw Error("the config is not a JSON object", "Correct it, or download it again.", file);
    }
    return {std::move(json), file.filename()};
}

} // namespace loupe
