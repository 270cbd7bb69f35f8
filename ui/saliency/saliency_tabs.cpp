#include "ui/saliency/saliency_tabs.h"

#include "ui/saliency/activations_view.h"
#include "ui/saliency/channels_view.h"
#include "ui/saliency/classes_view.h"
#include "ui/saliency/gallery_view.h"
#include "ui/saliency/methods_view.h"
#include "ui/saliency/overlay_controls.h"
#include "ui/saliency/paint_view.h"
#include "ui/saliency/saliency_canvas.h"
#include "ui/saliency/saliency_controls.h"
#include "ui/saliency/trust_view.h"
#include "ui/saliency/two_models_view.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"

#include <QStackedWidget>

namespace loupe {

SaliencyTabs::SaliencyTabs(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey,
                           JobRunner& runner)
    : m_session(session), m_maps(maps), m_survey(survey),
      m_tabs(makeTabBar(tr("View"), {tr("Maps"), tr("Trust"), tr("Methods"), tr("Activations"), tr("Paint"),
                                     tr("Gallery"), tr("Classes"), tr("Channels"), tr("Two models")})),
      m_overlay(new OverlayControls),
      m_bar(framed(row({m_tabs, Stretch{}, m_overlay}, 8, {4, 0, 8, 0}), "top")),
      m_controls(new SaliencyControls(maps)), m_gallery(new GalleryView(session, maps, survey)),
      m_twoModels(new TwoModelsView(session, maps, survey)), m_views(new QStackedWidget) {
    auto* canvas = new SaliencyCanvas(session, maps);
    auto* methods = new MethodsView(session, maps, runner);
    for (SaliencyView* view : std::initializer_list<SaliencyView*>{
             canvas, new TrustView(session, maps, runner), methods,
             new ActivationsView(session, maps, runner), new PaintView(session, maps, runner), m_gallery,
             new ClassesView(session, maps, survey), new ChannelsView(session, maps, survey, runner),
             m_twoModels}) {
        addView(view);
    }
    setLayout(column({m_controls, Grow{m_views}}, 0));

    keepChoice(m_tabs, "tab");
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int tab) {
        m_overlay->setVisible(tab == Maps || tab == Gallery || tab == TwoModels);
        m_overlay->offerFit(tab == Maps);
        m_controls->setVisible(tab == Maps);
        m_views->setCurrentIndex(tab);
        emit changed();
    });
    connect(m_controls, &SaliencyControls::optionsChosen, this, &SaliencyTabs::optionsChosen);
    connect(canvas, &SaliencyCanvas::optionsChosen, this, &SaliencyTabs::optionsChosen);
    connect(m_overlay, &OverlayControls::overlayStyleChanged, this,
            [this, canvas] { canvas->setOverlayStyle(m_overlay->overlayStyle()); });
    connect(m_overlay, &OverlayControls::fitRequested, &canvas->viewport(), &Viewport::fit);
    connect(methods, &MethodsView::methodChosen, this, [this](const std::string& method) {
        const SaliencyOptions& now = m_maps.current().options;
        emit optionsChosen({.method = method, .target = now.target, .region = now.region, .box = now.box});
        setCurrent(Maps);
    });
    connect(&session, &SaliencySession::folderAdded, this,
            [this] { setCurrent(m_survey.secondSource().isEmpty() ? Gallery : TwoModels); });
}

void SaliencyTabs::addView(SaliencyView* view) {
    m_views->addWidget(view);
    connect(view, &SaliencyView::pointedAt, this, &SaliencyTabs::pointedAt);
    connect(view, &SaliencyView::failed, this, &SaliencyTabs::failed);
    connect(view, &SaliencyView::exportsChanged, this, &SaliencyTabs::changed, Qt::QueuedConnection);
    auto* ofFolder = qobject_cast<FolderView*>(view);
    if (ofFolder == nullptr) {
        return;
    }
    connect(m_overlay, &OverlayControls::overlayStyleChanged, this,
            [this, ofFolder] { ofFolder->setOverlayStyle(m_overlay->overlayStyle()); });
    connect(ofFolder, &FolderView::pictureChosen, this, [this](const QString& picture) {
        m_session.setPicture(picture);
        setCurrent(Maps);
    });
    connect(ofFolder, &FolderView::picturesChosen, this, [this](const PictureFilter& filter) {
        setCurrent(Gallery);
        m_gallery->setFilter(filter);
    });
}

SaliencyTabs::Tab SaliencyTabs::current() const {
    return static_cast<Tab>(m_tabs->currentIndex());
}

void SaliencyTabs::setCurrent(Tab tab) {
    m_tabs->setCurrentIndex(tab);
}

const SaliencyView& SaliencyTabs::view() const {
    return *static_cast<SaliencyView*>(m_views->currentWidget());
}

FigureOffer SaliencyTabs::offerForFigure() const {
    constexpr int kUsualRowsOfFolder = 6;
    FigureOffer offer{.style = m_overlay->overlayStyle()};
    if (current() == Maps && m_session.subject()) {
        offer.pictures =
            m_session.pictures().mid(m_session.pictures().indexOf(m_session.picture()), kMostFigureRows);
        offer.models = {m_session.subject()->prepared};
        std::ranges::transform(m_maps.all(), std::back_inserter(offer.onShow), &SaliencyMaps::Map::options);
    } else if ((current() == Gallery || (current() == TwoModels && m_survey.secondLoaded().model)) &&
               m_survey.loaded().model) {
        offer.pictures = current() == Gallery ? m_gallery->shownPictures(kMostFigureRows)
                                              : m_twoModels->shownPictures(kMostFigureRows);
        offer.usualRows = kUsualRowsOfFolder;
        offer.models = {m_survey.loaded()};
        if (current() == TwoModels) {
            offer.models.push_back(m_survey.secondLoaded());
        }
        offer.onShow = {{.method = m_survey.first().method}};
    }
    return offer;
}

std::vector<Export> SaliencyTabs::exports() const {
    std::vector<Export> all = view().exports();
    if (!offerForFigure().pictures.isEmpty()) {
        all.push_back(figureExport([this] { return offerForFigure(); }));
    }
    return all;
}

} // namespace loupe
