#pragma once

#include "core/saliency/saliency_model.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QListWidget;
class QStringListModel;

namespace loupe {

/// The likeliest classes, and a search over the rest. Choosing one asks for its map.
class PredictionsPanel final : public QWidget {
    Q_OBJECT
public:
    PredictionsPanel();

    /// Of a detector its boxes, and of a segmenter the classes that it finds.
    void showPredictions(const Explanation& explanation, const Labels& labels,
                         const std::optional<PixelRect>& region);
    void focusSearch();

signals:
    /// Its index or its name.
    void classChosen(const std::string& target);
    void boxChosen(std::int64_t box);
    /// Empty for where the class wins.
    void regionTyped(const QString& region);

private:
    void addRow(const Prediction& prediction, const Explanation& explanation, bool isCurrent);

    bool m_listsBoxes = false;
    QLabel* m_heading;
    QLabel* m_hint;
    QLineEdit* m_region;
    QListWidget* m_list;
    QLineEdit* m_search;
    QStringListModel* m_names;
};

} // namespace loupe
