#include "app/assumed.h"
#include "app/tag.h"
#include "app/text_input.h"
#include "core/tagging/exports.h"
#include "core/tagging/reading/conll.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct TagScoreArguments : TagArguments {
    std::string file;
    std::string gold;
};

ExitStatus scoreTags(const TagScoreArguments& arguments) {
    refuseBadOutput(arguments, {arguments.file, arguments.gold});
    const Progress progress = terminalProgress();
    Assumptions assumptions(arguments.overrides);
    const auto tagged = std::make_shared<const TaggedText>(
        readConll(textSourceFor(arguments.file),
                  arguments.gold.empty() ? std::nullopt : std::optional(textSourceFor(arguments.gold)),
                  assumptions, progress));
    if (tagged->gold.empty()) {
        throw Error("its first token has one tag, and a gold and a predicted one were expected",
                    "Put both in the last two columns, or name the gold file with --gold.", arguments.file);
    }
    const SpanScores scores = scoreSpans(*tagged, arguments.isStrict, progress);
    if (!arguments.output.empty()) {
        exportTagging(reviewTagging(tagged, arguments.isStrict, progress), {}, arguments.output, progress);
    }
    printWarnings(scores.warnings);
    if (!arguments.json) {
        printSpanScores(*tagged, scores);
        return Done;
    }
    JsonLine result = spanScoresJson(*tagged, scores);
    addAssumptions(assumptions.all(), result);
    result["warnings"] = scores.warnings;
    printJson(result);
    return Done;
}

} // namespace

Command defineTagScore(CLI::App& app) {
    const auto arguments = std::make_shared<TagScoreArguments>();
    app.add_option("FILE", arguments->file,
                   "A token on each line, ending in its gold and its predicted tag; - for standard input")
        ->required();
    app.add_option("--gold", arguments->gold, "The gold tags, if they are in a file of their own")
        ->type_name("FILE");
    defineTagArguments(app, *arguments, "Print the scores as one JSON object");
    return [arguments] { return scoreTags(*arguments); };
}

} // namespace loupe
