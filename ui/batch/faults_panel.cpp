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
    connect(&focus, &BatchFocus::sequencesChanged, this, &FaultsPanel::refresh);
    connect(m_list, &RecordTable::recordChosen, this, &FaultsPanel::choose);
}

void FaultsPanel::choose(std::size_t index) {
    const auto [sequence, fault] = m_findings.at(index);
    if (sequence != m_focus.sequenceIndex()) {
        m_focus.showSequence(sequence);
    }
    if (fault->cells.empty()) {
        m_focus.selectRows(fault->rows);
    } else {
        m_focus.select(fault->cells);
    }
    explain(fault);
}

void FaultsPanel::refresh() {
    constexpr int kRowHeight = 27;
    const CheckedSequences sequences = m_focus.sequences();
    m_findings.clear();
    for (std::size_t index = 0; sequences && index < sequences->size(); ++index) {
        for (const Fault& fault : sequences->at(index).faults) {
            m_findings.push_back({index, &fault});
        }
    }
    std::ranges::stable_partition(m_findings, [](const Finding& each) { return !each.fault->isCaution; });
    const std::size_t count = m_findings.size();
    m_heading->setText(count == 0 ? tr("No fault found")
                                  : shown(asSentence(describeFindings(*sequences))).chopped(1));
    m_list->setRecords(count, [sequences, findings = m_findings](std::size_t index, int) {
        const Fault& fault = *findings[index].fault;
        return RecordCell{.text = shown(fault.kind->title) +
                                  (sequences->size() > 1 ? " · " + shown(fault.tensor) : ""),
                          .icon = findingIcon(!fault.isCaution)};
    });
    m_list->setFixedHeight(kRowHeight * std::min(static_cast<int>(count), 4));
    m_list->setVisible(count > 0);
    if (count > 0) {
        m_list->select(0);
    }
    explain(count > 0 ? m_findings.front().fault : nullptr);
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
        add(fault->isCaution ? tr("IF IT IS NOT DELIBERATE") : tr("WHY IT HURTS"), fault->kind->harm);
        add(tr("USUAL FIX"), fault->kind->remedy);
    }
    for (bool isFirst = true; const std::string& hint :
                              m_focus.checked() ? m_focus.checked()->hints : std::vector<std::string>()) {
        add(std::exchange(isFirst, false) ? tr("ALSO CHECK") : QString(), hint);
    }
    text->addStretch();
    m_explanation->setWidget(framed(text));
}

} // namespace loupe
