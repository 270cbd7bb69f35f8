#include "ui/checkpoint/checkpoint_lists.h"

#include "ui/checkpoint/checkpoint_records.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QItemSelectionModel>
#include <QScopedValueRollback>

#include <cmath>

namespace loupe {
namespace {

constexpr int kRowsOpenAtFirst = 40;
constexpr int kRowsOpenWhenFiltered = 5000;

QString countedTitle(const QString& title, std::int64_t count) {
    return count == 0 ? title : title + "  " + shown(formatCount(count));
}

} // namespace

CheckpointLists::CheckpointLists(CheckpointSession& session)
    : m_session(session), m_model(new TensorTreeModel(this)), m_tree(new TensorTreeView(*m_model)),
      m_findings(makeFindingTable()), m_changes(makeChangeTable()), m_settings(makeSettingTable()),
      m_tabs(makeTabBar(tr("Lists"), {tr("Tensors"), tr("Findings"), tr("Changes"), tr("Settings")})),
      m_panes(new QStackedWidget), m_filterColumn(makeComboBox(tr("Filter column"))),
      m_filter(new FilterBox(tr("Filter"))), m_matches(makeLabel({}, "muted")), m_comparison(makeParagraph()),
      m_verdict(makeParagraph({}, "strong")) {
    setProperty("surface", "panel");
    for (const TensorColumn& column : tensorColumns()) {
        m_filterColumn->addItem(column.title);
    }
    for (QWidget* pane : std::initializer_list<QWidget*>{m_tree, m_findings, makeChangesPane(), m_settings}) {
        m_panes->addWidget(pane);
    }
    setLayout(column({framed(row({m_tabs, Stretch{}}, 0, {6, 0, 0, 0}), "top"),
                      row({m_filterColumn, Grow{m_filter}, m_matches}, 8, {10, 8, 10, 2}), Grow{m_panes}},
                     0));

    keepChoice(m_tabs, "list");
    keepChoice(m_filterColumn, "filter-column");
    m_filter->keepAs("filter");

    connect(&session, &CheckpointSession::opened, this, &CheckpointLists::showOpened);
    connect(&session, &CheckpointSession::tensorsSurveyed, this,
            [this](const auto& tensors) { m_model->addSurveys(tensors, m_session.surveys()); });
    connect(&session, &CheckpointSession::surveyEnded, this, &CheckpointLists::showSurvey);
    connect(&session, &CheckpointSession::comparisonEnded, this, &CheckpointLists::showComparison);
    connect(m_filter, &FilterBox::patternChanged, this, &CheckpointLists::applyFilter);
    connect(m_filterColumn, &QComboBox::activated, this, &CheckpointLists::applyFilter);
    connect(m_tabs, &QTabBar::tabBarClicked, this, &CheckpointLists::touched);
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int index) {
        m_panes->setCurrentIndex(index);
        m_filterColumn->setVisible(index == Tensors);
        if (m_filter->text().isEmpty()) {
            emit tabChanged();
        } else {
            applyFilter();
        }
    });
    connect(m_findings, &RecordTable::recordChosen, this, &CheckpointLists::findingChosen);
    connect(m_changes, &RecordTable::recordChosen, this, &CheckpointLists::changeChosen);
    connect(m_tree->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& current) {
                if (!m_marking && m_model->tensorAt(current) >= 0) {
                    emit tensorChosen(m_model->tensorAt(current));
                }
            });
}

QWidget* CheckpointLists::makeChangesPane() {
    auto* tolerance = new QLineEdit(QString::number(DiffOptions().tolerance));
    tolerance->setAccessibleName(tr("Tolerance"));
    tolerance->setToolTip(tr("The largest absolute difference that counts as equal"));
    tolerance->setFixedWidth(72);
    connect(&m_session, &CheckpointSession::opened, tolerance, [this, tolerance] {
        tolerance->setText(QString::fromStdString(fmt::format("{}", m_session.diffOptions().tolerance)));
    });
    connect(tolerance, &QLineEdit::editingFinished, this, [this, tolerance] {
        const double typed = parseReal(tolerance->text().trimmed().toStdString()).value_or(-1);
        const bool isValid = std::isfinite(typed) && typed >= 0;
        restyle(tolerance, "invalid", !isValid);
        if (isValid && typed != m_session.diffOptions().tolerance) {
            m_session.setDiffOptions({typed});
        }
    });
    return framed(column({row({Grow{framed(column({m_verdict, m_comparison}, 2))},
                               makeLabel(tr("Tolerance"), "muted"), tolerance},
                              8, {12, 6, 10, 0}),
                          Grow{m_changes}},
                         0));
}

