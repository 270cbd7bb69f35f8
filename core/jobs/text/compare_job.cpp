#include "core/jobs/text/compare_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/jobs/text_source.h"
#include "core/text/report/html_report.h"
#include "core/text/report/score_tables.h"

#include <set>

namespace loupe {
namespace {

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
std::shared_ptr<const Corpus> readCorpus(const CompareRequest& request, const Progress& progress) {
    std::map<std::string, SharedTextFile> files = request.alreadyRead;
    const auto read = [&](const std::vector<std::string>& names) {
        std::vector<ChosenText> chosen;
        for (const std::string& name : names) {
            if (!files.contains(name)) {
                files[name] = readTextNamed(name, request.format, request.columns, progress);
            }
            chosen.push_back({files[name], request.columns});
        }
        return chosen;
    };
    const std::vector<ChosenText> candidates = read(request.candidates);
    const std::vector<ChosenText> references = read(request.references);
    const auto source = request.source.empty() ? std::nullopt : std::optional(read({request.source}).front());
    const bool hasColumns =
        std::ranges::any_of(files, [](const auto& file) { return file.second->format != TextFormat::Lines; });
    if (!hasColumns && request.columns != ColumnChoice()) {
        throw Error("columns were chosen, but every file was read as plain lines",
                    "Add --format csv, tsv or jsonl.");
    }
    return std::make_shared<Corpus>(
        meetingConditions(assembleCorpus(candidates, references, source), request.conditions));
}

void refuseBadOutputs(const CompareRequest& request) {
    std::vector<Path> inputs{request.source};
    append(inputs, request.candidates);
    append(inputs, request.references);
    refuseToOverwrite(inputs, {request.report, request.scores, request.sentences});
    std::set<std::string> named{"-"};
    for (const std::string& output : {request.report, request.scores, request.sentences}) {
        if (!output.empty() && !named.insert(output).second) {
            throw Error("each output needs a file of its own", "For standard output, use --json.", output);
        }
    }
    if (request.markedOrder > request.options.orders) {
        throw Error("it is above --max-order", "Raise that too.", "--mark");
    }
}

void writeReports(const CompareResult& result, const Progress& progress) {
    const CompareRequest& request = result.request;
    const Comparison& comparison = *result.comparison;
    if (!request.report.empty()) {
        TextFocus focus = usualFocus(comparison);
        focus.order = request.markedOrder;
        writeFile(request.report, htmlReport(comparison, result.bootstrap.get(), focus, progress));
    }
    if (!request.scores.empty()) {
        writeFile(request.scores, scoresAsCsv(comparison, result.bootstrap.get()));
    }
    if (!request.sentences.empty()) {
        writeSentenceScores(request.sentences, comparison, progress);
    }
}

bool scoresAlike(CompareRequest request, const CompareRequest& other) {
    request.bootstrap = other.bootstrap;
    return request == other;
}

} // namespace

SharedTextFile readTextNamed(const std::string& name, TextFormat format, const ColumnChoice& columns,
                             const Progress& progress) {
    TextSource input = textSourceFor(name, progress);
    input.format = format;
    input.columns = columns;
    return std::make_shared<TextFile>(readText(input, progress));
}

CompareResult run(const CompareRequest& request, const CompareResult& earlier, const Progress& progress) {
    refuseBadOutputs(request);
    CompareResult result{request, earlier.comparison};
    if (!earlier.comparison || !scoresAlike(request, earlier.request)) {
        const std::shared_ptr<const Corpus> corpus =
            request.corpus ? request.corpus : readCorpus(request, progress);
        result.comparison = std::make_shared<Comparison>(compareTexts(corpus, request.options, progress));
    }
    result.warnings = result.comparison->warnings;
    for (const std::string& field : request.groupedBy) {
        result.groupings.push_back(groupScores(*result.comparison, field, progress));
    }
    if (request.bootstrap.resamples > 0) {
        result.bootstrap =
            std::make_shared<Bootstrap>(resample(*result.comparison, request.bootstrap, progress));
        append(result.warnings, result.bootstrap->warnings);
    }
    writeReports(result, progress);
    return result;
}

} // namespace loupe
