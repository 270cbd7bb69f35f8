#include "ui/saliency/predictions_panel.h"

#include "ui/saliency/found_marks.h"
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
constexpr int kMostRowsOfFound = 8;

QString headingOf(Task task) {
    switch (task) {
    case Task::Embedding:
        return QObject::tr("COSINE");
    case Task::Segmentation:
        return QObject::tr("SHARE OF PIXELS");
    case Task::Detection:
        return QObject::tr("BOXES");
    default:
        return QObject::tr("PREDICTIONS");
    }
}

} // namespace

PredictionsPanel::PredictionsPanel()
    : m_heading(makeLabel({}, "section")), m_hint(makeLabel(tr("click one to explain it"), "note")),
      m_region(makeCommittedField(tr("Region"), tr("Region: X,Y,W,H"),
                                  [this](const QString& text) { emit regionTyped(text.trimmed()); })),
      m_list(new QListWidget), m_search(new QLineEdit), m_names(new QStringListModel(this)) {
    m_list->setAccessibleName(tr("Predictions"));
    m_list->setItemDelegate(new BarDelegate(m_list));
    m_list->setCursor(Qt::PointingHandCursor);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_region->setToolTip(tr("In the input's pixels. Leave it empty for where the class wins."));
    m_search->setPlaceholderText(tr("Explain another class"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->addAction(themedIcon("search"), QLineEdit::LeadingPosition);
    setLayout(column({row({m_heading, Stretch{}, m_hint}, 8, {8, 0, 8, 0}), m_list,
                      column({m_search, m_region}, 6, {8, 0, 8, 0})},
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
        if (item != nullptr && m_listsBoxes) {
            emit boxChosen(m_list->row(item));
        } else if (item != nullptr) {
            emit classChosen(item->data(Qt::UserRole).toString().toStdString());
        }
    });
    // The class that was only the default must stay when a region is drawn next.
    connect(m_list, &QListWidget::itemPressed, this, [this](const QListWidgetItem* item) {
        if (m_region->isVisible()) {
            emit classChosen(item->data(Qt::UserRole).toString().toStdString());
        }
    });
}

void PredictionsPanel::showPredictions(const Explanation& explanation, const Labels& labels,
                                       const std::optional<PixelRect>& region) {
    QStringList names;
    for (const std::string& label : labels) {
        names << QString("%1 (%2)").arg(shown(label), QString::number(names.size()));
    }
    m_names->setStringList(names);
    m_search->setVisible(labels.size() > 1);

    m_hint->setVisible(labels.size() > 1 || explanation.task == Task::Detection);
    m_heading->setText(headingOf(explanation.task));
    m_region->setVisible(explanation.task == Task::Segmentation);
    m_region->setText(region ? shown(formatRegion(*region)) : QString());
    m_listsBoxes = explanation.task == Task::Detection;

    const QSignalBlocker quiet(m_list);
    m_list->clear();
    const Found& found = explanation.found;
    for (const Detection& detection : found.detections) {
        addRow(detection.prediction, explanation, m_list->count() == found.box);
    }
    if (!m_listsBoxes) {
        const bool listsSegments = explanation.task == Task::Segmentation;
        std::vector<Prediction> listed = listsSegments ? found.segments : explanation.predictions;
        if (std::ranges::count(listed, explanation.target.index, &Prediction::index) == 0) {
            listed.push_back(explanation.target);
            listed.back().probability = listsSegments ? 0 : explanation.target.probability;
        }
        for (const Prediction& prediction : listed) {
            addRow(prediction, explanation, prediction.index == explanation.target.index);
        }
    }
    m_list->setFixedHeight(std::min(m_list->count(), kMostRowsOfFound) * kPredictionHeight + 2);
    m_list->scrollToItem(m_list->currentItem());
}

void PredictionsPanel::addRow(const Prediction& prediction, const Explanation& explanation, bool isCurrent) {
    const Task task = explanation.task;
    const QString place = m_listsBoxes ? QString("%1  ").arg(m_list->count()) : QString();
    auto* item = new QListWidgetItem(place + shown(prediction.label), m_list);
    item->setSizeHint({0, kPredictionHeight});
    item->setData(Qt::UserRole, qlonglong{prediction.index});
    item->setData(BarDelegate::kShareRole, givesValues(task) ? QVariant() : prediction.probability);
    item->setData(BarDelegate::kFigureRole, shown(formatOutput(task, prediction.probability)));
    item->setToolTip(plainToolTip(m_names->stringList().at(prediction.index)));
    if (!isOneRow(task) && prediction.index != explanation.found.background) {
        item->setData(BarDelegate::kColourRole, colourOfClass(prediction.index));
    }
    if (isCurrent) {
        m_list->setCurrentItem(item);
    }
}

void PredictionsPanel::focusSearch() {
    m_search->setFocus();
}

} // namespace loupe
