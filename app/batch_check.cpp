#include "app/assumed.h"
#include "app/batch.h"
#include "core/batch/batch.h"
#include "core/batch/checks/checked_batch.h"
#include "core/batch/reading/read_batch.h"
#include "core/batch/reading/saved_batches.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct BatchCheckArguments {
    std::vector<std::string> files;
    std::string vocabulary;
    Overrides overrides;
    bool json = false;
};

using CheckedSequences = std::vector<CheckedBatch>;

JsonLine sequenceJson(const CheckedBatch& checked) {
    const Batch& batch = checked.batch;
    return {
        {"tensor", printable(batch.idsName)},
        {"layout", std::array{"padded", "flat", "packed-sequence"}.at(static_cast<std::size_t>(batch.form))},
        {"lengths", batch.lengths()},
        {"pad_id", batch.padId ? JsonLine(*batch.padId) : JsonLine()},
        {"pad_side", kPadSideNames.at(static_cast<std::size_t>(batch.padSide))},
        {"padding_fraction", batch.paddingFraction()},
        {"trained_tokens", batch.labels.empty() ? JsonLine() : JsonLine(checked.trainedTokens())}};
}

std::vector<std::string> allHints(const CheckedSequences& sequences) {
    std::vector<std::string> hints;
    for (const CheckedBatch& checked : sequences) {
        std::ranges::copy_if(checked.hints, std::back_inserter(hints),
                             [&](const std::string& hint) { return std::ranges::count(hints, hint) == 0; });
    }
    return hints;
}

void printCheckJson(const CheckedSequences& sequences, const std::vector<Assumption>& assumptions) {
    const Batch& first = sequences.front().batch;
    JsonLine result{{"batch", printable(first.name)}};
    result.update(sequenceJson(sequences.front()));
    result["faults"] = result["cautions"] = JsonLine::array();
    std::optional<std::int64_t> trained;
    for (const CheckedBatch& checked : sequences) {
        result["sequences"].push_back(sequenceJson(checked));
        trained = checked.batch.labels.empty() ? trained : trained.value_or(0) + checked.trainedTokens();
        for (const Fault& fault : checked.faults) {
            result[fault.isCaution ? "cautions" : "faults"].push_back({{"id", fault.kind->id},
                                                                       {"tensor", printable(fault.tensor)},
                                                                       {"rows", fault.rows},
                                                                       {"message", fault.message()}});
        }
    }
    result["trained_tokens"] = trained ? JsonLine(*trained) : JsonLine();
    result["hints"] = allHints(sequences);
    addAssumptions(assumptions, result);
    result["warnings"] = first.warnings;
    printJson(result);
}

std::string describeSequence(const CheckedBatch& checked) {
    const Batch& batch = checked.batch;
    const auto [shortest, longest] = std::ranges::minmax(batch.lengths());
    const std::string training =
        batch.labels.empty() ? "" : ", " + describeTraining(checked.trainedTokens(), checked.tokens());
    return fmt::format("{} of {} to {} steps, {:.1f}% padding{}", formatCount(batch.rows(), "row"), shortest,
                       longest, 100 * batch.paddingFraction(), training);
}

