#include "core/base/text.h"
#include "core/network/layout/drawing.h"
#include "core/network/layout/flow_layout.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace loupe {
namespace {

// Each open group is laid out by itself, from the innermost out. An edge that crosses its border has a port
// there, which the layout around it then aims at.

constexpr double kPadding = 12;
constexpr double kUsualWidth = 180;
constexpr double kWidest = 300;
constexpr double kTitleLetter = 7.1;
constexpr double kDetailLetter = 5.9;

double widthOfText(const std::string& text, double letter) {
    return static_cast<double>(displayWidth(text)) * letter;
}

double widthOfTitle(const Drawing::Box& box) {
    return widthOfText(box.caption.title, kTitleLetter) +
           (box.badge.empty() ? 0 : widthOfText(box.badge, kTitleLetter) + 18);
}

void sizeClosedBox(const Part& part, Drawing::Box& box) {
    const double title = widthOfTitle(box);
    const double detail = widthOfText(box.caption.detail, kDetailLetter);
    const bool isOperation = part.kind == Part::Kind::Operation;
    const bool hasTwoLines = part.isGroup() || (isOperation && detail > 0 &&
                                                (isWeighted(part.opKind) || part.opKind == OpKind::Other));
    const double text = hasTwoLines ? std::max(title + (part.isGroup() ? 14 : 0), detail)
                                    : title + (detail > 0 ? detail + 10 : 0);
    const bool isWide = hasTwoLines || (isOperation && (part.opKind <= OpKind::Norm));
    box.area.width = 2 * std::ceil(std::clamp(text + 26, isWide ? kUsualWidth : 64, kWidest) / 2);
    box.area.height = !hasTwoLines ? 24 : part.isGroup() && part.main < 0 ? 48 : 42;
}

class GraphDrawer {
public:
    GraphDrawer(const Network& network, const Folding& folding)
        : m_network(network), m_boxOf(network.parts.size(), -1) {
        addBoxes(folding, Network::kRoot, kOutside);
        findWires(folding);
    }

    Drawing draw() {
        for (int wire = 0; wire < std::ssize(m_drawing.wires); ++wire) {
            addLegs(wire);
        }
        for (int box = static_cast<int>(m_drawing.boxes.size()) - 1; box >= kOutside; --box) {
            if (m_groups.contains(box)) {
                layOut(box);
            }
        }
        for (int box = 0; box < std::ssize(m_drawing.boxes); ++box) {
            m_drawing.boxes[box].area.left += cornerOf(m_parents[box]).x;
            m_drawing.boxes[box].area.top += cornerOf(m_parents[box]).y;
        }
        for (int wire = 0; wire < std::ssize(m_drawing.wires); ++wire) {
            joinLegs(wire);
        }
        return std::move(m_drawing);
    }

private:
    /// Stands for the root, and for a group's border.
    static constexpr int kOutside = -1;

    /// A wire's way through one group, between two of its boxes or its border.
    struct Leg {
        int from;
        int to;
        int source; ///< the closed box that the wire leaves, by which ports are told apart

        auto operator<=>(const Leg&) const = default;
    };

    struct Group {
        std::vector<int> boxes;
        std::map<Leg, int> legs;       ///< with their places among the edges
        std::map<int, double> entries; ///< by source, from the group's left
        std::map<int, double> exits;
        FlowLayout layout;
        Spot origin; ///< of the layout, from the group's corner
    };

    void addBoxes(const Folding& folding, int group, int around) {
        for (const int part : folding.shownIn(m_network, group)) {
            const int place = m_boxOf[part] = static_cast<int>(m_drawing.boxes.size());
            Drawing::Box& box = m_drawing.boxes.emplace_back(boxFor(m_network, folding, part));
            box.depth = around == kOutside ? 0 : m_drawing.boxes[around].depth + 1;
            m_parents.push_back(around);
            m_groups[around].boxes.push_back(place);
            if (box.isOpen) {
                addBoxes(folding, part, place);
            } else {
                sizeClosedBox(m_network.parts[part], box);
            }
        }
    }

