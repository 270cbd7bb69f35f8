#pragma once

#include "ui/saliency/saliency_maps.h"
#include "ui/shell/export.h"

#include <QFrame>

class QStackedWidget;
class QTabBar;

namespace loupe {

class OverlayControls;
class SaliencyControls;
class SaliencyView;
class TrustView;

/// The views of a model on its pictures, under the controls that each needs.
class SaliencyTabs final : public QFrame {
    Q_OBJECT

public:
    enum Tab { Maps, Trust, Activations, Paint, Gallery };

    SaliencyTabs(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    Tab current() const;
    void setCurrent(Tab tab);
    OverlayControls& overlay() const { return *m_overlay; }
    bool showsTrust() const;
    /// Those of the view on show.
    std::vector<Export> exports() const;

signals:
    void changed();
    void optionsChosen(const loupe::SaliencyOptions& options);
    void pointedAt(const QString& readout);
    void failed(const loupe::Error& error);

private:
    QTabBar* m_tabs;
    OverlayControls* m_overlay;
    SaliencyControls* m_controls;
    TrustView* m_trust;
    QStackedWidget* m_views;
};

} // namespace loupe
