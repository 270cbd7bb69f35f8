#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/shell/file_watcher.h"
#include "ui/shell/page.h"

class QStackedWidget;

namespace loupe {

class EvidenceView;
class HeadsView;
class LayersView;
class PromptPanel;
class RankingTestView;

/// Runs a text model on what the user types, and shows why it answered so.
class PromptPage final : public Page {
    Q_OBJECT

public:
    explicit PromptPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    bool claims(const FileSet& files) const override { return accepts(files); }
    void open(const FileSet& files) override;
    FileSet files() const override;
    void reload() override { m_session.reload(); }
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void focusSearch() override;
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    CommandLine commandLine() const override;
    void showFailure(const Error& error) override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeResults();
    void refresh();

    PromptSession m_session;
    DecisionFocus m_focus;
    FileWatcher m_watcher;
    PromptPanel* m_panel;
    EvidenceView* m_evidence;
    HeadsView* m_heads;
    LayersView* m_layers;
    RankingTestView* m_test;
    EmptyState* m_placeholder;
    QList<QPushButton*> m_starters;
    QStackedWidget* m_centre;
};

} // namespace loupe
