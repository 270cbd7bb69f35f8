#pragma once

#include "core/history/history.h"

#include <QFrame>

class QLabel;
class QStackedWidget;
class QTabBar;

namespace loupe {

class FilterBox;
class HeatGrid;

/// The tensors by the checkpoints: how far each moved, its gradients' size, or its norm.
class RunMap final : public QFrame {
    Q_OBJECT
public:
    RunMap();

    void showHistory(const std::shared_ptr<const History>& history, bool isComplete);
    void select(const std::string& tensor, std::int64_t checkpoint,
                const std::vector<std::int64_t>& checkpoints);
    void focusSearch();
    /// As `history --filter` takes it.
    std::string namePattern() const;
    /// One that is worth a look, and quick to read.
    std::string firstTensor() const;
    std::string picture();

signals:
    /// A range of checkpoints. It is -1 for a click on the tensor's name.
    void chosen(const std::string& tensor, std::int64_t from, std::int64_t to, bool adds);
    void pointedAt(const QString& readout);

private:
    struct Choice {
        std::string tensor;
        std::int64_t checkpoint = -1;
        std::vector<std::int64_t> checkpoints;
    };

    void refresh();
    void showChoice();
    QString whyEmpty() const;

    QTabBar* m_measure;
    FilterBox* m_filter;
    HeatGrid* m_heat;
    QLabel* m_message;
    QStackedWidget* m_states;
    std::shared_ptr<const History> m_history;
    bool m_isComplete = false;
    Choice m_choice;
    std::vector<std::size_t> m_order;        ///< places among the history's tensors
    std::vector<const TensorCourse*> m_rows; ///< those that pass the filter
};

} // namespace loupe
