#pragma once

#include "core/checkpoint/checkpoint.h"
#include "ui/shell/page.h"

class QLabel;
class QPushButton;
class QStackedWidget;

namespace loupe {

class FilterBox;
class TensorTreeModel;
class TensorTreeView;

class CheckpointPage final : public Page {
    Q_OBJECT
public:
    explicit CheckpointPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override;
    FileSet files() const override;
    void reload() override;
    void focusSearch() override;
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    QStringList commandLine() const override;

private:
    QWidget* makeEmptyState();
    QWidget* makeContent();
    void showSummary();
    void applyFilter();

    QString m_source;
    QString m_opening;
    std::shared_ptr<const Checkpoint> m_checkpoint;

    TensorTreeModel* m_model;
    TensorTreeView* m_tree;
    FilterBox* m_filter;
    QLabel* m_matches;
    QLabel* m_format;
    QLabel* m_tensorCount;
    QLabel* m_elementCount;
    QLabel* m_size;
    QPushButton* m_explain;
    QStackedWidget* m_states;
    Job m_job;
};

} // namespace loupe
