#pragma once

#include "core/checkpoint/checks/checks.h"
#include "core/text/analysis/tokenized_text.h"
#include "ui/tensor/tensor_views.h"
#include "ui/widgets/empty_state.h"

#include <QLabel>

namespace loupe {

/// The chosen tensor: its name, figures and findings above its views. With two checkpoints it shows either
/// one's, or their difference.
class TensorPane final : public QWidget {
    Q_OBJECT

public:
    enum Side { A, B, Difference };

    struct Subject {
        std::string name;
        SharedTensor a; ///< either may be null
        SharedTensor b;
        SharedTensor difference; ///< where their shapes differ, and a part can be compared
    };

    explicit TensorPane(JobRunner& runner);

    /// A tensor of the same name and shape keeps its layout and zoom.
    void showSubject(const Subject& subject, std::optional<Side> side = {},
                     const std::optional<Shape>& index = {}, bool zoom = false);
    void showFindings(const std::vector<Finding>& findings);
    /// Where something above it names the tensor.
    void hideTitle() { m_title->hide(); }
    void showMessage(const QString& title, const QString& hint);

    /// Null while no tensor is on show.
    SharedTensor tensor() const { return m_onShow ? m_sight.tensor : nullptr; }
    const std::string& name() const { return m_shownName; }
    TensorViews& views() const { return *m_views; }

signals:
    void changed();
    void failed(const loupe::Error& error);

private:
    void load();
    void adopt(const TensorSight& sight);
    void goTo(const Shape& index);
    void showHeading(const StoredTensor& tensor, const Statistics* statistics);

    Subject m_subject;
    std::array<SharedTensor, 3> m_sides;
    Layout m_layout;
    Shape m_laidOut; ///< the shape that the layout is for
    std::optional<Shape> m_pendingIndex;
    bool m_zoomsToIndex = false;
    TensorSight m_sight;
    std::string m_shownName;
    Side m_shownSide = A;
    bool m_onShow = false;

    QLabel* m_title;
    QLabel* m_type;
    QLabel* m_figures;
    QLabel* m_findings;
    QTabBar* m_side;
    QWidget* m_heading;
    TensorViews* m_views;
    EmptyState* m_message;
    QStackedWidget* m_states;
    Job m_loading;
};

} // namespace loupe
