#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/batch/batch_json.h"
#include "core/jobs/batch/batch_loss.h"

namespace loupe {
namespace {

void printFirstBatch(const Collator& collator) {
    constexpr std::int64_t kMostRowsShown = 8;
    constexpr std::int64_t kMostStepsShown = 12;
    const Batch batch = collator.build(0).batch;
    printLine(fmt::format("Batch 1 of {}: {} × {}, padded with {}", formatCount(collator.batchCount()),
                          batch.rows(), batch.width(), inQuotes(batch.spell(collator.pad()))));
    std::vector<std::vector<std::string>> rows(std::min(batch.rows(), kMostRowsShown));
    for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
        for (const std::int64_t id :
             batch.inRow(batch.ids, row).first(std::min(batch.width(), kMostStepsShown))) {
            rows[row].push_back(batch.spell(id));
        }
        rows[row].emplace_back(batch.width() > kMostStepsShown ? "…" : "");
    }
    printTable(rows, std::string(kMostStepsShown + 1, 'l'), "  ");
    printLine();
}

BatchCheck withLosses(const BatchResult& result, std::int64_t index, const Progress& progress) {
    BatchCheck check = checkBatchAt(result, index, progress);
    if (check.failure) {
        throw Error(*check.failure);
    }
    addLosses(result, index, check, progress);
    return check;
}

void printReport(const PaddingReport& report) {
    constexpr std::int64_t kWidestBar = 40;
    printLine(describeLengths(report));
    std::vector<std::vector<std::string>> rows;
    const std::int64_t fullest = std::ranges::max(report.histogram, {}, &PaddingReport::Bin::count).count;
    for (const PaddingReport::Bin& bin : report.histogram) {
        rows.push_back({bin.title(), formatCount(bin.count),
                        std::string(((bin.count * kWidestBar) + fullest - 1) / fullest, '#')});
    }
    printTable(rows, "rrl", "  ");
    printLine(describeTruncation(report));
    printLine("Share of padding:");
    rows.clear();
    for (const PaddingReport::Ordering& ordering : report.orderings) {
        rows.push_back(
            {std::string(ordering.title), fmt::format("{:.1f}%", 100 * ordering.padding), ordering.method});
    }
    printTable(rows, "lrl", "  ");
}

} // namespace

ExitStatus batchBuildInTerminal(const BatchRequest& request, bool asJson) {
    if (!request.model.empty()) {
        startEngine();
    }
    const Progress progress = terminalProgress();
    const BatchResult result = run(request, {}, progress);
    if (result.failure) {
        throw Error(*result.failure);
    }
    printWarnings(result.warnings());
    if (!asJson) {
        if (!request.reportsOnly) {
            printFirstBatch(*result.collator);
        }
        if (!request.reportsOnly && result.model) {
            printLine("Batch 1: " + describeLoss(withLosses(result, 0, progress)) + '\n');
        }
        printReport(reportPadding(*result.collator, progress));
    } else if (request.reportsOnly) {
        printJson(jsonOf(reportPadding(*result.collator, progress), result.warnings()));
    } else {
        for (std::int64_t index = 0; index < result.batchCount(); ++index) {
            progress.throwIfCancelled();
            JsonLine line = jsonOf(result, index);
            if (result.model) {
                addLossJson(withLosses(result, index, progress), line);
            }
            printJson(line);
        }
    }
    return Done;
}

} // namespace loupe
