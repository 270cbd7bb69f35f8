#include "ui/text/group_table.h"

#include "core/text/report/score_tables.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"

namespace loupe {

GroupTable::GroupTable(TextExplorer& explorer, JobRunner& runner)
    : m_explorer(explorer), m_field(makeComboBox(tr("Group by"))),
      m_table(new RecordTable(tr("Groups"), {{tr("Value")},
                                             {tr("Count"), RecordColumn::Number, 50},
                                             {tr("Score"), RecordColumn::Number, 56},
                                             {tr("Gap"), RecordColumn::Number, 56}})),
      m_job(runner, {.failed = [&explorer](const Error& error) { emit explorer.failed(error); }}) {
    setProperty("surface", "panel");
    m_field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_table->setMinimumHeight(110);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLayout(column(
        {row({makeLabel(tr("Group by"), "muted"), Grow{m_field}}, 8, {12, 6, 8, 6}), Grow{m_table}}, 0));
    hide();
    keepChoice(m_field, "group-by");
    connect(&explorer, &TextExplorer::listed, this, &GroupTable::follow);
    connect(&explorer, &TextExplorer::focused, this,
            [this] { m_comparison == m_explorer.comparison() ? showGroups() : follow(); });
    connect(m_field, &QComboBox::activated, this, [this] {
        m_explorer.setFilter({});
        regroup();
    });
    connect(m_table, &RecordTable::recordChosen, this, [this](std::size_t index) {
        m_explorer.setFilter(WithValue{m_grouping->field, m_grouping->groups.at(index).value});
    });
}

void GroupTable::follow() {
    if (m_comparison == m_explorer.comparison()) {
        return;
    }
    m_comparison = m_explorer.comparison();
    const QString before = m_field->currentData().toString();
    m_field->clear();
    m_field->addItem(tr("nothing"));
    if (m_comparison) {
        for (const NamedText& each : m_comparison->corpus->fields) {
            m_field->addItem(shown(each.name), QString::fromStdString(each.name));
        }
        const QString wanted = m_field->findData(before) > 0
                                   ? before
                                   : QString::fromStdString(likeliestGrouping(*m_comparison->corpus));
        m_field->setCurrentIndex(std::max(0, m_field->findData(wanted)));
    }
    setVisible(m_field->count() > 1);
    regroup();
}

void GroupTable::regroup() {
    m_job.abandon();
    m_grouping.reset();
    showGroups();
    m_table->setVisible(m_field->currentIndex() > 0);
    setMaximumHeight(m_table->isHidden() ? m_field->sizeHint().height() + 12 : QWIDGETSIZE_MAX);
    if (m_field->currentIndex() > 0) {
        m_job.start(
            [comparison = m_comparison,
             name = m_field->currentData().toString().toStdString()](const Progress& progress) {
                return std::make_shared<const Grouping>(groupScores(*comparison, name, progress));
            },
            [this](std::shared_ptr<const Grouping> grouping) {
                m_grouping = std::move(grouping);
                showGroups();
            });
    }
}

void GroupTable::showGroups() {
    const TextFocus focus = m_explorer.focus();
    m_table->setColumnHidden(3, !focus.rival);
    m_table->setRecords(
        m_grouping ? m_grouping->groups.size() : 0,
        [comparison = m_comparison, grouping = m_grouping, focus](std::size_t index, int place) {
            const GroupScores& group = grouping->groups[index];
            if (place < 2) {
                return place == 0
                           ? RecordCell{group.value.empty() ? tr("(empty)")
                                                            : isolated(group.value.substr(0, 200))}
                           : RecordCell{QString::number(group.segments), static_cast<double>(group.segments)};
            }
            const double score =
                group.scores[focus.system][focus.measure] -
                (place == 3 ? group.scores[focus.rival.value_or(focus.system)][focus.measure] : 0);
            return RecordCell{(place == 3 && score > 0 ? "+" : "") +
                                  shown(comparison->measures[focus.measure].format(score)),
                              score};
        });
}

std::vector<Export> GroupTable::exports() const {
    if (!m_grouping) {
        return {};
    }
    return {textExport(
        tr("Scores by group (CSV)"), "groups.csv",
        [comparison = m_comparison, grouping = m_grouping] { return groupsAsCsv(*comparison, *grouping); })};
}

} // namespace loupe
