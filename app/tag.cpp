#include "app/tag.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/tagging/exports.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace loupe {

void defineTagArguments(CLI::App& app, TagArguments& arguments, const char* jsonHelp) {
    app.add_option_function<std::string>(
           "--scheme",
           [&arguments](const std::string& name) {
               const std::map<std::string, std::string> others{
                   {"bio", "IOB2"}, {"bioes", "IOBES"}, {"bioul", "BILOU"}, {"bmeso", "BMES"}};
               const auto other = others.find(lowerCase(name));
               arguments.overrides["scheme"] = other == others.end() ? name : other->second;
           },
           "By default from the tags")
        ->type_name("IOB1|IOB2|IOE1|IOE2|IOBES|BILOU|BMES|IO|none");
    app.add_flag("--strict", arguments.isStrict, "Drop ill-formed spans, which are otherwise repaired");
    app.add_option("-o,--output", arguments.output, "The tagged sentences")
        ->type_name("OUT.conll|.jsonl|.html");
    app.add_flag("--json", arguments.json, jsonHelp);
}

void refuseBadOutput(const TagArguments& arguments, const std::vector<Path>& inputs) {
    if (!arguments.output.empty()) {
        refuseToOverwrite(inputs, {arguments.output});
        refuseTaggingOutput(arguments.output);
    }
}

JsonLine spanScoresJson(const TaggedText& tagged, const SpanScores& scores) {
    const auto measured = [](SpanMeasures measures, std::int64_t support) {
        return JsonLine{
            {"p", measures.precision}, {"r", measures.recall}, {"f", measures.f}, {"support", support}};
    };
    JsonLine result{{"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
                    {"suffix", tagged.tags.markerIsLast},
                    {"mode", kSpanModeNames.at(static_cast<std::size_t>(scores.mode))},
                    {"sentences", tagged.size()},
                    {"tokens", scores.tokens},
                    {"accuracy", scores.accuracy},
                    {"gold", scores.total.gold},
                    {"predicted", scores.total.predicted},
                    {"correct", scores.total.correct},
                    {"micro", measured(scores.total.measures(), scores.total.gold)},
                    {"macro", measured(scores.macro, scores.total.gold)},
                    {"types", JsonLine::object()}};
    for (const auto& [type, counts] : scores.types) {
        (result["types"][tagged.typeName(type)] = measured(counts.measures(), counts.gold))
            .update({{"gold", counts.gold}, {"predicted", counts.predicted}, {"correct", counts.correct}});
    }
    result["errors"] = {{"missed", scores.outcomes[1]},
                        {"spurious", scores.outcomes[2]},
                        {"wrong_type", scores.outcomes[3]},
                        {"wrong_boundary", scores.outcomes[4]},
                        {"ill_formed", scores.illFormedPredictions}};
    return result;
}

void printSpanScores(const TaggedText& tagged, const SpanScores& scores) {
    printLine(fmt::format("{}, {}: {} with {}, accuracy {:.2f}", tagged.tags.schemeTitle(),
                          kSpanModeNames.at(static_cast<std::size_t>(scores.mode)),
                          formatCount(tagged.size(), "sentence"), formatCount(scores.tokens, "token"),
                          100 * scores.accuracy));
    printTable(scoreRows(tagged, scores), "lrrrrrr", "  ");
    printLine(
        fmt::format("Errors: {} missed, {} spurious, {} of the wrong type, {} with a wrong boundary; {}",
                    scores.outcomes[1], scores.outcomes[2], scores.outcomes[3], scores.outcomes[4],
                    formatCount(scores.illFormedPredictions, "ill-formed tag")));
}

std::string sentenceWithSpans(const TaggedText& tagged, std::int64_t sentence, SpanMode mode,
                              std::vector<TagId> TaggedText::* side) {
    const std::span<const TagId> path = tagged.of(tagged.*side, sentence);
    std::vector<std::string> parts;
    if (tagged.tokens.empty()) {
        std::ranges::transform(path, std::back_inserter(parts),
                               [&](TagId tag) { return tagged.tags[tag].name; });
        return printable(fmt::format("{}", fmt::join(parts, " ")));
    }
    const std::span<const TextRun> tokens = tagged.of(tagged.tokens, sentence);
    std::uint32_t done = tagged.sentences[sentence].begin;
    for (const TagSpan span : spansOf(path, tagged.tags, mode)) {
        const std::string text = tagged.textOf(sentence, span.begin, span.end);
        const float confidence = tagged.confidenceOf(tagged.of(tagged.confidence, sentence), span);
        const std::string label = tagged.typeName(span.type) +
                                  (std::isnan(confidence) ? "" : fmt::format(":{:.0f}%", 100 * confidence));
        parts.emplace_back(mode == SpanMode::Words && !parts.empty()
                               ? " "
                               : tagged.view({done, std::max(done, tokens[span.begin].begin)}));
        parts.push_back(mode == SpanMode::Words ? fmt::format("{}/{}", text, label)
                                                : fmt::format("[{}]({})", text, label));
        done = tokens[span.end - 1].end;
    }
    return printable(
        fmt::format("{}{}", fmt::join(parts, ""), tagged.view({done, tagged.sentences[sentence].end})));
}

Command defineTag(CLI::App& app) {
    app.require_subcommand(1);
    CLI::App* decode =
        app.add_subcommand("decode", "Decode saved emissions and transitions, or tag ids, into spans");
    CLI::App* run = app.add_subcommand("run", "Tag or segment text with a model");
    CLI::App* score = app.add_subcommand("score", "Score predicted spans against gold ones, as seqeval does");
    return [decode, run, runDecode = defineTagDecode(*decode), runModel = defineTagRun(*run),
            runScore = defineTagScore(*score)] {
        return decode->parsed() ? runDecode() : run->parsed() ? runModel() : runScore();
    };
}

} // namespace loupe
