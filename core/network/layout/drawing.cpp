#include "core/network/layout/drawing.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

Drawing drawNetwork(const Network& network, const Folding& folding) {
    Drawing drawing = network.hasGraph() ? drawGraph(network, folding) : drawMap(network, folding);
    std::vector<int> boxes(network.parts.size(), -1);
    for (int box = 0; box < std::ssize(drawing.boxes); ++box) {
        boxes[drawing.boxes[box].part] = box;
    }
    for (const int standIn : folding.standIns(network)) {
        drawing.boxOfPart.push_back(boxes[standIn]);
    }
    return drawing;
}

Drawing::Box boxFor(const Network& network, const Folding& folding, int part) {
    Drawing::Box box{.part = part, .isOpen = folding.isOpen(part), .caption = captionOf(network, part)};
    if (box.isOpen) {
        box.caption = {printable(network.parts[part].label)};
    }
    if (const Part& repeat = network.parts[part]; repeat.kind == Part::Kind::Repeat) {
        box.badge = fmt::format("× {}", repeat.children.size());
        if (box.isOpen && !folding.showsAll(part)) {
            const Part& member = network.parts[repeat.children[folding.memberOf(part)]];
            box.caption.title = printable(member.label);
        }
    }
    return box;
}

int boxAt(const Drawing& drawing, const Spot& spot) {
    for (int box = static_cast<int>(drawing.boxes.size()) - 1; box >= 0; --box) {
        const Area& area = drawing.boxes[box].area;
        if (spot.x >= area.left && spot.x <= area.right() && spot.y >= area.top && spot.y <= area.bottom()) {
            return box;
        }
    }
    return -1;
}

} // namespace loupe
