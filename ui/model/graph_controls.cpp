#include "ui/model/graph_controls.h"

#include "ui/model/graph_view.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QApplication>

namespace loupe {

GraphControls::GraphControls(GraphView& view)
    : m_view(view), m_search(new FilterBox(tr("Find a layer, operator or shape"))),
      m_count(makeLabel({}, "muted")), m_tint(makeComboBox(tr("Colour"))) {
    setProperty("surface", "top");
    const auto button = [this](const char* icon, const QString& title, const QKeySequence& keys,
                               void (GraphView::*act)()) {
        auto* action = new QAction(themedIcon(icon), title, this);
        action->setShortcut(keys);
        action->setShortcutContext(Qt::WidgetShortcut);
        m_view.addAction(action);
        connect(action, &QAction::triggered, &m_view, act);
        return makeToolButton(action, Qt::ToolButtonIconOnly);
    };
    m_tint->setToolTip(tr("What the boxes are coloured by"));
    m_tint->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_count->setToolTip(tr("Return goes to the next match, and Shift+Return to the one before"));
    setLayout(row({Grow{m_search}, m_count, 6, m_tint, 2,
                   button("unfold", tr("Open one more level"), Qt::Key_O, &GraphView::openAll),
                   button("fold", tr("Close one level"), Qt::Key_C, &GraphView::closeInnermost),
                   button("fit", tr("Fit the graph"), Qt::Key_F, &GraphView::fit)},
                  4, {10, 4, 8, 4}));
    QAction* leave =
        m_search->addAction(tr("Go to the drawing"), Qt::Key_Down, &m_view, qOverload<>(&QWidget::setFocus));
    leave->setShortcutContext(Qt::WidgetShortcut);
    connect(m_tint, &QComboBox::activated, this,
            [this] { emit tintChosen(static_cast<Tint>(m_tint->currentData().toInt())); });
    connect(m_search, &FilterBox::patternChanged, this, [this] { // Return sends it again
        const bool isNew = m_searched != m_search->pattern();
        if (isNew) {
            search();
        }
        goToMatch(!isNew && QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    });
}

void GraphControls::showResult(const ModelResult& result, bool hasNewNetwork) {
    m_tint->clear();
    for (int place = 0; place < std::ssize(kTintNames); ++place) {
        const auto tint = static_cast<Tint>(place);
        const bool needsGraph = tint == Tint::Macs || tint >= Tint::Activations;
        const bool needsOther = tint == Tint::WeightChange || tint == Tint::Difference;
        if ((!needsGraph || result.network->hasGraph()) && (!needsOther || result.other)) {
            m_tint->addItem(tint == Tint::Kind && !result.network->hasGraph()
                                ? tr("Module")
                                : QString::fromUtf8(titleOf(tint)),
                            place);
        }
    }
    m_tint->setCurrentIndex(std::max(m_tint->findData(static_cast<int>(m_view.scene().tint)), 0));
    if (hasNewNetwork) {
        search();
    }
}

void GraphControls::focusSearch() {
    m_search->focusAll();
}

void GraphControls::search() {
    m_searched = m_search->pattern();
    m_found.clear();
    m_current = -1;
    try {
        m_found = findParts(*m_view.scene().network, m_searched.toStdString());
        m_count->setText(m_searched.isEmpty() ? QString()
                         : m_found.empty()    ? tr("No match")
                                              : tr("%1 found").arg(m_found.size()));
    } catch (const Error&) {
        m_count->setText(tr("Too slow to search"));
    }
    m_view.markFound(m_found);
}

void GraphControls::goToMatch(int step) {
    const int count = static_cast<int>(m_found.size());
    if (count > 0) {
        m_current = (m_current + step + count) % count;
        m_count->setText(tr("%1 of %2").arg(m_current + 1).arg(count));
        emit partFound(m_found[m_current]);
    }
}

} // namespace loupe
