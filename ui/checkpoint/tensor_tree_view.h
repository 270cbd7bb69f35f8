#pragma once

#include <QTreeView>

namespace loupe {

class TensorTreeModel;

/// Opens as many levels as fit on a screen, and copies rows as tab-separated text.
class TensorTreeView final : public QTreeView {
    Q_OBJECT
public:
    explicit TensorTreeView(TensorTreeModel& model);

    /// Opens level after level while the rows number at most `rows`.
    void expandUpTo(int rows);
    QStringList expandedPaths() const;
    /// Opens these groups, and closes the rest.
    void expandPaths(const QStringList& paths);

protected:
    void keyPressEvent(QKeyEvent* event) override;
};

} // namespace loupe
