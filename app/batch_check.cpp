#include "app/assumed.h"
#include "app/batch.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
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

void printCheckJson(const Batch& batch, const std::vector<Fault>& faults,
                    const std::vector<Assumption>& assumptions) {
    JsonLine result{
        {"batch", printable(batch.name)},
        {"layout", std::array{"padded", "flat", "packed-sequence"}.at(static_cast<std::size_t>(batch.form))},
        {"lengths", batch.lengths()},
        {"pad_id", batch.padId ? JsonLine(*batch.padId) : JsonLine()},
        {"pad_side", kPadSideNames.at(static_cast<std::size_t>(batch.padSide))},
        {"padding_fraction", batch.paddingFraction()},
        {"faults", JsonLine::array()},
        {"hints", hintsFor(batch)}};
    for (const Fault& fault : faults) {
        result["faults"].push_back(
            {{"id", fault.kind->id}, {"rows", fault.rows}, {"message", fault.message()}});
    }
    addAssumptions(assumptions, result);
    result["warnings"] = batch.warnings;
    printJson(result);
}

void printCheck(const Batch& batch, const std::vector<Fault>& faults,
                const std::vector<Assumption>& assumptions) {
    const bool showsGuesses = !assumptions.empty();
    const Integers lengths = batch.lengths();
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    printLine(fmt::format("{}: {} of {} to {} steps, {:.1f}% padding, {}", printable(batch.name),
                          formatCount(batch.rows(), "row"), shortest, longest, 100 * batch.paddingFraction(),
                          faults.empty() ? "no fault" : formatCount(std::ssize(faults), "fault")));
    for (const Fault& fault : faults) {
        printLine(
            fmt::format("\n  {}: {} ({})", fault.kind->id, fault.kind->title, describeRows(fault.rows)));
        printLine(fmt::format("    {}\n    Why it hurts: {}\n    Usual fix: {}", fault.finding,
                              fault.kind->harm, fault.kind->remedy));
    }
    if (showsGuesses) {
        printLine("\n  Assumed (the option of the same name overrides each):");
        printAssumptions(assumptions, "    ");
        for (const std::string& hint : hintsFor(batch)) {
            printLine("  Hint: " + hint);
        }
    }
    if (showsGuesses || !faults.empty()) {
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
            Batch batch = readBatch(each, assumptions, tokenizer);
            for (const auto& [name, value] :
                 arguments.overrides) { // no error, as a list may mix padded and packed batches
                if (std::ranges::count(assumptions.all(), name, &Assumption::name) == 0) {
                    batch.warnings.push_back(fmt::format("{} has no use for --{}.", each.name, name));
                }
            }
            const std::vector<Fault> faults = findFaults(batch, progress);
            std::vector<std::string> guesses;
            std::ranges::transform(assumptions.all(), std::back_inserter(guesses), &Assumption::value);
            printWarnings(batch.warnings);
            arguments.json
                ? printCheckJson(batch, faults, assumptions.all())
                : printCheck(batch, faults,
                             std::exchange(guessed, guesses) != guesses ? assumptions.all()
                                                                        : std::vector<Assumption>());
            status = std::max(status, faults.empty() ? Done : CheckFoundSomething);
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
    for (const char* role : {"ids", "mask", "attention", "labels", "positions", "lengths", "offsets"}) {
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
