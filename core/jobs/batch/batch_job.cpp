#include "core/jobs/batch/batch_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/batch/reading/read_batch.h"
#include "core/hub/hub.h"
#include "core/jobs/text_model_source.h"
#include "core/jobs/text_source.h"

namespace loupe {
namespace {

std::shared_ptr<const DataSet> readInputs(const BatchResult& result, const Progress& progress) {
    const BatchRequest& request = result.request;
    std::vector<TextSource> sources;
    for (const std::string& input : request.inputs) {
        sources.push_back(textSourceFor(input, progress));
    }
    if (sources.empty()) {
        sources.push_back({"the text", request.typed, TextFormat::Lines});
    }
    return std::make_shared<DataSet>(readDataSet(sources,
                                                 {result.tokenizer, request.column, request.inputOverrides,
                                                  request.keepsSpans, request.isChat, result.stops},
                                                 progress));
}

void openModelAndTokenizer(BatchResult& result, const BatchResult& earlier, const Progress& progress) {
    const BatchRequest& request = result.request;
    const auto modelOf = [](const BatchRequest& each) {
        return std::tie(each.model, each.adapter, each.device);
    };
    const bool isSameModel = modelOf(request) == modelOf(earlier.request);
    if (isSameModel && request.vocabulary == earlier.request.vocabulary) {
        result.tokenizer = earlier.tokenizer;
        result.tokenizerWarnings = earlier.tokenizerWarnings;
        result.model = earlier.model;
        result.stops = earlier.stops;
        return;
    }
    if (request.model.empty() && !request.adapter.empty()) {
        throw Error("there is no model to put it on", "Name its base with --model.", request.adapter);
    }
    if (isSameModel) {
        result.model = earlier.model;
    } else if (!request.model.empty()) {
        const TextModelSource source =
            locateTextModel(request.model, request.adapter, progress, result.tokenizerWarnings);
        progress.report("Loading the model");
        try {
            result.model = std::make_shared<const TextModel>(source, request.device, progress);
        } catch (const Error& error) {
            if (request.vocabulary.empty()) {
                throw;
            }
            result.failure = error; // the batch can be read all the same
        }
    }
    if (!request.vocabulary.empty()) {
        const Path located = locateTokenizer(request.vocabulary, progress, result.tokenizerWarnings);
        result.tokenizer = openTokenizer(located);
        result.stops = TextModelSource{located}.stopTokens();
    }
    if (result.model) {
        const TextModelSource& source = result.model->source();
        if (!result.tokenizer && looksLikeTokenizer(source.tokenizerFolder())) {
            result.tokenizer = openTokenizer(source.tokenizerFolder());
        }
        result.stops = source.stopTokens();
        append(result.tokenizerWarnings, result.model->facts().warnings);
    }
}

void buildRequested(BatchResult& result, const BatchResult& earlier, const Progress& progress) {
    const BatchRequest& request = result.request;
    std::vector<Path> inputs = result.tokenizer ? result.tokenizer->files : std::vector<Path>();
    append(inputs, request.inputs);
    append(inputs, result.model ? result.model->facts().files : std::vector<Path>());
    refuseToOverwrite(inputs, {request.output});

    const auto dataOf = [](const BatchResult& each) {
        const BatchRequest& asked = each.request;
        return std::tie(each.tokenizer, asked.inputs, asked.typed, asked.column, asked.inputOverrides,
                        asked.keepsSpans, asked.isChat, each.stops);
    };
    result.data =
        earlier.data && dataOf(result) == dataOf(earlier) ? earlier.data : readInputs(result, progress);
    const bool isCutAlike =
        earlier.collator && result.data == earlier.data && request.options == earlier.request.options;
    result.collator =
        isCutAlike ? earlier.collator : std::make_shared<Collator>(result.data, request.options);
    if (!request.output.empty()) {
        saveAllBatches(*result.collator, request.output, progress);
    }
}

} // namespace

CommandLine commandLineOf(const BatchRequest& request) {
    return commandLineOf(request.isBuilding ? kBatchBuild : kBatchCheck, request);
}

std::int64_t BatchResult::batchCount() const {
    if (request.isBuilding) {
        return collator ? collator->batchCount() : 0;
    }
    return saved ? std::ssize(*saved) : 0;
}

std::vector<std::string> BatchResult::warnings() const {
    std::vector<std::string> all = tokenizerWarnings;
    if (data) {
        append(all, data->warnings);
    }
    return all;
}

BatchResult run(const BatchRequest& request, const BatchResult& earlier, const Progress& progress) {
    BatchResult result{request};
    openModelAndTokenizer(result, earlier, progress);
    if (request.saved == earlier.request.saved) {
        result.saved = earlier.saved;
    } else if (!request.saved.empty()) {
        result.saved = std::make_shared<std::vector<SavedBatch>>(
            openBatches({request.saved.begin(), request.saved.end()}, progress));
    }
    if (request.isBuilding && (!request.inputs.empty() || !trimmed(request.typed).empty())) {
        try {
            buildRequested(result, earlier, progress);
        } catch (const Error& error) {
            result.failure = error;
        }
    }
    return result;
}

BatchCheck checkBatchAt(const BatchResult& result, std::int64_t index, const Progress& progress) {
    BatchCheck check;
    Assumptions assumptions(result.request.overrides);
    try {
        std::vector<Batch> sequences =
            result.request.isBuilding ? std::vector{result.collator->build(index).batch}
                                      : readBatch(result.saved->at(index), assumptions, result.tokenizer);
        for (Batch& batch : sequences) {
            batch.stops = result.stops;
        }
        check.sequences = checkBatch(std::move(sequences), progress);
    } catch (const Error& error) {
        check.failure = error;
    }
    check.assumptions = assumptions.all();
    if (result.request.isBuilding || check.failure) {
        return check;
    }
    check.warnings = check.sequences.front().batch.warnings;
    // No error, as a list may mix padded and packed batches.
    for (const auto& [name, value] : result.request.overrides) {
        if (std::ranges::count(check.assumptions, name, &Assumption::name) == 0) {
            check.warnings.push_back(
                fmt::format("{} has no use for --{}.", result.saved->at(index).name, name));
        }
    }
    return check;
}

} // namespace loupe
