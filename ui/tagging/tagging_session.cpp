#include "ui/tagging/tagging_session.h"

#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/generation/generator.h"
#include "core/hub/hub.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_file.h"
#include "core/tagging/reading/tag_list.h"
#include "core/tagging/tagger.h"
#include "ui/shell/file_set.h"

#include <QRegularExpression>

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

TaggedText readSystem(const TaggingRequest& request, qsizetype system, Assumptions& assumptions,
                      const Progress& progress) {
    return readTagFile(
        {request.systems.at(system).toStdString()},
        request.gold.isEmpty() ? std::nullopt : std::optional(TextSource{request.gold.toStdString()}),
        assumptions, progress,
        request.tags.isEmpty() ? std::vector<std::string>() : readTagList(request.tags.toStdString()));
}

void compareSystems(TaggingResult& result, const TaggingResult& earlier, const Progress& progress) {
    const TaggingRequest& request = result.request;
    TaggingRequest asEarlier = request;
    asEarlier.shownSystem = earlier.request.shownSystem;
    if (earlier.systems && asEarlier == earlier.request) {
        result.systems = earlier.systems;
        result.comparison = earlier.comparison;
    } else {
        std::vector<std::string> files;
        std::ranges::transform(request.systems, std::back_inserter(files), &QString::toStdString);
        std::vector<ScoredTagger> systems;
        for (const std::string& name : taggerNames(files)) {
            Assumptions assumptions(request.overrides);
            const auto tagged = std::make_shared<const TaggedText>(
                readSystem(request, std::ssize(systems), assumptions, progress));
            if (tagged->gold.empty()) {
                throw Error("it has one column of tags, and no file is the gold",
                            "Make one the gold, on the left.", files[systems.size()]);
            }
            systems.push_back({name, tagged, scoreSpans(*tagged, request.isStrict, progress)});
        }
        result.comparison = whyNotComparable(systems).empty()
                                ? std::make_shared<TaggerComparison>(compareTaggers(systems, {}, progress))
                                : nullptr;
        result.systems = std::make_shared<std::vector<ScoredTagger>>(std::move(systems));
    }
    std::ranges::copy(result.comparison ? result.comparison->warnings
                                        : std::vector{whyNotComparable(*result.systems)},
                      std::back_inserter(result.warnings));
}

