#include "core/jobs/text/generate_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/jobs/text_model_source.h"
#include "core/jobs/text_source.h"

namespace loupe {
namespace {

/// With the prompts. A new token costs the CPU as much as several that are read together.
double tokensToGenerateFor(std::string_view prompts, const GenerationOptions& options) {
    constexpr double kCostOfNewToken = 8;

    const std::int64_t lines = std::max<std::int64_t>(std::ranges::count(prompts, '\n'), 1);
    const std::int64_t answer =
        options.maxTokens > 0 ? options.maxTokens : GenerationOptions::kUsualMaxTokens;
    return (static_cast<double>(prompts.size()) / kBytesInToken) +
           (kCostOfNewToken * static_cast<double>(lines * answer));
}

void bindGenerateOptions(GenerateRequest& request, OptionTable& table) {
    GenerationOptions& options = request.options;
    table.text("MODEL", request.model, "", kTextModelHelp).required();
    table.text("INPUT", request.input, "", "A prompt on each line, or JSONL of chats; - for standard input")
        .required();
    table.text("-o,--output", request.output, "OUT.txt", "The new texts, a line for each prompt");
    table.text("--adapter", request.adapter, "ADAPTER", kAdapterHelp);
    bindChatOptions(request.chat, table);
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

const Subcommand<GenerateRequest> kGenerateText{"generate", "Write text with a language model",
                                                bindGenerateOptions};

PreparedGeneration prepare(const GenerateRequest& request, const PreparedGeneration& earlier,
                           const Progress& progress) {
    PreparedGeneration prepared{request, earlier.generator};
    TextSource source = textSourceFor(request.input, progress);
    if (!source.content) { // before a model is fetched for nothing
        source.content = blaming(source.name, [&] { return readWholeFile(source.name, kMostTextBytes); });
    }
    if (!earlier.generator || request.model != earlier.request.model ||
        request.adapter != earlier.request.adapter || request.device != earlier.request.device) {
        const TextModelSource located =
            locateTextModel(request.model, request.adapter, progress, prepared.warnings);
        progress.report("Loading the model");
        const double tokens =
            request.runsOnce ? tokensToGenerateFor(*source.content, request.options) : INFINITY;
        prepared.generator = std::make_shared<const TextModel>(
            located, deviceForTokens(request.device, located, tokens), progress);
    }
    const TextModel& model = *prepared.generator;
    model.requireGeneration(progress);
    refuseToOverwrite(model.facts().files, {request.output});
    refuseToOverwrite({request.input}, {request.output});
    prepared.input = std::make_shared<const ReadPrompts>(
        readPrompts(std::move(source), model, request.chat, request.options.prefix, progress));
    prepared.prompts = blaming(prepared.input->name, [&] {
        return model.promptsFor(prepared.input->texts, request.options, progress);
    });
    append(prepared.warnings, model.facts().warnings);
    append(prepared.warnings, model.facts().generationWarnings);
    append(prepared.warnings, prepared.input->warnings);
    if (const std::optional<ChatTemplate>& chat = prepared.input->chat) {
        refuseToOverwrite({chat->file()}, {request.output});
        append(prepared.warnings, checkStopping(model, *chat, progress));
    }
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
