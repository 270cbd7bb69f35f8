#pragma once

#include "core/batch/building/collator.h"
#include "core/batch/checks/checked_batch.h"
#include "core/batch/reading/saved_batches.h"
#include "core/generation/text_model.h"
#include "core/jobs/options.h"

namespace loupe {

/// For checking saved batches, or for building some. The window keeps both halves, and switches between them.
struct BatchRequest {
    bool isBuilding = true;
    std::string vocabulary; ///< by default the model's
    std::string model;      ///< whose loss is wanted
    std::string adapter;
    Device device = Device::Auto;

    std::vector<std::string> saved;
    Overrides overrides;

    std::vector<std::string> inputs;
    std::string typed; ///< where there are no inputs
    std::string column;
    Overrides inputOverrides;
    bool keepsSpans = false;
    bool isChat = false;
    BuildOptions options;
    std::string output;
    bool reportsOnly = false;

    std::int64_t index = 0; ///< of the batch on show; a subcommand goes through them all
};

extern const Subcommand<BatchRequest> kBatchCheck;
extern const Subcommand<BatchRequest> kBatchBuild;

/// Empty for typed text.
CommandLine commandLineOf(const BatchRequest& request);

struct BatchResult {
    BatchRequest request;
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::vector<std::string> tokenizerWarnings;
    std::shared_ptr<const TextModel> model;
    std::vector<TokenId> stops; ///< of the model, or of the one that the vocabulary lies with
    std::shared_ptr<const std::vector<SavedBatch>> saved;
    std::shared_ptr<const DataSet> data;
    std::shared_ptr<const Collator> collator;
    /// Why there is no collator, or no model.
    std::optional<Error> failure;

    std::int64_t batchCount() const;
    std::vector<std::string> warnings() const;
};

/// Opens the saved batches, or builds from the inputs and writes the output.
BatchResult run(const BatchRequest& request, const BatchResult& earlier, const Progress& progress);

struct BatchCheck {
    std::vector<CheckedBatch> sequences;
    /// As far as they got, so that a wrong guess can be put right.
    std::vector<Assumption> assumptions;
    std::vector<std::string> warnings;
    std::optional<Error> failure;
    /// Once addLosses() has run. NaN if no label counts.
    std::optional<double> loss;
};

/// One of the saved or built batches.
BatchCheck checkBatchAt(const BatchResult& result, std::int64_t index, const Progress& progress);

} // namespace loupe
