#include "ui/prompt/prompt_page.h"

#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/jobs/workspace/stored_options.h"
#include "ui/prompt/answer_view.h"
#include "ui/prompt/evidence_view.h"
#include "ui/prompt/heads_view.h"
#include "ui/prompt/layers_view.h"
#include "ui/prompt/prompt_panel.h"
#include "ui/prompt/ranking_test_view.h"
#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"

#include <QSplitter>
#include <QStackedWidget>

namespace loupe {
namespace {

/// Of a model that another page has open, and so is on this machine.
bool isRunnableText(const std::string& source) {
    const Path folder =
        isHubName(source) ? cachedModel(source.substr(source.find(':') + 1)).value_or(Path()) : Path(source);
    return headOfFolder(folder) != TextHead::Other;
}

void bindPromptDocument(PromptRequest& request, OptionTable& table) {
    table.text("MODEL", request.model, "", "").required();
    table.text("--adapter", request.adapter, "ADAPTER", "");
    table.text("--typed", request.text, "TEXT", "");
    table.text("--system", request.system, "TEXT", "");
    table.flag("--no-chat", request.wantsChat, "", /*whenGiven=*/false);
    table.texts("--turns", request.history, "TEXT", "");
    table.number("--max-tokens", request.maxTokens, 1, kMostAnswerTokens, "");
}

} // namespace

PromptPage::PromptPage(JobRunner& runner)
    : m_session(runner), m_focus(runner), m_panel(new PromptPanel(m_session)),
      m_evidence(new EvidenceView(m_focus)), m_heads(new HeadsView(m_focus, runner)),
      m_layers(new LayersView(m_focus)), m_test(new RankingTestView(m_focus, runner)),
      m_placeholder(new EmptyState("prompt", {}, {})), m_centre(new QStackedWidget) {
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(makeResults());
    setContent(makeSplitter("prompt", Qt::Horizontal, {m_panel, m_centre}, {280, 910}, 1));
    const auto [browse, sample] = offerToStart(*m_placeholder, sampleFor("prompt"));
    m_starters = {browse, sample};

    connect(&m_session, &PromptSession::changed, this, &PromptPage::refresh);
    // After the answer's view, which chooses a token of its own.
    connect(&m_session, &PromptSession::changed, this, [this] {
        if (m_session.isSettled()) {
            finishRestoring();
        }
    });
    connect(&m_session, &PromptSession::failed, this, &PromptPage::showFailure);
    connect(&m_focus, &DecisionFocus::changed, this, &Page::changed);
    connect(&m_focus, &DecisionFocus::failed, this, &PromptPage::showFailure);
    connect(&m_watcher, &FileWatcher::rewritten, this, &PromptPage::offerReload);
    refresh();
}

QWidget* PromptPage::makeResults() {
    auto* answer = new AnswerView(m_session, m_focus);
    QTabBar* tabs = makeTabBar(tr("View"), {tr("Evidence"), tr("Attention"), tr("Layers"), tr("Trust")});
    auto* views = new QStackedWidget;
    for (QWidget* view : std::initializer_list<QWidget*>{m_evidence, m_heads, m_layers, m_test}) {
        views->addWidget(view);
    }
    keepChoice(tabs, "tab");
    connect(tabs, &QTabBar::currentChanged, views, &QStackedWidget::setCurrentIndex);
    connect(tabs, &QTabBar::currentChanged, this, &Page::changed);
    connect(answer, &AnswerView::pointedAt, this, &Page::pointedAt);
    connect(m_evidence, &EvidenceView::pointedAt, this, &Page::pointedAt);
    connect(m_heads, &HeadsView::pointedAt, this, &Page::pointedAt);
    connect(m_layers, &LayersView::pointedAt, this, &Page::pointedAt);
    connect(m_heads, &HeadsView::failed, this, &PromptPage::showFailure);
    connect(m_test, &RankingTestView::failed, this, &PromptPage::showFailure);
    connect(m_test, &RankingTestView::exportsChanged, this, &Page::changed);
    QWidget* below = framed(column({framed(row({tabs, Stretch{}}, 0, {4, 0, 0, 0}), "top"), Grow{views}}, 0));
    return makeSplitter("prompt-views", Qt::Vertical, {answer, below}, {2100, 4200});
}

/// Other pages take models and texts too, so only while this one is on show.
bool PromptPage::accepts(const FileSet& files) const {
    const QStringList sources = files.all();
    if (files.isCarriedOver) {
        return isRunnableText(sources.front().toStdString());
    }
    const qsizetype models = files.countOf(sources, [](const FileFacts& facts) {
        return facts.isOnHub || facts.isTextModel || facts.isAdapter || (facts.isFolder && facts.isTokenizer);
    });
    const qsizetype texts =
        files.countOf(sources, [](const FileFacts& facts) { return facts.isText && !facts.hasTags; });
    const qsizetype adapters = files.countOf(sources, &FileFacts::isAdapter);
    const bool hasModel = models > 0 || m_session.result().model;
    return isVisible() && hasModel && models + texts == sources.size() && texts <= 1 && adapters <= 1 &&
           models - adapters <= 1;
}

void PromptPage::open(const FileSet& files) {
    std::string model;
    std::string adapter;
    std::string text;
    for (const QString& source : files.all()) {
        const FileFacts facts = files.factsOf(source);
        std::string& role = facts.isAdapter ? adapter : facts.isText && !facts.isCheckpoint ? text : model;
        role = source.toStdString();
    }
    // An adapter goes on the base that is open. Without one, it brings its own.
    const std::string& current = m_session.request().model;
    if (model.empty() && (current.empty() || isAdapterFolder(current))) {
        std::swap(model, adapter);
    }
    m_session.open(model, adapter, text);
    m_panel->focusText();
}

FileSet PromptPage::files() const {
    QStringList sources = qtStrings({m_session.request().model, m_session.request().adapter});
    sources.removeAll(QString());
    return {.checkpoints = sources};
}

void PromptPage::retry() {
    m_session.forgetFiles();
    m_session.retry();
}

void PromptPage::focusSearch() {
    m_panel->focusText();
}

void PromptPage::showFailure(const Error& error) {
    if (error.option() == "--adapter") {
        Page::showFailure(
            error.reworded(error.cause(), "Give the base in the Model field, and the adapter below it."));
    } else if (error.option() == "--method") {
        Page::showFailure(error.reworded(error.cause(), "Choose occlusion, which takes none."));
    } else {
        Page::showFailure(error);
    }
}

void PromptPage::refresh() {
    const PromptResult& result = m_session.result();
    errors().hide();
    m_centre->setCurrentIndex(result.prompt.empty() ? 0 : 1);
    if (result.model) {
        m_placeholder->setText(
            result.writes() ? tr("Now type a prompt") : tr("Now type a text"),
            tr("Then press Ctrl+Return, and see which tokens spoke for the model's answer."));
    } else {
        m_placeholder->setText(
            tr("Drop a text model"),
            tr("The folder of a language model or a classifier, or of a LoRA adapter for one. "
               "Ask it something, and see why it answered so."));
    }
    for (QPushButton* button : std::as_const(m_starters)) {
        button->setVisible(!result.model);
    }
    warnOf(result.warnings);
    if (result.isComplete) {
        m_watcher.watch(inputs());
        announce(files().all());
    }
    emit changed();
}

std::vector<Export> PromptPage::exports() const {
    const PromptResult& result = m_session.result();
    std::vector<Export> all;
    if (result.writes() && result.isComplete && !result.prompt.empty()) {
        all.push_back(
            textExport(tr("The answer"), "answer.txt", [text = result.answer.text] { return text + '\n'; }));
    }
    if (m_focus.found().attribution) {
        all.push_back(
            textExport(tr("The evidence (CSV)"), "evidence.csv", [this] { return m_evidence->csv(); }));
        all.push_back(textExport(tr("The evidence and the layers (JSON)"), "evidence.json", [this] {
            const AttributedText text{.line = 1,
                                      .decision = *m_focus.decision(),
                                      .attribution = *m_focus.found().attribution,
                                      .inside = *m_focus.found().inside};
            return jsonText(jsonOf(*m_focus.model(), text, m_focus.options())) + '\n';
        }));
    }
    if (m_focus.found().inside && m_heads->isVisible()) {
        all.push_back(textExport(tr("Picture of the attention"), "attention.png",
                                 [this] { return m_heads->grid().picture(); }));
    } else if (m_focus.found().inside && m_layers->isVisible()) {
        all.push_back(textExport(tr("Picture of the layers"), "layers.png",
                                 [this] { return m_layers->grid().picture(); }));
    }
    std::ranges::move(m_test->exports(), std::back_inserter(all));
    return all;
}

std::vector<Path> PromptPage::inputs() const {
    return m_session.result().model ? m_session.result().model->facts().files : std::vector<Path>();
}

/// A text of several lines or turns needs a file, and so has none.
CommandLine PromptPage::commandLine() const {
    const PromptResult& result = m_session.result();
    const PromptRequest& request = result.request;
    const std::optional<Decision>& decision = m_focus.decision();
    const bool isOneSentence =
        contains(request.text, " ") && request.text.find_first_of("\n/") == std::string::npos;
    if (!decision || !decision->target || !isOneSentence || (result.isChat() && !request.history.empty())) {
        return {};
    }
    const std::vector<std::string>& texts = m_focus.texts();
    return commandLineOf(
        kAttribute,
        {.model = request.model,
         .adapter = request.adapter,
         .text = request.text,
         .chat = {result.isChat(), result.isChat() ? request.system : ""},
         .answer = fmt::format("{}", fmt::join(std::span(texts).last(decision->written.size()), "")),
         .target = std::to_string(*decision->target),
         .place = decision->place.value_or(-1),
         .options = m_focus.options()});
}

/// Another model takes the text that is there, so nothing is lost unless both are new.
bool PromptPage::wouldReplace(const FileSet& files) const {
    const auto isText = [](const FileFacts& facts) { return facts.isText && !facts.isCheckpoint; };
    const qsizetype texts = files.countOf(files.all(), isText);
    return texts > 0 && texts < files.all().size() && !m_session.request().text.empty();
}

Document PromptPage::describe() const {
    return m_session.request().model.empty() ? Document()
                                             : documentOf(bindPromptDocument, m_session.request());
}

void PromptPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    const PromptRequest stored = requestIn(document, bindPromptDocument);
    m_session.forgetFiles();
    m_session.change([&](PromptRequest& request) { request = stored; });
}

} // namespace loupe
