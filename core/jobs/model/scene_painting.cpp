#include "core/base/text.h"
#include "core/image/qt/blended.h"
#include "core/jobs/drawing_file.h"
#include "core/jobs/model/scene.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>

namespace loupe {
namespace {

constexpr double kLeastZoomForText = 0.32;
constexpr double kLeastZoomForCurves = 0.14;
constexpr double kCornerRadius = 7;

QPointF pointOf(const Spot& spot) {
    return {spot.x, spot.y};
}

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const GraphScene& scene, const SceneColours& colours,
                 const QRectF& visible, double zoom, const Emphasis& emphasis)
        : m_painter(painter), m_scene(scene), m_drawing(*scene.drawing), m_colours(colours),
          m_visible(visible.adjusted(-120, -24, 8, 8)), m_zoom(zoom), m_emphasis(emphasis),
          m_isRough(zoom < kLeastZoomForCurves) {}

    void paint() {
        m_painter.setRenderHint(QPainter::Antialiasing, !m_isRough);
        forEachVisibleBox(true, [&](int box) { paintFrame(box); });
        paintWires();
        forEachVisibleBox(false, [&](int box) { paintClosedBox(box); });
        m_painter.setRenderHint(QPainter::Antialiasing);
        paintMarks();
        paintRing(m_emphasis.hovered, m_colours.muted, 1);
        paintRing(m_emphasis.selected, m_colours.accent, 2);
    }

private:
    struct Look {
        QColor fill;
        QColor edge;
        QColor title;
        QColor detail;
    };

    template <class Paint>
    void forEachVisibleBox(bool isOpen, Paint paintBox) {
        QRect before;
        for (int box = 0; box < std::ssize(m_drawing.boxes); ++box) {
            const QRectF rect = rectOf(m_drawing.boxes[box].area);
            if (m_drawing.boxes[box].isOpen != isOpen || !rect.intersects(m_visible)) {
                continue;
            }
            // From far away, many boxes share a pixel.
            const QRect pixels = QRectF(rect.topLeft() * m_zoom, rect.size() * m_zoom).toAlignedRect();
            if (!m_isRough || std::exchange(before, pixels) != pixels || isFound(box)) {
                paintBox(box);
            }
        }
    }

    bool isFound(int box) const { return !m_emphasis.found.empty() && m_emphasis.found[box]; }
    bool showsText(const Drawing::Box& box) const { return m_zoom * box.scale >= kLeastZoomForText; }

    /// Returns its width.
    double write(const std::string& text, const QFont& font, const QColor& colour, const QRectF& room,
                 Qt::Alignment side = Qt::AlignLeft) {
        const QFontMetricsF& metrics = &font == &m_titleFont ? m_titleMetrics : m_detailMetrics;
        const QString shown = metrics.elidedText(QString::fromStdString(text), Qt::ElideMiddle, room.width());
        const double width = metrics.horizontalAdvance(shown);
        const double spare =
            side == Qt::AlignLeft ? 0 : (room.width() - width) / (side == Qt::AlignRight ? 1 : 2);
        if (!shown.isEmpty()) {
            m_painter.setFont(font);
            m_painter.setPen(colour);
            m_painter.drawText(QPointF(room.left() + spare, room.center().y() + font.pixelSize() * 0.36),
                               shown);
        }
        return width;
    }

    /// Runs `draw` with the box's corner at the origin, and gives it the box at the scale of its text.
    template <class Draw>
    void inBox(const Drawing::Box& box, Draw draw) {
        const QTransform outer = m_painter.transform();
        m_painter.setTransform(
            QTransform::fromTranslate(box.area.left, box.area.top).scale(box.scale, box.scale), true);
        draw(QRectF(0, 0, box.area.width / box.scale, box.area.height / box.scale));
        m_painter.setTransform(outer);
    }

