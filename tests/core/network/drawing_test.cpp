#include "core/network/layout/drawing.h"
#include "tests/core/network/made_outlines.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

#include <set>

using namespace loupe;
using namespace loupe::test;

namespace {

bool hasArea(const Area& area) {
    return area.width > 0 && area.height > 0;
}

constexpr double kSlack = 0.02;

bool overlap(const Area& a, const Area& b) {
    return a.left < b.right() - kSlack && b.left < a.right() - kSlack && a.top < b.bottom() - kSlack &&
           b.top < a.bottom() - kSlack;
}

bool encloses(const Area& outer, const Area& inner) {
    return outer.left <= inner.left + kSlack && outer.top <= inner.top + kSlack &&
           outer.right() >= inner.right() - kSlack && outer.bottom() >= inner.bottom() - kSlack;
}

std::string faultOfBoxes(const Network& network, const Drawing& drawing) {
    for (std::size_t later = 0; later < drawing.boxes.size(); ++later) {
        const Drawing::Box& box = drawing.boxes[later];
        if (!encloses({0, 0, drawing.width, drawing.height}, box.area) || !hasArea(box.area)) {
            return fmt::format("box {} lies outside the drawing, or is empty", later);
        }
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            const Drawing::Box& other = drawing.boxes[earlier];
            if (network.liesIn(box.part, other.part) ? !encloses(other.area, box.area)
                                                     : overlap(other.area, box.area)) {
                return fmt::format("boxes {} and {} collide", earlier, later);
            }
        }
    }
    return {};
}

std::string faultOfWire(const Network& network, const Drawing& drawing, const Drawing::Wire& wire) {
    const Drawing::Box& from = drawing.boxes[wire.from];
    const Drawing::Box& to = drawing.boxes[wire.to];
    const auto touches = [](const Spot& spot, const Area& area, double y) {
        return std::abs(spot.y - y) < kSlack && spot.x >= area.left && spot.x <= area.right();
    };
    if (!touches(wire.route.front(), from.area, from.area.bottom()) ||
        !touches(wire.route.back(), to.area, to.area.top)) {
        return "a wire misses an end";
    }
    for (std::size_t end = 1; end < wire.route.size(); ++end) {
        const Spot& a = wire.route[end - 1];
        const Spot& b = wire.route[end];
        const Area swept{std::min(a.x, b.x), a.y, std::abs(a.x - b.x), b.y - a.y};
        for (const Drawing::Box& box : drawing.boxes) {
            const bool mayPass =
                box.isOpen && (network.liesIn(from.part, box.part) || network.liesIn(to.part, box.part));
            if (swept.height < -kSlack || (!mayPass && overlap(swept, box.area))) {
                return "a wire runs upward, or through a box";
            }
        }
    }
    return {};
}

/// Each edge between two boxes has its wire, but for those from one block of a repeat to the next.
std::string faultOfEdges(const Network& network, const Folding& folding, const Drawing& drawing) {
    std::set<std::pair<int, int>> wanted;
    for (int part = 1; part < std::ssize(network.parts); ++part) {
        for (const Slot slot : network.inputsOf(part)) {
            const int producer = network.producers.at(slot);
            int common = part;
            while (!network.liesIn(producer, common)) {
                common = network.parts[common].parent;
            }
            const bool isFolded =
                network.parts[common].kind == Part::Kind::Repeat && !folding.showsAll(common);
            if (!isFolded && drawing.boxOfPart[producer] != drawing.boxOfPart[part]) {
                wanted.emplace(drawing.boxOfPart[producer], drawing.boxOfPart[part]);
            }
        }
    }
    for (const Drawing::Wire& wire : drawing.wires) {
        if (wanted.erase({wire.from, wire.to}) == 0) {
            return "a wire stands for no edge";
        }
        if (std::string fault = faultOfWire(network, drawing, wire); !fault.empty()) {
            return fault;
        }
    }
    return wanted.empty() ? "" : "an edge has no wire";
}

void refoldAtRandom(const Network& network, Folding& folding, std::mt19937& random) {
    for (int change = 0; change < 12; ++change) {
        const int part = static_cast<int>(random() % network.parts.size());
        if (network.parts[part].kind == Part::Kind::Repeat && random() % 2 == 0) {
            folding.setShowsAll(network, part, random() % 2 == 0);
        } else if (random() % 2 == 0) {
            folding.reveal(network, part);
        } else {
            folding.setOpen(network, part, random() % 3 != 0);
        }
    }
}

Folding everythingOpen(const Network& network) {
    Folding folding = Folding::toDepth(network, 100);
    for (int part = 0; part < std::ssize(network.parts); ++part) {
        folding.setShowsAll(network, part, true);
    }
    return folding;
}

} // namespace

