#include "ui/tagging/tagging_session.h"

#include "core/base/text.h"
#include "core/io/hub.h"
#include "core/language/generator.h"
#include "core/tagging/reading/conll.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/taggers/tagger.h"
#include "ui/shell/file_set.h"

namespace loupe {
namespace {

/// The window keeps every token's scores, for the lattice.
constexpr std::size_t kMostBytesTaggedInWindow = 8 << 20;

TaggedText tagWithModel(const TaggingResult& result, Assumptions& assumptions, const Progress& progress) {
    const TaggingRequest& request = result.request;
    const TextFile file =
        readText({request.text.isEmpty() ? "the text" : request.text.toStdString(),
                  request.text.isEmpty() ? std::optional(request.typed.toStdString()) : std::nullopt,
                  TextFormat::Lines},
                 progress);
    const std::vector<std::string_view> lines = linesOf(file);
    if (std::cmp_greater(lines.back().end() - lines.front().begin(), kMostBytesTaggedInWindow)) {
        throw Error("it has more than the window's limit of " + formatBytes(kMostBytesTaggedInWindow),
                    "Open a part of it, or use tag run.", file.name);
    }
    return runTagger(*result.tagger, lines, request.isConstrained, assumptions, progress);
}

TaggedText readRequested(const TaggingResult& result, Assumptions& assumptions, const Progress& progress) {
    const TaggingRequest& request = result.request;
    if (result.tagger) {
        return tagWithModel(result, assumptions, progress);
    }
    if (request.scores.isEmpty()) {
        return readConll({request.conll.toStdString()},
                         request.gold.isEmpty() ? std::nullopt
                                                : std::optional(TextSource{request.gold.toStdString()}),
                         assumptions, progress);
    }
    TaggedText tagged = readScoreFile(request.scores.toStdString(),
                                      {request.tags.toStdString(), request.crf.toStdString(),
                                       request.text.toStdString(), request.isConstrained},
                                      assumptions, progress);
    if (tagged.crf) {
        blaming(request.scores.toStdString(), [&] { decodeAll(tagged, true, progress); });
    }
    return tagged;
}

TaggingResult taggingOf(const TaggingRequest& request, const TaggingResult& earlier,
                        const Progress& progress) {
    TaggingResult result{request};
    if (!request.model.isEmpty()) {
        result.tagger = request.model == earlier.request.model
                            ? earlier.tagger
                            : std::make_shared<Tagger>(openTagger(
                                  locateLanguageModel(request.model.toStdString(), progress, result.warnings),
                                  Device::Auto, progress));
    }
    if (result.tagger ? request.text.isEmpty() && request.typed.trimmed().isEmpty()
                      : request.sources().isEmpty()) {
        return result;
    }
    TaggingRequest inEarlierMode = request;
    inEarlierMode.isStrict = earlier.request.isStrict;
    const bool isSameText = earlier.review && inEarlierMode == earlier.request;
    Assumptions assumptions(request.overrides);
    try {
        const auto tagged =
            isSameText ? earlier.review->tagged
                       : std::make_shared<const TaggedText>(readRequested(result, assumptions, progress));
        result.review = std::make_shared<TaggingReview>(reviewTagging(tagged, request.isStrict, progress));
        result.warnings.insert(result.warnings.end(), tagged->warnings.begin(), tagged->warnings.end());
        std::ranges::copy(result.review->scores.value_or(SpanScores()).warnings,
                          std::back_inserter(result.warnings));
    } catch (const Error& error) {
        if (assumptions.all().empty() && request.overrides.empty() && request.scores.isEmpty()) {
            throw;
        }
        result.failure = error;
    }
    result.assumptions = isSameText ? earlier.assumptions : assumptions.all();
    return result;
}

bool isNamedLikeTagList(const QString& source) {
    const QString name = shortName(source).toLower();
    return name.startsWith("tag") || name.startsWith("label") || name.endsWith(".json");
}

} // namespace

QStringList TaggingRequest::sources() const {
    QStringList all{gold, conll, scores, model, crf, isFile(tags.toStdString()) ? tags : QString(), text};
    all.removeAll(QString());
    return all;
}

QStringList TaggingRequest::commandLine() const {
    if (sources().isEmpty() || (!model.isEmpty() && text.isEmpty())) {
        return {};
    }
    QStringList arguments = !model.isEmpty()    ? QStringList{"tag", "run", model, text}
                            : !scores.isEmpty() ? QStringList{"tag", "decode", scores}
                                                : QStringList{"tag", "score", conll};
    for (const auto& [flag, value] : {std::pair{"--gold", gold},
                                      {"--crf", crf},
                                      {"--tags", tags},
                                      {"--text", model.isEmpty() ? text : QString()}}) {
        arguments += value.isEmpty() ? QStringList() : QStringList{flag, value};
    }
    for (const auto& [name, value] : overrides) {
        arguments << QString::fromStdString(fmt::format("--{}={}", name, value));
    }
    return arguments + QStringList(isConstrained && conll.isEmpty() ? 1 : 0, "--constrain") +
           QStringList(isStrict ? 1 : 0, "--strict");
}

TaggingRequest requestWith(TaggingRequest open, const QStringList& sources) {
    TaggingRequest given{.typed = open.typed, .isStrict = open.isStrict};
    QStringList others;
    for (const QString& source : sources) {
        const Path path = source.toStdString();
        if (isHubName(path.string()) || looksLikeTagger(path) ||
            (isFolder(path) && !transformersTypeOf(path).empty())) {
            given.model = source;
        } else if (looksLikeConll(path)) {
            given.gold = std::exchange(given.conll, source);
        } else if (looksLikeScoreFile(path)) {
            given.scores = source;
        } else {
            others << source;
        }
    }
    TaggingRequest request = given.sources().isEmpty() && open.conll.isEmpty() ? std::move(open) : given;
    for (const QString& source : others) {
        if (!looksLikeText(source)) {
            (request.scores.isEmpty() ? request.scores : request.crf) = source;
            request.model.clear();
        } else if (request.sources().isEmpty()) {
            request.conll = source;
        } else {
            (request.model.isEmpty() && isNamedLikeTagList(source) ? request.tags : request.text) = source;
        }
    }
    return request;
}

TaggingSession::TaggingSession(JobRunner& runner) : RequestSession(runner, taggingOf) {}

void TaggingSession::open(const QStringList& sources) {
    reload([&](TaggingRequest& wanted) { wanted = requestWith(wanted, sources); });
}

} // namespace loupe
