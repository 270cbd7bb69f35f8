#include "ui/saliency/predictions_panel.h"

#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QCompleter>
#include <QLineEdit>
#include <QListWidget>
#include <QStringListModel>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kPredictionHeight = 32;

} // namespace

PredictionsPanel::PredictionsPanel()
    : m_list(new QListWidget), m_search(new QLineEdit), m_names(new QStringListModel(this)) {
    m_list->setAccessibleName(tr("Predictions"));
    m_list->setItemDelegate(new BarDelegate(m_list));
    m_list->setCursor(Qt::PointingHandCursor);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_search->setPlaceholderText(tr("Explain another class"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->addAction(themedIcon("search"), QLineEdit::LeadingPosition);
    setLayout(column({row({makeLabel(tr("PREDICTIONS"), "section"), Stretch{},
                           makeLabel(tr("click one to explain it"), "note")},
                          8, {8, 0, 8, 0}),
                      m_list, row({m_search}, 0, {8, 0, 8, 0})},
                     6));

    auto* completer = new QCompleter(m_names, this);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    m_search->setCompleter(completer);
    // Each completion ends with its index, because names repeat: ImageNet has two cranes.
    const auto choose = [this] {
        const QString typed = m_search->text().trimmed();
        const qsizetype index = m_names->stringList().indexOf(typed);
        m_search->clear();
        if (!typed.isEmpty()) {
            emit classChosen(index < 0 ? typed.toStdString() : std::to_string(index));
        }
    };
    connect(completer, qOverload<const QString&>(&QCompleter::activated), this, choose, Qt::QueuedConnection);
    connect(m_search, &QLineEdit::returnPressed, this, choose, Qt::QueuedConnection);
    connect(m_list, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item != nullptr) {
            emit classChosen(item->data(Qt::UserRole).toString().toStdString());
        }
    });
}

void PredictionsPanel::showPredictions(const Explanation& explanation, const Labels& labels) {
    QStringList names;
    for (const std::string& label : labels) {
        names << QString("%1 (%2)").arg(shown(label), QString::number(names.size()));
    }
    m_names->setStringList(names);
    m_search->setVisible(labels.size() > 1);

    std::vector<Prediction> listed = explanation.predictions;
    if (std::ranges::count(listed, explanation.target.index, &Prediction::index) == 0) {
        listed.push_back(explanation.target);
    }
    const QSignalBlocker quiet(m_list);
    m_list->clear();
    for (const Prediction& prediction : listed) {
        auto* item = new QListWidgetItem(shown(prediction.label), m_list);
        item->setSizeHint({0, kPredictionHeight});
        item->setData(Qt::UserRole, qlonglong{prediction.index});
        item->setData(BarDelegate::kShareRole,
                      explanation.task == Task::Regression ? QVariant() : prediction.probability);
        item->setData(BarDelegate::kFigureRole,
                      shown(formatOutput(explanation.task, prediction.probability)));
        item->setToolTip(plainToolTip(names[prediction.index]));
        if (prediction.index == explanation.target.index) {
            m_list->setCurrentItem(item);
        }
    }
    m_list->setFixedHeight(m_list->count() * kPredictionHeight + 2);
}

void PredictionsPanel::focusSearch() {
    m_search->setFocus();
}

} // namespace loupe
