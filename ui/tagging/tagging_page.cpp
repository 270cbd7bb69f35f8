#include "ui/tagging/tagging_page.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/jobs/workspace/stored_options.h"
#include "core/tagging/exports.h"
#include "ui/shell/samples.h"
#include "ui/tagging/span_view.h"
#include "ui/tagging/systems_table.h"
#include "ui/tagging/tagging_matrices.h"
#include "ui/tagging/type_chart.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"

#include <QSplitter>

namespace loupe {
namespace {

enum TaggingTab { LatticeTab, TypesTab, ConfusionTab, TransitionsTab };

QWidget* captioned(QWidget* view, const QString& caption) {
    return framed(column({row({makeParagraph(caption, "note")}, 0, {12, 6, 12, 0}), Grow{view}}, 0), "panel");
}

void bindTaggerDocument(TaggingRequest& request, OptionTable& table) {
    kTagRun.bindOptions(request, table);
    table.text("--typed", request.typed, "TEXT", "");
}

void bindSystemsDocument(TaggingRequest& request, OptionTable& table) {
    kTagScore.bindOptions(request, table);
    table.number("--shown-system", request.shownSystem, 0, INT32_MAX, "");
}

} // namespace

TaggingPage::TaggingPage(JobRunner& runner)
    : m_session(runner), m_sources(new TaggingSources(m_session)), m_list(new TaggedList(m_focus)),
      m_lattice(new LatticeView(m_focus)), m_transitions(makeTransitionGrid(m_focus)),
      m_confusion(makeConfusionGrid(m_focus)), m_types(makeTypeChart(m_focus)),
      m_tabs(makeTabBar(tr("View"), {tr("Lattice"), tr("Types"), tr("Confusion"), tr("Transitions")})),
      m_headline(makeLabel({}, "figure")), m_scores(new ElidedLabel("muted")),
      m_placeholder(new EmptyState("tagging", {}, {})), m_centre(new QStackedWidget) {
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(makeViews());
    setContent(makeSplitter("tagging", Qt::Horizontal, {m_sources, m_centre}, {245, 945}, 1));
    keepSelection();
    offerToStart(*m_placeholder, sampleFor("tagging"));
    connect(&m_session, &TaggingSession::changed, this, &TaggingPage::refresh);
    connect(&m_session, &TaggingSession::failed, this, &Page::showFailure);
    connect(&m_focus, &TaggingFocus::listChanged, this, &Page::changed);
    connect(&m_watcher, &FileWatcher::rewritten, this, &TaggingPage::offerReload);
    refresh();
}

QWidget* TaggingPage::makeViews() {
    auto* spans = new SpanView(m_focus);
    auto* views = new QStackedWidget;
    views->addWidget(m_lattice);
    QLabel* worst = makeParagraph({}, "strong");
    worst->setContentsMargins(12, 6, 12, 0);
    connect(&m_focus, &TaggingFocus::reviewChanged, worst, [this, worst] {
        worst->setText(m_focus.review() ? describeWorstType(*m_focus.review()) : QString());
        worst->setVisible(!worst->text().isEmpty());
    });
    views->addWidget(framed(
        column({worst, Grow{captioned(m_types, tr("Click a bar to list the sentences that lower it."))}}, 0),
        "panel"));
    views->addWidget(captioned(
        m_confusion,
        tr("Gold spans down, and what became of them across. Click a count to list its sentences.")));
    views->addWidget(captioned(m_transitions, tr("From the row to the column. Hatched moves are forbidden, "
                                                 "and framed ones were made all the same.")));
    connect(m_tabs, &QTabBar::currentChanged, views, &QStackedWidget::setCurrentIndex);
    connect(spans, &SpanView::pointedAt, this, &Page::pointedAt);
    connect(spans, &SpanView::tokenChosen, this,
            [this](std::int64_t step) { m_lattice->grid().reveal({-1, step}); });
    connect(m_types, &BarChart::pointedAt, this, &Page::pointedAt);
    for (const CellGrid* grid : {&m_lattice->grid(), m_transitions, m_confusion}) {
        connect(grid, &CellGrid::pointedAt, this, &Page::pointedAt);
    }
    QWidget* below =
        framed(column({framed(row({m_tabs, Stretch{}}, 0, {4, 0, 0, 0}), "top"), Grow{views}}, 0));
    return framed(column(
        {framed(row({m_headline, Grow{m_scores}}, 14, {12, 7, 12, 7}), "top"), makeSystemsTable(m_session),
         Grow{makeSplitter(
             "tagging-list", Qt::Horizontal,
             {m_list, makeSplitter("tagging-sentence", Qt::Vertical, {spans, below}, {2000, 3800})},
             {4000, 5700})}},
        0));
}

/// Text for the model, or what a file of scores lacks.
bool TaggingPage::accepts(const FileSet& files) const {
    const ShownTagging& result = m_session.result();
    const bool lacksCrf = !result.request.scores.empty() && result.review && result.review->tagged->crf &&
                          !result.review->tagged->hasMoves;
    const bool takesText = result.tagger || !result.request.scores.empty() ||
                           (result.failure && !result.request.systems.empty());
    const bool namesModel = files.checkpoints.size() == 1 &&
                            files.factsOf(files.checkpoints.front()).isOnHub &&
                            files.countOf(files.pictures, &FileFacts::isText) == files.pictures.size();
    return isVisible() && !files.isCarriedOver &&
           (namesModel || (files.all().size() == 1 &&
                           (files.texts.isEmpty() ? lacksCrf && files.pictures.isEmpty() : takesText)));
}

void TaggingPage::showScores(const TaggingReview& review) {
    const TaggedText& tagged = *review.tagged;
    const QString method =
        shown(tagged.tags.schemeTitle()) + ", " + kSpanModeNames.at(static_cast<std::size_t>(review.mode));
    const auto percent = [](double share) { return QString::number(100 * share, 'f', 2); };
    const SpanMeasures micro = review.scores ? review.scores->total.measures() : SpanMeasures();
    m_headline->setText(review.scores ? tr("F1 %1").arg(percent(micro.f))
                                      : shown(formatCount(tagged.size(), "sentence")));
    m_scores->setText(!review.scores
                          ? method
                          : tr("%1  ·  precision %2  ·  recall %3  ·  macro F1 %4  ·  accuracy %5")
                                .arg(method, percent(micro.precision), percent(micro.recall),
                                     percent(review.scores->macro.f), percent(review.scores->accuracy)));
    const std::array isUseful{tagged.crf != nullptr, review.scores.has_value(), review.scores.has_value(),
                              true};
    const int wanted =
        isUseful.at(m_tabs->currentIndex()) && m_tabs->isTabVisible(LatticeTab) == isUseful[LatticeTab]
            ? m_tabs->currentIndex()
            : static_cast<int>(std::ranges::find(isUseful, true) - isUseful.begin());
    for (int tab = LatticeTab; tab < TransitionsTab; ++tab) {
        m_tabs->setTabVisible(tab, isUseful.at(tab));
    }
    m_tabs->setCurrentIndex(wanted);
}

void TaggingPage::refresh() {
    const ShownTagging& result = m_session.result();
    errors().hide();
    m_focus.setReview(result.review, result.rival() == nullptr ? nullptr
                                                               : std::shared_ptr<const ScoredTagger>(
                                                                     result.systems, result.rival()));
    m_sources->setVisible(!result.request.sources().empty());
    m_centre->setCurrentIndex(result.review ? 1 : 0);
    m_placeholder->setText(
        result.tagger ? tr("Now type a sentence, or drop a file of them")
                      : tr("Drop tagged text, a CRF's scores or a tagger"),
        result.tagger
            ? QString()
            : tr("CoNLL, CSV or JSONL files with gold and predicted tags; emissions and transitions "
                 "saved with torch.save or NumPy; or a BERT token classifier or a LAC "
                 "model, as a folder or a pasted hf: name."));
    if (result.review) {
        showScores(*result.review);
    }
    warnOf(result.allWarnings);
    m_watcher.watch(inputs());
    if (m_session.isSettled()) {
        finishRestoring();
    }
    if (!result.failure) {
        announce(files().all());
    }
    emit changed();
}

std::vector<Export> TaggingPage::exports() const {
    const auto& review = m_focus.review();
    if (!review) {
        return {};
    }
    const Integers listed = m_list->shownSentences();
    const bool isPart = !listed.empty() && std::ssize(listed) < review->tagged->size();
    const auto write = [review, listed](const Exporting& to) {
        exportTagging(*review, listed, to.path, to.progress);
    };
    const QString which = isPart ? tr("Filtered sentences") : tr("Sentences");
    std::vector<Export> all{{which + " (CoNLL)", "tagged.conll", write},
                            {which + " (JSONL)", "tagged.jsonl", write},
                            {which + " (HTML)", "tagged.html", write}};
    if (const ShownTagging& result = m_session.result(); result.comparison) {
        all.insert(all.begin(),
                   {{tr("Comparison of the systems (HTML)"), "comparison.html",
                     [result](const Exporting& to) {
                         writeFile(to.path, comparisonPage(*result.systems, *result.comparison,
                                                           result.review->mode, to.progress));
                     }},
                    textExport(tr("Comparison of the systems (CSV)"), "comparison.csv", [result] {
                        return csvOfRows(comparisonRows(*result.systems, *result.comparison));
                    })});
    }
    if (review->scores) {
        all.push_back(textExport(tr("Scores (CSV)"), "scores.csv", [review] {
            return csvOfRows(scoreRows(*review->tagged, *review->scores));
        }));
        all.push_back(chartExport(tr("Chart of the types"), "types", *m_types));
    }
    const std::array<CellGrid*, 4> grids{&m_lattice->grid(), nullptr, m_confusion, m_transitions};
    for (int tab = LatticeTab; tab <= TransitionsTab; ++tab) {
        if (CellGrid* grid = grids.at(tab); grid != nullptr && m_tabs->isTabVisible(tab)) {
            all.push_back(textExport(tr("Picture: %1").arg(grid->accessibleName()),
                                     grid->accessibleName().toLower() + ".png",
                                     [grid] { return grid->picture(); }));
        }
    }
    return all;
}

std::vector<Path> TaggingPage::inputs() const {
    std::vector<Path> paths =
        m_session.result().tagger ? m_session.result().tagger->files : std::vector<Path>();
    append(paths, pathsOf(files().all()));
    return paths;
}

void TaggingPage::retry() {
    m_session.forgetFiles();
    m_session.retry();
}

void TaggingPage::showFailure(const Error& error) {
    if (error.option() == "--gold") {
        Page::showFailure(
            error.reworded(error.cause(), "Make one file the gold, or choose the columns, on the left."));
    } else {
        Page::showFailure(error);
    }
}

CommandLine TaggingPage::commandLine() const {
    const ShownTagging& result = m_session.result();
    const bool hasNothingToScore = !result.request.systems.empty() && !result.systems;
    return hasNothingToScore ? CommandLine() : commandLineOf(result.request);
}

/// One file is most often a second system, the gold tags, or what the scores lack.
bool TaggingPage::wouldReplace(const FileSet& files) const {
    const TaggingRequest& open = m_session.request();
    const QStringList sources = files.all();
    if (files.countOf(sources, &FileFacts::hasTagScores) > 0) {
        return !open.scores.empty() || !open.systems.empty();
    }
    return !open.systems.empty() && files.countOf(sources, &FileFacts::hasTags) > 1;
}

Document TaggingPage::describe() const {
    const TaggingRequest& request = m_session.request();
    const auto bind = !request.model.empty()   ? bindTaggerDocument
                      : request.scores.empty() ? bindSystemsDocument
                                               : kTagDecode.bindOptions;
    return request.sources().empty() ? Document() : documentOf(bind, request);
}

void TaggingPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    const bool hasSystems = document.files.contains("file") || document.files.contains("gold");
    const auto bind = document.files.contains("scores") ? kTagDecode.bindOptions
                      : hasSystems                      ? bindSystemsDocument
                                                        : bindTaggerDocument;
    TaggingRequest stored = requestIn(document, bind);
    const std::size_t systems = std::max(stored.systems.size() + stored.scoredModels.size(), std::size_t{1});
    stored.shownSystem = std::min(stored.shownSystem, systems - 1);
    m_session.forgetFiles();
    m_session.change([&](TaggingRequest& request) { request = stored; });
}

void TaggingPage::keepSelection() {
    keepChoice(m_tabs, "tab");
    keepChoice(
        this, "sentence", [this] { return m_focus.sentence() < 0 ? Json() : Json(m_focus.sentence()); },
        [this](const Json& sentence) {
            if (std::ranges::binary_search(m_focus.listed(), sentence.get<std::int64_t>())) {
                m_focus.choose(sentence);
                m_focus.setFilter(m_focus.filter(), m_focus.origin()); // which marks it in the list
            }
        });
    keepChoice(
        this, "pins", [this] { return m_focus.pins().empty() ? Json() : Json(m_focus.pins()); },
        [this](const Json& pins) {
            for (const auto& [step, tag] : pins.get<Pins>()) {
                if (!m_focus.lattice().paths.empty() && step >= 0 && step < std::ssize(m_focus.path()) &&
                    std::cmp_less(tag, m_focus.tagged().tags.size())) {
                    m_focus.togglePin(step, tag);
                }
            }
        });
}

} // namespace loupe
