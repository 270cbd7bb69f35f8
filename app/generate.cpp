#include "app/choice_options.h"
#include "app/commands.h"
#include "app/engine_start.h"
#include "app/terminal.h"
#include "app/text_input.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/generation/generator.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct GenerateArguments {
    std::string model;
    std::string input;
    std::string output;
    GenerationOptions options;
    Device device = Device::Auto;
    bool json = false;
};

void printGeneratedJson(const Generated& result, const std::vector<std::string>& warnings) {
    JsonLine line{{"text", result.text},
                  {"ids", JsonLine::array()},
                  {"log_probs", JsonLine::array()},
                  {"finished", result.isFinished},
                  {"warnings", warnings}};
    for (const GeneratedToken& token : result.tokens) {
        line["ids"].push_back(token.id);
        line["log_probs"].push_back(token.logProbability);
    }
    printJson(line);
}

ExitStatus generateText(const GenerateArguments& arguments) {
    startEngine();
    const Progress progress = terminalProgress();
    TextSource source = textSourceFor(arguments.input);
    source.format = TextFormat::Lines;
    const TextFile file = readText(source);
    std::vector<std::string> warnings;
    const Generator generator(locateLanguageModel(arguments.model, progress, warnings), arguments.device,
                              progress);
    refuseToOverwrite(generator.files(), {arguments.output});
    refuseToOverwrite({arguments.input}, {arguments.output});
    const std::vector<Prompt> prompts =
        blaming(file.name, [&] { return generator.promptsFor(linesOf(file), arguments.options); });
    warnings.insert(warnings.end(), generator.warnings().begin(), generator.warnings().end());
    printWarnings(warnings);
    const auto output = arguments.output.empty() ? nullptr : std::make_unique<OutputFile>(arguments.output);
    std::int64_t unfinished = 0;
    for (std::int64_t first = 0; first < std::ssize(prompts); first += arguments.options.batchSize) {
        progress.report("Generating", first, prompts.size());
        for (const Generated& result :
             generator.generate(std::span(prompts).subspan(first, std::min(arguments.options.batchSize,
                                                                           std::ssize(prompts) - first)),
                                arguments.options, progress)) {
            unfinished += result.isFinished ? 0 : 1;
            if (output) {
                output->write(onOneLine(result.text) + '\n');
            }
            if (arguments.json) {
                printGeneratedJson(result, warnings);
            } else if (!output) {
                printLine(printable(onOneLine(result.text)));
            }
        }
        flushOutput();
    }
    if (output) {
        output->commit();
    }
    if (unfinished > 0 && !arguments.json) {
        printWarnings({fmt::format("{} by --max-tokens, or by the model's limit.",
                                   formatCount(unfinished, "text was cut off", "texts were cut off"))});
    }
    return Done;
}

} // namespace

Command defineGenerate(CLI::App& app) {
    const auto arguments = std::make_shared<GenerateArguments>();
    GenerationOptions& options = arguments->options;
    app.add_option("MODEL", arguments->model, "The folder of a GPT-2 or T5, or hf:ORG/NAME")->required();
    app.add_option("INPUT", arguments->input, "A prompt on each line; - for standard input")->required();
    app.add_option("-o,--output", arguments->output, "The new texts, a line for each prompt")
        ->type_name("OUT.txt");
    app.add_option("--max-tokens", options.maxTokens,
                   "New tokens for each prompt; by default the model's setting, or else 64")
        ->check(CLI::Range(1, 100'000));
    app.add_option("--beams", options.beams, "1 is greedy; by default the model's setting")
        ->check(CLI::Range(1, 256));
    app.add_option("--batch-size", options.batchSize, "Prompts that run together")
        ->check(CLI::Range(1, 4096))
        ->capture_default_str();
    app.add_option("--prefix", options.prefix,
                   "Put before each prompt, as in \"translate English to German: \"");
    app.add_flag("--no-cache{false}", options.usesCache,
                 "Keep no keys and values, and run every token again at each step");
    addDeviceOption(app, arguments->device);
    app.add_flag("--json", arguments->json, "Print one JSON object for each line");
    return [arguments] { return generateText(*arguments); };
}

} // namespace loupe
