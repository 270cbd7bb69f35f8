#include "core/base/json.h"
#include "core/base/text.h"
#include "core/history/logs/curves.h"

#include <fstream>

namespace loupe {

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
        const Json& step = member(entry, "step");
        if (!step.is_number()) {
            ++stepless;
            continue;
        }
        for (const auto& [name, value] : entry.items()) {
            // NaN and Infinity arrive as text.
            const auto number =
                value.is_string() ? parseReal(value.get_ref<const std::string&>()) : std::nullopt;
            if (name != "step" && (value.is_number() || number)) {
                curveNamed(log.curves, name).add(step.get<double>(), number ? *number : value.get<double>());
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
