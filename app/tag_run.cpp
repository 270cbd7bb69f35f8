#include "app/assumed.h"
#include "app/choice_options.h"
#include "app/engine_start.h"
#include "app/tag.h"
#include "app/text_input.h"
#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/tagging/exports.h"
#include "core/tagging/tagger.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

/// Keeps memory flat, as every character has a score for each tag.
constexpr std::size_t kBytesTaggedAtOnce = 200'000;

struct TagRunArguments : TagArguments {
    std::string model;
    std::string text;
    Device device = Device::Auto;
    bool isConstrained = false;
};

TextSource sourceOrSentence(const std::string& argument, std::vector<std::string>& warnings) {
    const bool isSentence =
        std::ranges::any_of(argument, [](unsigned char byte) { return byte == ' ' || byte >= 0x80; }) &&
        !contains(argument, "/") && !lowerCase(argument).ends_with(".txt") &&
        stampOf(argument) == FileStamp();
    if (isSentence) {
        warnings.push_back(fmt::format("There is no file {}, so it was tagged as text.", inQuotes(argument)));
    }
    TextSource source = isSentence ? TextSource{"the text", argument} : textSourceFor(argument);
    source.format = TextFormat::Lines;
    return source;
}

void printTagged(const TaggedText& tagged, const TagRunArguments& arguments, const Assumptions& assumptions,
                 const std::vector<std::string>& warnings) {
    const SpanMode mode = tagged.modeFor(arguments.isStrict);
    for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
        if (arguments.json) {
            JsonLine line{{"text", tagged.textOf(sentence)},
                          {"segments", segmentsJson(tagged, sentence, tagged.predicted, mode)},
                          {"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
                          {"mode", kSpanModeNames.at(static_cast<std::size_t>(mode))},
                          {"warnings", warnings}};
            addAssumptions(assumptions.all(), line);
            printJson(line);
        } else {
            printLine(sentenceWithSpans(tagged, sentence, mode));
        }
    }
}

/// On standard error, since standard output has a line for each text.
void printCrfGuesses(const Assumptions& assumptions) {
    for (const Assumption& each : assumptions.all()) {
        if (each.source == Source::Guess && (each.name == "layout" || each.name == "direction")) {
            printWarnings({fmt::format("The CRF's {0} is guessed to be {1}: {2}. --{0} sets it.", each.name,
                                       each.value, each.reason)});
        }
    }
}

ExitStatus runTagModel(const TagRunArguments& arguments) {
    startEngine();
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    const TextFile file = readText(sourceOrSentence(arguments.text, warnings));
    const Tagger tagger =
        openTagger(locateLanguageModel(arguments.model, progress, warnings), arguments.device, progress);
    refuseBadOutput(arguments, tagger.files);
    refuseBadOutput(arguments, {arguments.text});

    const std::vector<std::string_view> lines = linesOf(file);
    for (auto first = lines.begin(), last = first; first != lines.end(); first = last) {
        for (std::size_t bytes = 0;
             last != lines.end() && (bytes < kBytesTaggedAtOnce || !arguments.output.empty());) {
            bytes += last++->size();
        }
        Assumptions assumptions(arguments.overrides);
        const auto tagged = std::make_shared<const TaggedText>(
            runTagger(tagger, {first, last}, arguments.isConstrained, assumptions, progress));
        if (first == lines.begin()) {
            blaming(arguments.model, [&] { assumptions.refuseUnusedOverrides(); });
            warnings.insert(warnings.end(), tagged->warnings.begin(), tagged->warnings.end());
            printWarnings(warnings);
            printCrfGuesses(assumptions);
        }
        if (!arguments.output.empty()) {
            exportTagging(reviewTagging(tagged, arguments.isStrict, progress), {}, arguments.output,
                          progress);
        }
        printTagged(*tagged, arguments, assumptions, warnings);
    }
    return Done;
}

} // namespace

Command defineTagRun(CLI::App& app) {
    const auto arguments = std::make_shared<TagRunArguments>();
    app.add_option("MODEL", arguments->model,
                   "The folder of a BERT token classifier or of a LAC model, or hf:ORG/NAME")
        ->required();
    app.add_option("TEXT", arguments->text, "A file with a text on each line; - for standard input")
        ->required();
    app.add_flag("--constrain", arguments->isConstrained, "Allow only the scheme's moves");
    addOverride(app, arguments->overrides, "layout", "pytorch-crf|allennlp|flair|paddle",
                "How a BERT's CRF stores its transitions");
    addOverride(app, arguments->overrides, "direction", "from-to|to-from", "The axes of a square matrix");
    addDeviceOption(app, arguments->device);
    defineTagArguments(app, *arguments, "Print one JSON object for each line");
    return [arguments] { return runTagModel(*arguments); };
}

} // namespace loupe
