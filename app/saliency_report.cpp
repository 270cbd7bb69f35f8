#include "app/saliency_report.h"

#include "app/terminal.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

const char* sourceName(Source source) {
    if (source == Source::Guess) {
        return "guess";
    }
    return source == Source::Config ? "config" : "user";
}

JsonLine pathOrNull(const Path& path) {
    return path.empty() ? JsonLine() : JsonLine(path.string());
}

JsonLine explanationAsJson(const SaliencyModel& model, const SaliencyFiles& files, const SaliencyInput& input,
                           const Explanation& explanation) {
    JsonLine predictions = JsonLine::array();
    for (const auto& [index, label, probability] : explanation.predictions) {
        predictions.push_back({{"index", index}, {"label", label}, {"probability", probability}});
    }
    JsonLine guesses = JsonLine::array();
    JsonLine settings = JsonLine::object();
    for (const Assumption& assumption : model.assumptions) {
        if (input.photo || !isAboutPictures(assumption)) {
            settings[assumption.name] = {{"value", assumption.value},
                                         {"source", sourceName(assumption.source)}};
            if (assumption.source == Source::Guess) {
                guesses.push_back(
                    fmt::format("{}={} ({})", assumption.name, assumption.value, assumption.reason));
            }
        }
    }
    return {{"image", files.image.string()},
            {"architecture", model.classifier.architecture},
            {"device", deviceName(model.classifier.device)},
            {"method", explanation.method->id},
            {"target", explanation.target.index},
            {"target_label", explanation.target.label},
            {"layer", explanation.layer.empty() ? JsonLine() : JsonLine(explanation.layer)},
            {"predictions", predictions},
            {"assumptions", guesses},
            {"settings", settings},
            {"output", pathOrNull(files.picture)},
            {"raw", pathOrNull(files.raw)},
            {"seconds", explanation.seconds},
            {"logits", explanation.logits}};
}

void printExplanation(const SaliencyFiles& files, const Explanation& explanation) {
    printLine(printable(files.image.string()));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [index, label, probability] : explanation.predictions) {
        rows.push_back({fmt::format("{:.1f}%", 100 * probability), std::to_string(index), label});
    }
    printTable(rows, "rrl", "  ");
    printLine(printable(fmt::format(
        "  {} for {}{}, in {:.2f} s", explanation.method->title, inQuotes(explanation.target.label),
        explanation.layer.empty() ? "" : " at " + explanation.layer, explanation.seconds)));
    for (const Path& written : {files.picture, files.raw}) {
        if (!written.empty()) {
            printLine("  wrote " + printable(written.string()));
        }
    }
    printLine();
}

} // namespace

void reportExplanation(const SaliencyModel& model, const SaliencyFiles& files, const SaliencyInput& input,
                       const Explanation& explanation, bool asJson) {
    std::vector<std::string> warnings = input.photo ? input.photo->notes : std::vector<std::string>();
    warnings.insert(warnings.end(), explanation.warnings.begin(), explanation.warnings.end());
    for (const std::string& warning : warnings) {
        printWarnings({fmt::format("{}: {}", files.image.string(), warning)});
    }
    if (!asJson) {
        return printExplanation(files, explanation);
    }
    warnings.insert(warnings.begin(), model.warnings.begin(), model.warnings.end());
    JsonLine object = explanationAsJson(model, files, input, explanation);
    object["warnings"] = warnings;
    printJson(object);
}

void reportModel(const SaliencyModel& model, bool nothingWritten) {
    const Classifier& classifier = model.classifier;
    printLine(fmt::format("{}: {}, {}, on {}. Change any of these with --assume NAME=VALUE:",
                          classifier.architecture, formatCount(classifier.classCount(), "class", "classes"),
                          formatCount(classifier.parameters, "parameter"), deviceName(classifier.device)));
    std::vector<std::vector<std::string>> rows;
    for (const Assumption& assumption : model.assumptions) {
        rows.push_back({assumption.name + "=" + assumption.value,
                        (assumption.source == Source::Guess ? "a guess: " : "") + assumption.reason});
    }
    printTable(rows, "ll", "  ");
    if (nothingWritten) {
        printLine("\nAdd -o OUT.png to save the picture with its map.");
    }
}

} // namespace loupe
