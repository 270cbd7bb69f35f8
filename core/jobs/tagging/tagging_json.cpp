#include "core/jobs/tagging/tagging_json.h"

#include "core/tagging/exports.h"

namespace loupe {

JsonLine spanScoresJson(const TaggedText& tagged, const SpanScores& scores) {
    const auto measured = [](SpanMeasures measures, std::int64_t support) {
        return JsonLine{
            {"p", measures.precision}, {"r", measures.recall}, {"f", measures.f}, {"support", support}};
    };
    JsonLine result{{"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
                    {"suffix", tagged.tags.markerIsLast},
                    {"mode", kSpanModeNames.at(static_cast<std::size_t>(scores.mode))},
                    {"sentences", tagged.size()},
                    {"tokens", scores.tokens},
                    {"accuracy", scores.accuracy},
                    {"gold", scores.total.gold},
                    {"predicted", scores.total.predicted},
                    {"correct", scores.total.correct},
                    {"micro", measured(scores.total.measures(), scores.total.gold)},
                    {"macro", measured(scores.macro, scores.total.gold)},
                    {"types", JsonLine::object()}};
    for (const auto& [type, counts] : scores.types) {
        (result["types"][tagged.typeName(type)] = measured(counts.measures(), counts.gold))
            .update({{"gold", counts.gold}, {"predicted", counts.predicted}, {"correct", counts.correct}});
    }
    result["errors"] = {{"missed", scores.outcomes[1]},
                        {"spurious", scores.outcomes[2]},
                        {"wrong_type", scores.outcomes[3]},
                        {"wrong_boundary", scores.outcomes[4]},
                        {"ill_formed", scores.illFormedPredictions}};
    return result;
}

JsonLine systemJson(const TaggingResult& scored, std::size_t system) {
    const ScoredTagger& own = scored.systems->at(system);
    JsonLine result{{"file", own.file}};
    if (!own.model.empty()) {
        result["model"] = own.model;
    }
    result.update(spanScoresJson(*own.tagged, own.scores));
    if (scored.comparison) {
        const Resampled& resampled = scored.comparison->resampled[system];
        result["micro"].update({{"mean", resampled.mean},
                                {"ci", resampled.halfWidth},
                                {"p_value", resampled.pValue ? JsonLine(*resampled.pValue) : JsonLine()},
                                {"identical", resampled.identical}});
        result["differing"] = JsonLine::array();
        for (const std::int64_t sentence : scored.comparison->differing[system]) {
            result["differing"].push_back(sentence + 1);
        }
    }
    addAssumptions(scored.systemAssumptions[system].all(), result);
    result["warnings"] = own.scores.warnings;
    std::ranges::copy(scored.warnings, std::back_inserter(result["warnings"]));
    return result;
}

JsonLine sentenceJson(const TaggingResult& result, std::int64_t sentence,
                      const std::vector<std::string>& warnings) {
    const TaggedText& tagged = *result.tagged;
    const SpanMode mode = tagged.modeFor(result.request.isStrict);
    JsonLine line{{"text", tagged.textOf(sentence)},
                  {"segments", segmentsJson(tagged, sentence, tagged.predicted, mode)},
                  {"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
                  {"mode", kSpanModeNames.at(static_cast<std::size_t>(mode))},
                  {"warnings", warnings}};
    addAssumptions(result.assumptions.all(), line);
    return line;
}

} // namespace loupe
