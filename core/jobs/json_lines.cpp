#include "core/jobs/json_lines.h"

#include <fmt/format.h>

namespace loupe {

std::string jsonText(const JsonLine& object) {
    return object.dump(-1, ' ', false, JsonLine::error_handler_t::replace);
}

void addAssumptions(const std::vector<Assumption>& assumptions, JsonLine& result) {
    JsonLine guesses = JsonLine::array();
    JsonLine settings = JsonLine::object();
    for (const Assumption& assumption : assumptions) {
        const char* source = kSourceNames.at(static_cast<std::size_t>(assumption.source));
        settings[assumption.name] = {{"value", assumption.value}, {"source", source}};
        if (assumption.source == Source::Guess) {
            guesses.push_back(
                fmt::format("{}={} ({})", assumption.name, assumption.value, assumption.reason));
        }
    }
    result["assumptions"] = guesses;
    result["settings"] = settings;
}

} // namespace loupe
