#include "ui/model/minimap.h"

#include "ui/widgets/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace loupe {

Minimap::Minimap(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Minimap"));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_NoMousePropagation);
}

void Minimap::showScene(const GraphScene& scene, const SceneColours& colours, const Emphasis& emphasis,
                        const QSize& room) {
    constexpr int kPadding = 6;
    constexpr double kLeastSide = 36;
    const QSizeF whole(scene.drawing->width, scene.drawing->height);
    // A long network is squeezed, or it would be a hair's breadth wide.
    const QSizeF size =
        whole.scaled(room, Qt::KeepAspectRatio).boundedTo(whole / 5).expandedTo({kLeastSide, kLeastSide});
    setFixedSize(size.toSize() + QSize(2, 2) * kPadding);
    m_toMap = QTransform::fromTranslate(kPadding, kPadding)
                  .scale(size.width() / whole.width(), size.height() / whole.height());
    m_picture = QPixmap(this->size() * devicePixelRatio());
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_picture.fill(Qt::transparent);
    QPainter painter(&m_picture);
    QRect before;
    const auto isNewSpot = [&](int box) { // in a long network, many boxes share a pixel
        const QRect spot = m_toMap.mapRect(rectOf(scene.drawing->boxes[box].area)).toAlignedRect();
        return std::exchange(before, spot).top() != spot.top() || spot.height() > 1;
    };
    const auto fill = [&](int box, const QColor& colour, double leastSide) {
        const QRectF rect = m_toMap.mapRect(rectOf(scene.drawing->boxes[box].area));
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({leastSide, leastSide})), colour);
    };
    const int count = static_cast<int>(scene.drawing->boxes.size());
    for (int box = 0; box < count; ++box) {
        if (!isNewSpot(box)) {
            continue;
        }
        const int part = scene.drawing->boxes[box].part;
        const OpKind kind = scene.tint == Tint::Kind ? scene.network->parts[part].opKind : OpKind::Other;
        const double figure = scene.figures[part];
        if (scene.drawing->boxes[box].isOpen) {
            fill(box, translucent(colours.muted, 0.1F), 0);
        } else if (std::isinf(figure)) {
            fill(box, translucent(colours.error, 0.5F), 1);
        } else {
            fill(box,
                 std::isnan(figure) ? blended(colours.panel, colours.ofKind(kind), 0.6F)
                                    : colours.ofShare(scene.scale.shareOf(figure)),
                 1);
        }
    }
    for (int box = 0; box < std::ssize(emphasis.found); ++box) {
        if (emphasis.found[box] && !scene.drawing->boxes[box].isOpen) {
            fill(box, colours.warning, 2);
        }
    }
    for (const Mark& mark : scene.marks) {
        fill(scene.drawing->boxOfPart[mark.part], colours.error, 3);
    }
    update();
}

void Minimap::frame(const QRectF& visible) {
    m_visible = visible;
    update();
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF inside = QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5);
    painter.setPen(theme().border);
    painter.setBrush(translucent(theme().panel, 0.94F));
    painter.drawRoundedRect(inside, 6, 6);
    painter.drawPixmap(0, 0, m_picture);
    painter.setPen(QPen(theme().accent, 1.25));
    painter.setBrush(translucent(theme().accent, 0.1F));
    painter.drawRoundedRect(
        m_toMap.mapRect(m_visible).adjusted(0, -1, 0, 1) & inside.adjusted(1.5, 1.5, -1.5, -1.5), 3, 3);
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    emit placeChosen(m_toMap.inverted().map(event->position()));
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

} // namespace loupe