    /// Whether the two lie in different members of a repeat that shows one.
    bool joinsMembers(const Folding& folding, int from, int to) const {
        int group = from;
        while (!m_network.liesIn(to, group)) {
            group = m_network.parts[group].parent;
        }
        return m_network.parts[group].kind == Part::Kind::Repeat && !folding.showsAll(group);
    }

    void findWires(const Folding& folding) {
        const std::vector<int> standIns = folding.standIns(m_network);
        std::set<std::pair<int, int>> joined;
        std::map<int, std::set<Slot>> leaving;
        for (int part = 0; part < std::ssize(m_network.parts); ++part) {
            for (const Slot slot : m_network.inputsOf(part)) {
                const int producer = m_network.producers.at(slot);
                const int from = m_boxOf[standIns[producer]];
                const int to = m_boxOf[standIns[part]];
                if (from == to || joinsMembers(folding, producer, part)) {
                    continue;
                }
                leaving[from].insert(slot);
                if (joined.emplace(from, to).second) {
                    m_drawing.wires.push_back({from, to});
                }
            }
        }
        for (const auto& [box, slots] : leaving) {
            m_drawing.boxes[box].shape = labelOf(slots);
        }
    }

    std::string labelOf(const std::set<Slot>& slots) const {
        std::set<std::string> labels;
        for (const Slot slot : slots) {
            labels.insert(shapeLabel(m_network.outline.shapeOf(slot)));
        }
        const std::string last = shapeLabel(m_network.outline.shapeOf(*slots.rbegin()));
        return labels.size() == 1 || last.empty() ? last : last + " +" + std::to_string(labels.size() - 1);
    }

    /// From the source up to the group that holds both ends, and down again.
    std::vector<std::pair<int, Leg>> legsOf(const Drawing::Wire& wire) const {
        std::vector<std::pair<int, Leg>> rising;
        std::vector<std::pair<int, Leg>> falling;
        int from = wire.from;
        int to = wire.to;
        while (m_parents[from] != m_parents[to]) {
            if (m_drawing.boxes[from].depth >= m_drawing.boxes[to].depth) {
                rising.push_back({m_parents[from], {from, kOutside, wire.from}});
                from = m_parents[from];
            } else {
                falling.push_back({m_parents[to], {kOutside, to, wire.from}});
                to = m_parents[to];
            }
        }
        rising.push_back({m_parents[from], {from, to, wire.from}});
        rising.insert(rising.end(), falling.rbegin(), falling.rend());
        return rising;
    }

    void addLegs(int wire) {
        for (const auto& [place, leg] : legsOf(m_drawing.wires[wire])) {
            Group& group = m_groups.at(place);
            group.legs.emplace(leg, 0);
            if (leg.from == kOutside) {
                group.entries.emplace(leg.source, 0);
            } else if (leg.to == kOutside) {
                group.exits.emplace(leg.source, 0);
            }
        }
    }

    /// Its items are the entries, the boxes and the exits.
    Flow flowOf(Group& group) const {
        Flow flow;
        std::map<int, int> entries;
        std::map<int, int> exits;
        const auto addPorts = [&](const std::map<int, double>& ports, Flow::Item::Pin pin,
                                  std::map<int, int>& items) {
            for (const auto& [source, x] : ports) {
                items[source] = static_cast<int>(flow.items.size());
                flow.items.push_back({.pin = pin});
            }
        };
        addPorts(group.entries, Flow::Item::Pin::Top, entries);
        for (const int place : group.boxes) {
            const Drawing::Box& box = m_drawing.boxes[place];
            const double labelEnd = box.area.width / 2 + 6 + widthOfText(box.shape, kDetailLetter);
            flow.items.push_back(
                {box.area.width, box.area.height, Flow::Item::Pin::None, box.shape.empty() ? 0 : labelEnd});
        }
        addPorts(group.exits, Flow::Item::Pin::Bottom, exits);
        const auto itemOf = [&](int box) {
            return static_cast<int>(std::ranges::lower_bound(group.boxes, box) - group.boxes.begin() +
                                    std::ssize(entries));
        };
        for (auto& [leg, place] : group.legs) {
            place = static_cast<int>(flow.edges.size());
            Flow::Edge& edge = flow.edges.emplace_back();
            edge.from = leg.from == kOutside ? entries.at(leg.source) : itemOf(leg.from);
            edge.to = leg.to == kOutside ? exits.at(leg.source) : itemOf(leg.to);
            edge.exit = isOpen(leg.from) ? m_groups.at(leg.from).exits.at(leg.source)
                                         : flow.items[edge.from].width / 2;
            if (isOpen(leg.to)) {
                edge.entry = m_groups.at(leg.to).entries.at(leg.source);
            }
        }
        return flow;
    }

