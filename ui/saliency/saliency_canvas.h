#pragma once

#include "core/io/overlay.h"
#include "ui/saliency/saliency_session.h"
#include "ui/widgets/viewport.h"

#include <QWidget>

class QLabel;

namespace loupe {

class ColourBar;
class PictureView;

/// The photo and its map side by side, zooming together, over the colour scale.
class SaliencyCanvas final : public QWidget {
    Q_OBJECT
public:
    SaliencyCanvas();

    /// An outdated result stays visible, faded, until its successor arrives.
    void showResult(std::shared_ptr<const SaliencySession::Result> result, bool outdated);
    void setOverlayStyle(const OverlayStyle& style);
    Viewport& viewport() { return *m_viewport; }

signals:
    void pointedAt(const QString& readout);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void colourIn();
    void stackSheets();
    void fitPanes();
    void readOut();

    std::shared_ptr<const SaliencySession::Result> m_result;
    bool m_outdated = false;
    OverlayStyle m_style;
    QImage m_seen;
    QImage m_heat;

    Viewport* m_viewport;
    PictureView* m_photoView;
    PictureView* m_mapView;
    QLabel* m_photoTitle;
    QLabel* m_photoNote;
    QLabel* m_mapTitle;
    QLabel* m_mapNote;
    ColourBar* m_scale;
};

} // namespace loupe
