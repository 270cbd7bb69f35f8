#include "core/text/report/score_tables.h"

#include "core/base/csv.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::string inFull(double number) {
    return fmt::format("{}", number);
}

std::string ngramRows(const Comparison& comparison, std::size_t system) {
    std::string rows;
    for (std::size_t order = 1; order <= comparison.options.orders; ++order) {
        const OverlapSum& sums = comparison.systems[system].sums[order - 1];
        rows += csvLine({comparison.corpus->systems[system].name, fmt::format("{}-gram F", order),
                         inFull(sums.f()), inFull(sums.precision()), inFull(sums.recall()), "", "", "", ""});
    }
    return rows;
}

} // namespace

std::string scoresAsCsv(const Comparison& comparison, const Bootstrap* bootstrap) {
    std::string csv = csvLine({"system", "measure", "score", "precision", "recall", "bootstrap_mean", "ci",
                               "p_value", "signature"});
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        for (std::size_t index = 0; index < comparison.measures.size(); ++index) {
            const Measure& measure = comparison.measures[index];
            const CorpusScore& score = comparison.systems[system].scores[index];
            const bool isMeanF = measure.formula == nullptr;
            CsvRow row{comparison.corpus->systems[system].name, measure.title, inFull(score.value),
                       isMeanF ? inFull(score.precision) : "", isMeanF ? inFull(score.recall) : ""};
            if (bootstrap != nullptr) {
                const Resampled& resampled = bootstrap->bySystem[system][index];
                row.insert(row.end(), {inFull(resampled.mean), inFull(resampled.halfWidth),
                                       resampled.pValue ? inFull(*resampled.pValue) : ""});
            } else {
                row.insert(row.end(), 3, "");
            }
            row.push_back(measure.signature);
            csv += csvLine(row);
        }
        csv += ngramRows(comparison, system);
    }
    return csv;
}

std::string groupsAsCsv(const Comparison& comparison, const Grouping& grouping) {
    CsvRow row{"system", grouping.field, "segments"};
    std::ranges::transform(comparison.measures, std::back_inserter(row), &Measure::title);
    std::string csv = csvLine(row);
    for (const GroupScores& group : grouping.groups) {
        for (std::size_t system = 0; system < group.scores.size(); ++system) {
            row = {comparison.corpus->systems[system].name, group.value, std::to_string(group.segments)};
            std::ranges::transform(group.scores[system], std::back_inserter(row), inFull);
            csv += csvLine(row);
        }
    }
    return csv;
}

void writeSentenceScores(const Path& path, const Comparison& comparison, const Progress& progress) {
    constexpr std::size_t kBlockBytes = 1 << 20;
    const Corpus& corpus = *comparison.corpus;
    CsvRow row{"system", "segment"};
    std::ranges::transform(comparison.measures, std::back_inserter(row), &Measure::title);
    row.insert(row.end(), {"candidate", "reference"});
    if (corpus.source) {
        row.emplace_back("source");
    }
    const auto ids = std::ranges::find_if(corpus.fields, isNamedLikeId, &NamedText::name);
    if (ids != corpus.fields.end()) {
        row.emplace_back("id");
    }
    std::string block = csvLine(row);
    OutputFile file(path);
    for (std::size_t system = 0; system < corpus.systems.size(); ++system) {
        for (std::size_t segment = 0; segment < corpus.size(); ++segment) {
            row = {corpus.systems[system].name, std::to_string(corpus.numberOf(segment))};
            for (const Measure& measure : comparison.measures) {
                row.push_back(inFull(comparison.sentenceScore(system, segment, measure)));
            }
            row.emplace_back(corpus.candidate(system, segment));
            row.emplace_back(corpus.reference(segment));
            if (corpus.source) {
                row.emplace_back((*corpus.source->segments)[segment]);
            }
            if (ids != corpus.fields.end()) {
                row.emplace_back((*ids->segments)[segment]);
            }
            block += csvLine(row);
            if (block.size() > kBlockBytes) {
                progress.report("Writing sentence scores", system * corpus.size() + segment,
                                corpus.systems.size() * corpus.size());
                file.write(std::exchange(block, {}));
            }
        }
    }
    file.write(block);
    file.commit();
}

} // namespace loupe
