#pragma once

#include "core/image/qt/overlay.h"
#include "ui/saliency/saliency_maps.h"
#include "ui/widgets/picture_view.h"

#include <QFrame>

class QLabel;
class QToolButton;

namespace loupe {

class ColourBar;

/// The photo, faint where it is cropped away, and over it what the model sees.
std::vector<PictureView::Sheet> sheetsOf(const SaliencySubject& subject);

/// A picture under its title and over a note: one map, or the photo alone.
class MapPane final : public QFrame {
    Q_OBJECT

public:
    /// All but the picture.
    static constexpr int kChromeHeight = 108;

    MapPane(Viewport& viewport, const QString& name);

    /// The whole of it, with the crop, and with the boxes or the mask of a result that is of this subject.
    void showPhoto(const SaliencySubject& subject, const SaliencyMaps::Result* result);
    PictureView& view() const { return *m_view; }
    /// A map that is awaited stays visible, faded, until its successor arrives.
    void showMap(const SaliencyMaps::Map& map, const SaliencySubject& subject, const OverlayStyle& style);
    void setChoosable(bool amongSeveral, bool isCurrent);
    /// Marks the map's value at a pixel of the input on its scale, and describes it.
    QString pointAt(std::optional<QPoint> pixel);

signals:
    void chosen();
    void closed();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void describe(const SaliencyMaps::Map& map);

    std::shared_ptr<const SaliencyMaps::Result> m_result;
    const ColourMap* m_colours = nullptr;
    QImage m_heat;
    QLabel* m_title;
    QToolButton* m_close;
    PictureView* m_view;
    ColourBar* m_scale;
    QLabel* m_note;
};

} // namespace loupe
