#pragma once

#include "core/network/layout/drawing.h"
#include "core/network/tints.h"

#include <QColor>
#include <QRectF>

class QPainter;

namespace loupe {

/// A drawing with its colours and marks.
struct GraphScene {
    std::shared_ptr<const Network> network;
    std::shared_ptr<const Drawing> drawing;
    Tint tint = Tint::Kind;
    std::vector<double> figures; ///< for each part
    std::vector<Mark> marks;
    TintScale scale;

    /// Sets the drawing, and the scale that spans it.
    void draw(const Folding& folding);
    /// With room for the marks beside the boxes.
    QRectF bounds() const;
};

struct SceneColours {
    bool isDark = false;
    QColor background = Qt::white;
    QColor panel = Qt::white;
    QColor border = 0xC5CBD6;
    QColor text = 0x1A1F27;
    QColor muted = 0x566070;
    QColor accent = 0x08706B;
    QColor warning = 0x8A5700;
    QColor error = 0xB92B34;

    QColor ofKind(OpKind kind) const;
    /// From 0 to 1.
    QColor ofShare(double share) const;
};

/// What the window stresses. Each is a box, or -1.
struct Emphasis {
    int selected = -1;
    int hovered = -1;
    std::vector<bool> found; ///< for each box; empty without a search
};

/// Of what lies in `visible`, and with no more detail than shows at this zoom.
void paintScene(QPainter& painter, const GraphScene& scene, const SceneColours& colours,
                const QRectF& visible, double zoom, const Emphasis& emphasis = {});

QRectF rectOf(const Area& area);
/// Where a repeat's "× 12" is.
QRectF badgeRectOf(const Drawing::Box& box);

inline constexpr QSizeF kLegendSize(220, 46);
/// Nothing where the boxes are coloured by kind.
void paintLegend(QPainter& painter, const GraphScene& scene, const SceneColours& colours,
                 const QPointF& corner);

} // namespace loupe
