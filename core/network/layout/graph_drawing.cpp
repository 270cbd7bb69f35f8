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
    box.area.height = !hasTwoLines ? 24 : part.isCompound() ? 48 : 42;
}

class GraphDrawer {
public:
    GraphDrawer(const Network& network, const Folding& folding)
        : m_network(network), m_boxOf(network.parts.size(), -1), m_groupPlaces(network.parts.size()) {
        addBoxes(folding, Network::kRoot, kOutside);
        findWires(folding);
    }

    Drawing draw() {
        for (const Drawing::Wire& wire : m_drawing.wires) {
            addLegs(wire);
        }
        for (int box = static_cast<int>(m_drawing.boxes.size()) - 1; box >= kOutside; --box) {
            if (box == kOutside || isOpen(box)) {
                layOut(box);
            }
        }
        for (int box = 0; box < std::ssize(m_drawing.boxes); ++box) {
            m_drawing.boxes[box].area.left += cornerOf(m_parents[box]).x;
            m_drawing.boxes[box].area.top += cornerOf(m_parents[box]).y;
        }
        for (Drawing::Wire& wire : m_drawing.wires) {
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
        std::vector<Leg> legs;         ///< once it is laid out, sorted and as its edges
        std::map<int, double> entries; ///< by source, from the group's left
        std::map<int, double> exits;
        const FlowLayout* layout = nullptr;
        Spot origin; ///< of the layout, from the group's corner
    };

    Group& groupOf(int box) { return m_groups[m_groupPlaces[box + 1]]; }

    void addBoxes(const Folding& folding, int group, int around) {
        m_groupPlaces[around + 1] = m_groups.size();
        m_groups.emplace_back();
        for (const int part : folding.shownIn(m_network, group)) {
            const int place = m_boxOf[part] = static_cast<int>(m_drawing.boxes.size());
            Drawing::Box& box = m_drawing.boxes.emplace_back(boxFor(m_network, folding, part));
            box.depth = around == kOutside ? 0 : m_drawing.boxes[around].depth + 1;
            m_parents.push_back(around);
            groupOf(around).boxes.push_back(place);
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
        std::vector<std::tuple<int, int, Slot>> edges;
        for (int part = 0; part < std::ssize(m_network.parts); ++part) {
            for (const Slot slot : m_network.inputsOf(part)) {
                const int producer = m_network.producers.at(slot);
                if (standIns[producer] != standIns[part] && !joinsMembers(folding, producer, part)) {
                    edges.emplace_back(m_boxOf[standIns[producer]], m_boxOf[standIns[part]], slot);
                }
            }
        }
        std::ranges::sort(edges);
        std::vector<Slot> leaving;
        for (std::size_t place = 0; place < edges.size(); ++place) {
            const auto& [from, to, slot] = edges[place];
            if (m_drawing.wires.empty() || m_drawing.wires.back().from != from ||
                m_drawing.wires.back().to != to) {
                m_drawing.wires.push_back({from, to});
            }
            leaving.push_back(slot);
            if (place + 1 == edges.size() || std::get<0>(edges[place + 1]) != from) {
                m_drawing.boxes[from].shape = labelOf(leaving);
                leaving.clear();
            }
        }
    }

    /// The shape of the last, and how many other shapes there are.
    std::string labelOf(const std::vector<Slot>& values) const {
        const Slot last = std::ranges::max(values);
        const std::string label = shapeLabel(m_network.outline.shapeOf(last));
        std::set<std::string> others;
        for (const Slot slot : values) {
            if (slot != last) {
                others.insert(shapeLabel(m_network.outline.shapeOf(slot)));
            }
        }
        others.erase(label);
        return others.empty() || label.empty() ? label : label + " +" + std::to_string(others.size());
    }

    /// From the source up to the group that holds both ends, and down again. It lasts until the next call.
    const std::vector<std::pair<int, Leg>>& legsOf(const Drawing::Wire& wire) {
        m_legs.clear();
        int from = wire.from;
        int to = wire.to;
        auto rising = m_legs.begin();
        while (m_parents[from] != m_parents[to]) {
            if (m_drawing.boxes[from].depth >= m_drawing.boxes[to].depth) {
                rising = std::next(m_legs.insert(rising, {m_parents[from], {from, kOutside, wire.from}}));
                from = m_parents[from];
            } else {
                rising = m_legs.insert(rising, {m_parents[to], {kOutside, to, wire.from}});
                to = m_parents[to];
            }
        }
        m_legs.insert(rising, {m_parents[from], {from, to, wire.from}});
        return m_legs;
    }

    void addLegs(const Drawing::Wire& wire) {
        for (const auto& [place, leg] : legsOf(wire)) {
            Group& group = groupOf(place);
            group.legs.push_back(leg);
            if (leg.from == kOutside) {
                group.entries.try_emplace(leg.source);
            } else if (leg.to == kOutside) {
                group.exits.try_emplace(leg.source);
            }
        }
    }

    /// Its items are the entries, the boxes and the exits.
    Flow flowOf(const Group& group) {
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
        for (const Leg& leg : group.legs) {
            Flow::Edge& edge = flow.edges.emplace_back();
            edge.from = leg.from == kOutside ? entries.at(leg.source) : itemOf(leg.from);
            edge.to = leg.to == kOutside ? exits.at(leg.source) : itemOf(leg.to);
            edge.exit =
                isOpen(leg.from) ? groupOf(leg.from).exits.at(leg.source) : flow.items[edge.from].width / 2;
            if (isOpen(leg.to)) {
                edge.entry = groupOf(leg.to).entries.at(leg.source);
            }
        }
        return flow;
    }

    bool isOpen(int box) const { return box != kOutside && m_drawing.boxes[box].isOpen; }

    void layOut(int place) {
        Group& group = groupOf(place);
        std::ranges::sort(group.legs);
        group.legs.erase(std::ranges::unique(group.legs).begin(), group.legs.end());
        const auto [known, isNew] = m_layouts.try_emplace(flowOf(group));
        if (isNew) {
            known->second = layOutFlow(known->first);
        }
        group.layout = &known->second;
        const std::vector<Area>& items = group.layout->items;
        if (place == kOutside) {
            m_drawing.width = group.layout->width;
            m_drawing.height = group.layout->height;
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
        double firstEntry = group.entries.empty() ? kWidest : group.layout->width;
        for (std::size_t entry = 0; entry < group.entries.size(); ++entry) {
            firstEntry = std::min(firstEntry, group.layout->items[entry].left);
        }
        group.origin = {std::round(std::max(kPadding, title - firstEntry)), Drawing::kHeaderHeight};
        box.area.width = std::max(group.origin.x + group.layout->width + kPadding, title);
        box.area.height = group.origin.y + group.layout->height;
        box.titleRoom = std::min(group.origin.x + firstEntry, box.area.width);
    }

    Spot cornerOf(int box) const {
        return box == kOutside ? Spot() : Spot{m_drawing.boxes[box].area.left, m_drawing.boxes[box].area.top};
    }

    void joinLegs(Drawing::Wire& wire) {
        const Part& target = m_network.parts[m_drawing.boxes[wire.to].part];
        const bool merges =
            target.isCompound() || target.opKind == OpKind::Arithmetic || target.opKind == OpKind::Join;
        for (const auto& [box, leg] : legsOf(wire)) {
            const Group& group = groupOf(box);
            const auto edge = std::ranges::lower_bound(group.legs, leg) - group.legs.begin();
            wire.isShortcut = wire.isShortcut || (merges && group.layout->skipsRanks[edge]);
            for (const Spot& inGroup : group.layout->routes[edge]) {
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
    std::vector<Group> m_groups;
    std::vector<std::size_t> m_groupPlaces; ///< the root's, and then each open box's
    std::map<Flow, FlowLayout> m_layouts;   ///< repeated blocks share one
    std::vector<std::pair<int, Leg>> m_legs;
};

} // namespace

Drawing drawGraph(const Network& network, const Folding& folding) {
    return GraphDrawer(network, folding).draw();
}

} // namespace loupe
