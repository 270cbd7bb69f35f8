#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/batch/batch_json.h"
#include "core/jobs/batch/batch_loss.h"

namespace loupe {
namespace {

std::string describeSequence(const CheckedBatch& checked) {
    const Batch& batch = checked.batch;
    const auto [shortest, longest] = std::ranges::minmax(batch.lengths());
    const std::string training =
        batch.labels.empty() ? "" : ", " + describeTraining(checked.trainedTokens(), checked.tokens());
    return fmt::format("{} of {} to {} steps, {:.1f}% padding{}", formatCount(batch.rows(), "row"), shortest,
                       longest, 100 * batch.paddingFraction(), training);
}

void printCheck(const BatchCheck& check, bool listsAssumptions) {
    const std::vector<CheckedBatch>& sequences = check.sequences;
    const bool hasSeveral = sequences.size() > 1;
    printLine(fmt::format("{}: {}{}", printable(sequences.front().batch.name),
                          hasSeveral ? "" : describeSequence(sequences.front()) + ", ",
                          describeFindings(sequences)));
    for (const CheckedBatch& checked : std::span(sequences).first(hasSeveral ? sequences.size() : 0)) {
        printLine(fmt::format("  {}: {}", printable(checked.batch.idsName), describeSequence(checked)));
    }
    if (check.loss) {
        printLine("  " + describeLoss(check));
    }
    bool needsGap = listsAssumptions;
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
    if (listsAssumptions) {
        printLine("\n  Assumed (the option of the same name overrides each):");
        printAssumptions(check.assumptions, "    ");
        for (const std::string& hint : hintsOf(check)) {
            printLine("  Hint: " + hint);
        }
    }
    if (needsGap) {
        printLine();
    }
}

} // namespace

ExitStatus batchCheckInTerminal(const BatchRequest& request, bool asJson) {
    if (!request.model.empty()) {
        startEngine();
    }
    const Progress progress = terminalProgress();
    const BatchResult result = run(request, {}, progress);
    if (result.failure) {
        throw Error(*result.failure);
    }
    printWarnings(result.warnings());
    ExitStatus status = Done;
    std::vector<std::string> earlierGuesses;
    for (std::int64_t index = 0; index < result.batchCount(); ++index) {
        BatchCheck check = checkBatchAt(result, index, progress);
        if (result.model && !check.failure) {
            try {
                addLosses(result, index, check, progress);
            } catch (const Error& error) {
                printError(error); // its faults are still worth having, and often tell why
                status = BadInput;
            }
        }
        if (check.failure) {
            printError(*check.failure);
            status = BadInput;
            continue;
        }
        printWarnings(check.warnings);
        std::vector<std::string> guesses;
        std::ranges::transform(check.assumptions, std::back_inserter(guesses), &Assumption::value);
        if (asJson) {
            printJson(jsonOf(check));
        } else {
            printCheck(check, guesses != earlierGuesses);
        }
        earlierGuesses = guesses;
        if (std::ranges::any_of(check.sequences, &CheckedBatch::hasFault)) {
            status = std::max(status, CheckFoundSomething);
        }
    }
    return status;
}

} // namespace loupe
