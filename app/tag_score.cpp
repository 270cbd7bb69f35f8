#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/tagged_sentences.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/tagging/tagging_json.h"

namespace loupe {
namespace {

void printSideBySide(std::span<const ScoredTagger> systems, const TaggerComparison& comparison) {
    const auto percent = [](double share) { return fmt::format("{:.2f}", 100 * share); };
    std::map<std::string, std::vector<std::string>> byType;
    std::vector<std::vector<std::string>> rows{{"F1"}};
    std::vector<std::vector<std::string>> totals{{"macro"}, {"micro"}, {"± 95%"}};
    for (std::size_t system = 0; system < systems.size(); ++system) {
        const SpanScores& scores = systems[system].scores;
        rows[0].push_back(systems[system].name);
        for (const auto& [type, counts] : scores.types) {
            byType.try_emplace(systems[system].tagged->typeName(type), systems.size(), "-")
                .first->second[system] = percent(counts.measures().f);
        }
        totals[0].push_back(percent(scores.macro.f));
        totals[1].push_back(percent(scores.total.measures().f));
        totals[2].push_back(percent(comparison.resampled[system].halfWidth));
    }
    for (auto& [type, cells] : byType) {
        cells.insert(cells.begin(), type);
        rows.push_back(cells);
    }
    rows.insert(rows.end(), totals.begin(), totals.end());
    printTable(rows, 'l' + std::string(systems.size(), 'r'), "  ");
}

void printDifferences(const ScoredTagger& first, const ScoredTagger& other, const Integers& sentences,
                      std::size_t most) {
    printLine(fmt::format("They differ in {} of {}{}", formatCount(std::ssize(sentences)),
                          formatCount(first.tagged->size(), "sentence"),
                          sentences.size() > most ? ". --differences lists more." : "."));
    for (const std::int64_t sentence : std::span(sentences).first(std::min(most, sentences.size()))) {
        printLine(fmt::format("\n  Sentence {}", sentence + 1));
        printTable(
            {{"gold", sentenceWithSpans(*first.tagged, sentence, first.scores.mode, &TaggedText::gold)},
             {first.name, sentenceWithSpans(*first.tagged, sentence, first.scores.mode)},
             {other.name, sentenceWithSpans(*other.tagged, sentence, other.scores.mode)}},
            "ll", "    ");
    }
}

void printScored(const TaggingResult& scored) {
    const std::vector<ScoredTagger>& systems = *scored.systems;
    for (std::size_t system = 0; system < systems.size(); ++system) {
        if (systems.size() > 1) {
            printLine((system > 0 ? "\n" : "") + systems[system].name);
        }
        printSpanScores(*systems[system].tagged, systems[system].scores);
        const std::vector<Assumption>& picked = scored.systemAssumptions[system].all();
        const auto valueOf = [&](const char* name) {
            return printable(std::ranges::find(picked, name, &Assumption::name)->value);
        };
        printLine(systems[system].model.empty()
                      ? fmt::format("Columns: {} is gold, and {} is predicted", valueOf("gold-column"),
                                    valueOf("pred-column"))
                      : fmt::format("Column {} is gold, and the model predicts", valueOf("gold-column")));
    }
    if (scored.comparison) {
        printLine();
        printSideBySide(systems, *scored.comparison);
        for (std::size_t system = 1; system < systems.size(); ++system) {
            printLine("\n" + scored.comparison->verdicts[system]);
            printDifferences(systems[0], systems[system], scored.comparison->differing[system],
                             scored.request.differences);
        }
    }
}

} // namespace

ExitStatus tagScoreInTerminal(const TaggingRequest& request, bool asJson) {
    if (!request.scoredModels.empty()) {
        startEngine();
    }
    const Progress progress = terminalProgress();
    const TaggingResult result = run(request, {}, progress);
    if (result.failure) {
        throw Error(*result.failure);
    }
    if (!result.systems) {
        throw lacksGold(request.systems.front(), result.assumptions);
    }
    writeOutput(result, progress);
    printWarnings(result.warnings);
    for (std::size_t system = 0; system < result.systems->size(); ++system) {
        printWarnings(result.systems->at(system).scores.warnings);
        if (asJson) {
            printJson(systemJson(result, system));
        }
    }
    if (!asJson) {
        printScored(result);
    }
    return Done;
}

} // namespace loupe
