#include "app/choice_options.h"
#include "app/tag.h"
#include "app/text_input.h"
#include "core/base/text.h"
#include "core/io/hub.h"
#include "core/tagging/exports.h"
#include "core/tagging/taggers/tagger.h"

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

void printTagged(const TaggedText& tagged, const TagRunArguments& arguments,
                 const std::vector<std::string>& warnings) {
    const SpanMode mode = tagged.modeFor(arguments.isStrict);
    for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
        if (arguments.json) {
            printJson({{"text", tagged.textOf(sentence)},
                       {"segments", segmentsJson(tagged, sentence, tagged.predicted, mode)},
                       {"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
                       {"mode", kSpanModeNames.at(static_cast<std::size_t>(mode))},
                       {"warnings", warnings}});
        } else {
            printLine(sentenceWithSpans(tagged, sentence, mode));
        }
    }
}

ExitStatus runTagModel(const TagRunArguments& arguments) {
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    const TextFile file = readText(sourceOrSentence(arguments.text, warnings));
    const Tagger tagger =
        openTagger(locateLanguageModel(arguments.model, progress, warnings), arguments.device, progress);
    refuseBadOutput(arguments, tagger.files);
    refuseBadOutput(arguments, {arguments.text});
    warnings.insert(warnings.end(), tagger.warnings.begin(), tagger.warnings.end());
    printWarnings(warnings);
    const std::vector<std::string_view> lines = linesOf(file);
    for (auto first = lines.begin(), last = first; first != lines.end(); first = last) {
        for (std::size_t bytes = 0;
             last != lines.end() && (bytes < kBytesTaggedAtOnce || !arguments.output.empty());) {
            bytes += last++->size();
        }
        Assumptions assumptions(arguments.overrides);
        const auto tagged = std::make_shared<const TaggedText>(
            runTagger(tagger, {first, last}, arguments.isConstrained, assumptions, progress));
        if (!arguments.output.empty()) {
            exportTagging(reviewTagging(tagged, arguments.isStrict, progress), {}, arguments.output,
                          progress);
        }
        printTagged(*tagged, arguments, warnings);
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
    addDeviceOption(app, arguments->device);
    defineTagArguments(app, *arguments, "Print one JSON object for each line");
    return [arguments] { return runTagModel(*arguments); };
}

} // namespace loupe
