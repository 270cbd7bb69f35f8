#include "ui/saliency/saliency_tabs.h"

#include "ui/saliency/activations_view.h"
#include "ui/saliency/gallery_view.h"
#include "ui/saliency/overlay_controls.h"
#include "ui/saliency/paint_view.h"
#include "ui/saliency/saliency_canvas.h"
#include "ui/saliency/saliency_controls.h"
#include "ui/saliency/trust_view.h"
#include "ui/widgets/parts.h"

#include <QStackedWidget>

namespace loupe {

SaliencyTabs::SaliencyTabs(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : m_tabs(
          makeTabBar(tr("View"), {tr("Maps"), tr("Trust"), tr("Activations"), tr("Paint"), tr("Gallery")})),
      m_overlay(new OverlayControls), m_controls(new SaliencyControls(maps)),
      m_trust(new TrustView(session, maps, runner)), m_views(new QStackedWidget) {
    auto* canvas = new SaliencyCanvas(session, maps);
    auto* gallery = new GalleryView(session, maps, runner);
    for (SaliencyView* view :
         std::initializer_list<SaliencyView*>{canvas, m_trust, new ActivationsView(session, maps, runner),
                                              new PaintView(session, maps, runner), gallery}) {
        m_views->addWidget(view);
        connect(view, &SaliencyView::pointedAt, this, &SaliencyTabs::pointedAt);
        connect(view, &SaliencyView::failed, this, &SaliencyTabs::failed);
        connect(view, &SaliencyView::exportsChanged, this, &SaliencyTabs::changed, Qt::QueuedConnection);
    }
    setLayout(column(
        {framed(row({m_tabs, Stretch{}, m_overlay}, 8, {4, 0, 8, 0}), "top"), m_controls, Grow{m_views}}, 0));

    connect(m_tabs, &QTabBar::currentChanged, this, [this](int tab) {
        m_overlay->setVisible(tab == Maps);
        m_controls->setVisible(tab == Maps);
        m_views->setCurrentIndex(tab);
        emit changed();
    });
    connect(m_controls, &SaliencyControls::optionsChosen, this, &SaliencyTabs::optionsChosen);
    connect(canvas, &SaliencyCanvas::optionsChosen, this, &SaliencyTabs::optionsChosen);
    connect(m_overlay, &OverlayControls::overlayStyleChanged, this,
            [this, canvas] { canvas->setOverlayStyle(m_overlay->overlayStyle()); });
    connect(m_overlay, &OverlayControls::fitRequested, &canvas->viewport(), &Viewport::fit);
    connect(gallery, &GalleryView::pictureChosen, this, [this, &session](const QString& picture) {
        session.setPicture(picture);
        setCurrent(Maps);
    });
    connect(&session, &SaliencySession::folderAdded, this, [this] { setCurrent(Gallery); });
}

SaliencyTabs::Tab SaliencyTabs::current() const {
    return static_cast<Tab>(m_tabs->currentIndex());
}

void SaliencyTabs::setCurrent(Tab tab) {
    m_tabs->setCurrentIndex(tab);
}

bool SaliencyTabs::showsTrust() const {
    return m_trust->showsResult();
}

std::vector<Export> SaliencyTabs::exports() const {
    return static_cast<SaliencyView*>(m_views->currentWidget())->exports();
}

} // namespace loupe
