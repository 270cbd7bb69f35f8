#include "app/assumed.h"
#include "app/batch.h"
#include "app/text_input.h"
#include "core/base/output_file.h"
#include "core/batch/batch.h"
#include "core/batch/building/collator.h"
#include "core/batch/building/padding_report.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct BatchBuildArguments {
    std::vector<std::string> inputs;
    std::string vocabulary;
    DataOptions data;
    BuildOptions options;
    std::string output;
    bool report = false;
    bool json = false;
};

template <class Element, class Convert>
JsonLine gridJson(const std::vector<Element>& values, const Batch& batch, bool isTimeMajor, Convert convert) {
    const std::int64_t width = batch.storedWidth;
    JsonLine grid(isTimeMajor ? width : batch.rows(), JsonLine::array());
    for (std::int64_t cell = 0; cell < batch.cells(); ++cell) {
        grid[isTimeMajor ? cell % width : cell / width].push_back(convert(values[cell]));
    }
    return grid;
}

void printBuiltJson(const BuiltBatch& built, bool isTimeMajor, const std::vector<std::string>& warnings) {
    const Batch& batch = built.batch;
    const auto number = [](std::int64_t value) { return value; };
    JsonLine result{{"input_ids", gridJson(batch.ids, batch, isTimeMajor, number)},
                    {"attention_mask", gridJson(batch.kept, batch, isTimeMajor, number)},
                    {"lengths", batch.lengths()},
                    {"padding_fraction", batch.paddingFraction()},
                    {"lines", built.lines},
                    {"truncated", built.truncatedRows}};
    for (const auto& [name, values] :
         {std::pair{"labels", &batch.labels}, {"position_ids", &batch.positions}}) {
        if (!values->empty()) {
            result[name] = gridJson(*values, batch, isTimeMajor, number);
        }
    }
    const Shape& shape = built.rowLabelsShape;
    for (std::size_t index = 0; index < built.rowLabels.size(); ++index) {
        (shape.size() == 1 ? result["labels"] : result["labels"][index / shape[1]])
            .push_back(built.rowLabels[index]);
    }
    if (!built.spans.empty()) {
        result["offsets"] = gridJson(built.spans, batch, isTimeMajor,
                                     [](TextSpan span) { return JsonLine::array({span.begin, span.end}); });
    }
    result["warnings"] = warnings;
    printJson(result);
}

void printReportJson(const PaddingReport& report, const std::vector<std::string>& warnings) {
    JsonLine result{{"sequences", report.sequences},
                    {"tokens", report.tokens},
                    {"median_length", report.median},
                    {"p99_length", report.percentile99},
                    {"max_length", report.longest},
                    {"truncated_sequences", report.truncatedSequences},
                    {"truncated_tokens", report.truncatedTokens},
                    {"packed_width", report.packedWidth}};
    for (const PaddingReport::Bin& bin : report.histogram) {
        result["histogram"].push_back({{"from", bin.shortest}, {"to", bin.longest}, {"count", bin.count}});
    }
    for (const PaddingReport::Ordering& ordering : report.orderings) {
        result["padding_fraction"][std::string(ordering.id)] = ordering.padding;
    }
    result["warnings"] = warnings;
    printJson(result);
}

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

ExitStatus buildBatches(BatchBuildArguments arguments) {
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    arguments.data.tokenizer = tokenizerNamed(arguments.vocabulary, progress, warnings);
    std::vector<Path> inputs =
        arguments.data.tokenizer ? arguments.data.tokenizer->files : std::vector<Path>();
    inputs.insert(inputs.end(), arguments.inputs.begin(), arguments.inputs.end());
    refuseToOverwrite(inputs, {arguments.output});
    std::vector<TextSource> sources;
    std::ranges::transform(arguments.inputs, std::back_inserter(sources), textSourceFor);
    const Collator collator(std::make_shared<DataSet>(readDataSet(sources, arguments.data, progress)),
                            arguments.options);
    warnings.insert(warnings.end(), collator.data().warnings.begin(), collator.data().warnings.end());
    if (!arguments.output.empty()) {
        saveAllBatches(collator, arguments.output, progress);
    }
    printWarnings(warnings);
    if (!arguments.json) {
        if (!arguments.report) {
            printFirstBatch(collator);
        }
        printReport(reportPadding(collator, progress));
    } else if (arguments.report) {
        printReportJson(reportPadding(collator, progress), warnings);
    }
    for (std::int64_t index = 0; index < collator.batchCount() && arguments.json && !arguments.report;
         ++index) {
        progress.throwIfCancelled();
        printBuiltJson(collator.build(index), arguments.options.isTimeMajor, warnings);
    }
    return Done;
}

