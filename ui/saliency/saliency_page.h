#pragma once

#include "ui/saliency/folder_survey.h"
#include "ui/saliency/remembered_recipes.h"
#include "ui/saliency/saliency_document.h"
#include "ui/saliency/saliency_maps.h"
#include "ui/shell/page.h"

#include <QSettings>

class QPushButton;
class QStackedWidget;

namespace loupe {

class EmptyState;
class ModelPanel;
class PictureList;
class PredictionsPanel;
class SaliencyTabs;

class SaliencyPage final : public Page {
    Q_OBJECT
public:
    explicit SaliencyPage(JobRunner& runner);

    bool accepts(const FileSet& files) const override {
        return (files.checkpoints.size() == 1 || !files.pictures.isEmpty()) &&
               (files.checkpoints.isEmpty() || !files.hasTextsForModel());
    }
    void open(const FileSet& files) override;
    FileSet files() const override;
    QStringList namedFiles() const override;
    bool runsModel() const override { return true; }
    void reload() override;
    bool wouldReplace(const FileSet& files) const override;
    void retry() override;
    void showFailure(const Error& error) override;
    void focusSearch() override;
    void follow(const Focus& focus) override;
    std::vector<Export> exports() const override;
    std::vector<Path> inputs() const override;
    CommandLine commandLine() const override;
    void saveState(QSettings& settings) const override;
    void restoreState(const QSettings& settings) override;

protected:
    Document describe() const override;
    void resume(const Document& document, const ModelOptions& agreed) override;

private:
    void loadAgain(ChosenModel model);
    void openModel(const QString& source);
    void showFailureOfSurvey(const Error& error);
    void offerWaysToLoad(const Error& error);
    void followPendingFocus();
    void shareFocus();
    void noteLoadedModel();
    void finishIfRestored();
    void layOut();
    void connectControls();
    void chooseOptions(const SaliencyOptions& options);
    void refreshPredictions();
    void refresh();
    bool canShowTab() const;
    void refreshPlaceholder();
    void refreshWarnings();

    SaliencySession m_session;
    SaliencyMaps m_maps;
    FolderSurvey m_survey;
    std::shared_ptr<const SaliencyMaps::Result> m_shown;
    std::optional<SaliencyDocument> m_resumed; ///< until its model and pictures have opened
    ChosenModel m_lastLoaded;
    /// While a model loads with the recipe of its run, which may not suit it.
    bool m_triesRemembered = false;
    bool m_asksForTrust = false;
    std::optional<Focus> m_pendingFocus;
    Focus m_shared; ///< what the other pages know already

    PictureList* m_pictures;
    SaliencyTabs* m_tabs;
    EmptyState* m_placeholder;
    QPushButton* m_browse = nullptr;
    QPushButton* m_trySample = nullptr;
    QPushButton* m_runScript = nullptr;
    QStackedWidget* m_centre;
    PredictionsPanel* m_predictions;
    ModelPanel* m_model;
    QWidget* m_details = nullptr;
};

} // namespace loupe
