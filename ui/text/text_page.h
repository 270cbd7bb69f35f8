#pragma once

#include "ui/shell/file_watcher.h"
#include "ui/shell/page.h"
#include "ui/text/generated_view.h"
#include "ui/text/text_explorer.h"
#include "ui/text/text_session.h"

class QPushButton;
class QStackedWidget;

namespace loupe {

class EmptyState;
class GroupTable;
class NgramTables;
class SentenceList;
class TextCharts;

class TextPage final : public Page {
    Q_OBJECT

public:
    explicit TextPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override;
    FileSet files() const override;
    void reload() override;
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void showFailure(const Error& error) override;
    void focusSearch() override;
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    CommandLine commandLine() const override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeResults();
    void finishIfRestored();
    void refresh();
    void announceScores(const Comparison& comparison);

    TextSession m_session;
    TextExplorer m_explorer;
    FileWatcher m_watcher;
    NgramTables* m_ngrams;
    GroupTable* m_groups;
    TextCharts* m_charts;
    SentenceList* m_list;
    GeneratedView* m_generated;
    EmptyState* m_placeholder;
    QStackedWidget* m_centre;
};

} // namespace loupe
