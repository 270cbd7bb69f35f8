#pragma once

#include "ui/history/history_session.h"
#include "ui/shell/file_set.h"
#include "ui/shell/page.h"

#include <QAction>

class QLabel;
class QSlider;
class QStackedWidget;

namespace loupe {

class CurvePane;
class RidgeChart;
class RunFindings;
class RunMap;

class HistoryPage final : public Page {
    Q_OBJECT
public:
    explicit HistoryPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override;
    void open(const FileSet& files) override;
    /// Not as checkpoints, which other pages would take for one model.
    FileSet files() const override { return {.texts = qtStrings(m_session.request().sources)}; }
    void reload() override;
    void retry() override { m_session.retry(); }
    void focusSearch() override;
    QList<QAction*> commands() const override { return {m_inspect, m_compare, m_average}; }
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override { return m_history ? m_history->files : std::vector<Path>(); }
    CommandLine commandLine() const override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    QWidget* makeContent();
    void connectParts();

    void keepSelection();
    void showResult();
    void showFinding(const RunFinding& finding);
    void chooseCheckpoints(std::int64_t from, std::int64_t to, bool adds);
    void showChoice();
    void countValues();

    /// Of the checkpoints, by their steps, which outlast a checkpoint's coming or going.
    std::int64_t placeOfStep(std::int64_t step) const;
    std::vector<std::int64_t> selectedPlaces() const;
    QStringList pathsAt(const std::vector<std::int64_t>& places) const;

    HistorySession m_session;
    Job m_counting;
    std::shared_ptr<const History> m_history;
    std::vector<std::string> m_sources; ///< of the history on show
    std::array<CurvePane*, 2> m_curves;
    RunFindings* m_findings;
    RunMap* m_map;
    RidgeChart* m_ridges;
    QLabel* m_tensorTitle;
    QLabel* m_summary;
    QLabel* m_stepTitle;
    QSlider* m_slider;
    QStackedWidget* m_states;
    QAction* m_inspect;
    QAction* m_compare;
    QAction* m_average;

    std::string m_tensor;
    std::vector<std::int64_t> m_steps; ///< selected; the last is the current one
    bool m_keepsUp = true;             ///< with the newest checkpoint, until the user chooses another
    std::string m_counted;             ///< what the histograms on show are of
};

} // namespace loupe
