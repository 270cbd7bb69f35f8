#include "core/base/json.h"
#include "core/base/text.h"
#include "core/history/logs/curves.h"

#include <cmath>
#include <fstream>

namespace loupe {
namespace {

/// NaN and Infinity arrive as text.
std::optional<double> loggedNumberIn(const Json& value) {
    if (value.is_string()) {
        return parseReal(value.get_ref<const std::string&>());
    }
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

} // namespace

std::optional<double> trainerStepIn(const Path& state) {
    constexpr std::string_view kKey = "\"global_step\":";
    std::string head(4096, ' ');
    std::ifstream(state).read(head.data(), std::ssize(head));
    const std::size_t key = head.find(kKey);
    if (key == std::string::npos) {
        return std::nullopt;
    }
    const std::string_view rest = std::string_view(head).substr(key + kKey.size());
    return parseReal(trimmed(rest.substr(0, rest.find_first_of(",}"))));
}

Log readTrainerState(const Path& path) {
    const Json state = readJsonFile(path);
    const Json& entries = member(state, "log_history");
    if (!entries.is_array()) {
        throw Error("it has no \"log_history\"", "Name a trainer_state.json that Trainer wrote.");
    }
    Log log;
    std::int64_t stepless = 0;
    for (const Json& entry : entries) {
        const double step = loggedNumberIn(member(entry, "step")).value_or(NAN);
        if (!std::isfinite(step)) {
            ++stepless;
            continue;
        }
        for (const auto& [name, value] : entry.items()) {
            if (const auto number = loggedNumberIn(value); number && name != "step") {
                curveNamed(log.curves, name).add(step, *number);
            }
        }
    }
    if (stepless > 0) {
        log.warnings.push_back(formatCount(stepless, "entry has", "entries have") +
                               " no step, and cannot be drawn");
    }
    return log;
}

} // namespace loupe