    void paintCard(const QRectF& rect, const QColor& fill, const QColor& edge, double radius) {
        if (m_isRough) {
            return m_painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo(QSizeF(1, 1) / m_zoom)),
                                      fill);
        }
        m_painter.setPen(QPen(edge, 1));
        m_painter.setBrush(fill);
        m_painter.drawRoundedRect(rect, radius, radius);
    }

    void paintChevron(const QPointF& centre, bool isOpen, const QColor& colour) {
        const QPointF along = isOpen ? QPointF(0, 1.75) : QPointF(1.75, 0);
        const QPointF across = isOpen ? QPointF(3.5, 0) : QPointF(0, 3.5);
        m_painter.setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        m_painter.drawPolyline(QPolygonF({centre - along - across, centre + along, centre - along + across}));
    }

    /// Returns the room that it takes.
    double paintBadge(const Drawing::Box& box) {
        if (box.badge.empty()) {
            return 0;
        }
        const QRectF placed = badgeRectOf(box).translated(-box.area.left, -box.area.top);
        const QRectF rect(placed.topLeft() / box.scale, placed.size() / box.scale);
        paintCard(rect, m_colours.accent, m_colours.accent, rect.height() / 2);
        write(box.badge, m_badgeFont, m_colours.panel, rect, Qt::AlignHCenter);
        return rect.width() + 4;
    }

    void paintFrame(int place) {
        const Drawing::Box& box = m_drawing.boxes[place];
        const QColor fill =
            blended(m_colours.background, m_colours.muted, box.depth % 2 == 0 ? 0.065F : 0.015F);
        const QColor edge =
            box.badge.empty() ? m_colours.border : blended(m_colours.border, m_colours.accent, 0.45F);
        paintCard(rectOf(box.area), fill, isFound(place) ? m_colours.warning : edge,
                  (kCornerRadius + 3) * box.scale);
        if (!showsText(box) || box.area.top + Drawing::kHeaderHeight < m_visible.top()) {
            return;
        }
        inBox(box, [&](const QRectF&) {
            paintChevron({13, 12.5}, true, m_colours.muted);
            const double room = box.titleRoom / box.scale - 28 - paintBadge(box);
            write(box.caption.title, m_titleFont, isFound(place) ? m_colours.warning : m_colours.text,
                  {22, 0, room, Drawing::kHeaderHeight + 1});
        });
    }

    QColor hueOf(const Drawing::Box& box) const {
        const Network& network = *m_scene.network;
        const Part& part = network.parts[box.part];
        if (!network.hasGraph()) { // a map's tiles take turns
            const std::vector<int>& siblings = network.parts[part.parent].children;
            const auto place =
                std::ranges::lower_bound(
                    siblings, part.isGroup() || part.parent == Network::kRoot ? box.part : siblings.front()) -
                siblings.begin();
            return m_colours.ofKind(static_cast<OpKind>((place + part.parent) % 7));
        }
        return m_colours.ofKind(part.opKind);
    }

    Look lookOf(const Drawing::Box& box) const {
        const Part& part = m_scene.network->parts[box.part];
        const double figure = m_scene.figures[box.part];
        if (std::isinf(figure)) {
            return {blended(m_colours.panel, m_colours.error, showsText(box) ? 0.16F : 0.7F), m_colours.error,
                    m_colours.text, m_colours.error};
        }
        if (!std::isnan(figure)) {
            const QColor fill = m_colours.ofShare(m_scene.scale.shareOf(figure));
            const QColor ink = qGray(fill.rgb()) > 135 ? QColor(0x1A1F27) : QColor(Qt::white);
            return {fill, blended(fill, m_colours.text, 0.25F), ink, blended(fill, ink, 0.85F)};
        }
        const bool isEnd = part.kind == Part::Kind::Input || part.kind == Part::Kind::Output;
        if (isEnd && m_scene.tint == Tint::Kind) {
            const QColor fill = blended(m_colours.text, m_colours.background, 0.18F);
            return {fill, fill, m_colours.background, m_colours.background};
        }
        const bool isPlain = m_scene.network->hasGraph() && part.opKind >= OpKind::Arithmetic;
        if (isPlain || m_scene.tint != Tint::Kind) {
            const bool isQuiet = !part.isGroup() && part.opKind == OpKind::Rearrangement;
            return {showsText(box) ? m_colours.panel : blended(m_colours.panel, m_colours.muted, 0.4F),
                    blended(m_colours.border, m_colours.muted, isQuiet ? 0 : 0.4F),
                    isQuiet ? m_colours.muted : m_colours.text, m_colours.muted};
        }
        const QColor hue = hueOf(box);
        return {blended(m_colours.panel, hue,
                        !showsText(box)    ? 0.7F
                        : m_colours.isDark ? 0.18F
                                           : 0.12F),
                blended(m_colours.panel, hue, 0.6F), m_colours.text, blended(m_colours.muted, hue, 0.25F)};
    }

    void paintClosedBox(int place) {
        const Drawing::Box& box = m_drawing.boxes[place];
        const Part& part = m_scene.network->parts[box.part];
        Look look = lookOf(box);
        if (isFound(place)) {
            look.edge = m_colours.warning;
            look.fill = m_isRough ? look.edge : look.fill;
            paintCard(rectOf(box.area).adjusted(-2, -2, 2, 2), look.edge, look.edge, kCornerRadius + 2);
        }
        const bool isPill = !part.isGroup() && m_scene.network->hasGraph() && box.area.height < 30 &&
                            part.opKind != OpKind::Norm;
        const double radius = isPill ? box.area.height / 2 : kCornerRadius * box.scale;
        if (!box.badge.empty() && m_scene.network->hasGraph() && !m_isRough) { // a stack of cards
            for (const double shift : {6, 3}) {
                paintCard(rectOf(box.area).translated(shift, -shift * 0.8),
                          blended(look.fill, m_colours.background, 0.3F), look.edge, radius);
            }
        }
        paintCard(rectOf(box.area), look.fill, look.edge, radius);
        if (part.isCompound() && m_scene.tint == Tint::Kind && m_scene.network->hasGraph() && !m_isRough) {
            paintContents(box);
        }
        if (showsText(box)) {
            inBox(box, [&](const QRectF& rect) { paintCaption(box, rect, look); });
        }
    }

    /// A strip along a closed module's foot, in the colours of its first layers.
    void paintContents(const Drawing::Box& box) {
        constexpr int kMostLookedAt = 400;
        constexpr double kPitch = 9;
        const std::vector<Part>& parts = m_scene.network->parts;
        const int end = std::min(parts[box.part].end, box.part + kMostLookedAt);
        QRectF dash(box.area.left + 11, box.area.bottom() - 7, kPitch - 2, 2.5);
        for (int part = box.part; part < end && dash.right() < box.area.right() - 10; ++part) {
            if (parts[part].node >= 0 && parts[part].opKind < OpKind::Arithmetic) {
                m_painter.fillRect(dash,
                                   blended(m_colours.panel, m_colours.ofKind(parts[part].opKind), 0.8F));
                dash.translate(kPitch, 0);
            }
        }
    }

    /// A figure takes the place of a caption's counts. A module's title is its name already.
    std::string labelBesideFigure(const Drawing::Box& box) const {
        const Part& part = m_scene.network->parts[box.part];
        const bool isModule = part.isCompound() || !m_scene.network->hasGraph();
        return isModule || box.caption.detail.empty() ? "" : printable(part.label);
    }

    void paintCaption(const Drawing::Box& box, const QRectF& rect, const Look& look) {
        const Part& part = m_scene.network->parts[box.part];
        const double figure = m_scene.figures[box.part];
        const std::string shownFigure = formatFigure(m_scene.tint, figure);
        const bool hasTwoLines = rect.height() > 30;
        if (m_scene.network->hasGraph()) {
            const QRectF beside(rect.center().x() + 6, rect.bottom() + 2, 200, 13);
            write(box.shape, m_shapeFont, m_colours.muted, beside);
            if (!hasTwoLines && !shownFigure.empty()) {
                write(shownFigure, m_shapeFont, m_colours.text,
                      {rect.left() - 20, beside.top(), rect.width() / 2 + 14, 13}, Qt::AlignRight);
            }
        }
        const QRectF line = rect.adjusted(11, 0, -11, 0);
        if (!hasTwoLines) {
            const double used = write(box.caption.title, m_titleFont, look.title, line,
                                      box.caption.detail.empty() ? Qt::AlignHCenter : Qt::AlignLeft);
            write(box.caption.detail, m_detailFont, look.detail, line.adjusted(used + 6, 0, 0, 0),
                  Qt::AlignRight);
            return;
        }
        QRectF first(line.left(), 4, line.width() - paintBadge(box), 19);
        if (part.isGroup()) {
            paintChevron({first.left() + 3, first.center().y()}, false, look.detail);
            first.setLeft(first.left() + 12);
        }
        write(box.caption.title, m_titleFont, look.title, first);
        const QRectF second(line.left(), 22, line.width(), 15);
        const double used = write(shownFigure, m_badgeFont, look.title, second, Qt::AlignRight);
        write(used > 0 ? labelBesideFigure(box) : box.caption.detail, m_detailFont, look.detail,
              second.adjusted(0, 0, -used - (used > 0 ? 6 : 0), 0));
    }

    /// Only the stretches in view, since a hub's wires may be very long.
    void paintWire(const Drawing::Wire& wire, const QColor& colour, double width) {
        const Route& route = wire.route;
        const bool isSpeck = (pointOf(route.back()) - pointOf(route.front())).manhattanLength() * m_zoom < 1;
        if (isSpeck || route.back().y < m_visible.top() || route.front().y > m_visible.bottom()) {
            return;
        }
        m_painter.setPen(QPen(colour, m_isRough ? 0 : width, Qt::SolidLine, Qt::FlatCap));
        m_painter.setBrush(Qt::NoBrush);
        for (std::size_t end = 1; end < route.size(); ++end) {
            QPointF from = pointOf(route[end - 1]);
            QPointF to = pointOf(route[end]);
            const QRectF span = QRectF(from, to).normalized().adjusted(-1, -1, 1, 1);
            if (!span.intersects(m_visible) || std::max(span.width(), span.height()) * m_zoom < 1) {
                continue;
            }
            to.ry() -= end + 1 == route.size() && !m_isRough ? kArrowLength - 1 : 0;
            if (from.x() == to.x()) {
                paintUpright(from.x(), std::max(from.y(), m_visible.top()),
                             std::min(to.y(), m_visible.bottom()));
            } else if (m_isRough) {
                m_painter.drawLine(from, to);
            } else {
                paintBend(from, to);
            }
        }
        if (!m_isRough && m_visible.contains(pointOf(route.back()))) {
            const QPointF tip = pointOf(route.back());
            m_painter.setPen(Qt::NoPen);
            m_painter.setBrush(colour);
            m_painter.drawPolygon(
                QPolygonF({tip, tip + QPointF(-3, -kArrowLength), tip + QPointF(3, -kArrowLength)}));
        }
    }

    /// Wires that share a trunk draw it once.
    void paintUpright(double x, double top, double bottom) {
        auto& [from, to] = m_uprights[x];
        if (top >= from && top <= to) {
            top = std::exchange(to, std::max(to, bottom));
        } else {
            from = top;
            to = bottom;
        }
        if (bottom > top) {
            m_painter.drawLine(QPointF(x, top), QPointF(x, bottom));
        }
    }

    /// A wide bend runs across between two round corners. It slants a little, so that two do not merge.
    void paintBend(const QPointF& from, const QPointF& to) {
        const double middle = (from.y() + to.y()) / 2;
        const double reach = std::copysign(
            std::min(std::abs(to.x() - from.x()) / 2, 1.6 * (to.y() - from.y())), to.x() - from.x());
        QPainterPath path(from);
        if (std::abs(to.x() - from.x()) <= 2 * std::abs(reach)) {
            path.cubicTo({from.x(), middle}, {to.x(), middle}, to);
        } else {
            const double slant = (to.y() - from.y()) / 10;
            const QLineF across(from.x(), middle - slant, to.x(), middle + slant);
            path.quadTo(across.p1(), across.pointAt(reach / across.dx()));
            path.lineTo(across.pointAt(1 - reach / across.dx()));
            path.quadTo(across.p2(), to);
        }
        m_painter.drawPath(path);
    }

    void paintWires() {
        const QColor plain = blended(m_colours.background, m_colours.muted, 0.7F);
        const QColor shortcut = blended(m_colours.background, m_colours.accent, 0.75F);
        for (const bool isShortcut : {true, false}) {
            m_uprights.clear();
            for (const Drawing::Wire& wire : m_drawing.wires) {
                if (wire.isShortcut == isShortcut) {
                    paintWire(wire, isShortcut ? shortcut : plain, 1.25);
                }
            }
        }
        m_uprights.clear();
        for (const Drawing::Wire& wire : m_drawing.wires) {
            if (wire.from == m_emphasis.selected || wire.to == m_emphasis.selected) {
                paintWire(wire, m_colours.accent, 2.2);
            }
        }
    }

    void paintMarks() {
        constexpr std::size_t kMostTags = 2;
        std::map<int, std::vector<const Mark*>> byBox;
        for (const Mark& mark : m_scene.marks) {
            std::vector<const Mark*>& marks = byBox[m_drawing.boxOfPart[mark.part]];
            if (marks.size() < kMostTags && (marks.empty() || marks.back()->kind != mark.kind)) {
                marks.push_back(&mark);
            }
        }
        for (const auto& [place, marks] : byBox) {
            const Drawing::Box& box = m_drawing.boxes[place];
            if (!rectOf(box.area).intersects(m_visible.adjusted(-80, 0, 0, 0))) {
                continue;
            }
            const Mark::Kind first = marks.front()->kind;
            if (first != Mark::Kind::Added) {
                paintRing(place, colourOf(first), 2,
                          first == Mark::Kind::Removed ? Qt::DashLine : Qt::SolidLine);
            }
            const double middle = box.isOpen ? box.area.bottom() - 24 : box.area.top + box.area.height / 2;
            for (double top = middle - 10 * static_cast<double>(marks.size()) + 1; const Mark* mark : marks) {
                paintTag(box.part == mark->part ? mark->text : mark->textAround, colourOf(mark->kind),
                         {box.area.right() + 9, top});
                top += 20;
            }
        }
    }

    QColor colourOf(Mark::Kind kind) const {
        return kind <= Mark::Kind::FirstDifference ? m_colours.error : m_colours.warning;
    }

    void paintTag(const std::string& text, const QColor& colour, const QPointF& corner) {
        const double width = QFontMetricsF(m_badgeFont).horizontalAdvance(QString::fromStdString(text)) + 16;
        const QRectF tag(corner, QSizeF(std::min(width, 140.0), 18));
        paintCard(tag, colour, colour, 9);
        if (m_zoom >= kLeastZoomForText) {
            write(text, m_badgeFont, m_colours.panel, tag.adjusted(4, 0, -4, 0), Qt::AlignHCenter);
        }
    }

    void paintRing(int place, const QColor& colour, double width, Qt::PenStyle style = Qt::SolidLine) {
        if (place < 0) {
            return;
        }
        const Drawing::Box& box = m_drawing.boxes[place];
        const double gap = m_scene.network->hasGraph() ? 2.5 : 0;
        const QRectF ring =
            rectOf(box.area).adjusted(-gap, -gap, gap, gap) & m_visible.adjusted(-40, -40, 40, 40);
        const double radius = (box.area.height < 30 || box.isOpen ? 12 : kCornerRadius + gap) * box.scale;
        m_painter.setPen(
            QPen(colour, width / (m_scene.network->hasGraph() ? std::min(m_zoom, 1.0) : m_zoom), style));
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawRoundedRect(ring, radius, radius);
    }

    static constexpr double kArrowLength = 5.5;

    QPainter& m_painter;
    const GraphScene& m_scene;
    const Drawing& m_drawing;
    const SceneColours& m_colours;
    QRectF m_visible; ///< with room for the labels that reach into view
    double m_zoom;
    const Emphasis& m_emphasis;
    bool m_isRough;
    QFont m_titleFont = drawingFont(12, QFont::DemiBold);
    QFont m_detailFont = drawingFont(11);
    QFont m_badgeFont = drawingFont(11, QFont::DemiBold);
    QFont m_shapeFont = drawingFont(10);
    QFontMetricsF m_titleMetrics{m_titleFont};
    QFontMetricsF m_detailMetrics{m_detailFont};
    std::map<double, std::pair<double, double>> m_uprights; ///< by x, the stretch that was drawn last
};

} // namespace

