#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/shell/page.h"
#include "ui/tensor/tensor_pane.h"

#include <QAction>

namespace loupe {

class ChangeGrid;
class CheckpointLists;
class LayerChart;
class SummaryBar;

class CheckpointPage final : public Page {
    Q_OBJECT

public:
    explicit CheckpointPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override;
    FileSet files() const override { return {.checkpoints = m_session.request().sources}; }
    bool wouldReplace(const FileSet& /*files*/) const override { return m_session.current() != nullptr; }
    void reload() override;
    void retry() override;
    void focusSearch() override;
    void follow(const Focus& focus) override;
    QList<QAction*> commands() const override {
        return {m_graph, m_explain, m_compare, m_merge, m_convert, m_average};
    }
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override { return m_session.files(); }
    CommandLine commandLine() const override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeEmptyState();
    QWidget* makeContent();
    void connectSession();
    void connectParts();

    void showOpened(bool again);
    void showSurvey();
    void showComparison();
    void refreshChart();
    void refreshWarnings();

    void toggleComparison();
    void followPendingFocus();

    /// A tensor is its place in A's list.
    void showTensor(int tensor, std::optional<TensorPane::Side> side = {},
                    const std::optional<Shape>& index = {}, bool zoom = false);
    void showFinding(std::size_t finding, bool zoom);
    void showChange(std::size_t change);
    void nameRows();

    CheckpointSession m_session;
    SummaryBar* m_summary;
    CheckpointLists* m_lists;
    LayerChart* m_chart;
    ChangeGrid* m_grid;
    QStackedWidget* m_overview; ///< one of those two
    TensorPane* m_pane;
    QStackedWidget* m_states;
    QAction* m_graph;
    QAction* m_explain;
    QAction* m_compare;
    QAction* m_merge;
    QAction* m_convert;
    QAction* m_average;
    Focus m_pendingFocus;
    int m_tensor = -1;
    std::size_t m_change =
        0; ///< the last that was chosen: a GGUF's stacked experts are one tensor and many changes
    std::string m_tensorName;
    bool m_userHasChosen = false; ///< until then, the page leads to what it finds
};

} // namespace loupe
