#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/tagged_sentences.h"
#include "app/terminal.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/tagging/tagging_json.h"

namespace loupe {
namespace {

/// On standard error, since standard output has a line for each text.
void printCrfGuesses(const Assumptions& assumptions) {
    for (const Assumption& each : assumptions.all()) {
        if (each.source == Source::Guess && (each.name == "layout" || each.name == "direction")) {
            printWarnings({fmt::format("The CRF's {0} is guessed to be {1}: {2}. --{0} sets it.", each.name,
                                       each.value, each.reason)});
        }
    }
}

} // namespace

ExitStatus tagRunInTerminal(const TaggingRequest& given, bool asJson) {
    TaggingRequest request = given;
    request.runsOnce = true;
    startEngine();
    const Progress progress = terminalProgress();
    std::optional<std::vector<std::string>> warnings; // of the first part
    const auto printPart = [&](const TaggingResult& part) {
        const TaggedText& tagged = *part.tagged;
        if (!warnings) {
            blaming(request.model, [&] { part.assumptions.refuseUnusedOverrides(); });
            append(warnings.emplace(part.warnings), tagged.warnings);
            printWarnings(*warnings);
            printCrfGuesses(part.assumptions);
        }
        writeOutput(part, progress);
        for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
            if (asJson) {
                printJson(sentenceJson(part, sentence, *warnings));
            } else {
                printLine(sentenceWithSpans(tagged, sentence, tagged.modeFor(request.isStrict)));
            }
        }
    };
    if (const std::optional<Error> failure = run(request, {}, progress, printPart).failure) {
        throw Error(*failure);
    }
    return Done;
}

} // namespace loupe