    bool isOpen(int box) const { return box != kOutside && m_drawing.boxes[box].isOpen; }

    void layOut(int place) {
        Group& group = m_groups.at(place);
        group.layout = layOutFlow(flowOf(group));
        const std::vector<Area>& items = group.layout.items;
        if (place == kOutside) {
            m_drawing.width = group.layout.width;
            m_drawing.height = group.layout.height;
        } else {
            frame(m_drawing.boxes[place], group);
        }
        auto item = items.begin();
        for (auto& [source, x] : group.entries) {
            x = group.origin.x + (item++)->left;
        }
        for (const int box : group.boxes) {
            m_drawing.boxes[box].area = {group.origin.x + item->left, group.origin.y + item->top, item->width,
                                         item->height};
            ++item;
        }
        for (auto& [source, x] : group.exits) {
            x = group.origin.x + (item++)->left;
        }
    }

    /// The title stands to the left of the first edge that enters.
    static void frame(Drawing::Box& box, Group& group) {
        const double title = std::min(widthOfTitle(box) + 36, kWidest);
        double firstEntry = group.entries.empty() ? kWidest : group.layout.width;
        for (std::size_t entry = 0; entry < group.entries.size(); ++entry) {
            firstEntry = std::min(firstEntry, group.layout.items[entry].left);
        }
        group.origin = {std::round(std::max(kPadding, title - firstEntry)), Drawing::kHeaderHeight};
        box.area.width = std::max(group.origin.x + group.layout.width + kPadding, title);
        box.area.height = group.origin.y + group.layout.height;
        box.titleRoom = std::min(group.origin.x + firstEntry, box.area.width);
    }

    Spot cornerOf(int box) const {
        return box == kOutside ? Spot() : Spot{m_drawing.boxes[box].area.left, m_drawing.boxes[box].area.top};
    }

    void joinLegs(int place) {
        Drawing::Wire& wire = m_drawing.wires[place];
        const Part& target = m_network.parts[m_drawing.boxes[wire.to].part];
        const bool merges = (target.isGroup() && target.main < 0) || target.opKind == OpKind::Arithmetic ||
                            target.opKind == OpKind::Join;
        for (const auto& [box, leg] : legsOf(wire)) {
            const Group& group = m_groups.at(box);
            const int edge = group.legs.at(leg);
            wire.isShortcut = wire.isShortcut || (merges && group.layout.skipsRanks[edge]);
            for (const Spot& inGroup : group.layout.routes[edge]) {
                extend(wire.route, inGroup + group.origin + cornerOf(box));
            }
        }
    }

    /// Leaves out the spots along a straight run.
    static void extend(Route& route, Spot spot) {
        const auto isAbove = [&](const Spot& other) { return std::abs(other.x - spot.x) < 0.01; };
        if (!route.empty() && isAbove(route.back())) {
            spot.x = route.back().x;
            if (route.size() > 1 && isAbove(route.end()[-2])) {
                route.pop_back();
            }
        }
        route.push_back(spot);
    }

    const Network& m_network;
    Drawing m_drawing;
    std::vector<int> m_boxOf;
    std::vector<int> m_parents; ///< the box around each box
    std::map<int, Group> m_groups;
};

} // namespace

Drawing drawGraph(const Network& network, const Folding& folding) {
    return GraphDrawer(network, folding).draw();
}

} // namespace loupe
