#include "core/base/parallel.h"
#include "core/jobs/tagging/tagging_json.h"

#include <charconv>
#include <cmath>
#include <ranges>

namespace loupe {
namespace {

constexpr std::int64_t kStepsWrittenAtOnce = 50'000;

/// To seven decimals, by hand: a large file has tens of millions, which the JSON library would take seconds
/// over.
void appendMarginals(std::span<const double> marginals, std::size_t tags, std::string& json) {
    json += R"(,"marginals":[[)";
    for (std::size_t index = 0, tag = 0; index < marginals.size(); ++index) {
        std::array<char, 16> digits{};
        std::to_chars(digits.data() + 1, digits.data() + digits.size(),
                      100'000'000 + std::lrint(marginals[index] * 1e7));
        digits[1] = std::exchange(digits[2], '.');
        json.append(digits.data() + 1, 9);
        tag = tag + 1 == tags ? 0 : tag + 1;
        json += tag > 0 ? "," : index + 1 == marginals.size() ? "]]" : "],[";
    }
}

std::string pathJson(const TaggedText& tagged, std::span<const TagId> path) {
    return fmt::format("[{}]", fmt::join(path | std::views::transform([&](TagId tag) {
                                             return tagged.idsInFile.empty() ? tag : tagged.idsInFile[tag];
                                         }),
                                         ","));
}

class SequenceWriter {
public:
    SequenceWriter(const TaggedText& tagged, const TaggingRequest& request)
        : m_tagged(tagged), m_request(request) {
        if (tagged.crf) {
            m_decoder.emplace(*tagged.crf);
        }
    }

    void append(std::int64_t sequence, std::string& json) {
        const std::span<const TagId> given = m_tagged.of(m_tagged.predicted, sequence);
        const std::vector<ScoredPath> paths =
            m_decoder ? bestPathsOf(m_tagged, sequence, m_request.best, *m_decoder)
                      : std::vector<ScoredPath>{{{given.begin(), given.end()}}};
        json += fmt::format(R"({}{{"length":{},"path":{})", sequence == 0 ? "" : ",", paths[0].tags.size(),
                            pathJson(m_tagged, paths[0].tags));
        json += m_decoder ? fmt::format(R"(,"score":{})", paths[0].score)
                          : R"(,"score":null,"log_partition":null,"marginals":null)";
        std::vector<float> confidence;
        if (m_decoder && !m_request.pathsOnly) {
            json +=
                fmt::format(R"(,"log_partition":{})", m_decoder->marginalise(m_tagged.emissionsOf(sequence)));
            appendMarginals(m_decoder->marginals(), m_tagged.tags.size(), json);
            for (const TagId tag : paths[0].tags) {
                confidence.push_back(static_cast<float>(
                    m_decoder->marginals()[(confidence.size() * m_tagged.tags.size()) + tag]));
            }
        }
        if (!m_request.pathsOnly) {
            appendSpans(sequence, paths[0].tags, confidence, json);
        }
        for (std::size_t rank = 0; rank < paths.size() && m_request.best > 1 && m_decoder; ++rank) {
            json += fmt::format(R"({}{{"path":{},"score":{}}}{})", rank == 0 ? R"(,"best":[)" : ",",
                                pathJson(m_tagged, paths[rank].tags), paths[rank].score,
                                rank + 1 == paths.size() ? "]" : "");
        }
        json += '}';
    }

private:
    void appendSpans(std::int64_t sequence, std::span<const TagId> path, std::span<const float> confidence,
                     std::string& json) {
        json += R"(,"spans":[)";
        for (const TagSpan span : spansOf(path, m_tagged.tags, m_tagged.modeFor(m_request.isStrict))) {
            std::string& label = m_labels[span.type];
            label = label.empty() ? jsonText(m_tagged.typeName(span.type)) : label;
            fmt::format_to(std::back_inserter(json), R"({}{{"label":{},"start":{},"end":{})",
                           json.ends_with('[') ? "" : ",", label, span.begin, span.end);
            json += confidence.empty()
                        ? ""
                        : fmt::format(R"(,"confidence":{})", m_tagged.confidenceOf(confidence, span));
            json += m_tagged.tokens.empty()
                        ? "}"
                        : fmt::format(R"(,"text":{}}})",
                                      jsonText(m_tagged.textOf(sequence, span.begin, span.end)));
        }
        json += ']';
    }

    const TaggedText& m_tagged;
    const TaggingRequest& m_request;
    std::optional<CrfDecoder> m_decoder;
    std::map<int, std::string> m_labels;
};

JsonLine headOfDecoded(const TaggingResult& result, const std::optional<SpanScores>& scores) {
    const TaggedText& tagged = *result.tagged;
    const std::vector<Assumption>& assumptions = result.assumptions.all();
    const auto layout = std::ranges::find(assumptions, "layout", &Assumption::name);
    JsonLine head{
        {"layout", layout == assumptions.end() ? JsonLine() : JsonLine(layout->value)},
        {"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged.tags.scheme))},
        {"mode", kSpanModeNames.at(static_cast<std::size_t>(tagged.modeFor(result.request.isStrict)))},
        {"scores", scores ? spanScoresJson(tagged, *scores) : JsonLine()},
        {"warnings", tagged.warnings}};
    for (std::size_t tag = 0; tag < tagged.tags.size(); ++tag) { // by the ids that the paths have
        head["tags"][tagged.idsInFile.empty() ? tag : tagged.idsInFile[tag]] = tagged.tags[tag].name;
    }
    addAssumptions(assumptions, head);
    return head;
}

} // namespace

void writeDecodedJson(const TaggingResult& result, const std::optional<SpanScores>& scores,
                      const Progress& progress, const std::function<void(std::string_view)>& write) {
    const TaggedText& tagged = *result.tagged;
    std::string opening = jsonText(headOfDecoded(result, scores));
    opening.replace(opening.size() - 1, 1, R"(,"sequences":[)");
    for (std::int64_t first = 0; first < tagged.size();) {
        const auto after =
            std::ranges::upper_bound(tagged.starts, tagged.starts[first] + kStepsWrittenAtOnce);
        const std::int64_t end = std::min<std::int64_t>(tagged.size(), after - tagged.starts.begin());
        std::vector<std::string> parts(end - first);
        forEachRun(parts.size(), 0, progress, "Decoding", [&](std::size_t begin, std::size_t stop) {
            SequenceWriter writer(tagged, result.request);
            for (std::size_t index = begin; index < stop; ++index) {
                writer.append(first + static_cast<std::int64_t>(index), parts[begin]);
            }
        });
        write(std::exchange(opening,
                            {})); // not before, so that a fault in the first sequences leaves no half line
        std::ranges::for_each(parts, write);
        first = end;
    }
    write("]}\n");
}

} // namespace loupe
