#include "app/assumed.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace loupe {

void addOverride(CLI::App& app, Overrides& overrides, const std::string& name, const char* type,
                 const char* help, const char* group) {
    app.add_option_function<std::string>(
           "--" + name, [&overrides, name](const std::string& value) { overrides[name] = value; }, help)
        ->type_name(type)
        ->group(group);
}

void addAssumptions(const std::vector<Assumption>& assumptions, JsonLine& result) {
    JsonLine guesses = JsonLine::array();
    JsonLine settings = JsonLine::object();
    for (const Assumption& assumption : assumptions) {
        const char* source = assumption.source == Source::Guess    ? "guess"
                             : assumption.source == Source::Config ? "config"
                                                                   : "user";
        settings[assumption.name] = {{"value", assumption.value}, {"source", source}};
        if (assumption.source == Source::Guess) {
            guesses.push_back(
                fmt::format("{}={} ({})", assumption.name, assumption.value, assumption.reason));
        }
    }
    result["assumptions"] = guesses;
    result["settings"] = settings;
}

void printAssumptions(const std::vector<Assumption>& assumptions, std::string_view indent) {
    std::vector<std::vector<std::string>> rows;
    for (const Assumption& assumption : assumptions) {
        rows.push_back({assumption.name + "=" + assumption.value,
                        (assumption.source == Source::Guess ? "a guess: " : "") + assumption.reason});
    }
    printTable(rows, "ll", indent);
}

} // namespace loupe
