#include "core/base/text.h"
#include "core/jobs/text/compare_job.h"

namespace loupe {
namespace {

void bindTextInputs(CompareRequest& request, OptionTable& table) {
    ColumnChoice& columns = request.columns;
    table
        .texts("CANDIDATE", request.candidates, "",
               "A system's output: lines, JSON, a table, WMT's markup or fairseq's log; - for standard input")
        .required();
    table.texts("--ref", request.references, "FILE",
                "The references; repeat it for several. A table or JSONL may carry its own");
    table.text("--source", request.source, "FILE",
               "What the systems were given, to show beside each sentence");
    table.beginGroup("Tables and JSONL");
    table.texts("--column", columns.candidates, "NAME|N",
                "Where the candidates are; repeat it for several systems");
    table.texts("--ref-column", columns.references, "NAME|N",
                "Where the references are; repeat it for several");
    table.text("--source-column", columns.source, "NAME|N", "Where the source or the prompt is");
    table.text("--id-column", columns.id, "NAME|none",
               "What pairs the records; none pairs them by their order");
    table.text("--sheet", columns.sheet, "NAME", "Of a workbook");
    table.texts("--where", request.conditions, "FIELD=VALUE",
                "Score only the records with this value; it may be repeated");
    table.texts("--group-by", request.groupedBy, "FIELD",
                "Add the scores for each of a field's values; it may be repeated");
    table.flag("--header", columns.hasHeader,
               "The first row is a header, though columns are chosen by number");
    table.enumChoice("--format", request.format, kTextFormatNames,
                     "By default from each file's name and start");
}

void bindMetrics(std::vector<std::string>& metrics, OptionTable& table) {
    std::vector<std::string> ids;
    for (const Metric& metric : metricTable()) {
        ids.emplace_back(metric.id);
    }
    table.texts("--metrics", metrics, OptionTable::typeOfChoices(ids), "Separated by commas; by default all")
        .take = [ids, &metrics](const std::string& list) {
        for (const std::string_view name : split(list, ",")) {
            if (!name.empty()) {
                metrics.push_back(ids[OptionTable::placeAmong(ids, name)]);
            }
        }
    };
}

void bindSkip(std::optional<std::size_t>& skip, OptionTable& table) {
    const auto take = [&skip](const std::string& words) {
        try {
            skip = words == "any"
                       ? std::nullopt
                       : std::optional<std::size_t>(OptionTable::wholeNumberIn(words, 0, kWidestSkip));
        } catch (const Error& error) {
            throw error.reworded(error.cause(), error.advice() + " For no limit, give any.");
        }
    };
    table
        .add({"--skip", Option::Count::One, "N|any", "The most words within a skip-bigram",
              [&skip] { return std::vector{skip ? std::to_string(*skip) : "any"}; }, take})
        .withDefault();
}

void bindScoring(CompareRequest& request, OptionTable& table) {
    CompareOptions& options = request.options;
    std::vector<std::pair<std::string, const Tokenizer*>> tokenizers;
    for (const Tokenizer& tokenizer : tokenizerTable()) {
        tokenizers.emplace_back(tokenizer.id, &tokenizer);
    }
    table.beginGroup("Scores");
    bindMetrics(options.metrics, table);
    table.choice("--tokenize", options.tokenizer, tokenizers, "For BLEU and the n-grams").withDefault();
    table.flag("--lowercase", options.lowercase, "Ignore letter case in every score, as ROUGE always does");
    table.enumChoice("--smooth", options.smoothing, kSmoothingNames, "BLEU's, for an order with no match")
        .withDefault();
    table.number("--max-order", options.orders, 1, kHighestOrder, "Of n-gram precision and recall")
        .withDefault();
    table.flag("--keep-debris", options.keepsDebris,
               "Score an echoed prompt, <think> blocks and special tokens as text");
    table.flag("--stem", options.stem, "Stem English words for ROUGE");
    table.choice("--rouge-tokenizer", options.asciiRouge, {{"unicode", false}, {"ascii", true}},
                 "ascii is rouge-score's, which drops other letters");
    bindSkip(options.skip, table);
    table.number("--threads", options.threads, 1, 1024, "By default every core");
    table.number("--bootstrap", request.bootstrap.resamples, 1, 1'000'000,
                 "Resamples for intervals, and p-values against the first candidate; 1000 is usual");
    table.number("--seed", request.bootstrap.seed, 0, UINT32_MAX, "Of the resamples").withDefault();
}

void bindCompareOptions(CompareRequest& request, OptionTable& table) {
    bindTextInputs(request, table);
    bindScoring(request, table);
    table.beginGroup("Output");
    table.text("--report", request.report, "OUT.html", "Scores, charts and marked sentences as one page");
    table.number("--mark", request.markedOrder, 1, kHighestOrder, "The n that the report marks")
        .withDefault();
    table.text("--scores", request.scores, "OUT.csv", "The scores as a table");
    table.text("--sentences", request.sentences, "OUT.csv", "Each segment's scores and texts");
}

} // namespace

const Subcommand<CompareRequest> kCompare{
    "compare", "Score candidate text against references: BLEU, chrF, ROUGE, WER", bindCompareOptions};

} // namespace loupe
