#pragma once

#include "core/jobs/json_lines.h"
#include "core/jobs/text/prompts.h"

namespace loupe {

struct GenerateRequest {
    std::string model;
    std::string input;
    std::string output;
    GenerationOptions options;
    Device device = Device::Auto;
    std::string adapter;
    ChatOptions chat;
    bool runsOnce = false; ///< the model is not kept for other inputs
};

extern const Subcommand<GenerateRequest> kGenerateText;

/// A model with its prompts, read and checked.
struct PreparedGeneration {
    GenerateRequest request;
    std::shared_ptr<const TextModel> generator;
    std::shared_ptr<const ReadPrompts> input;
    std::vector<Prompt> prompts;
    std::vector<std::string> warnings;
};

PreparedGeneration prepare(const GenerateRequest& request, const PreparedGeneration& earlier,
                           const Progress& progress);

/// Writes for every prompt with each of the models, batch by batch, and saves the outputs. `take` gets each
/// model's part of a batch. With `startsSmall` the batches grow from one line, so that the first text comes
/// at once.
void run(std::span<const PreparedGeneration> models, bool startsSmall, const Progress& progress,
         const std::function<void(std::size_t model, std::vector<Generated>)>& take);

JsonLine jsonOf(const Generated& generated, const std::vector<std::string>& warnings);

} // namespace loupe
