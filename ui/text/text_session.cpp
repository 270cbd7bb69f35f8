#include "ui/text/text_session.h"

#include "core/base/assumptions.h"
#include "core/base/text.h"
#include "core/text/input/columns.h"
#include "core/text/input/file_roles.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

namespace loupe {
namespace {

/// About a second of resampling.
constexpr std::size_t kMostSentencesTestedUnasked = 40'000;

using OpenFiles = std::vector<TextSession::OpenFile>;

OpenFiles readAll(OpenFiles files, const ColumnChoice& columns, const Progress& progress) {
    for (TextSession::OpenFile& each : files) {
        each.file = std::make_shared<TextFile>(
            readText({.name = each.path.toStdString(), .columns = columns}, progress));
    }
    return files;
}

bool isNamedAsReference(const TextSession::OpenFile& open) {
    return isNamedLikeReference(shortName(open.path).toStdString());
}

bool hasRole(const OpenFiles& files, TextRole role) {
    return std::ranges::count(files, role, &TextSession::OpenFile::role) > 0;
}

void assignRoles(OpenFiles& files, const ColumnChoice& columns) {
    std::vector<FileInRole> roles;
    for (const TextSession::OpenFile& each : files) {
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
    byLine ? forEachLine(text, [&](std::string_view line, std::size_t) { segments->add(line); })
           : segments->add(text);
    return {name, name, {}, segments};
}

qsizetype linesIn(const QString& text) {
    return text.count('\n') + (text.endsWith('\n') ? 0 : 1);
}

} // namespace

TextSession::TextSession(JobRunner& runner)
    : m_generation(runner), m_reading(runner, {.failed =
                                                   [this](const Error& error) {
                                                       emit filesChanged();
                                                       emit changed();
                                                       emit failed(error);
                                                   },
                                               .cancelled = [this] { emit changed(); }}),
      m_scoring(runner, {.failed =
                             [this](const Error& error) {
                                 m_lacking = tr("These texts cannot be compared");
                                 adoptComparison(nullptr);
                                 emit failed(error);
                             },
                         .cancelled =
                             [this] {
                                 m_lacking = tr("Cancelled. Press F5 to score again");
                                 adoptComparison(nullptr);
                             }}),
      m_testing(runner, {.failed = [this](const Error& error) { emit failed(error); },
                         .cancelled = [this] { emit changed(); }}) {
    connect(&m_generation, &Generation::failed, this, &TextSession::failed);
    connect(&m_generation, &Generation::changed, this, [this] {
        // A fast model would otherwise restart the scoring before it ever ends.
        const bool isBehind =
            m_scoring.isRunning() && m_generation.isRunning() && m_generation.doneCount() > 0;
        if (m_source == Source::Generated && !isBehind) {
            scoreAgain();
        }
    });
}

void TextSession::openFiles(const QStringList& paths) {
    OpenFiles added;
    for (const QString& path : paths) {
        added.push_back({path});
    }
    m_reading.start([added, columns = paths.size() == 1 ? m_columns : ColumnChoice()](
                        const Progress& progress) { return readAll(added, columns, progress); },
                    [this](OpenFiles read) { adoptFiles(std::move(read)); });
    emit changed();
}

void TextSession::adoptFiles(OpenFiles added) {
    const bool isOtherSet =
        !m_files.empty() && added.front().file->segments != m_files.front().file->segments;
    const bool bringsReference = std::ranges::any_of(added, [&](const OpenFile& each) {
        return carriesReferences(*each.file, {}) || isNamedAsReference(each);
    });
    if ((added.size() > 1 && (bringsReference || hasRole(m_files, TextRole::Candidate))) ||
        (isOtherSet && bringsReference)) {
        m_files.clear();
        m_columns = {};
    }
    for (OpenFile& each : added) {
        const auto known = std::ranges::find(m_files, each.path, &OpenFile::path);
        (known == m_files.end() || added.size() > 1 ? m_files.emplace_back() : *known) = std::move(each);
    }
    assignRoles(m_files, m_columns);
    m_source = Source::Files;
    emit filesChanged();
    scoreAgain();
}

void TextSession::removeFile(std::size_t index) {
    m_reading.abandon();
    m_files.erase(m_files.begin() + static_cast<std::ptrdiff_t>(index));
    m_columns = m_files.empty() ? ColumnChoice() : m_columns;
    emit filesChanged();
    scoreAgain();
}

void TextSession::setRole(std::size_t index, TextRole role) {
    m_reading.abandon();
    for (OpenFile& each : m_files) {
        each.isRoleChosen = true;
        if (role == TextRole::Source && each.role == role) { // there is one source, so the two change places
            each.role = m_files[index].role;
        }
    }
    m_files[index].role = role;
    emit filesChanged();
    scoreAgain();
}

void TextSession::setColumns(const ColumnChoice& columns) {
    if (columns.hasHeader != m_columns.hasHeader) {
        return readAgain({.hasHeader = columns.hasHeader}); // the columns' names change
    }
    m_columns = columns;
    emit filesChanged();
    scoreAgain();
}

void TextSession::reload() {
    if (m_source == Source::Generated) {
        m_generation.reload();
    } else {
        readAgain(m_columns);
    }
}

void TextSession::readAgain(const ColumnChoice& columns) {
    m_reading.start(
        [files = m_files, columns](const Progress& progress) { return readAll(files, columns, progress); },
        [this, columns](OpenFiles read) {
            m_files = std::move(read);
            m_columns = columns;
            emit filesChanged();
            scoreAgain();
        });
}

void TextSession::setTyped(const Typed& typed) {
    m_typed = typed;
    scoreAgain();
}

void TextSession::setSource(Source source) {
    if (std::exchange(m_source, source) != source) {
        emit filesChanged();
        scoreAgain();
    }
}

void TextSession::setOptions(const CompareOptions& options) {
    m_options = options;
    scoreAgain();
}

std::function<Corpus()> TextSession::corpusOfFiles() {
    std::vector<ChosenText> candidates;
    std::vector<ChosenText> references;
    std::optional<ChosenText> source;
    for (const OpenFile& each : m_files) {
        if (each.role == TextRole::Source) {
            source = {each.file, m_columns};
        } else {
            (each.role == TextRole::Candidate ? candidates : references).push_back({each.file, m_columns});
        }
    }
    if (candidates.empty() || (references.empty() && holdsOneText(*candidates.front().file))) {
        m_lacking = m_files.empty()      ? QString()
                    : candidates.empty() ? tr("Now drop a system's output")
                                         : tr("Now drop the reference");
        return {};
    }
    return [candidates, references, source] { return assembleCorpus(candidates, references, source); };
}

std::function<Corpus()> TextSession::corpusOfTyped() {
    if (m_typed.reference.isEmpty() != m_typed.candidate.isEmpty()) {
        m_lacking = m_typed.candidate.isEmpty() ? tr("Now type the candidate") : tr("Now type the reference");
    } else if (m_typed.byLine && linesIn(m_typed.reference) != linesIn(m_typed.candidate)) {
        m_lacking = tr("The reference has %1, and the candidate has %2")
                        .arg(shown(formatCount(linesIn(m_typed.reference), "line")))
                        .arg(linesIn(m_typed.candidate));
    } else if (!m_typed.reference.isEmpty()) {
        return [typed = m_typed] {
            return Corpus{{typedText("Candidate", typed.candidate, typed.byLine)},
                          {typedText("Reference", typed.reference, typed.byLine)}};
        };
    }
    return {};
}

std::function<Corpus()> TextSession::corpusOfGenerated() {
    if (const std::shared_ptr<const Corpus> corpus = m_generation.corpus()) {
        return [corpus] { return *corpus; };
    }
    m_lacking = m_generation.lacking();
    return {};
}

void TextSession::scoreAgain() {
    m_scoring.abandon();
    m_testing.abandon();
    m_lacking.clear();
    const std::function<Corpus()> assemble = m_source == Source::Typed   ? corpusOfTyped()
                                             : m_source == Source::Files ? corpusOfFiles()
                                                                         : corpusOfGenerated();
    if (!assemble) {
        return adoptComparison(nullptr);
    }
    m_scoring.start(
        [assemble, options = m_options](const Progress& progress) {
            return std::make_shared<Comparison>(
                compareTexts(std::make_shared<Corpus>(assemble()), options, progress));
        },
        [this](auto comparison) { adoptComparison(std::move(comparison)); });
    emit changed();
}

void TextSession::adoptComparison(std::shared_ptr<const Comparison> comparison) {
    m_comparison = std::move(comparison);
    m_bootstrap.reset();
    if (awaitsTest() && !m_generation.isRunning() &&
        m_comparison->size() * m_comparison->systems.size() <= kMostSentencesTestedUnasked) {
        return testSignificance();
    }
    emit changed();
}

bool TextSession::awaitsTest() const {
    return m_comparison && m_comparison->size() >= kFewestSegmentsToResample && !m_bootstrap &&
           !m_testing.isRunning() && !m_scoring.isRunning();
}

void TextSession::testSignificance() {
    m_testing.start(
        [comparison = m_comparison](const Progress& progress) {
            return std::make_shared<Bootstrap>(resample(*comparison, {}, progress));
        },
        [this](auto bootstrap) {
            m_bootstrap = std::move(bootstrap);
            emit changed();
        });
    emit changed();
}

} // namespace loupe
