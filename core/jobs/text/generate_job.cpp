#include "core/jobs/text/generate_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/hub/hub.h"
#include "core/jobs/text/compare_job.h"

namespace loupe {
namespace {

void bindGenerateOptions(GenerateRequest& request, OptionTable& table) {
    GenerationOptions& options = request.options;
    table.text("MODEL", request.model, "", "The folder of a GPT-2 or T5, or hf:ORG/NAME").required();
    table.text("INPUT", request.input, "", "A prompt on each line; - for standard input").required();
    table.text("-o,--output", request.output, "OUT.txt", "The new texts, a line for each prompt");
    table.number("--max-tokens", options.maxTokens, 1, 100'000,
                 "New tokens for each prompt; by default the model's setting, or else 64");
    table.number("--beams", options.beams, 1, 256, "1 is greedy; by default the model's setting");
    table.number("--batch-size", options.batchSize, 1, 4096, "Prompts that run together").withDefault();
    table.text("--prefix", options.prefix, "TEXT",
               "Put before each prompt, as in \"translate English to German: \"");
    table.flag("--no-cache", options.usesCache,
               "Keep no keys and values, and run every token again at each step", /*whenGiven=*/false);
    table.enumChoice("--device", request.device, kDeviceNames, kDeviceHelp);
}

} // namespace

const Subcommand<GenerateRequest> kGenerateText{"generate", "Write candidate text with a GPT-2 or T5",
                                                bindGenerateOptions};

PreparedGeneration prepare(const GenerateRequest& request, const PreparedGeneration& earlier,
                           const Progress& progress) {
    PreparedGeneration prepared{request, earlier.generator,
                                readTextNamed(request.input, TextFormat::Lines, {}, progress)};
    if (!earlier.generator || request.model != earlier.request.model ||
        request.device != earlier.request.device) {
        const Path path = locateLanguageModel(request.model, progress, prepared.warnings);
        progress.report("Loading the model");
        prepared.generator = std::make_shared<const Generator>(path, request.device, progress);
    }
    refuseToOverwrite(prepared.generator->files(), {request.output});
    refuseToOverwrite({request.input}, {request.output});
    prepared.prompts = blaming(prepared.input->name, [&] {
        return prepared.generator->promptsFor(linesOf(*prepared.input), request.options, progress);
    });
    append(prepared.warnings, prepared.generator->warnings());
    return prepared;
}

void run(std::span<const PreparedGeneration> models, bool startsSmall, const Progress& progress,
         const std::function<void(std::size_t model, std::vector<Generated>)>& take) {
    std::map<std::size_t, OutputFile> outputs;
    for (std::size_t model = 0; model < models.size(); ++model) {
        if (!models[model].request.output.empty()) {
            outputs.try_emplace(model, models[model].request.output);
        }
    }
    const std::size_t lines = models.front().prompts.size();
    const auto batchSize = static_cast<std::size_t>(models.front().request.options.batchSize);
    for (std::size_t first = 0, count = 0; first < lines; first += count) {
        progress.report("Generating", first, lines);
        count = std::min({startsSmall ? (3 * first) + 1 : batchSize, batchSize, lines - first});
        for (std::size_t model = 0; model < models.size(); ++model) {
            const PreparedGeneration& prepared = models[model];
            std::vector<Generated> texts = prepared.generator->generate(
                std::span(prepared.prompts).subspan(first, count), prepared.request.options, progress);
            if (const auto output = outputs.find(model); output != outputs.end()) {
                for (const Generated& generated : texts) {
                    output->second.write(onOneLine(generated.text) + '\n');
                }
            }
            take(model, std::move(texts));
        }
    }
    for (auto& [model, output] : outputs) {
        output.commit();
    }
}

JsonLine jsonOf(const Generated& generated, const std::vector<std::string>& warnings) {
    JsonLine line{{"text", generated.text},
                  {"ids", JsonLine::array()},
                  {"log_probs", JsonLine::array()},
                  {"finished", generated.isFinished},
                  {"warnings", warnings}};
    for (const GeneratedToken& token : generated.tokens) {
        line["ids"].push_back(token.id);
        line["log_probs"].push_back(token.logProbability);
    }
    return line;
}

} // namespace loupe
