#pragma once

#include "core/jobs/model/model_job.h"
#include "ui/shell/page.h"
#include "ui/shell/session.h"

class QLabel;
class QStackedWidget;
class QTabBar;

namespace loupe {

class DifferenceList;
class GraphControls;
class GraphView;
class InputPanel;
class LayerTable;
class PartDetails;

class ModelPage final : public Page {
    Q_OBJECT
public:
    explicit ModelPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override;
    FileSet files() const override;
    bool runsModel() const override { return true; }
    void reload() override;
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void focusSearch() override;
    void follow(const Focus& focus) override;
    void showFailure(const Error& error) override;
    QList<QAction*> commands() const override { return {m_compare, m_swap}; }
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override { return m_session.result().files(); }
    CommandLine commandLine() const override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    enum Tab { Layers, Details, Differences, Input };

    QWidget* makeContent();
    void connectParts();
    void change(const std::function<void(ModelRequest&)>& edit);
    void assume(const std::string& name, const std::string& value);
    void toggleComparison();

    void refresh();
    void showNetwork();
    void refreshVerdict();
    void refreshWarnings();
    /// Adds the buttons that could give the model its graph.
    void offerWaysToGraph(Banner& banner, const Error& error);

    /// In every view, and for the other pages.
    void choosePart(int part, const std::string& tensor = {});
    void showPartBeside(int part, const std::string& tensor = {});
    Focus focus() const;
    void followPendingFocus();

    Session<ModelRequest, ModelResult> m_session;
    ModelResult m_shown;
    std::optional<Focus> m_pendingFocus;
    std::shared_ptr<const std::vector<std::string>> m_tensorOrder;

    GraphView* m_view;
    GraphControls* m_controls;
    QLabel* m_verdict;
    QWidget* m_verdictBar = nullptr;
    QPushButton* m_showMark;
    QLabel* m_summary;
    LayerTable* m_table;
    PartDetails* m_details;
    DifferenceList* m_differences;
    InputPanel* m_input;
    QTabBar* m_tabs;
    EmptyState* m_empty;
    QStackedWidget* m_states;
    QAction* m_compare;
    QAction* m_swap;
};

} // namespace loupe
