#pragma once

#include "core/base/error.h"

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace loupe {

/// Values that the user chose, by the name of the assumption.
using Overrides = std::map<std::string, std::string>;

enum class Source { Guess, Measured, Config, User };

inline constexpr std::array kSourceNames{"guess", "measured", "config", "user"};

/// What to assume unless the user says otherwise.
struct Proposal {
    std::string value;
    Source source = Source::Guess;
    std::string reason;

    bool operator==(const Proposal&) const = default;
};

Proposal guessed(std::string value, std::string reason);
Proposal statedIn(std::string file, std::string value);

/// Something that a job must know and that its input's shapes do not tell.
struct Assumption {
    std::string name;
    std::string value;
    Source source = Source::Guess;
    std::string reason;
    std::vector<std::string> choices; ///< empty where the value is free text
};

/// A wrong guess runs without error and gives a believable result. So every guess goes through here,
/// which is what lets the window and the terminal show them all and override any.
class Assumptions {
public:
    Assumptions() = default;
    explicit Assumptions(Overrides overrides) : m_overrides(std::move(overrides)) {}

    std::string pick(const std::string& name, Proposal proposal, std::vector<std::string> choices = {});
    std::int64_t pickInteger(const std::string& name, Proposal proposal, std::int64_t least,
                             std::int64_t most);

    /// What a file says of something that will be picked, in place of what the picker proposes.
    void state(const std::string& name, Proposal stated) { m_stated[name] = std::move(stated); }
    /// Takes a guess off the list once something else has settled it.
    void withdrawGuess(const std::string& name);

    /// Empty if the user has chosen nothing.
    std::string overrideOf(const std::string& name) const;
    bool isOverridden(const std::string& name) const { return m_overrides.contains(name); }
    /// The error for a value that was picked and makes no sense.
    Error invalid(const std::string& name, const std::string& advice) const;
    /// Throws if an override was never asked for, as it would otherwise be ignored in silence.
    void refuseUnusedOverrides() const;

    const std::vector<Assumption>& all() const { return m_picked; }

private:
    Overrides m_overrides;
    std::map<std::string, Proposal> m_stated;
    std::vector<Assumption> m_picked;
};

} // namespace loupe
