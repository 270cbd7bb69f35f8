#pragma once

#include "core/image/qt/overlay.h"
#include "ui/saliency/saliency_view.h"
#include "ui/widgets/viewport.h"

namespace loupe {

class MapPane;

/// The photo and its maps side by side, zooming together.
class SaliencyCanvas final : public SaliencyView {
    Q_OBJECT

public:
    SaliencyCanvas(SaliencySession& session, SaliencyMaps& maps);

    void setOverlayStyle(const OverlayStyle& style);
    Viewport& viewport() { return *m_viewport; }

signals:
    void optionsChosen(const loupe::SaliencyOptions& options);

protected:
    void refresh() override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void addPane();
    void placePanes();
    void readOut();
    /// That of the current map, if it is of the picture on show.
    const SaliencyMaps::Result* currentResult() const;
    void chooseAt(const QPointF& point);
    void chooseRegion(const QRectF& drawn);

    OverlayStyle m_style;
    Viewport* m_viewport;
    MapPane* m_photo;
    std::vector<MapPane*> m_panes;
};

} // namespace loupe