TaggedText readRequested(const TaggingResult& result, Assumptions& assumptions, const Progress& progress) {
    const TaggingRequest& request = result.request;
    if (result.tagger) {
        return tagWithModel(result, assumptions, progress);
    }
    if (request.scores.isEmpty()) {
        return readSystem(request, request.shownSystem, assumptions, progress);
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
                      : request.systems.isEmpty() && request.scores.isEmpty()) {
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
        TaggingReview review = reviewTagging(tagged, request.isStrict, progress);
        if (request.systems.size() > 1) {
            compareSystems(result, earlier, progress);
        }
        for (const std::int64_t sentence :
             result.comparison ? result.comparison->differing.at(std::max<qsizetype>(request.shownSystem, 1))
                               : Integers()) {
            review.sentences[sentence].differs = true;
        }
        result.review = std::make_shared<TaggingReview>(std::move(review));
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

/// How likely a file is to hold the gold tags of others, from 0 for one that has its own gold column.
int goldRank(const QString& file) {
    const TagFileGlimpse glimpse = glimpseTagFile(file.toStdString());
    const TextRole named = roleOfFileName(shortName(file).toStdString());
    if (glimpse.hasGold || glimpse.namesPredictions || named == TextRole::Candidate) {
        return glimpse.hasGold ? 0 : 1;
    }
    const bool isNamedAsSplit =
        shortName(file).contains(QRegularExpression("^(test|dev|valid|true)|[-_](test|dev)[.][^.]*$"));
    return named == TextRole::Reference ? 4 : isNamedAsSplit ? 3 : 2;
}

void sortTagFiles(QStringList files, TaggingRequest& request) {
    files.removeDuplicates();

    const auto gold = std::ranges::max_element(files, {}, goldRank);
    request.gold = files.size() > 1 && goldRank(*gold) > 0 ? files.takeAt(gold - files.begin()) : QString();
    request.systems = files;
    request.shownSystem = std::max<qsizetype>(files.size() - 1, 0);
}

QStringList tagFilesOf(const TaggingRequest& request) {
    return QStringList(request.gold.isEmpty() ? 0 : 1, request.gold) + request.systems;
}

/// One that is known neither as a model nor as tags or scores.
void addOtherFile(const QString& source, TaggingRequest& request) {
    if (!looksLikeText(source)) {
        (request.scores.isEmpty() ? request.scores : request.crf) = source;
        request.model.clear();
    } else if (request.sources().isEmpty()) {
        request.systems = {source};
    } else if (!request.systems.isEmpty() && !isNamedLikeTagList(source)) {
        sortTagFiles(tagFilesOf(request) << source, request);
    } else {
        (request.model.isEmpty() && isNamedLikeTagList(source) ? request.tags : request.text) = source;
    }
}

} // namespace

QStringList TaggingRequest::sources() const {
    QStringList all = QStringList{gold} + systems +
                      QStringList{scores, model, crf, isFile(tags.toStdString()) ? tags : QString(), text};
    all.removeAll(QString());
    return all;
}

QStringList TaggingRequest::commandLine() const {
    if ((systems.isEmpty() && scores.isEmpty() && model.isEmpty()) || (!model.isEmpty() && text.isEmpty())) {
        return {};
    }
    QStringList arguments = !model.isEmpty()    ? QStringList{"tag", "run", model, text}
                            : !scores.isEmpty() ? QStringList{"tag", "decode", scores}
                                                : QStringList{"tag", "score"} + systems;
    for (const auto& [flag, value] : {std::pair{"--gold", gold},
                                      {"--crf", crf},
                                      {"--tags", tags},
                                      {"--text", model.isEmpty() ? text : QString()}}) {
        arguments += value.isEmpty() ? QStringList() : QStringList{flag, value};
    }
    for (const auto& [name, value] : overrides) {
        arguments << QString::fromStdString(fmt::format("--{}={}", name, value));
    }
    return arguments + QStringList(isConstrained && systems.isEmpty() ? 1 : 0, "--constrain") +
           QStringList(isStrict ? 1 : 0, "--strict");
}

TaggingRequest requestWith(TaggingRequest open, const QStringList& sources) {
    TaggingRequest given{.typed = open.typed, .isStrict = open.isStrict};
    QStringList tagFiles;
    QStringList others;
    for (const QString& source : sources) {
        const Path path = source.toStdString();
        if (isHubName(path.string()) || looksLikeTagger(path) ||
            (isFolder(path) && !transformersTypeOf(path).empty())) {
            given.model = source;
        } else if (glimpseTagFile(path).isTagFile) {
            tagFiles << source;
        } else if (looksLikeScoreFile(path)) {
            given.scores = source;
        } else {
            others << source;
        }
    }
    if (sources.size() == 1 && tagFiles.size() == 1 && !open.systems.isEmpty() &&
        glimpseTagFile(tagFiles.front().toStdString()).opening ==
            glimpseTagFile(open.systems.front().toStdString()).opening) {
        tagFiles = tagFilesOf(open) + tagFiles;
        given.tags = open.tags;
    }
    sortTagFiles(tagFiles, given);
    const bool addsNames = std::ranges::all_of(others, isNamedLikeTagList);
    TaggingRequest request =
        given.sources().isEmpty() && (open.systems.isEmpty() || addsNames) ? std::move(open) : given;
    for (const QString& source : others) {
        addOtherFile(source, request);
    }
    return request;
}

TaggingSession::TaggingSession(JobRunner& runner) : RequestSession(runner, taggingOf) {}

void TaggingSession::open(const QStringList& sources) {
    reload([&](TaggingRequest& wanted) { wanted = requestWith(wanted, sources); });
}

} // namespace loupe
