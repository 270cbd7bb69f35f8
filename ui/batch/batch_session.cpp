#include "ui/batch/batch_session.h"

#include "core/base/lists.h"
#include "core/jobs/batch/batch_loss.h"

namespace loupe {
namespace {

ShownBatch batchToShow(const BatchRequest& request, const ShownBatch& earlier, const Progress& progress,
                       const BatchSession::ShowPartial& showPartial) {
    ShownBatch result{run(request, earlier, progress)};
    result.allWarnings = result.warnings();
    if (result.batchCount() == 0) {
        return result;
    }
    if (result.collator) {
        result.report = result.collator == earlier.collator
                            ? earlier.report
                            : std::make_shared<PaddingReport>(reportPadding(*result.collator, progress));
    }
    result.request.index = std::min(request.index, result.batchCount() - 1);
    BatchCheck check = checkBatchAt(result, result.request.index, progress);
    result.failure = check.failure ? check.failure : result.failure;
    result.assumptions = check.assumptions;
    append(result.allWarnings, check.warnings);
    if (check.failure) {
        return result;
    }
    std::ranges::for_each(check.sequences, markCells);
    if (result.model) {
        result.checked = std::make_shared<std::vector<CheckedBatch>>(check.sequences);
        showPartial(result); // the faults do not wait for the model
        try {
            check.warnings.clear();
            addLosses(result, result.request.index, check, progress);
            append(result.allWarnings, check.warnings);
        } catch (const Error& error) {
            result.failure = error;
        }
        std::ranges::for_each(check.sequences, markCells); // a target may have been added
    }
    result.checked = std::make_shared<std::vector<CheckedBatch>>(std::move(check.sequences));
    return result;
}

std::string verdictOn(const BatchCheck& check) {
    if (check.failure) {
        return check.failure->cause();
    }
    std::vector<std::string_view> titles;
    for (const CheckedBatch& checked : check.sequences) {
        for (const Fault& fault : checked.faults) {
            if (!fault.isCaution && std::ranges::count(titles, fault.kind->title) == 0) {
                titles.push_back(fault.kind->title);
            }
        }
    }
    return fmt::format("{}", fmt::join(titles, "; "));
}

} // namespace

BatchSession::BatchSession(JobRunner& runner)
    : Session(runner, batchToShow),
      m_surveying(runner, {.failed = [this](const Error& error) { emit failed(error); }}) {}

void BatchSession::replaced(const ShownBatch& earlier) {
    if (earlier.saved == result().saved && earlier.tokenizer == result().tokenizer &&
        earlier.stops == result().stops && earlier.request.overrides == result().request.overrides) {
        return;
    }
    m_verdicts.clear();
    m_surveying.abandon();
    emit surveyed();
    if (!result().saved || result().saved->size() < 2) {
        return;
    }
    BatchResult savedOnly = result();
    savedOnly.request.isBuilding = false;
    m_surveying.start(
        [result = savedOnly](const Progress& progress) {
            std::vector<std::string> verdicts;
            while (verdicts.size() < result.saved->size()) {
                progress.report("Checking every batch", verdicts.size(), result.saved->size());
                verdicts.push_back(verdictOn(checkBatchAt(result, std::ssize(verdicts), progress)));
            }
            return verdicts;
        },
        [this](std::vector<std::string> verdicts) {
            m_verdicts = std::move(verdicts);
            emit surveyed();
            const auto faulty = std::ranges::find_if_not(m_verdicts, &std::string::empty);
            if (!request().isBuilding && request().index == 0 && faulty != m_verdicts.end() &&
                faulty != m_verdicts.begin()) {
                change([&](BatchRequest& wanted) { wanted.index = faulty - m_verdicts.begin(); });
            }
        });
}

} // namespace loupe
