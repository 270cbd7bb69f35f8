#include "app/assumed.h"
#include "app/tag.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tagging/exports.h"
#include "core/tagging/reading/score_file.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <ranges>

namespace loupe {
namespace {

constexpr std::int64_t kStepsPrintedAtOnce = 50'000;

struct TagDecodeArguments : TagArguments {
    std::string file;
    ScoreFileOptions options;
    std::size_t best = 1;
    bool pathsOnly = false;
};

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

std::string quotedJson(const std::string& text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

class SequenceWriter {
public:
    SequenceWriter(const TaggedText& tagged, const TagDecodeArguments& arguments)
        : m_tagged(tagged), m_arguments(arguments) {
        if (tagged.crf) {
            m_decoder.emplace(*tagged.crf);
        }
    }

    void append(std::int64_t sequence, std::string& json) {
        const std::span<const TagId> given = m_tagged.of(m_tagged.predicted, sequence);
        const std::vector<ScoredPath> paths =
            m_decoder ? bestPathsOf(m_tagged, sequence, m_arguments.best, *m_decoder)
                      : std::vector<ScoredPath>{{{given.begin(), given.end()}}};
        json += fmt::format(R"({}{{"length":{},"path":{})", sequence == 0 ? "" : ",", paths[0].tags.size(),
                            pathJson(m_tagged, paths[0].tags));
        json += m_decoder ? fmt::format(R"(,"score":{})", paths[0].score)
                          : R"(,"score":null,"log_partition":null,"marginals":null)";
        std::vector<float> confidence;
        if (m_decoder && !m_arguments.pathsOnly) {
            json +=
                fmt::format(R"(,"log_partition":{})", m_decoder->marginalise(m_tagged.emissionsOf(sequence)));
            appendMarginals(m_decoder->marginals(), m_tagged.tags.size(), json);
            for (const TagId tag : paths[0].tags) {
                confidence.push_back(static_cast<float>(
                    m_decoder->marginals()[(confidence.size() * m_tagged.tags.size()) + tag]));
            }
        }
        if (!m_arguments.pathsOnly) {
            appendSpans(sequence, paths[0].tags, confidence, json);
        }
        for (std::size_t rank = 0; rank < paths.size() && m_arguments.best > 1 && m_decoder; ++rank) {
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
        for (const TagSpan span : spansOf(path, m_tagged.tags, m_tagged.modeFor(m_arguments.isStrict))) {
            std::string& label = m_labels[span.type];
            label = label.empty() ? quotedJson(m_tagged.typeName(span.type)) : label;
            fmt::format_to(std::back_inserter(json), R"({}{{"label":{},"start":{},"end":{})",
                           json.ends_with('[') ? "" : ",", label, span.begin, span.end);
            json += confidence.empty()
                        ? ""
                        : fmt::format(R"(,"confidence":{})", m_tagged.confidenceOf(confidence, span));
            json += m_tagged.tokens.empty()
                        ? "}"
                        : fmt::format(R"(,"text":{}}})",
                                      quotedJson(m_tagged.textOf(sequence, span.begin, span.end)));
        }
        json += ']';
    }

    const TaggedText& m_tagged;
    const TagDecodeArguments& m_arguments;
    std::optional<CrfDecoder> m_decoder;
    std::map<int, std::string> m_labels;
};

void printDecodedJson(const TaggedText& tagged, const TagDecodeArguments& arguments, const JsonLine& head,
                      const Progress& progress) {
    std::string opening = head.dump(-1, ' ', false, Json::error_handler_t::replace);
    opening.replace(opening.size() - 1, 1, R"(,"sequences":[)");
    for (std::int64_t first = 0; first < tagged.size();) {
        const std::int64_t end = std::min<std::int64_t>(
            tagged.size(),
            std::ranges::upper_bound(tagged.starts, tagged.starts[first] + kStepsPrintedAtOnce) -
                tagged.starts.begin());
        std::vector<std::string> parts(end - first);
        forEachRun(parts.size(), 0, progress, "Decoding", [&](std::size_t begin, std::size_t stop) {
            SequenceWriter writer(tagged, arguments);
            for (std::size_t index = begin; index < stop; ++index) {
                writer.append(first + static_cast<std::int64_t>(index), parts[begin]);
            }
        });
        printText(std::exchange(opening, {}));
        std::ranges::for_each(parts, printText);
        first = end;
    }
    printLine("]}");
}

void printDecoded(const TaggedText& tagged, const TagDecodeArguments& arguments,
                  const Assumptions& assumptions) {
    const SpanMode mode = tagged.modeFor(arguments.isStrict);
    printLine(fmt::format("{} of {}; {}, {}", formatCount(tagged.size(), "sequence"),
                          formatCount(std::ssize(tagged.tags.tags), "tag"), tagged.tags.schemeTitle(),
                          kSpanModeNames.at(static_cast<std::size_t>(mode))));
    printAssumptions(assumptions.all(), "  ");
    printLine();
    std::optional<CrfDecoder> decoder =
        tagged.crf && arguments.best > 1 ? std::optional<CrfDecoder>(*tagged.crf) : std::nullopt;
    for (std::int64_t sequence = 0; sequence < tagged.size(); ++sequence) {
        printLine(fmt::format("{}  {}", sequence, sentenceWithSpans(tagged, sequence, mode)));
        const double logPartition = decoder ? decoder->marginalise(tagged.emissionsOf(sequence)) : 0;
        for (const ScoredPath& path :
             decoder ? bestPathsOf(tagged, sequence, arguments.best, *decoder) : std::vector<ScoredPath>()) {
            printLine(printable(fmt::format(
                "   {:9.3f} {:5.1f}%  {}", path.score, 100 * std::exp(path.score - logPartition),
                fmt::join(path.tags | std::views::transform([&](TagId tag) { return tagged.tags[tag].name; }),
                          " "))));
        }
    }
}

ExitStatus decodeTags(const TagDecodeArguments& arguments) {
    refuseBadOutput(arguments,
                    {arguments.file, arguments.options.tags, arguments.options.crf, arguments.options.text});
    const Progress progress = terminalProgress();
    Assumptions assumptions(arguments.overrides);
    const auto tagged =
        std::make_shared<TaggedText>(readScoreFile(arguments.file, arguments.options, assumptions, progress));
    return blaming(arguments.file, [&] {
        assumptions.refuseUnusedOverrides();
        if (tagged->crf && (!arguments.json || !arguments.output.empty() || !tagged->gold.empty())) {
            decodeAll(*tagged, !arguments.pathsOnly && (!tagged->tokens.empty() || !arguments.output.empty()),
                      progress);
        }
        const std::optional<SpanScores> scores =
            tagged->gold.empty() ? std::nullopt
                                 : std::optional(scoreSpans(*tagged, arguments.isStrict, progress));
        if (!arguments.output.empty()) {
            exportTagging(reviewTagging(tagged, arguments.isStrict, progress), {}, arguments.output,
                          progress);
        }
        printWarnings(tagged->warnings);
        if (!arguments.json) {
            printDecoded(*tagged, arguments, assumptions);
            scores ? printLine(), printSpanScores(*tagged, *scores) : void();
            return Done;
        }
        const auto layout = std::ranges::find(assumptions.all(), "layout", &Assumption::name);
        JsonLine head{
            {"layout", layout == assumptions.all().end() ? JsonLine() : JsonLine(layout->value)},
            {"scheme", kSchemeNames.at(static_cast<std::size_t>(tagged->tags.scheme))},
            {"mode", kSpanModeNames.at(static_cast<std::size_t>(tagged->modeFor(arguments.isStrict)))},
            {"scores", scores ? spanScoresJson(*tagged, *scores) : JsonLine()},
            {"warnings", tagged->warnings}};
        for (std::size_t tag = 0; tag < tagged->tags.size(); ++tag) { // by the ids that the paths have
            head["tags"][tagged->idsInFile.empty() ? tag : tagged->idsInFile[tag]] = tagged->tags[tag].name;
        }
        addAssumptions(assumptions.all(), head);
        printDecodedJson(*tagged, arguments, head, progress);
        return Done;
    });
}

} // namespace

Command defineTagDecode(CLI::App& app) {
    const auto arguments = std::make_shared<TagDecodeArguments>();
    app.add_option("SCORES", arguments->file,
                   "Emissions with their transitions, or decoded tag ids, in any checkpoint format")
        ->required();
    app.add_option("--tags", arguments->options.tags, "Their names, in the order of their ids")
        ->type_name("A,B,...|FILE");
    app.add_option("--crf", arguments->options.crf, "A checkpoint with the transitions, if SCORES has none")
        ->type_name("FILE");
    app.add_option("--text", arguments->options.text,
                   "A line for each sequence, with a word or a character for each step")
        ->type_name("FILE");
    app.add_flag("--constrain", arguments->options.isConstrained, "Allow only the scheme's moves");
    app.add_option("--best", arguments->best, "List this many paths for each sequence")
        ->check(CLI::Range(1, 1000));
    app.add_flag("--paths-only", arguments->pathsOnly, "Leave out log Z, the marginals and the JSON's spans");
    addOverride(app, arguments->overrides, "layout", "pytorch-crf|allennlp|flair|paddle",
                "How the transitions are stored");
    addOverride(app, arguments->overrides, "direction", "from-to|to-from", "The axes of a square matrix");
    addOverride(app, arguments->overrides, "first-axis", "batch|time", "What the first axis counts");
    addOverride(app, arguments->overrides, "ends", "text|special",
                "Whether each sequence's first and last step are special tokens, to drop");
    defineTagArguments(app, *arguments, "Print one JSON object with every sequence");
    return [arguments] { return decodeTags(*arguments); };
}

} // namespace loupe
