#include "ui/text/text_request.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/text/input/column_names.h"
#include "core/text/input/columns.h"
#include "core/text/input/file_roles.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

namespace loupe {
namespace {

/// About a second of resampling.
constexpr std::size_t kMostSentencesTestedUnasked = 40'000;

void assignRoles(std::vector<OpenText>& files, const ColumnChoice& columns) {
    std::vector<FileInRole> roles;
    for (const OpenText& each : files) {
        roles.push_back({each.file, each.isRoleChosen ? each.role : TextRole::Unknown});
    }
    guessFileRoles(roles, columns);
    for (std::size_t index = 0; index < files.size(); ++index) {
        files[index].role = roles[index].role;
    }
}

NamedText typedText(const std::string& name, const QString& typed, bool byLine) {
    const auto segments = std::make_shared<Segments>();
    const std::string text = typed.toStdString();
    if (byLine) {
        forEachLine(text, [&](std::string_view line, std::size_t) { segments->add(line); });
    } else {
        segments->add(text);
    }
    return {name, name, {}, segments};
}

qsizetype linesIn(const QString& text) {
    return text.count('\n') + (text.endsWith('\n') ? 0 : 1);
}

// These two fill in the job's texts, or say what is lacking.

std::optional<QString> takeTyped(const TypedTexts& typed, CompareRequest& job) {
    if (typed.reference.isEmpty()) {
        return typed.candidate.isEmpty() ? QString() : QObject::tr("Now type the reference");
    }
    if (typed.candidate.isEmpty()) {
        return QObject::tr("Now type the candidate");
    }
    if (typed.byLine && linesIn(typed.reference) != linesIn(typed.candidate)) {
        return QObject::tr("The reference has %1, and the candidate has %2")
            .arg(shown(formatCount(linesIn(typed.reference), "line")))
            .arg(linesIn(typed.candidate));
    }
    job.corpus = std::make_shared<Corpus>(Corpus{{typedText("Candidate", typed.candidate, typed.byLine)},
                                                 {typedText("Reference", typed.reference, typed.byLine)}});
    return std::nullopt;
}

std::optional<QString> takeFiles(const TextRequest& request, CompareRequest& job) {
    noteFiles(request, job);
    for (const OpenText& each : request.files) {
        job.alreadyRead[each.path.toStdString()] = each.file;
    }
    if (job.candidates.empty()) {
        return request.files.empty() ? QString() : QObject::tr("Now drop a system's output");
    }
    if (job.references.empty() && holdsOneText(*job.alreadyRead.at(job.candidates.front()))) {
        return QObject::tr("Now drop the reference");
    }
    return std::nullopt;
}

bool isTestedNow(const TextRequest& request, const Comparison& comparison) {
    const bool isQuick = comparison.size() * comparison.systems.size() <= kMostSentencesTestedUnasked;
    return comparison.size() >= kFewestSegmentsToResample &&
           (request.isTestWanted || (isQuick && !request.isStillGenerating));
}

} // namespace

void noteFiles(const TextRequest& request, CompareRequest& compared) {
    compared.columns = request.columns;
    for (const OpenText& each : request.files) {
        if (each.role == TextRole::Source) {
            compared.source = each.path.toStdString();
        } else {
            (each.role == TextRole::Candidate ? compared.candidates : compared.references)
                .push_back(each.path.toStdString());
        }
    }
}

void readWithColumns(OpenText& text, const ColumnChoice& columns, const Progress& progress) {
    text.file = readTextNamed(text.path.toStdString(), TextFormat::Auto, columns, progress);
    text.readWith = columns;
    text.isOutdated = false;
}

void addTextFiles(const QStringList& paths, TextRequest& request, const Progress& progress) {
    std::vector<OpenText> added;
    for (const QString& path : paths) {
        readWithColumns(added.emplace_back(OpenText{path}),
                        paths.size() == 1 ? request.columns : ColumnChoice(), progress);
    }
    std::vector<OpenText>& files = request.files;
    const bool isOtherSet = !files.empty() && added.front().file->segments != files.front().file->segments;
    const bool bringsReference = std::ranges::any_of(added, [](const OpenText& each) {
        return carriesReferences(*each.file, {}) || isNamedLikeReference(shortName(each.path).toStdString());
    });
    const bool hasCandidate = std::ranges::count(files, TextRole::Candidate, &OpenText::role) > 0;
    if ((added.size() > 1 && (bringsReference || hasCandidate)) || (isOtherSet && bringsReference)) {
        files.clear();
        request.columns = {};
    }
    const auto known = std::ranges::find(files, added.front().path, &OpenText::path);
    if (added.size() == 1 && known != files.end()) {
        *known = added.front();
    } else {
        append(files, added);
    }
    assignRoles(files, request.columns);
    request.source = TextRequest::Source::Files;
    request.isTestWanted = false;
}

TextResult scoresFor(const TextRequest& request, const TextResult& earlier, const Progress& progress,
                     const std::function<void(TextResult)>& showPartial) {
    TextResult result{request};
    CompareRequest job{.options = request.options};
    std::optional<QString> lacking;
    if (request.source == TextRequest::Source::Typed) {
        lacking = takeTyped(request.typed, job);
    } else if (request.source == TextRequest::Source::Files) {
        for (OpenText& each : result.request.files) {
            if (each.isOutdated || each.readWith != request.columns) {
                readWithColumns(each, request.columns, progress);
            }
        }
        lacking = takeFiles(result.request, job);
    } else if (request.generated) {
        job.corpus = request.generated;
    } else {
        return result;
    }
    if (lacking) {
        result.lacking = *lacking;
        return result;
    }

    try {
        result.scores = run(job, earlier.scores, progress);
    } catch (const Error& error) {
        result.lacking = QObject::tr("These texts cannot be compared");
        result.failure = error;
        return result;
    }
    if (isTestedNow(request, *result.scores.comparison)) {
        showPartial(result);
        job.bootstrap = {};
        result.scores = run(job, result.scores, progress);
    }
    return result;
}

} // namespace loupe
