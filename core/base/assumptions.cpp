#include "core/base/assumptions.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {

Proposal guessed(std::string value, std::string reason) {
    return {std::move(value), Source::Guess, std::move(reason)};
}

Proposal statedIn(std::string file, std::string value) {
    return {std::move(value), Source::Config, "from " + std::move(file)};
}

std::string Assumptions::pick(const std::string& name, Proposal proposal, std::vector<std::string> choices) {
    if (const auto chosen = m_overrides.find(name); chosen != m_overrides.end()) {
        proposal = {std::string(trimmed(chosen->second)), Source::User, "chosen by you"};
    } else if (m_stated.contains(name)) {
        proposal = m_stated.at(name);
    }
    Assumption& picked = m_picked.emplace_back(Assumption{name, std::move(proposal.value), proposal.source,
                                                          std::move(proposal.reason), std::move(choices)});
    if (!picked.choices.empty() && std::ranges::find(picked.choices, picked.value) == picked.choices.end()) {
        const auto choice = std::ranges::find(picked.choices, lowerCase(picked.value), lowerCase);
        if (choice == picked.choices.end()) {
            throw invalid(name, fmt::format("Choose one of: {}.", fmt::join(picked.choices, ", ")));
        }
        picked.value = *choice;
    }
    return picked.value;
}

std::int64_t Assumptions::pickInteger(const std::string& name, Proposal proposal, std::int64_t least,
                                      std::int64_t most) {
    const auto number = parseInteger(pick(name, std::move(proposal)));
    if (!number || *number < least || *number > most) {
        throw invalid(name, fmt::format("Give a whole number from {} to {}.", least, most));
    }
    return *number;
}

void Assumptions::withdrawGuess(const std::string& name) {
    std::erase_if(m_picked,
                  [&](const Assumption& each) { return each.name == name && each.source != Source::User; });
}

std::string Assumptions::overrideOf(const std::string& name) const {
    return isOverridden(name) ? std::string(trimmed(m_overrides.at(name))) : "";
}

Error Assumptions::invalid(const std::string& name, const std::string& advice) const {
    const Assumption& picked = *std::ranges::find(m_picked, name, &Assumption::name);
    const std::string origin = picked.source == Source::User ? "" : fmt::format(" ({})", picked.reason);
    return Error(fmt::format("{} cannot be {}{}", name, inQuotes(picked.value), origin), advice)
        .mendedBy("--assume");
}

void Assumptions::refuseUnusedOverrides() const {
    std::vector<std::string> names;
    std::ranges::transform(m_picked, std::back_inserter(names), &Assumption::name);
    for (const auto& [name, value] : m_overrides) {
        if (std::ranges::find(names, name) == names.end()) {
            throw Error(fmt::format("nothing named {} is assumed here", inQuotes(name)),
                        fmt::format("These can be set: {}.", fmt::join(names, ", ")));
        }
    }
}

} // namespace loupe
