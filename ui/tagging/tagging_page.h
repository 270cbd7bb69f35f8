#pragma once

#include "ui/shell/export.h"
#include "ui/shell/file_set.h"
#include "ui/shell/file_watcher.h"
#include "ui/shell/job_runner.h"
#include "ui/shell/page.h"
#include "ui/tagging/lattice_view.h"
#include "ui/tagging/tagged_list.h"
#include "ui/tagging/tagging_session.h"
#include "ui/tagging/tagging_sources.h"
#include "ui/widgets/bar_chart.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/empty_state.h"

#include <QStackedWidget>
#include <QTabBar>

namespace loupe {

class TaggingPage final : public Page {
    Q_OBJECT

public:
    explicit TaggingPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override { m_session.open(files.all()); }
    FileSet files() const override { return {.texts = qtStrings(m_session.result().request.sources())}; }
    void reload() override { m_session.reload(); }
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void focusSearch() override { m_list->focusSearch(); }
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    CommandLine commandLine() const override;
    void showFailure(const Error& error) override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeViews();
    void keepSelection();
    void refresh();
    void showScores(const TaggingReview& review);

    TaggingSession m_session;
    TaggingFocus m_focus;
    FileWatcher m_watcher;
    TaggingSources* m_sources;
    TaggedList* m_list;
    LatticeView* m_lattice;
    CellGrid* m_transitions;
    CellGrid* m_confusion;
    BarChart* m_types;
    QTabBar* m_tabs;
    QLabel* m_headline;
    QLabel* m_scores;
    EmptyState* m_placeholder;
    QStackedWidget* m_centre;
};

} // namespace loupe
