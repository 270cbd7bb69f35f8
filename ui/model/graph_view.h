#pragma once

#include "core/jobs/model/scene.h"
#include "ui/model/graph_camera.h"

#include <QWidget>

namespace loupe {

class Minimap;

/// A network's drawing, to be panned, zoomed, opened and walked through.
class GraphView final : public QWidget {
    Q_OBJECT
public:
    GraphView();

    /// With `keepsPlace`, the parts are those of the scene before.
    void showScene(GraphScene scene, Folding folding, bool keepsPlace);
    const GraphScene& scene() const { return m_scene; }
    const Folding& folding() const { return m_folding; }

    /// Opens what lies around it, and brings it into view. It emits nothing.
    void select(int part);
    int selected() const { return m_selected; }
    void markFound(const std::vector<int>& parts);

    void fit();
    void zoomBy(double factor);
    /// One level of every module on show.
    void openAll();
    void closeInnermost();

    /// Where a part's box is, in the widget.
    QRectF rectOfPart(int part) const;
    double zoom() const { return m_camera.zoom(); }

signals:
    /// By the mouse or the keys; -1 for none.
    void partChosen(int part, bool isClicked);
    void pointedAt(const QString& readout);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    int boxUnder(const QPointF& position) const;
    int partInMiddle() const;
    /// The part's box stays where it is on the screen.
    void refold(const Folding& folding, int anchor);
    void toggle(int part);
    void toggleRepeat(int repeat);
    void stepMember(int step);
    void choose(int part, bool isClicked);
    void walk(Qt::Key arrow);
    bool handleViewKey(const QKeyEvent& event);
    void refreshEmphasis();
    void refreshMinimap();
    void followCamera();
    void goToStart();

    GraphScene m_scene;
    Folding m_folding;
    GraphCamera m_camera;
    Minimap* m_minimap;
    Emphasis m_emphasis;
    std::vector<int> m_found;
    int m_selected = -1;
    bool m_isAtStart = true; ///< until the user moves it, the view follows the window's size
    std::optional<QPointF> m_dragFrom;
    bool m_hasDragged = false;
    bool m_clickToggled = false;
};

} // namespace loupe
