#include "app/assumed.h"
#include "app/tag.h"
#include "app/text_input.h"
#include "core/base/text.h"
#include "core/tagging/exports.h"
#include "core/tagging/reading/tag_file.h"
#include "core/tagging/reading/tag_list.h"
#include "core/tagging/tagger_comparison.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct TagScoreArguments : TagArguments {
    std::vector<std::string> files;
    std::string gold;
    std::string tags;
    BootstrapOptions bootstrap;
    std::size_t differences = 5;
};

struct ScoredFiles {
    std::vector<ScoredTagger> systems;
    std::vector<std::vector<Assumption>> assumptions;
    std::optional<TaggerComparison> comparison;
    std::vector<std::string> warnings; ///< about them all
};

ScoredFiles scoreFiles(const TagScoreArguments& arguments, const Progress& progress) {
    const auto gold = arguments.gold.empty() ? std::nullopt : std::optional(textSourceFor(arguments.gold));
    const std::vector<std::string> tags =
        arguments.tags.empty() ? std::vector<std::string>() : readTagList(arguments.tags);
    ScoredFiles scored;
    for (const std::string& name : taggerNames(arguments.files)) {
        const std::string& file = arguments.files[scored.systems.size()];
        Assumptions assumptions(arguments.overrides);
        const auto tagged = std::make_shared<const TaggedText>(
            readTagFile(textSourceFor(file), gold, assumptions, progress, tags));
        if (tagged->gold.empty()) {
            throw Error("it lacks either gold or predicted tags: " +
                            std::ranges::find(assumptions.all(), "gold-column", &Assumption::name)->reason,
                        "Name the gold file with --gold, or choose with --gold-column and --pred-column.",
                        file);
        }
        scored.systems.push_back({name, tagged, scoreSpans(*tagged, arguments.isStrict, progress)});
        scored.assumptions.push_back(assumptions.all());
    }
    if (const std::string why = whyNotComparable(scored.systems); !why.empty()) {
        scored.warnings.push_back(why);
    } else if (scored.systems.size() > 1) {
        scored.comparison = compareTaggers(scored.systems, arguments.bootstrap, progress);
        scored.warnings = scored.comparison->warnings;
    }
    return scored;
}

void printScoredJson(const ScoredFiles& scored, std::size_t system, const std::string& file) {
    const ScoredTagger& own = scored.systems[system];
    JsonLine result{{"file", file}};
    result.update(spanScoresJson(*own.tagged, own.scores));
    if (scored.comparison) {
        const Resampled& resampled = scored.comparison->resampled[system];
        result["micro"].update({{"mean", resampled.mean},
                                {"ci", resampled.halfWidth},
                                {"p_value", resampled.pValue ? JsonLine(*resampled.pValue) : JsonLine()},
                                {"identical", resampled.identical}});
        result["differing"] = JsonLine::array();
        for (const std::int64_t sentence : scored.comparison->differing[system]) {
            result["differing"].push_back(sentence + 1);
        }
    }
    addAssumptions(scored.assumptions[system], result);
    result["warnings"] = own.scores.warnings;
    std::ranges::copy(scored.warnings, std::back_inserter(result["warnings"]));
    printJson(result);
}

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

void printScored(const ScoredFiles& scored, std::size_t differences) {
    for (std::size_t system = 0; system < scored.systems.size(); ++system) {
        if (scored.systems.size() > 1) {
            printLine((system > 0 ? "\n" : "") + scored.systems[system].name);
        }
        printSpanScores(*scored.systems[system].tagged, scored.systems[system].scores);
        const std::vector<Assumption>& picked = scored.assumptions[system];
        const auto valueOf = [&](const char* name) {
            return printable(std::ranges::find(picked, name, &Assumption::name)->value);
        };
        printLine(fmt::format("Columns: {} is gold, and {} is predicted", valueOf("gold-column"),
                              valueOf("pred-column")));
    }
    if (scored.comparison) {
        printLine();
        printSideBySide(scored.systems, *scored.comparison);
        for (std::size_t system = 1; system < scored.systems.size(); ++system) {
            printLine("\n" + scored.comparison->verdicts[system]);
            printDifferences(scored.systems[0], scored.systems[system], scored.comparison->differing[system],
                             differences);
        }
    }
}

ExitStatus scoreTags(const TagScoreArguments& arguments) {
    refuseBadOutput(arguments, {arguments.files.front(), arguments.gold, arguments.tags});
    if (!arguments.output.empty() && arguments.files.size() > 1) {
        throw Error("it holds the sentences of one file", "Export each file by itself.", arguments.output);
    }
    const Progress progress = terminalProgress();
    const ScoredFiles scored = scoreFiles(arguments, progress);
    if (!arguments.output.empty()) {
        exportTagging(reviewTagging(scored.systems.front().tagged, arguments.isStrict, progress), {},
                      arguments.output, progress);
    }
    printWarnings(scored.warnings);
    for (std::size_t system = 0; system < scored.systems.size(); ++system) {
        printWarnings(scored.systems[system].scores.warnings);
        if (arguments.json) {
            printScoredJson(scored, system, arguments.files[system]);
        }
    }
    if (!arguments.json) {
        printScored(scored, arguments.differences);
    }
    return Done;
}

} // namespace

Command defineTagScore(CLI::App& app) {
    const auto arguments = std::make_shared<TagScoreArguments>();
    app.add_option("FILE", arguments->files,
                   "A system's tags: columns, CoNLL-U or JSONL; - for standard input. Several are compared")
        ->required();
    app.add_option("--gold", arguments->gold, "The gold tags, if they are in a file of their own")
        ->type_name("FILE");
    addOverride(app, arguments->overrides, "gold-column", "NAME|N", "Where the gold tags are");
    addOverride(app, arguments->overrides, "pred-column", "NAME|N", "Where the predicted tags are");
    app.add_option("--tags", arguments->tags, "The names of tags that stand as numbers, in their order")
        ->type_name("A,B,...|FILE");
    app.add_option("--bootstrap", arguments->bootstrap.resamples,
                   "Resamples, to test each file against the first")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str();
    app.add_option("--seed", arguments->bootstrap.seed, "Of the resamples")->capture_default_str();
    app.add_option("--differences", arguments->differences,
                   "How many sentences to list in which two files differ")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    defineTagArguments(app, *arguments, "Print one JSON object for each file");
    return [arguments] { return scoreTags(*arguments); };
}

} // namespace loupe