void CheckpointLists::showOpened(bool again) {
    const QStringList expanded = again ? m_tree->expandedPaths() : QStringList();
    m_marked = -1;
    m_model->setCheckpoint(m_session.current());
    const bool showedChanges = tab() == Changes;
    m_tabs->setTabVisible(Changes, m_session.current()->b != nullptr);
    if (!again) {
        m_filter->clear();
    }
    if (m_session.current()->b || !again || showedChanges) {
        setTab(m_session.current()->b ? Changes : Tensors);
    }
    filterTree();
    if (again) {
        m_tree->expandPaths(expanded);
    }
    applyFilter();
    showSurvey();
    showComparison();
}

void CheckpointLists::showSurvey() {
    showFindings(*m_findings, m_session);
    const std::vector<Finding>& findings = m_session.findings();
    m_tabs->setTabText(Findings, countedTitle(tr("Findings"), std::ssize(findings)));
    m_tabs->setTabIcon(Findings, findings.empty() ? QIcon() : findingIcon(findings.front().isError));
    if (m_model->isArrangedByStatistics()) {
        filterTree();
    }
}

void CheckpointLists::showComparison() {
    const std::shared_ptr<const Diff>& diff = m_session.diff();
    const QStringList& sources = m_session.current()->sources;
    showChanges(*m_changes, m_session);
    showSettings(*m_settings, m_session);
    m_tabs->setTabText(
        Changes,
        countedTitle(tr("Changes"), diff ? std::ssize(diff->changes) - diff->count(Change::Kind::Same) : 0));
    m_tabs->setTabText(Settings,
                       countedTitle(tr("Settings"), std::ssize(m_session.current()->listing->settings)));
    const QString sides = m_session.current()->isWithAdapter ? tr("A is %1, B is A with the adapter %2. %3")
                                                             : tr("A is %1, B is %2. %3");
    m_verdict->setText(shown(m_session.result().verdict));
    m_verdict->setHidden(m_verdict->text().isEmpty());
    m_comparison->setText(sides.arg(shortName(sources.front()), shortName(sources.value(1)),
                                    diff ? shown(summaryOf(*diff)) : QString()));
}

void CheckpointLists::applyFilter() {
    const bool onFigures =
        tab() == Tensors && tensorColumns()[m_filterColumn->currentIndex()].figure != nullptr;
    m_filter->setPlaceholderText(onFigures ? tr("A condition, such as > 0.1 or <= 2M") : tr("Filter"));
    m_matches->setVisible(tab() == Tensors);
    const bool isCleared = m_filter->text().isEmpty();
    for (const Tab each : {Findings, Changes, Settings}) {
        if (isCleared || each == tab()) { // a hidden list must not keep a filter that was cleared
            records(each)->setFilter(m_filter->pattern());
        }
    }
    if (isCleared ? !m_model->filter().isEmpty() : tab() == Tensors) {
        filterTree();
    }
    emit tabChanged();
}

void CheckpointLists::filterTree() {
    TensorTreeModel::Filter filter{m_filterColumn->currentIndex()};
    if (tensorColumns()[filter.column].figure == nullptr) {
        filter.pattern = m_filter->pattern();
    } else {
        filter.condition = NumberFilter::parse(m_filter->text());
        restyle(m_filter, "invalid", !filter.condition && !m_filter->text().isEmpty());
    }
    m_model->setFilter(filter);
    m_tree->expandUpTo(filter.isEmpty() ? kRowsOpenAtFirst : kRowsOpenWhenFiltered);
    m_matches->setText(filter.isEmpty() ? QString()
                                        : shown(formatCount(m_model->shownCount(), "match", "matches")));
    markTensor(m_marked);
}

RecordTable* CheckpointLists::records(Tab tab) const {
    return std::array{m_findings, m_changes, m_settings}.at(tab - Findings);
}

void CheckpointLists::focusSearch() {
    m_filter->focusAll();
}

void CheckpointLists::markTensor(int tensor) {
    const QScopedValueRollback quiet(m_marking, true);
    m_marked = tensor;
    if (const QModelIndex index = tensor < 0 ? QModelIndex() : m_model->indexOfTensor(tensor);
        index != m_tree->currentIndex().siblingAtColumn(0)) {
        m_tree->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect |
                                                             QItemSelectionModel::Rows);
        m_tree->scrollTo(index);
    }
}

void CheckpointLists::markRecord(Tab tab, std::size_t record) {
    records(tab)->select(record);
}

std::string CheckpointLists::csv() const {
    return tab() == Tensors ? m_model->csv() : records(tab())->csv();
}

QString CheckpointLists::namePattern() const {
    const TensorTreeModel::Filter& filter = m_model->filter();
    return filter.column == TensorTreeModel::Name && !filter.isEmpty() ? "(?i)" + filter.pattern : QString();
}

} // namespace loupe
