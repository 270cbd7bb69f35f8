#include "ui/model/graph_walk.h"

#include "core/jobs/model/scene.h"

#include <cmath>

namespace loupe {

int boxTowards(const Drawing& drawing, int box, Qt::Key arrow) {
    const QRectF here = rectOf(drawing.boxes[box].area);
    const bool isUpright = arrow == Qt::Key_Up || arrow == Qt::Key_Down;
    const double sign = arrow == Qt::Key_Down || arrow == Qt::Key_Right ? 1 : -1;
    if (drawing.boxes[box].isOpen && arrow == Qt::Key_Down) {
        return box + 1;
    }
    int nearest = -1;
    double least = INFINITY;
    const auto consider = [&](int other, double mostAside) {
        const QRectF there = rectOf(drawing.boxes[other].area);
        const QPointF step = there.center() - here.center();
        const double ahead = sign * (isUpright ? step.y() : step.x());
        const double aside = std::abs(isUpright ? step.x() : step.y());
        const bool isClear =
            ahead >= (isUpright ? here.height() + there.height() : here.width() + there.width()) / 2;
        if (isClear && aside <= mostAside && ahead + 2 * aside < least) {
            least = ahead + 2 * aside;
            nearest = other;
        }
    };
    for (const Drawing::Wire& wire : drawing.wires) {
        if (isUpright && (sign > 0 ? wire.from : wire.to) == box) {
            consider(sign > 0 ? wire.to : wire.from, INFINITY);
        }
    }
    const bool followsWire = nearest >= 0;
    for (int other = 0; other < std::ssize(drawing.boxes) && !followsWire; ++other) {
        if (!drawing.boxes[other].isOpen) {
            consider(other, 400);
        }
    }
    return nearest;
}

} // namespace loupe
