#pragma once

#include "ui/batch/attention_view.h"
#include "ui/batch/batch_outputs.h"
#include "ui/batch/data_set_view.h"
#include "ui/batch/tokens_view.h"
#include "ui/shell/export.h"
#include "ui/shell/file_set.h"
#include "ui/shell/file_watcher.h"
#include "ui/shell/job_runner.h"
#include "ui/shell/page.h"
#include "ui/widgets/empty_state.h"

#include <QComboBox>
#include <QSpinBox>
#include <QStackedWidget>
#include <QTabBar>

namespace loupe {

class BatchPage final : public Page {
    Q_OBJECT

public:
    explicit BatchPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    bool claims(const FileSet& files) const override;
    void open(const FileSet& files) override;
    FileSet files() const override;
    void reload() override { m_session.reload(); }
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void focusSearch() override;
    QList<QAction*> commands() const override { return {m_inspect}; }
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    CommandLine commandLine() const override { return commandLineOf(m_session.result().request); }

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeViews();
    void keepSelection();
    void refresh();
    void listSequences();
    void describeSequence();

    BatchSession m_session;
    BatchFocus m_focus;
    FileWatcher m_watcher;
    QAction* m_inspect;
    TokensView* m_tokens;
    AttentionView* m_attention;
    DataSetView* m_dataSet;
    QTabBar* m_tabs;
    QComboBox* m_sequences;
    QLabel* m_summary;
    QSpinBox* m_index;
    EmptyState* m_placeholder;
    QStackedWidget* m_centre;
    bool m_showsLosses = false;
};

} // namespace loupe
