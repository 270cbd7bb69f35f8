#include "ui/batch/batch_page.h"

#include "core/jobs/workspace/stored_options.h"
#include "ui/batch/batch_sources.h"
#include "ui/batch/faults_panel.h"
#include "ui/batch/layouts_view.h"
#include "ui/batch/transcript_view.h"
#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAbstractSpinBox>
#include <QPushButton>
#include <QSignalBlocker>
#include <QSplitter>

#include <set>

namespace loupe {
namespace {

constexpr int kTranscriptTab = 1;
constexpr int kDataSetTab = 3;

QString summaryOf(const Batch& batch) {
    const QString shape = batch.form == BatchForm::Padded
                              ? QString("%1 × %2").arg(batch.rows()).arg(batch.width())
                              : shown(formatCount(batch.rows(), "packed sequence"));
    return QObject::tr("%1, %2% padding").arg(shape).arg(100 * batch.paddingFraction(), 0, 'f', 0);
}

/// Moves a model and its adapter from the sources to the request. The model is the vocabulary too, so that
/// the text can be read even if its weights do not load.
void takeModels(const FileSet& files, QStringList& sources, BatchRequest& request) {
    for (const bool wantsAdapter : {false, true}) {
        const auto found = std::ranges::find_if(sources, [&](const QString& source) {
            const FileFacts facts = files.factsOf(source);
            return facts.isTextModel && facts.isFolder && facts.isCheckpoint &&
                   facts.isAdapter == wantsAdapter;
        });
        if (found == sources.end()) {
            continue;
        }
        const bool goesOnModel = wantsAdapter && !request.model.empty() && !isAdapterFolder(request.model);
        request.adapter.clear();
        (goesOnModel ? request.adapter : request.model) = found->toStdString();
        if (files.factsOf(*found).isTokenizer) {
            request.vocabulary = found->toStdString();
        }
        sources.erase(found);
    }
}

void bindSavedDocument(BatchRequest& request, OptionTable& table) {
    kBatchCheck.bindOptions(request, table);
    table.number("--batch-index", request.index, 0, INT32_MAX, "");
}

void bindBuiltDocument(BatchRequest& request, OptionTable& table) {
    kBatchBuild.bindOptions(request, table);
    table.number("--batch-index", request.index, 0, INT32_MAX, "");
    table.text("--typed", request.typed, "TEXT", "");
}

} // namespace

BatchPage::BatchPage(JobRunner& runner)
    : m_session(runner),
      m_inspect(makeCommand(
          "checkpoint", tr("Tensors"),
          [this] { emit openRequested(qtStrings(m_session.result().request.saved), "checkpoint"); })),
      m_tokens(new TokensView(m_focus)), m_attention(new AttentionView(m_focus)),
      m_dataSet(new DataSetView(m_session)),
      m_tabs(makeTabBar(tr("View"), {tr("Tokens"), tr("Transcript"), tr("Layouts"), tr("Data set")})),
      m_sequences(makeComboBox(tr("Sequence"))), m_summary(new ElidedLabel("muted")), m_index(new QSpinBox),
      m_placeholder(new EmptyState("batch", tr("Drop a saved batch, or type some lines"),
                                   tr("Save one with torch.save(batch, \"batch.pt\"), and read what is wrong "
                                      "with it. Add a vocabulary or a tokenizer.json to see its text, or its "
                                      "model to see each token's loss."))),
      m_centre(new QStackedWidget) {
    m_inspect->setToolTip(tr("Open this file on the checkpoint page"));
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(makeViews());
    setContent(makeSplitter("batch", Qt::Horizontal, {new BatchSources(m_session), m_centre}, {285, 905}, 1));

    keepSelection();
    offerToStart(*m_placeholder, sampleFor("batch"));
    connect(&m_session, &BatchSession::changed, this, &BatchPage::refresh);
    connect(&m_session, &BatchSession::failed, this, &Page::showFailure);
    connect(&m_focus, &BatchFocus::sequencesChanged, this, &BatchPage::listSequences);
    connect(&m_focus, &BatchFocus::batchChanged, this, &BatchPage::describeSequence);
    connect(m_sequences, &QComboBox::activated, &m_focus, &BatchFocus::showSequence);
    connect(&m_focus, &BatchFocus::selectionChanged, this, &Page::changed);
    connect(&m_watcher, &FileWatcher::rewritten, this, &BatchPage::offerReload);
    refresh();
}

QWidget* BatchPage::makeViews() {
    auto* layouts = new LayoutsView(m_focus);
    auto* views = new QStackedWidget;
    auto* transcript = new TranscriptView(m_focus);
    views->addWidget(m_tokens);
    views->addWidget(transcript);
    views->addWidget(layouts);
    views->addWidget(m_dataSet);
    m_sequences->hide();
    m_index->setAccessibleName(tr("Batch"));
    m_index->setPrefix(tr("Batch "));
    m_index->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_index->setToolTip(tr("Type a number, or step with the wheel or the arrow keys"));
    m_index->setKeyboardTracking(false);
    m_summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    connect(m_index, &QSpinBox::valueChanged, this, [this](int number) {
        m_session.change([&](BatchRequest& request) { request.index = number - 1; });
    });
    connect(m_tabs, &QTabBar::currentChanged, views, &QStackedWidget::setCurrentIndex);
    connect(m_dataSet, &DataSetView::exampleChosen, this, [this] { m_tabs->setCurrentIndex(0); });
    connect(m_tokens, &TokensView::pointedAt, this, &Page::pointedAt);
    connect(transcript, &TranscriptView::pointedAt, this, &Page::pointedAt);
    connect(layouts, &LayoutsView::pointedAt, this, &Page::pointedAt);
    connect(m_attention, &AttentionView::pointedAt, this, &Page::pointedAt);
    connect(m_dataSet, &DataSetView::pointedAt, this, &Page::pointedAt);
    QSplitter* side =
        makeSplitter("batch-side", Qt::Vertical, {new FaultsPanel(m_focus), m_attention}, {3500, 2900});
    side->setMinimumWidth(250);
    return makeSplitter(
        "batch-views", Qt::Horizontal,
        {framed(column({framed(row({m_tabs, Grow{m_summary}, m_sequences, m_index}, 8, {4, 0, 12, 0}), "top"),
                        Grow{views}},
                       0)),
         side},
        {625, 280}, 0);
}

/// Other pages take text and models too, so only while this one is on show.
bool BatchPage::accepts(const FileSet& files) const {
    const QStringList sources = files.all();
    const qsizetype vocabularies = files.countOf(sources, &FileFacts::mayBeVocabulary);
    const qsizetype others = sources.size() - vocabularies;
    return isVisible() && !files.isCarriedOver && vocabularies <= 1 &&
           (others == 0 || (others == 1 && files.countOf(sources, &FileFacts::isText) > 0));
}

bool BatchPage::claims(const FileSet& files) const {
    const qsizetype models = files.countOf(files.all(), &FileFacts::isTextModel);
    const qsizetype texts = files.countOf(files.all(), &FileFacts::isText);
    return models > 0 && models - files.countOf(files.all(), &FileFacts::isAdapter) <= 1 && texts <= 1 &&
           models + texts == files.all().size();
}

void BatchPage::open(const FileSet& files) {
    QStringList others = files.all();
    const auto isVocabulary = [&](const QString& source) { return files.factsOf(source).mayBeVocabulary(); };
    m_session.forgetFiles();
    m_session.change([&](BatchRequest& request) {
        takeModels(files, others, request);
        if (const auto vocabulary = std::ranges::find_if(others, isVocabulary); vocabulary != others.end()) {
            request.vocabulary = vocabulary->toStdString();
            others.erase(vocabulary);
        }
        if (others.isEmpty()) {
            return;
        }
        const FileFacts first = files.factsOf(others.front());
        request.isBuilding =
            first.isSound || !(first.isFolder || first.isCheckpoint || others.front().endsWith(".pt"));
        request.index = 0;
        if (request.isBuilding) {
            request.inputs = stdStrings(others);
            request.column.clear();
        } else {
            request.saved = stdStrings(others);
            request.overrides.clear();
        }
    });
}

void BatchPage::retry() {
    m_session.forgetFiles();
    m_session.retry();
}

void BatchPage::refresh() {
    const ShownBatch& result = m_session.result();
    errors().hide();
    m_focus.setBatch(result.checked, result.request.isBuilding);
    m_centre->setCurrentIndex(result.checked ? 1 : 0);
    m_inspect->setVisible(!result.request.isBuilding && result.request.saved.size() == 1 &&
                          isFile(result.request.saved.front()));
    m_tabs->setTabVisible(kDataSetTab, result.request.isBuilding);

    const bool hasLosses = result.checked && result.model;
    if (!std::exchange(m_showsLosses, hasLosses) && hasLosses) {
        m_tabs->setCurrentIndex(kTranscriptTab);
    }
    const QSignalBlocker blocker(m_index);
    m_index->setVisible(result.request.isBuilding && result.batchCount() > 1);
    m_index->setRange(1, static_cast<int>(result.batchCount()));
    m_index->setSuffix(tr(" of %1").arg(result.batchCount()));
    m_index->setValue(static_cast<int>(result.request.index) + 1);
    warnOf(result.allWarnings);
    m_watcher.watch(inputs());
    if (m_session.isSettled()) {
        finishRestoring();
    }
    if (result.checked) {
        announce(files().all());
    }
    emit changed();
}

void BatchPage::listSequences() {
    m_sequences->clear();
    for (std::size_t index = 0; m_focus.sequences() && index < m_focus.sequences()->size(); ++index) {
        const QString name = shown(m_focus.sequences()->at(index).batch.idsName);
        m_sequences->addItem(name.startsWith("data/") ? name.section('/', 1)
                                                      : name); // as a BatchEncoding has it
    }
    m_sequences->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_sequences->setVisible(m_sequences->count() > 1);
    describeSequence();
}

void BatchPage::describeSequence() {
    m_sequences->setCurrentIndex(static_cast<int>(m_focus.sequenceIndex()));
    m_summary->setText(m_focus.checked() ? summaryOf(m_focus.batch()) : QString());
    m_tabs->setTabVisible(kTranscriptTab, m_focus.checked() && m_focus.batch().channels == 0);
}

void BatchPage::focusSearch() {
    m_tabs->setCurrentIndex(0);
    m_tokens->focusSearch();
}

FileSet BatchPage::files() const {
    const BatchRequest& request = m_session.result().request;
    QStringList sources = qtStrings(request.isBuilding ? request.inputs : request.saved)
                          << qtStrings({request.vocabulary, request.model, request.adapter});
    sources.removeDuplicates();
    sources.removeAll(QString());
    return {.texts = sources};
}

std::vector<Export> BatchPage::exports() const {
    if (!m_focus.checked()) {
        return {};
    }
    std::vector<Export> all = batchExports(m_session.result(), m_focus.checked(), m_focus.selectedRows());
    all.push_back(
        textExport(tr("Picture of the tokens"), "tokens.png", [this] { return m_tokens->grid().picture(); }));
    all.push_back(textExport(tr("Picture of the attention"), "attention.png",
                             [this] { return m_attention->grid().picture(); }));
    std::ranges::move(m_dataSet->exports(), std::back_inserter(all));
    return all;
}

std::vector<Path> BatchPage::inputs() const {
    const std::vector<Path> given = pathsOf(files().all());
    std::set<Path> paths(given.begin(), given.end());
    for (std::size_t index = 0; m_session.result().saved && index < m_session.result().saved->size();
         ++index) {
        paths.insert(m_session.result().saved->at(index).file);
    }
    return {paths.begin(), paths.end()};
}

bool BatchPage::wouldReplace(const FileSet& files) const {
    const auto isData = [](const FileFacts& facts) { return !facts.mayBeVocabulary() && !facts.isTextModel; };
    const BatchRequest& open = m_session.request();
    return files.countOf(files.all(), isData) > 0 && !(open.isBuilding ? open.inputs : open.saved).empty();
}

Document BatchPage::describe() const {
    return documentOf(m_session.request().isBuilding ? bindBuiltDocument : bindSavedDocument,
                      m_session.request());
}

void BatchPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    const BatchRequest stored =
        requestIn(document, document.files.contains("file") ? bindSavedDocument : bindBuiltDocument);
    m_session.forgetFiles();
    m_session.change([&](BatchRequest& request) { request = stored; });
}

void BatchPage::keepSelection() {
    keepChoice(m_tabs, "tab");
    keepChoice(m_sequences, "sequence");
    keepChoice(
        this, "rows",
        [this] {
            const Integers rows = m_focus.checked() ? m_focus.selectedRows() : Integers();
            return rows.empty() ? Json() : Json(rows);
        },
        [this](const Json& stored) {
            Integers rows = stored;
            std::erase_if(rows, [this](std::int64_t row) {
                return !m_focus.checked() || row < 0 || row >= m_focus.batch().rows();
            });
            if (!rows.empty() && rows != m_focus.selectedRows()) {
                m_focus.selectRows(rows);
            }
        });
}

} // namespace loupe
