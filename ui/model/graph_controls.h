#pragma once

#include "core/jobs/model/model_job.h"

#include <QFrame>

class QComboBox;
class QLabel;

namespace loupe {

class FilterBox;
class GraphView;

/// Above the drawing: the search, the colouring, and the buttons that open, close and fit it.
class GraphControls final : public QFrame {
    Q_OBJECT
public:
    explicit GraphControls(GraphView& view);

    /// After the view has been given the result.
    void showResult(const ModelResult& result, bool hasNewNetwork);
    void focusSearch();

signals:
    void tintChosen(loupe::Tint tint);
    void partFound(int part);

private:
    void search();
    void goToMatch(int step);

    GraphView& m_view;
    FilterBox* m_search;
    QLabel* m_count;
    QComboBox* m_tint;
    QString m_searched;
    std::vector<int> m_found;
    int m_current = -1;
};

} // namespace loupe
