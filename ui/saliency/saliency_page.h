#pragma once

#include "ui/saliency/saliency_session.h"
#include "ui/shell/page.h"

#include <QSettings>

class QListWidget;
class QPushButton;
class QStackedWidget;

namespace loupe {

class EmptyState;
class ModelPanel;
class PredictionsPanel;
class SaliencyCanvas;
class SaliencyControls;

class SaliencyPage final : public Page {
    Q_OBJECT
public:
    explicit SaliencyPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override {
        return files.checkpoints.size() == 1 || !files.pictures.isEmpty();
    }
    void open(const FileSet& files) override;
    FileSet files() const override;
    bool runsModel() const override { return true; }
    void reload() override;
    void focusSearch() override;
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    QStringList commandLine() const override;
    void saveState(QSettings& settings) const override;
    void restoreState(const QSettings& settings) override;

    const SaliencySession& session() const { return m_session; }

private:
    void layOut();
    void connectControls();
    void changeOption(std::string SaliencyOptions::* option, const std::string& value);
    void refresh();
    void refreshPictureList();
    void refreshPlaceholder();
    void refreshWarnings();
    void showFailure(const Error& error, bool whileLoading);

    SaliencySession m_session;
    std::shared_ptr<const SaliencySession::Result> m_shown;
    QStringList m_listed;
    std::vector<std::string> m_warned;

    QListWidget* m_pictures;
    SaliencyControls* m_controls;
    SaliencyCanvas* m_canvas;
    EmptyState* m_placeholder;
    QPushButton* m_browse;
    QPushButton* m_trySample;
    QStackedWidget* m_centre;
    PredictionsPanel* m_predictions;
    ModelPanel* m_model;
    QWidget* m_details = nullptr;
};

} // namespace loupe
