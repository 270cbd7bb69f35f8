#include "core/jobs/options.h"

#include "core/base/lists.h"
#include "core/base/text.h"

#include <cmath>

namespace loupe {
namespace {

std::vector<std::string> unlessEmpty(const std::string& text) {
    return text.empty() ? std::vector<std::string>() : std::vector{text};
}

std::string_view withoutPlus(std::string_view number) {
    number = trimmed(number);
    return number.substr(number.starts_with('+') ? 1 : 0);
}

} // namespace

std::string Option::flag() const {
    return std::string(
        split(std::string_view(names).substr(isPositional() ? 0 : names.find("--")), ",").front());
}

Option& Option::required() {
    isRequired = true;
    return *this;
}

Option& Option::withDefault() {
    showsDefault = true;
    return *this;
}

Option& OptionTable::add(Option option) {
    option.group = m_group;
    return m_options.emplace_back(std::move(option));
}

Option& OptionTable::flag(const std::string& names, bool& member, const std::string& help, bool whenGiven) {
    const auto values = [&member, whenGiven] {
        return member == whenGiven ? std::vector<std::string>{""} : std::vector<std::string>();
    };
    return add({names, Option::Count::Flag, "", help, values,
                [&member, whenGiven](const std::string&) { member = whenGiven; }});
}

Option& OptionTable::text(const std::string& names, std::string& member, const std::string& type,
                          const std::string& help) {
    return add({names, Option::Count::One, type, help, [&member] { return unlessEmpty(member); },
                [&member](const std::string& value) { member = value; }});
}

Option& OptionTable::texts(const std::string& names, std::vector<std::string>& member,
                           const std::string& type, const std::string& help) {
    return add({names, Option::Count::Many, type, help, [&member] { return member; },
                [&member](const std::string& value) { member.push_back(value); }});
}

Option& OptionTable::assumption(const std::string& name, Overrides& overrides, const std::string& type,
                                const std::string& help) {
    const auto values = [&overrides, name] {
        return unlessEmpty(overrides.contains(name) ? overrides.at(name) : "");
    };
    return add({"--" + name, Option::Count::One, type, help, values,
                [&overrides, name](const std::string& value) { overrides[name] = value; }});
}

std::int64_t OptionTable::wholeNumberIn(const std::string& text, std::int64_t least, std::int64_t most) {
    const std::optional<std::int64_t> number = parseInteger(withoutPlus(text));
    if (!number || *number < least || *number > most) {
        throw Error("it cannot be " + inQuotes(text),
                    fmt::format("Give a whole number from {} to {}.", formatCount(least), formatCount(most)));
    }
    return *number;
}

double OptionTable::numberIn(const std::string& text, double least, double most) {
    const std::optional<double> number = parseReal(withoutPlus(text));
    if (!number || !std::isfinite(*number) || *number < least || *number > most) {
        throw Error("it cannot be " + inQuotes(text),
                    std::isinf(most) ? fmt::format("Give a number of {} or more.", least)
                                     : fmt::format("Give a number from {} to {}.", least, most));
    }
    return *number;
}

std::size_t OptionTable::placeAmong(const std::vector<std::string>& titles, std::string_view text) {
    const auto found = std::ranges::find(titles, lowerCase(trimmed(text)), lowerCase);
    if (found == titles.end()) {
        throw Error("it cannot be " + inQuotes(text),
                    fmt::format("Choose one of: {}.", fmt::join(titles, ", ")));
    }
    return found - titles.begin();
}

std::string OptionTable::typeOfRange(double least, double most) {
    return most >= INT32_MAX ? fmt::format("{}..", least) : fmt::format("{}..{:.0f}", least, most);
}

std::string OptionTable::typeOfChoices(const std::vector<std::string>& titles) {
    return fmt::format("{{{}}}", fmt::join(titles, ","));
}

CommandLine commandLineOf(std::string_view subcommand, const std::vector<ChosenOption>& chosen) {
    const std::vector<std::string_view> names = split(subcommand, " ");
    CommandLine words(names.begin(), names.end());
    CommandLine named;
    for (const auto& [option, values] : chosen) {
        if (values.empty() && option.isRequired) {
            return {};
        }
        for (const std::string& value : values) {
            if (option.isPositional()) {
                words.push_back(value);
            } else if (option.count == Option::Count::Flag) {
                named.push_back(option.flag());
            } else if (value.starts_with('-')) {
                named.push_back(option.flag() + '=' + value);
            } else {
                named.insert(named.end(), {option.flag(), value});
            }
        }
    }
    append(words, named);
    return words;
}

} // namespace loupe