class DrawingTest : public QObject {
    Q_OBJECT

private slots:
    void boxesKeepApartAndWiresJoinTheirEnds() {
        for (unsigned seed = 0; seed < 300; ++seed) {
            std::mt19937 random(seed);
            const Network network = networkOf(randomOutline(random));
            Folding folding = seed % 2 == 0 ? Folding::usual(network) : everythingOpen(network);
            for (int round = 0; round < 3; ++round, refoldAtRandom(network, folding, random)) {
                const Drawing drawing = drawNetwork(network, folding);
                const std::string fault =
                    faultOfBoxes(network, drawing) + faultOfEdges(network, folding, drawing);
                QVERIFY2(fault.empty(), fmt::format("seed {}, round {}: {}", seed, round, fault).c_str());
            }
        }
    }

    void foldingAndOpeningLoseNoNode() {
        for (unsigned seed = 0; seed < 100; ++seed) {
            std::mt19937 random(seed);
            const Network network = networkOf(randomOutline(random));
            Folding folding = Folding::usual(network);
            refoldAtRandom(network, folding, random);
            const Drawing folded = drawNetwork(network, folding);
            const Drawing opened = drawNetwork(network, everythingOpen(network));
            std::multiset<int> nodes;
            for (int part = 1; part < std::ssize(network.parts); ++part) {
                QVERIFY(folded.boxOfPart[part] >= 0);
                QCOMPARE(opened.boxes[opened.boxOfPart[part]].part, part);
                if (network.nodeOf(part) != nullptr) {
                    nodes.insert(network.parts[part].node);
                    folding.reveal(network, part);
                    QCOMPARE(folding.standIns(network)[part], part);
                }
            }
            QCOMPARE(nodes.size(), network.outline.nodes.size());
            QCOMPARE(std::set(nodes.begin(), nodes.end()).size(), nodes.size());
        }
    }

    void theMainPathRunsStraightPastAShortcut() {
        OutlineWriter writer;
        const Slot first = writer.residualBlock("first", writer.input());
        const Network network = networkOf(writer.finish({writer.residualBlock("second", first, 8)}));
        const Drawing drawing = drawNetwork(network, everythingOpen(network));
        for (const Drawing::Box& box : drawing.boxes) {
            QVERIFY(box.isOpen || std::abs(box.area.middle() - drawing.boxes.front().area.middle()) < kSlack);
        }
        QCOMPARE(std::ranges::count(drawing.wires, true, &Drawing::Wire::isShortcut), 2);
    }

    /// Their waypoints would number a quarter of a million.
    void theLongestOfManyNestedSkipsRunInLanes() {
        OutlineWriter writer;
        std::vector<Slot> skips{writer.input()};
        while (skips.size() < 500) {
            skips.push_back(writer.call("Relu", "", {skips.back()}));
        }
        Slot value = skips.back();
        for (; !skips.empty(); skips.pop_back()) {
            value = writer.call("Add", "", {value, skips.back()});
        }
        const Network network = networkOf(writer.finish({value}));
        const Folding folding = Folding::usual(network);
        const Drawing drawing = drawNetwork(network, folding);
        QCOMPARE(qt(faultOfBoxes(network, drawing) + faultOfEdges(network, folding, drawing)), "");
    }

    void aMapsTilesKeepApart() {
        for (unsigned seed = 0; seed < 100; ++seed) {
            std::mt19937 random(seed);
            Outline outline = randomOutline(random);
            outline.inputs = outline.outputs = {};
            std::ranges::for_each(outline.nodes,
                                  [](Outline::Node& node) { node.inputs = node.outputs = {}; });
            const Network network = networkOf(outline);
            QCOMPARE(qt(faultOfBoxes(network, drawNetwork(network, everythingOpen(network)))), "");
        }
    }

    void aTilesAreaIsItsShareOfTheParameters() {
        OutlineWriter writer;
        writer.call("", "large", {}, 6000);
        writer.call("", "middle", {}, 3000);
        writer.call("", "small", {}, 1000);
        const Network network = networkOf(writer.finish({}));
        const Drawing drawing = drawNetwork(network, Folding::usual(network));
        QCOMPARE(drawing.boxes.size(), 3);
        for (const Drawing::Box& box : drawing.boxes) {
            const double share = box.area.width * box.area.height / (drawing.width * drawing.height);
            VERIFY_BELOW(
                std::abs(share - static_cast<double>(network.parts[box.part].counts.parameters) / 10'000),
                0.01);
        }
    }
};

LOUPE_TEST(DrawingTest);
#include "drawing_test.moc"