void paintScene(QPainter& painter, const GraphScene& scene, const SceneColours& colours,
                const QRectF& visible, double zoom, const Emphasis& emphasis) {
    painter.save();
    ScenePainter(painter, scene, colours, visible, zoom, emphasis).paint();
    painter.restore();
}

void paintLegend(QPainter& painter, const GraphScene& scene, const SceneColours& colours,
                 const QPointF& corner) {
    if (scene.tint == Tint::Kind) {
        return;
    }
    const QRectF line(corner, QSizeF(kLegendSize.width(), 15));
    painter.setFont(drawingFont(11, QFont::DemiBold));
    painter.setPen(colours.text);
    painter.drawText(line, Qt::AlignLeft, QString::fromUtf8(titleOf(scene.tint)));
    painter.setFont(drawingFont(11));
    painter.setPen(colours.muted);
    if (scene.scale.isEmpty()) {
        painter.drawText(line.translated(0, 18), Qt::AlignLeft, "None of these layers has any.");
        return;
    }
    painter.drawText(line, Qt::AlignRight, scene.scale.isLogarithmic() ? "log scale" : "");
    const auto figure = [&](double value) { return QString::fromStdString(formatFigure(scene.tint, value)); };
    painter.drawText(line.translated(0, 31), Qt::AlignLeft, figure(scene.scale.low()));
    painter.drawText(line.translated(0, 31), Qt::AlignRight, figure(scene.scale.high()));
    QLinearGradient ramp(line.topLeft(), line.topRight());
    for (const double share : {0.0, 1.0 / 3, 2.0 / 3, 1.0}) {
        ramp.setColorAt(share, colours.ofShare(share));
    }
    painter.setPen(QPen(colours.border, 1));
    painter.setBrush(ramp);
    painter.drawRoundedRect(QRectF(line.left(), line.top() + 19, line.width(), 9), 3, 3);
}

} // namespace loupe
