#pragma once

#include "core/base/assumptions.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>

namespace loupe {

/// One argument of a subcommand, bound to the member of a request that it sets.
struct Option {
    enum class Count { Flag, One, Many };

    std::string names; ///< as "-o,--output", or "FILE" for a positional one
    Count count = Count::One;
    std::string type; ///< what stands for its value in the manual
    std::string help;
    /// As they would be typed. A flag that is set has one, which is empty.
    std::function<std::vector<std::string>()> values;
    /// Throws if it is no value for this option.
    std::function<void(const std::string&)> take;
    std::string group;
    bool isRequired = false;
    bool showsDefault = false;

    bool isPositional() const { return !names.starts_with('-'); }
    /// Its first long name.
    std::string flag() const;

    Option& required();
    Option& withDefault();
};

/// The options of one subcommand, bound to one request. The parser, the manual, the shell's completion and
/// "copy as command" are all made from it.
class OptionTable {
public:
    /// The heading of those that are added from here on.
    void beginGroup(std::string title) { m_group = std::move(title); }
    Option& add(Option option);

    Option& flag(const std::string& names, bool& member, const std::string& help, bool whenGiven = true);
    Option& text(const std::string& names, std::string& member, const std::string& type,
                 const std::string& help);
    Option& texts(const std::string& names, std::vector<std::string>& member, const std::string& type,
                  const std::string& help);
    /// --NAME overrides the assumption of that name.
    Option& assumption(const std::string& name, Overrides& overrides, const std::string& type,
                       const std::string& help);

    template <class Number>
    Option& number(const std::string& names, Number& member, std::type_identity_t<Number> least,
                   std::type_identity_t<Number> most, const std::string& help) {
        const auto take = [=, &member](const std::string& text) {
            if constexpr (std::is_integral_v<Number>) {
                member = static_cast<Number>(wholeNumberIn(text, least, most));
            } else {
                member = numberIn(text, least, most);
            }
        };
        return add({names, Option::Count::One, typeOfRange(least, most), help,
                    [&member] { return std::vector{fmt::format("{}", member)}; }, take});
    }

    /// One of some names, in any letter case.
    template <class Value>
    Option& choice(const std::string& names, Value& member,
                   const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
        std::vector<std::string> titles;
        for (const auto& [title, value] : choices) {
            titles.push_back(title);
        }
        const auto values = [choices, &member] {
            const auto found = std::ranges::find(choices, member, &std::pair<std::string, Value>::second);
            return found == choices.end() ? std::vector<std::string>() : std::vector{found->first};
        };
        return add(
            {names, Option::Count::One, typeOfChoices(titles), help, values,
             [=, &member](const std::string& text) { member = choices[placeAmong(titles, text)].second; }});
    }

    /// The same for an enum whose values are named in their order.
    template <class Enum, class Titles>
    Option& enumChoice(const std::string& names, Enum& member, const Titles& titles,
                       const std::string& help) {
        std::vector<std::pair<std::string, Enum>> choices;
        for (const auto& title : titles) {
            choices.emplace_back(title, static_cast<Enum>(choices.size()));
        }
        return choice(names, member, choices, help);
    }

    const std::deque<Option>& all() const { return m_options; }

    // For options of other kinds.
    static std::int64_t wholeNumberIn(const std::string& text, std::int64_t least, std::int64_t most);
    static double numberIn(const std::string& text, double least, double most);
    static std::size_t placeAmong(const std::vector<std::string>& titles, std::string_view text);
    static std::string typeOfRange(double least, double most);
    static std::string typeOfChoices(const std::vector<std::string>& titles);

private:
    std::string m_group = "Options";
    std::deque<Option> m_options;
};

template <class Request>
using BindOptions = void (*)(Request&, OptionTable&);

template <class Request>
struct Subcommand {
    const char* name; ///< as "tag score"
    const char* summary;
    BindOptions<Request> bindOptions;
};

struct ChosenOption {
    Option option;                   ///< not to be called, as its request is gone
    std::vector<std::string> values; ///< none where they are the usual ones
};

/// Every option of the table, with what this request has chosen.
template <class Request>
std::vector<ChosenOption> chosenOptionsOf(BindOptions<Request> bind, Request request) {
    Request chosen = std::move(request);
    Request usual;
    OptionTable chosenOptions;
    OptionTable usualOptions;
    bind(chosen, chosenOptions);
    bind(usual, usualOptions);
    std::vector<ChosenOption> all;
    for (const Option& option : chosenOptions.all()) {
        const bool isUsual = option.values() == usualOptions.all()[all.size()].values();
        all.push_back({option, isUsual ? std::vector<std::string>() : option.values()});
    }
    return all;
}

using CommandLine = std::vector<std::string>;

/// Empty if a required option has no value.
CommandLine commandLineOf(std::string_view subcommand, const std::vector<ChosenOption>& chosen);

/// The arguments that give this request again.
template <class Request>
CommandLine commandLineOf(const Subcommand<Request>& subcommand, Request request) {
    return commandLineOf(subcommand.name, chosenOptionsOf(subcommand.bindOptions, std::move(request)));
}

inline constexpr const char* kCheckpointHelp = "A checkpoint, a model's folder, or hf:ORG/NAME";
inline constexpr const char* kTextModelHelp = "The folder of a text model or of its adapter, or hf:ORG/NAME";
inline constexpr const char* kAdapterHelp = "A LoRA adapter to put on the model";
inline constexpr const char* kDeviceHelp = "Where the model runs";

} // namespace loupe
