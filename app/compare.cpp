#include "app/commands.h"
#include "app/compare_report.h"
#include "app/terminal.h"
#include "app/text_input.h"
#include "core/base/text.h"
#include "core/text/report/html_report.h"
#include "core/text/report/score_tables.h"

#include <CLI/CLI.hpp>

#include <map>
#include <set>

namespace loupe {
namespace {

struct CompareArguments {
    std::vector<std::string> candidates;
    std::vector<std::string> references;
    std::string source;
    std::vector<std::string> conditions;
    std::vector<std::string> groupedBy;
    TextFormat format = TextFormat::Auto;
    ColumnChoice columns;
    CompareOptions options;
    BootstrapOptions bootstrap{.resamples = 0};
    std::size_t markedOrder = 1;
    std::string report;
    std::string scores;
    std::string sentences;
    bool json = false;
};

/// Any of one field's values will do, and every field must have one.
Corpus meetingConditions(Corpus corpus, const std::vector<std::string>& conditions) {
    std::map<std::string, std::vector<std::string>> values;
    for (const std::string& condition : conditions) {
        const std::size_t equals = condition.find('=');
        if (equals == std::string::npos) {
            throw Error(inQuotes(condition) + " names no value", "Write it as FIELD=VALUE.", "--where");
        }
        values[condition.substr(0, equals)].emplace_back(trimmed(condition.substr(equals + 1)));
    }
    for (const auto& [field, wanted] : values) {
        corpus = narrowedCorpus(std::move(corpus), field, wanted);
    }
    return corpus;
}

/// A file that is named twice is read once, as a pipe must be.
std::shared_ptr<const Corpus> readCorpus(const CompareArguments& arguments) {
    std::map<std::string, std::shared_ptr<const TextFile>> files;
    const auto read = [&](const std::vector<std::string>& names) {
        std::vector<ChosenText> chosen;
        for (const std::string& name : names) {
            if (!files.contains(name)) {
                TextSource input = textSourceFor(name);
                input.format = arguments.format;
                input.columns = arguments.columns;
                files[name] = std::make_shared<TextFile>(readText(input));
            }
            chosen.push_back({files[name], arguments.columns});
        }
        return chosen;
    };
    const std::vector<ChosenText> candidates = read(arguments.candidates);
    const std::vector<ChosenText> references = read(arguments.references);
    const auto source =
        arguments.source.empty() ? std::nullopt : std::optional(read({arguments.source}).front());
    const bool hasColumns =
        std::ranges::any_of(files, [](const auto& file) { return file.second->format != TextFormat::Lines; });
    if (!hasColumns && arguments.columns != ColumnChoice()) {
        throw Error("columns were chosen, but every file was read as plain lines",
                    "Add --format csv, tsv or jsonl.");
    }
    return std::make_shared<Corpus>(
        meetingConditions(assembleCorpus(candidates, references, source), arguments.conditions));
}

ExitStatus compare(const CompareArguments& arguments) {
    std::vector<Path> inputs(arguments.candidates.begin(), arguments.candidates.end());
    inputs.insert(inputs.end(), arguments.references.begin(), arguments.references.end());
    inputs.emplace_back(arguments.source);
    refuseToOverwrite(inputs, {arguments.report, arguments.scores, arguments.sentences});
    std::set<std::string> named{"-"};
    for (const std::string& output : {arguments.report, arguments.scores, arguments.sentences}) {
        if (!output.empty() && !named.insert(output).second) {
            throw Error("each output needs a file of its own", "For standard output, use --json.", output);
        }
    }
    if (arguments.markedOrder > arguments.options.orders) {
        throw Error("it is above --max-order", "Raise that too.", "--mark");
    }
    const auto corpus = readCorpus(arguments);
    const Progress progress = terminalProgress();
    const Comparison comparison = compareTexts(corpus, arguments.options, progress);
    std::vector<std::string> warnings = comparison.warnings;
    std::vector<Grouping> groupings;
    std::ranges::transform(arguments.groupedBy, std::back_inserter(groupings), [&](const std::string& field) {
        return groupScores(comparison, field, progress);
    });
    std::unique_ptr<const Bootstrap> bootstrap;
    if (arguments.bootstrap.resamples > 0) {
        bootstrap = std::make_unique<Bootstrap>(resample(comparison, arguments.bootstrap, progress));
        warnings.insert(warnings.end(), bootstrap->warnings.begin(), bootstrap->warnings.end());
    }
    if (!arguments.report.empty()) {
        TextFocus focus = usualFocus(comparison);
        focus.order = arguments.markedOrder;
        writeFile(arguments.report, htmlReport(comparison, bootstrap.get(), focus, progress));
    }
    if (!arguments.scores.empty()) {
        writeFile(arguments.scores, scoresAsCsv(comparison, bootstrap.get()));
    }
    if (!arguments.sentences.empty()) {
        writeSentenceScores(arguments.sentences, comparison, progress);
    }
    printWarnings(warnings);
    if (arguments.json) {
        printComparisonJson(comparison, bootstrap.get(), groupings, warnings);
    } else {
        printComparison(comparison, bootstrap.get(), groupings);
    }
    return Done;
}

void defineTextInputs(CLI::App& app, CompareArguments& arguments) {
    app.add_option(
           "CANDIDATE", arguments.candidates,
           "A system's output: lines, JSON, a table, WMT's markup or fairseq's log; - for standard input")
        ->required();
    app.add_option("--ref", arguments.references,
                   "The references; repeat it for several. A table or JSONL may carry its own")
        ->type_name("FILE")
        ->allow_extra_args(false);
    app.add_option("--source", arguments.source, "What the systems were given, to show beside each sentence")
        ->type_name("FILE");
    const auto* group = "Tables and JSONL";
    app.add_option("--column", arguments.columns.candidates,
                   "Where the candidates are; repeat it for several systems")
        ->type_name("NAME|N")
        ->allow_extra_args(false)
        ->group(group);
    app.add_option("--ref-column", arguments.columns.references,
                   "Where the references are; repeat it for several")
        ->type_name("NAME|N")
        ->allow_extra_args(false)
        ->group(group);
    app.add_option("--source-column", arguments.columns.source, "Where the source or the prompt is")
        ->type_name("NAME|N")
        ->group(group);
    app.add_option("--id-column", arguments.columns.id,
                   "What pairs the records; none pairs them by their order")
        ->type_name("NAME|none")
        ->group(group);
    app.add_option("--sheet", arguments.columns.sheet, "Of a workbook")->type_name("NAME")->group(group);
    app.add_option("--where", arguments.conditions,
                   "Score only the records with this value; it may be repeated")
        ->type_name("FIELD=VALUE")
        ->allow_extra_args(false)
        ->group(group);
    app.add_option("--group-by", arguments.groupedBy,
                   "Add the scores for each of a field's values; it may be repeated")
        ->type_name("FIELD")
        ->allow_extra_args(false)
        ->group(group);
    app.add_flag("--header", arguments.columns.hasHeader,
                 "The first row is a header, though columns are chosen by number")
        ->group(group);
    addChoice(
        app, "--format", kTextFormatNames,
        [&](std::size_t index) { arguments.format = static_cast<TextFormat>(index); },
        "By default from each file's name and start")
        ->group(group);
}

void defineScoring(CLI::App& app, CompareOptions& options) {
    const auto* group = "Scores";
    std::vector<std::string> metrics;
    for (const Metric& metric : metricTable()) {
        metrics.emplace_back(metric.id);
    }
    std::vector<std::string_view> tokenizers;
    std::ranges::transform(tokenizerTable(), std::back_inserter(tokenizers), &Tokenizer::id);
    app.add_option("--metrics", options.metrics, "Separated by commas; by default all")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->transform(CLI::IsMember(metrics, CLI::ignore_case))
        ->group(group);
    addChoice(
        app, "--tokenize", tokenizers,
        [&](std::size_t index) { options.tokenizer = &tokenizerTable()[index]; },
        "For BLEU and the n-grams; by default the first")
        ->group(group);
    app.add_flag("--lowercase", options.lowercase, "Ignore letter case in every score, as ROUGE always does")
        ->group(group);
    addChoice(
        app, "--smooth", kSmoothingNames,
        [&](std::size_t index) { options.smoothing = static_cast<Smoothing>(index); },
        "BLEU's, for an order with no match; by default the first")
        ->group(group);
    app.add_option("--max-order", options.orders, "Of n-gram precision and recall")
        ->check(CLI::Range(std::size_t{1}, kHighestOrder))
        ->capture_default_str()
        ->group(group);
    app.add_flag("--keep-debris", options.keepsDebris,
                 "Score an echoed prompt, <think> blocks and special tokens as text")
        ->group(group);
    app.add_flag("--stem", options.stem, "Stem English words for ROUGE")->group(group);
    addChoice(
        app, "--rouge-tokenizer", std::array<std::string_view, 2>{"unicode", "ascii"},
        [&](std::size_t index) { options.asciiRouge = index == 1; },
        "ascii is rouge-score's, which drops other letters")
        ->group(group);
    app.add_option_function<std::string>(
           "--skip", [&](const std::string& words) { options.skip = parseInteger(words); },
           "The most words within a skip-bigram; by default 4")
        ->type_name("N|any")
        ->check(CLI::Range(std::size_t{0}, kWidestSkip) | CLI::IsMember({"any"}))
        ->group(group);
    app.add_option("--threads", options.threads, "By default every core")
        ->check(CLI::Range(1, 1024))
        ->group(group);
}

} // namespace

Command defineCompare(CLI::App& app) {
    const auto arguments = std::make_shared<CompareArguments>();
    defineTextInputs(app, *arguments);
    defineScoring(app, arguments->options);
    app.add_option("--bootstrap", arguments->bootstrap.resamples,
                   "Resamples for intervals, and p-values against the first candidate; 1000 is usual")
        ->check(CLI::Range(1, 1'000'000))
        ->group("Scores");
    app.add_option("--seed", arguments->bootstrap.seed, "Of the resamples")
        ->capture_default_str()
        ->group("Scores");
    const auto* group = "Output";
    app.add_option("--report", arguments->report, "Scores, charts and marked sentences as one page")
        ->type_name("OUT.html")
        ->group(group);
    app.add_option("--mark", arguments->markedOrder, "The n that the report marks")
        ->check(CLI::Range(std::size_t{1}, kHighestOrder))
        ->capture_default_str()
        ->group(group);
    app.add_option("--scores", arguments->scores, "The scores as a table")
        ->type_name("OUT.csv")
        ->group(group);
    app.add_option("--sentences", arguments->sentences, "Each segment's scores and texts")
        ->type_name("OUT.csv")
        ->group(group);
    app.add_flag("--json", arguments->json, "Print one JSON object for each candidate")->group(group);
    return [arguments] { return compare(*arguments); };
}

} // namespace loupe
