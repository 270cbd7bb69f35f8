#pragma once

#include "ui/saliency/figure_export.h"
#include "ui/saliency/folder_survey.h"
#include "ui/saliency/saliency_maps.h"

#include <QFrame>

class QStackedWidget;
class QTabBar;

namespace loupe {

class GalleryView;
class OverlayControls;
class SaliencyControls;
class SaliencyView;
class TwoModelsView;

/// The views of a model on its pictures, under the controls that each needs.
class SaliencyTabs final : public QFrame {
    Q_OBJECT

public:
    enum Tab { Maps, Trust, Methods, Activations, Paint, Gallery, Classes, Channels, TwoModels };

    SaliencyTabs(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey, JobRunner& runner);

    /// The page puts it above its side panels too, so that it stays put as they come and go.
    QWidget* bar() const { return m_bar; }
    Tab current() const;
    void setCurrent(Tab tab);
    bool showsFolder() const { return current() >= Gallery; }
    OverlayControls& overlay() const { return *m_overlay; }
    const SaliencyView& view() const;
    /// Those of the view on show.
    std::vector<Export> exports() const;

signals:
    void changed();
    void optionsChosen(const loupe::SaliencyOptions& options);
    void pointedAt(const QString& readout);
    void failed(const loupe::Error& error);

private:
    void addView(SaliencyView* view);
    FigureOffer offerForFigure() const;

    SaliencySession& m_session;
    SaliencyMaps& m_maps;
    FolderSurvey& m_survey;
    QTabBar* m_tabs;
    OverlayControls* m_overlay;
    QWidget* m_bar;
    SaliencyControls* m_controls;
    GalleryView* m_gallery;
    TwoModelsView* m_twoModels;
    QStackedWidget* m_views;
};

} // namespace loupe
