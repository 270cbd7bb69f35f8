#include "ui/batch/faults_panel.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {

FaultsPanel::FaultsPanel(BatchFocus& focus)
    : m_focus(focus), m_heading(makeLabel({}, "title")),
      m_list(new RecordTable(tr("Faults"), {{tr("Fault")}})), m_explanation(new QScrollArea) {
    setProperty("surface", "panel");
    m_list->setHeaderHidden(true);
    m_explanation->setWidgetResizable(true);
    m_explanation->setFocusPolicy(Qt::NoFocus);
    m_explanation->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLayout(column({row({m_heading}, 0, {12, 10, 12, 6}), m_list, Grow{m_explanation}}, 0));
    connect(&focus, &BatchFocus::batchChanged, this, &FaultsPanel::refresh);
    const auto choose = [this](std::size_t index) {
        const Fault& fault = m_focus.checked()->faults.at(index);
        fault.cells.empty() ? m_focus.selectRows(fault.rows) : m_focus.select(fault.cells);
        explain(&fault);
    };
    connect(m_list, &RecordTable::recordChosen, this, choose);
}

void FaultsPanel::refresh() {
    constexpr int kRowHeight = 27;
    const auto checked = m_focus.checked();
    const std::size_t count = checked ? checked->faults.size() : 0;
    m_heading->setText(count == 0 ? tr("No fault found")
                                  : shown(formatCount(static_cast<std::int64_t>(count), "fault")));
    m_list->setRecords(count, [checked](std::size_t index, int) {
        return RecordCell{.text = shown(checked->faults[index].kind->title), .icon = findingIcon(true)};
    });
    m_list->setFixedHeight(kRowHeight * std::min(static_cast<int>(count), 4));
    m_list->setVisible(count > 0);
    if (count > 0) {
        m_list->select(0);
    }
    explain(count > 0 ? &checked->faults.front() : nullptr);
}

void FaultsPanel::explain(const Fault* fault) {
    QBoxLayout* text = column({}, 3, {12, 6, 12, 8});
    const auto add = [text](const QString& heading, std::string_view body) {
        if (!heading.isEmpty()) {
            text->addWidget(makeLabel(heading, "section"));
        }
        QLabel* paragraph = makeParagraph(shown(body), "");
        paragraph->setTextInteractionFlags(Qt::TextSelectableByMouse);
        text->addWidget(paragraph);
        text->addSpacing(5);
    };
    if (fault != nullptr) {
        add(shown(describeRows(fault->rows)).toUpper(), fault->finding);
        add(tr("WHY IT HURTS"), fault->kind->harm);
        add(tr("USUAL FIX"), fault->kind->remedy);
    }
    for (bool isFirst = true; const std::string& hint :
                              m_focus.checked() ? hintsFor(m_focus.batch()) : std::vector<std::string>()) {
        add(std::exchange(isFirst, false) ? tr("ALSO CHECK") : QString(), hint);
    }
    text->addStretch();
    m_explanation->setWidget(framed(text));
}

} // namespace loupe
