#include "ui/batch/batch_session.h"

#include "core/batch/reading/read_batch.h"
#include "core/hub/hub.h"
#include "ui/shell/file_set.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

CheckedSequences sharedCheck(std::vector<Batch> sequences, const Progress& progress) {
    std::vector<CheckedBatch> checked = checkBatch(std::move(sequences), progress);
    std::ranges::for_each(checked, markCells);
    return std::make_shared<std::vector<CheckedBatch>>(std::move(checked));
}

void checkSaved(BatchResult& result, const Progress& progress) {
    Assumptions assumptions(result.request.overrides);
    result.request.index = std::min(result.request.index, result.batchCount() - 1);
    try {
        result.checked = sharedCheck(
            readBatch(result.saved->at(result.request.index), assumptions, result.tokenizer), progress);
        std::ranges::copy(result.checked->front().batch.warnings, std::back_inserter(result.warnings));
    } catch (const Error& error) {
        result.failure = error;
    }
    result.assumptions = assumptions.all();
}

std::shared_ptr<const DataSet> readInputs(const BatchResult& result, const Progress& progress) {
    std::vector<TextSource> sources;
    for (const QString& input : result.request.inputs) {
        sources.push_back({input.toStdString()});
    }
    if (sources.empty()) {
        sources.push_back({"the text", result.request.typed.toStdString(), TextFormat::Lines});
    }
    return std::make_shared<DataSet>(
        readDataSet(sources, {result.tokenizer, result.request.column.toStdString()}, progress));
}

void buildRequested(BatchResult& result, const BatchResult& earlier, const Progress& progress) {
    BatchRequest& request = result.request;
    const BatchRequest& before = earlier.request;
    const bool isSameData = earlier.data && result.tokenizer == earlier.tokenizer &&
                            request.inputs == before.inputs && request.typed == before.typed &&
                            request.column == before.column;
    try {
        result.data = isSameData ? earlier.data : readInputs(result, progress);
        result.warnings.insert(result.warnings.end(), result.data->warnings.begin(),
                               result.data->warnings.end());
        const bool isSameCut = isSameData && earlier.report && request.options == before.options;
        result.collator =
            isSameCut ? earlier.collator : std::make_shared<Collator>(result.data, request.options);
        result.report = isSameCut
                            ? earlier.report
                            : std::make_shared<PaddingReport>(reportPadding(*result.collator, progress));
        request.index = std::min(request.index, result.batchCount() - 1);
        result.checked = sharedCheck({result.collator->build(request.index).batch}, progress);
    } catch (const Error& error) {
        result.failure = error;
    }
}

BatchResult resultOf(const BatchRequest& request, const BatchResult& earlier, const Progress& progress) {
    BatchResult result{request};
    if (!request.vocabulary.isEmpty()) {
        result.tokenizer =
            request.vocabulary == earlier.request.vocabulary
                ? earlier.tokenizer
                : openTokenizer(locateTokenizer(request.vocabulary.toStdString(), progress, result.warnings));
    }
    if (!request.saved.isEmpty()) {
        result.saved =
            request.saved == earlier.request.saved
                ? earlier.saved
                : std::make_shared<std::vector<SavedBatch>>(openBatches(pathsOf(request.saved), progress));
    }
    if (request.isBuilding && (!request.inputs.isEmpty() || !request.typed.trimmed().isEmpty())) {
        buildRequested(result, earlier, progress);
    } else if (!request.isBuilding && result.saved) {
        checkSaved(result, progress);
    }
    return result;
}

std::string verdictOn(const SavedBatch& saved, const BatchResult& result) {
    try {
        Assumptions assumptions(result.request.overrides);
        std::vector<std::string_view> titles;
        for (const CheckedBatch& checked : checkBatch(readBatch(saved, assumptions, result.tokenizer))) {
            for (const Fault& fault : checked.faults) {
                if (!fault.isCaution && std::ranges::count(titles, fault.kind->title) == 0) {
                    titles.push_back(fault.kind->title);
                }
            }
        }
        return fmt::format("{}", fmt::join(titles, "; "));
    } catch (const Error& error) {
        return error.cause();
    }
}

} // namespace

std::int64_t BatchResult::batchCount() const {
    return request.isBuilding ? (collator ? collator->batchCount() : 0) : (saved ? std::ssize(*saved) : 0);
}

BatchSession::BatchSession(JobRunner& runner)
    : RequestSession(runner, resultOf),
      m_surveying(runner, {.failed = [this](const Error& error) { emit failed(error); }}) {}

void BatchSession::replaced(const BatchResult& earlier) {
    if (earlier.saved == result().saved && earlier.tokenizer == result().tokenizer &&
        earlier.request.overrides == result().request.overrides) {
        return;
    }
    m_verdicts.clear();
    m_surveying.abandon();
    emit surveyed();
    if (!result().saved || result().saved->size() < 2) {
        return;
    }
    m_surveying.start(
        [result = result()](const Progress& progress) {
            std::vector<std::string> verdicts;
            for (const SavedBatch& saved : *result.saved) {
                progress.report("Checking every batch", verdicts.size(), result.saved->size());
                verdicts.push_back(verdictOn(saved, result));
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