void defineCollating(CLI::App& app, BuildOptions& options) {
    const auto* group = "Batches";
    const CLI::Range positive(std::int64_t{1}, kMostBatchCells);
    app.add_option("--batch-size", options.batchSize, "Rows in a batch")
        ->check(positive)
        ->capture_default_str()
        ->group(group);
    app.add_option_function<std::string>(
           "--pad-side",
           [&](const std::string& side) {
               options.padSide = side == "left" ? PadSide::Left : PadSide::Right;
           },
           "By default that of the records' own padding, else right")
        ->transform(CLI::IsMember({"left", "right"}, CLI::ignore_case))
        ->group(group);
    app.add_option("--max-length", options.maxLength,
                   "Cut each text so that it fits, with its special tokens")
        ->check(positive)
        ->group(group);
    app.add_option("--pad-to-multiple", options.multiple, "Round each batch's width up")
        ->check(positive)
        ->group(group);
    app.add_option("--pad,--pad-id", options.pad,
                   "By default the records' own, else the vocabulary's, else its EOS, else 0")
        ->type_name("TOKEN|ID")
        ->group(group);
    app.add_option("--bos", options.bos, "Opens each row, in place of what the tokenizer adds")
        ->type_name("TOKEN|ID|none")
        ->group(group);
    app.add_option("--eos", options.eos, "Closes each row, in place of what the tokenizer adds")
        ->type_name("TOKEN|ID|none")
        ->group(group);
    app.add_option("--prefix", options.prefix, "Tokens or ids after BOS, with spaces between")->group(group);
    app.add_flag("--eos-first", options.movesEosToFront,
                 "Make a decoder's input, with the unmoved rows as labels")
        ->group(group);
    app.add_flag("--positions", options.addsPositions, "Add position_ids")->group(group);
    app.add_flag("--time-major", options.isTimeMajor, "Give tensors as [T, B]")->group(group);
    app.add_flag("--sort", options.sortsByLength, "Put the longest first")->group(group);
}

} // namespace

Command defineBatchBuild(CLI::App& app) {
    const auto arguments = std::make_shared<BatchBuildArguments>();
    app.add_option(
           "TEXT", arguments->inputs,
           "Text or ids as lines, JSONL or a table; saved samples; or WAV files. - for standard input")
        ->required();
    app.add_option("--vocab", arguments->vocabulary, kVocabularyHelp)->type_name("FILE|MODEL");
    app.add_option("--column", arguments->data.column, "The column or field to read")->type_name("NAME|N");
    addOverride(app, arguments->data.overrides, "input", "text|ids", "What the lines hold");
    defineCollating(app, arguments->options);
    const auto* group = "Output";
    app.add_option("-o,--output", arguments->output, "The batch as a dict, or several as a list")
        ->type_name("OUT.pt")
        ->group(group);
    app.add_flag("--offsets", arguments->data.keepsSpans, "Add each token's place in its text to the JSON")
        ->group(group);
    app.add_flag("--report", arguments->report,
                 "Print only the lengths and the padding of the whole data set")
        ->group(group);
    app.add_flag("--json", arguments->json, "Print one JSON object for each batch")->group(group);
    return [arguments] { return buildBatches(*arguments); };
}

} // namespace loupe
