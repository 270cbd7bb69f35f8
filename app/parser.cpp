#include "app/parser.h"

#include "core/jobs/batch/batch_job.h"
#include "core/jobs/checkpoint/diff.h"
#include "core/jobs/checkpoint/inspect.h"
#include "core/jobs/checkpoint/writing.h"
#include "core/jobs/history/history_job.h"
#include "core/jobs/model/model_job.h"
#include "core/jobs/saliency/saliency_job.h"
#include "core/jobs/tagging/tagging_job.h"
#include "core/jobs/text/attribute_job.h"
#include "core/jobs/text/compare_job.h"
#include "core/jobs/text/generate_job.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

void addOption(CLI::App& parser, const Option& option) {
    const auto take = [option](const std::string& value) {
        blaming(option.flag(), [&] {
            if (option.isRequired && value.empty()) {
                throw Error("it is empty", "Name a file.");
            }
            option.take(value);
        });
    };
    CLI::Option* added = nullptr;
    if (option.count == Option::Count::Flag) {
        added = parser.add_flag_callback(option.names, [take] { take({}); }, option.help);
    } else if (option.count == Option::Count::One) {
        added = parser.add_option_function<std::string>(option.names, take, option.help);
    } else {
        const auto takeEach = [take](const std::vector<std::string>& values) {
            std::ranges::for_each(values, take);
        };
        added = parser.add_option_function<std::vector<std::string>>(option.names, takeEach, option.help);
        added->allow_extra_args(option.isPositional());
    }
    added->type_name(option.type)->group(option.group)->required(option.isRequired);
    if (option.showsDefault) {
        added->default_str(option.values().front());
    }
}

/// "tag score" is "score" under "tag".
CLI::App& addParser(CLI::App& app, const std::string& name, const char* summary) {
    const std::size_t space = name.find(' ');
    if (space == std::string::npos) {
        return *app.add_subcommand(name, summary);
    }
    return *app.get_subcommand(name.substr(0, space))->add_subcommand(name.substr(space + 1), summary);
}

template <class Request>
Actions::value_type addJob(CLI::App& app, const Subcommand<Request>& subcommand,
                           ExitStatus (*inTerminal)(const Request&, bool), const std::string& json) {
    const auto chosen = std::make_shared<std::pair<Request, bool>>();
    OptionTable table;
    subcommand.bindOptions(chosen->first, table);
    table.beginGroup("Output");
    table.flag("--json", chosen->second, "Print " + json);
    CLI::App& parser = addParser(app, subcommand.name, subcommand.summary);
    for (const Option& option : table.all()) {
        addOption(parser, option);
    }
    return {&parser, [chosen, inTerminal] { return inTerminal(chosen->first, chosen->second); }};
}

} // namespace

Actions addSubcommands(CLI::App& app) {
    Actions actions;
    actions.push_back(addJob(app, kInspect, inspectInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kDiff, diffInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kExtract, extractInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kConvert, convertInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kAverage, averageInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kHistory, historyInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kModel, modelInTerminal, "one JSON object"));
    actions.push_back(addJob(app, kSaliency, saliencyInTerminal, "one JSON object for each image"));
    app.add_subcommand("batch", "Check padded batches and their masks, or build them from text")
        ->require_subcommand(1);
    actions.push_back(addJob(app, kBatchCheck, batchCheckInTerminal, "one JSON object for each batch"));
    actions.push_back(addJob(app, kBatchBuild, batchBuildInTerminal, "one JSON object for each batch"));
    app.add_subcommand("tag", "Decode a CRF, tag text with a model, or score spans")->require_subcommand(1);
    actions.push_back(addJob(app, kTagDecode, tagDecodeInTerminal, "one JSON object with every sequence"));
    actions.push_back(addJob(app, kTagRun, tagRunInTerminal, "one JSON object for each line"));
    actions.push_back(addJob(app, kTagScore, tagScoreInTerminal, "one JSON object for each file"));
    actions.push_back(addJob(app, kCompare, compareInTerminal, "one JSON object for each candidate"));
    actions.push_back(addJob(app, kGenerateText, generateInTerminal, "one JSON object for each line"));
    actions.push_back(addJob(app, kAttribute, attributeInTerminal, "one JSON object for each line"));
    return actions;
}

} // namespace loupe
