#include "ui/text/text_page.h"

#include "core/base/text.h"
#include "ui/shell/samples.h"
#include "ui/text/group_table.h"
#include "ui/text/ngram_tables.h"
#include "ui/text/score_board.h"
#include "ui/text/sentence_detail.h"
#include "ui/text/sentence_list.h"
#include "ui/text/text_charts.h"
#include "ui/text/text_controls.h"
#include "ui/text/text_document.h"
#include "ui/text/text_inputs.h"
#include "ui/text/text_outputs.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"

#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>

namespace loupe {

TextPage::TextPage(JobRunner& runner)
    : m_session(runner), m_explorer(runner), m_ngrams(new NgramTables(m_explorer)),
      m_groups(new GroupTable(m_explorer, runner)), m_charts(new TextCharts(m_explorer)),
      m_list(new SentenceList(m_explorer)), m_generated(new GeneratedView(m_session.generation(), runner)),
      m_placeholder(new EmptyState("text", {}, {})), m_centre(new QStackedWidget) {
    auto* inputs = new TextInputs(m_session);
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(makeResults());
    QSplitter* side =
        makeSplitter("text-side", Qt::Vertical,
                     {inputs, makeSplitter("text-groups", Qt::Vertical, {m_groups, m_ngrams}, {150, 250}, 1)},
                     {280, 360}, 1);
    side->setMinimumWidth(240);
    setContent(makeSplitter("text", Qt::Horizontal, {side, m_centre}, {270, 920}, 1));

    connect(inputs, &TextInputs::browseRequested, this, &Page::browseRequested);
    offerToStart(*m_placeholder, sampleFor("text"));
    connect(&m_session, &TextSession::changed, this, &TextPage::refresh);
    connect(&m_session, &TextSession::filesChanged, this, [this] {
        errors().hide();
        m_watcher.watch(m_session.source() != TextSession::Source::Files ? std::vector<Path>()
                                                                         : this->inputs());
    });
    connect(&m_session, &TextSession::changed, this, &TextPage::finishIfRestored);
    connect(&m_explorer, &TextExplorer::listed, this, &TextPage::finishIfRestored);
    connect(&m_session, &TextSession::failed, this, &TextPage::showFailure);
    connect(&m_explorer, &TextExplorer::failed, this, &TextPage::showFailure);
    connect(&m_watcher, &FileWatcher::rewritten, this, &TextPage::offerReload);
    refresh();
}

QWidget* TextPage::makeResults() {
    auto* detail = new SentenceDetail(m_explorer);
    connect(m_list, &SentenceList::sentenceChosen, detail, &SentenceDetail::showSentence);
    connect(m_list, &SentenceList::sentenceChosen, m_charts, &TextCharts::markSentence);
    connect(m_list, &SentenceList::sentenceChosen, this, [this](std::optional<std::size_t> segment) {
        m_generated->showLine(m_explorer.focus().system,
                              m_session.source() == TextSession::Source::Generated ? segment : std::nullopt);
    });
    connect(m_generated, &GeneratedView::pointedAt, this, &Page::pointedAt);
    connect(detail, &SentenceDetail::pointedAt, this, &Page::pointedAt);
    connect(m_charts, &TextCharts::pointedAt, this, &Page::pointedAt);
    QSplitter* sentences =
        makeSplitter("text-sentences", Qt::Horizontal,
                     {m_list, framed(column({Grow{detail}, m_generated}, 0), "panel")}, {4300, 4900});
    return framed(
        column({new TextControls(m_session, m_explorer), new ScoreBoard(m_session, m_explorer),
                Grow{makeSplitter("text-charts", Qt::Vertical, {m_charts, sentences}, {1900, 2900})}},
               0));
}

bool TextPage::accepts(const FileSet& files) const {
    const auto isUseful = [](const FileFacts& facts) {
        return facts.isText || facts.isOnHub || facts.isGenerator;
    };
    const QStringList sources = files.all();
    if (files.checkpoints.isEmpty()) {
        return !files.texts.isEmpty() && sources == files.texts;
    }
    return files.hasTextsForModel() ||
           (isVisible() && !files.isCarriedOver && files.countOf(sources, isUseful) == sources.size());
}

void TextPage::open(const FileSet& files) {
    errors().hide();
    const GenerationRequest& request = m_session.generation().request();
    const bool awaitsTexts =
        m_session.source() == TextSession::Source::Generated &&
        (files.all().size() == 1 || request.inputs.isEmpty() || request.references.isEmpty());
    if (files.countOf(files.checkpoints, &FileFacts::mayBeModel) > 0 || awaitsTexts) {
        m_session.setSource(TextSession::Source::Generated);
        m_session.generation().open(files);
    } else if (!files.all().isEmpty()) {
        m_session.openFiles(files.all());
    }
}

void TextPage::refresh() {
    const auto& comparison = m_session.comparison();
    const bool isNew = comparison != m_explorer.comparison();
    m_explorer.setComparison(comparison);
    m_centre->setCurrentIndex(comparison ? 1 : 0);
    m_ngrams->parentWidget()->setVisible(comparison != nullptr);
    const QString title = m_session.isScoring() ? tr("Scoring…") : m_session.lacking();
    m_placeholder->setText(
        title.isEmpty() ? tr("Type two texts, or drop files here") : title,
        m_session.isScoring() || m_session.source() == TextSession::Source::Generated
            ? QString()
            : tr("A reference and one or more systems' outputs, with a segment on each "
                 "line. Or one file that holds both: JSON, a table, or the log of fairseq-generate."));
    if (isNew && comparison) {
        announceScores(*comparison);
    } else if (isNew) {
        warnOf({});
    }
    emit changed();
}

void TextPage::announceScores(const Comparison& comparison) {
    errors().hide();
    if (warnOf(comparison.warnings)) {
        if (const Tokenizer* better = comparison.betterTokenizer) {
            warnings().offer(tr("Use %1").arg(shown(better->id)), [this, better] {
                CompareOptions options = m_session.options();
                options.tokenizer = better;
                m_session.setOptions(options);
            });
        }
    }
    if (m_session.source() != TextSession::Source::Typed && !m_session.generation().isRunning()) {
        emit opened(files().texts);
    }
}

void TextPage::showFailure(const Error& error) {
    if (error.kind() == Error::Kind::NeedsOption) {
        Page::showFailure(error.reworded(error.cause(),
                                         "Choose its columns on the left, or add the file that is missing."));
    } else {
        Page::showFailure(error);
    }
}

/// The references come first, as they must when the files are opened again.
FileSet TextPage::files() const {
    if (const GenerationRequest& request = m_session.generation().request();
        m_session.source() == TextSession::Source::Generated) {
        QStringList sources = request.models + QStringList{request.inputs, request.references};
        sources.removeAll(QString());
        return {.texts = sources};
    }
    FileSet files;
    for (const TextRole role : {TextRole::Reference, TextRole::Candidate, TextRole::Source}) {
        for (const OpenText& open : m_session.files()) {
            if (open.role == role && m_session.source() == TextSession::Source::Files) {
                files.texts.push_back(open.path);
            }
        }
    }
    return files;
}

void TextPage::reload() {
    errors().hide();
    m_session.readAgain();
}

void TextPage::retry() {
    if (m_session.source() == TextSession::Source::Generated) {
        m_session.generation().reload();
    } else {
        m_session.retry();
    }
}

void TextPage::focusSearch() {
    m_list->focusSearch();
}

std::vector<Export> TextPage::exports() const {
    if (!m_session.comparison()) {
        return {};
    }
    std::vector<Export> all = scoreExports(m_session, m_explorer.focus());
    if (m_session.source() == TextSession::Source::Generated) {
        all.push_back(
            textExport(tr("The generated texts"), "generated.txt",
                       [corpus = m_session.comparison()->corpus, system = m_explorer.focus().system] {
                           std::string lines;
                           for (std::size_t line = 0; line < corpus->size(); ++line) {
                               lines.append(corpus->candidate(system, line)).append("\n");
                           }
                           return lines;
                       }));
    }
    all.push_back(m_ngrams->tableExport());
    std::ranges::move(m_groups->exports(), std::back_inserter(all));
    std::ranges::move(m_charts->exports(), std::back_inserter(all));
    return all;
}

std::vector<Path> TextPage::inputs() const {
    return pathsOf(files().all());
}

CommandLine TextPage::commandLine() const {
    if (!m_session.comparison()) {
        return {};
    }
    if (m_session.source() == TextSession::Source::Generated) {
        return m_session.generation().commandLine(m_explorer.focus().system);
    }
    CompareRequest request = m_session.result().scores.request;
    if (!m_groups->field().isEmpty()) {
        request.groupedBy = {m_groups->field().toStdString()};
    }
    return commandLineOf(kCompare, request);
}

bool TextPage::wouldReplace(const FileSet& files) const {
    return files.all().size() > 1 && m_session.comparison() &&
           m_session.source() != TextSession::Source::Typed;
}

Document TextPage::describe() const {
    return documentOf(m_session);
}

void TextPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    resumeIn(m_session, document);
}

/// Once the sentences are listed, as the chosen one is among them.
void TextPage::finishIfRestored() {
    const bool isListed = m_explorer.listing().comparison == m_session.comparison();
    const bool awaitsModel =
        m_session.source() == TextSession::Source::Generated && !m_session.generation().isSettled();
    if (m_session.isSettled() && isListed && !awaitsModel) {
        finishRestoring();
    }
}

} // namespace loupe
