#include "ui/text/score_board.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QPushButton>

namespace loupe {
namespace {

constexpr int kMostVisibleSystems = 4;

std::vector<RecordColumn> scoreColumns() {
    std::vector<RecordColumn> columns{{QObject::tr("System"), RecordColumn::Name}};
    for (const Metric& metric : metricTable()) {
        for (const Measure& measure : metric.measures({}, "1")) {
            columns.push_back({shown(measure.title).replace("ROUGE-", "R-"), RecordColumn::Number,
                               measure.scale > 1 ? 66 : 70});
        }
    }
    return columns;
}

/// The table has a column for every measure, and a comparison may lack some. Past the last if it lacks this
/// one.
std::size_t measureInColumn(const Comparison& comparison, int column) {
    std::vector<std::string> ids;
    for (const Metric& metric : metricTable()) {
        std::ranges::transform(metric.measures(comparison.options, "1"), std::back_inserter(ids),
                               &Measure::id);
    }
    return std::ranges::find(comparison.measures, ids.at(column - 1), &Measure::id) -
           comparison.measures.begin();
}

/// Without a column's name that all the systems share, which would leave no room for the file's.
QString systemTitle(const Corpus& corpus, std::size_t system) {
    const NamedText& own = corpus.systems[system];
    const bool isShared =
        std::ranges::count(corpus.systems, own.column, &NamedText::column) == std::ssize(corpus.systems);
    const QString suffix = ": " + shown(own.column);
    const QString name = shown(own.name);
    return isShared && name.endsWith(suffix) ? name.chopped(suffix.size()) : name;
}

RecordCell scoreCell(const Comparison& comparison, const Bootstrap* bootstrap, std::size_t system,
                     std::size_t index) {
    if (index >= comparison.measures.size()) {
        return {"–"};
    }
    const double score = comparison.systems[system].scores[index].value;
    const bool differs =
        bootstrap != nullptr && bootstrap->bySystem[system][index].pValue.value_or(1) < kSignificanceLevel;
    const QString arrow = score > comparison.systems[0].scores[index].value ? "↑" : "↓";
    return {(differs ? arrow : QString()) + shown(comparison.measures[index].format(score)), score};
}

} // namespace

ScoreBoard::ScoreBoard(TextSession& session, TextExplorer& explorer)
    : m_session(session), m_explorer(explorer), m_figure(makeLabel({}, "display")),
      m_caption(makeLabel({}, "note")), m_verdict(makeParagraph({}, "")),
      m_signature(new ElidedLabel("note")), m_notes(makeParagraph({}, "note")),
      m_test(new QPushButton(tr("Test significance"))),
      m_table(new RecordTable(tr("Scores"), scoreColumns())) {
    setProperty("surface", "top");
    m_signature->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_signature->addAction(tr("Copy the signature"), this,
                           [this] { QApplication::clipboard()->setText(m_signature->text()); });
    m_table->header()->setToolTip(
        tr("R is ROUGE's F. An arrow marks a gap to the first system that is unlikely to be chance."));
    m_notes->setContentsMargins(14, 2, 8, 2);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLayout(column({row({m_figure, m_caption, 12,
                           Grow{framed(column({Stretch{}, m_verdict, m_signature, Stretch{}}, 0))}, m_test},
                          8, {14, 6, 8, 0}),
                      m_notes, row({m_table}, 0, {6, 0, 6, 1})},
                     0));

    connect(m_test, &QPushButton::clicked, &session, &TextSession::testSignificance);
    connect(m_table, &RecordTable::recordChosen, &explorer, &TextExplorer::focusOnSystem);
    connect(m_table, &RecordTable::clicked, this, [this](const QModelIndex& index) {
        if (index.column() > 0) {
            m_explorer.focusOnMeasure(measureInColumn(*m_explorer.comparison(), index.column()));
        }
    });
    connect(&explorer, &TextExplorer::focused, this, &ScoreBoard::refresh);
    connect(&session, &TextSession::changed, this, &ScoreBoard::refresh);
}

void ScoreBoard::refresh() {
    if (m_explorer.comparison() != m_session.comparison()) {
        return;
    }
    const bool isNew = m_tabled != m_session.comparison() || m_tabledTest != m_session.bootstrap();
    m_tabled = m_session.comparison();
    m_tabledTest = m_session.bootstrap();
    if (isNew) {
        showTable();
    }
    if (m_tabled) {
        showHeadline(*m_tabled, m_tabledTest.get());
        m_table->select(m_explorer.focus().system);
    }
    m_test->setVisible(m_session.awaitsTest());
}

void ScoreBoard::showHeadline(const Comparison& comparison, const Bootstrap* bootstrap) {
    const TextFocus& focus = m_explorer.focus();
    const Measure& measure = comparison.measures[focus.measure];
    m_figure->setText(shown(measure.format(comparison.systems[focus.system].scores[focus.measure].value)));
    m_caption->setText(
        shown(measure.title) +
        (bootstrap == nullptr
             ? QString()
             : "\n± " + shown(measure.format(bootstrap->bySystem[focus.system][focus.measure].halfWidth))));
    m_caption->setToolTip(
        bootstrap == nullptr
            ? QString()
            : tr("The interval that holds 95% of %1 resamples").arg(bootstrap->options.resamples));
    const std::size_t judged = focus.system > 0 ? focus.system : focus.rival.value_or(0);
    m_verdict->setText(
        shown(judged > 0 ? verdictOn(comparison, bootstrap, judged, focus.measure)
                         : fmt::format("{} against {}",
                                       formatCount(static_cast<std::int64_t>(comparison.size()), "segment"),
                                       formatCount(std::ssize(comparison.corpus->references), "reference"))));
    m_signature->setText(shown(measure.signature));
    m_notes->setText(shown(fmt::format("{}", fmt::join(comparison.corpus->notes, " "))));
    m_notes->setVisible(!comparison.corpus->notes.empty());
}

void ScoreBoard::showTable() {
    const int systems = m_tabled ? static_cast<int>(m_tabled->systems.size()) : 0;
    m_table->setRecords(systems, [comparison = m_tabled, bootstrap = m_tabledTest](std::size_t system,
                                                                                   int column) {
        return column == 0
                   ? RecordCell{.text = systemTitle(*comparison->corpus, system), .icon = seriesIcon(system)}
                   : scoreCell(*comparison, bootstrap.get(), system, measureInColumn(*comparison, column));
    });
    m_table->fitRows(kMostVisibleSystems);
}

} // namespace loupe
