#pragma once

#include "core/saliency/saliency_model.h"

#include <QWidget>

class QLineEdit;
class QListWidget;
class QStringListModel;

namespace loupe {

/// The likeliest classes, and a search over the rest. Choosing one asks for its map.
class PredictionsPanel final : public QWidget {
    Q_OBJECT
public:
    PredictionsPanel();

    void showPredictions(const Explanation& explanation, const Labels& labels);
    void focusSearch();

signals:
    /// Its index or its name.
    void classChosen(const std::string& target);

private:
    QListWidget* m_list;
    QLineEdit* m_search;
    QStringListModel* m_names;
};

} // namespace loupe