void printCheck(const CheckedSequences& sequences, const std::vector<Assumption>& assumptions) {
    const bool hasSeveral = sequences.size() > 1;
    printLine(fmt::format("{}: {}{}", printable(sequences.front().batch.name),
                          hasSeveral ? "" : describeSequence(sequences.front()) + ", ",
                          describeFindings(sequences)));
    for (const CheckedBatch& checked : std::span(sequences).first(hasSeveral ? sequences.size() : 0)) {
        printLine(fmt::format("  {}: {}", printable(checked.batch.idsName), describeSequence(checked)));
    }
    bool needsGap = !assumptions.empty();
    for (const CheckedBatch& checked : sequences) {
        for (const Fault& fault : checked.faults) {
            printLine(fmt::format("\n  {}{}: {} ({}{})", fault.isCaution ? "Caution, " : "", fault.kind->id,
                                  fault.kind->title, hasSeveral ? printable(fault.tensor) + ", " : "",
                                  describeRows(fault.rows)));
            printLine(fmt::format("    {}\n    Why it hurts: {}\n    Usual fix: {}", fault.finding,
                                  fault.kind->harm, fault.kind->remedy));
            needsGap = true;
        }
    }
    if (!assumptions.empty()) {
        printLine("\n  Assumed (the option of the same name overrides each):");
        printAssumptions(assumptions, "    ");
        for (const std::string& hint : allHints(sequences)) {
            printLine("  Hint: " + hint);
        }
    }
    if (needsGap) {
        printLine();
    }
}

ExitStatus checkBatches(const BatchCheckArguments& arguments) {
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    const auto tokenizer = tokenizerNamed(arguments.vocabulary, progress, warnings);
    printWarnings(warnings);
    const std::vector<SavedBatch> saved =
        openBatches({arguments.files.begin(), arguments.files.end()}, progress);
    ExitStatus status = Done;
    std::vector<std::string> guessed;
    for (const SavedBatch& each : saved) {
        try {
            Assumptions assumptions(arguments.overrides);
            CheckedSequences sequences = checkBatch(readBatch(each, assumptions, tokenizer), progress);
            Batch& batch = sequences.front().batch;
            for (const auto& [name, value] :
                 arguments.overrides) { // no error, as a list may mix padded and packed batches
                if (std::ranges::count(assumptions.all(), name, &Assumption::name) == 0) {
                    batch.warnings.push_back(fmt::format("{} has no use for --{}.", each.name, name));
                }
            }

            std::vector<std::string> guesses;
            std::ranges::transform(assumptions.all(), std::back_inserter(guesses), &Assumption::value);
            printWarnings(batch.warnings);
            if (arguments.json) {
                printCheckJson(sequences, assumptions.all());
            } else {
                printCheck(sequences, std::exchange(guessed, guesses) != guesses ? assumptions.all()
                                                                                 : std::vector<Assumption>());
            }
            status = std::max(
                status, std::ranges::any_of(sequences, &CheckedBatch::hasFault) ? CheckFoundSomething : Done);
        } catch (const Error& error) {
            printError(error);
            status = BadInput;
        }
    }
    return status;
}

} // namespace

Command defineBatchCheck(CLI::App& app) {
    const auto arguments = std::make_shared<BatchCheckArguments>();
    app.add_option("FILE", arguments->files,
                   "A saved batch, a list of batches or samples, or a folder of them")
        ->required();
    app.add_option("--vocab", arguments->vocabulary, kVocabularyHelp)->type_name("FILE|MODEL");
    app.add_flag("--json", arguments->json, "Print one JSON object for each batch");
    for (const char* role :
         {"ids", "mask", "attention", "labels", "loss-mask", "positions", "lengths", "offsets"}) {
        addOverride(app, arguments->overrides, role, "NAME|none",
                    role == std::string_view("attention") ? "The [T, T] mask"
                                                          : "The tensor that has this role");
    }
    addOverride(app, arguments->overrides, "pad-id", "N|none", "The id that fills the rows");
    addOverride(app, arguments->overrides, "pad-side", "left|right|none", "Where it lies");
    addOverride(app, arguments->overrides, "polarity", "1-keeps|1-hides|additive",
                "What the mask's values mean");
    addOverride(app, arguments->overrides, "attention-polarity", "1-keeps|1-hides|additive",
                "The same for a [T, T] mask beside it");
    addOverride(app, arguments->overrides, "first-axis", "batch|time",
                "What the first axis of the ids counts");
    addOverride(app, arguments->overrides, "ignored-label", "N", "The label that has no loss");
    return [arguments] { return checkBatches(*arguments); };
}

} // namespace loupe
