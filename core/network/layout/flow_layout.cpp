#include "core/network/layout/flow_layout.h"

#include "core/network/layout/ranked_graph.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>
#include <ranges>

namespace loupe {
namespace {

using Pin = Flow::Item::Pin;

/// Under each box, beside its label.
constexpr double kStem = 16;
constexpr double kStraightGap = 8;
constexpr double kLeastBend = 20;
constexpr double kMostBend = 90;
constexpr double kEntryStep = 14;
constexpr double kLaneWidth = 6;
/// Past so many, the longest trunks run in lanes beside the drawing. Nested skips need the square of their
/// number.
constexpr std::int64_t kMostWaypoints = 120'000;

class FlowPlacer {
public:
    explicit FlowPlacer(const Flow& flow) : m_flow(flow) {}

    FlowLayout place() {
        rankItems();
        findTrunks();
        addWaypoints();
        untangle(m_graph);
        spreadOut(m_graph);
        for (const RankedGraph::Vertex& vertex : m_graph.vertices) {
            m_layout.width = std::max(m_layout.width, vertex.left + vertex.width);
        }
        placeLanes();
        stackRanks();
        for (std::size_t item = 0; item < m_flow.items.size(); ++item) {
            m_layout.items.push_back({m_graph.vertices[item].left, m_tops[rankOf(item)],
                                      m_flow.items[item].width, m_flow.items[item].height});
        }
        routeEdges();
        return std::move(m_layout);
    }

private:
    struct Trunk {
        int from = 0;
        double exit = 0;
        int length = 0;         ///< the ranks that it passes
        int firstWaypoint = -1; ///< or -1, if it has none or runs in a lane
        double lane = 0;
    };

    int rankOf(std::size_t item) const { return m_graph.vertices[item].rank; }

    /// By the longest path. A source then moves down to its first use.
    void rankItems() {
        std::vector<std::vector<int>> targets(m_flow.items.size());
        std::vector<bool> isSource(m_flow.items.size(), true);
        for (const Flow::Edge& edge : m_flow.edges) {
            targets[edge.from].push_back(edge.to);
            isSource[edge.to] = false;
        }
        for (const Flow::Item& item : m_flow.items) {
            m_graph.vertices.push_back(
                {.rank = item.pin == Pin::Top ? 0 : 1, .width = std::max(item.width, item.labelEnd)});
        }
        int last = 1;
        for (std::size_t item = 0; item < targets.size(); ++item) {
            last = m_flow.items[item].pin == Pin::Bottom ? last : std::max(last, rankOf(item));
            for (const int target : targets[item]) {
                m_graph.vertices[target].rank = std::max(rankOf(target), rankOf(item) + 1);
            }
        }
        for (std::size_t item = targets.size(); item-- > 0;) {
            RankedGraph::Vertex& vertex = m_graph.vertices[item];
            int firstUse = last + 1;
            for (const int target : targets[item]) {
                firstUse = std::min(firstUse, rankOf(target));
                vertex.depthBelow = std::max(vertex.depthBelow, m_graph.vertices[target].depthBelow + 1);
            }
            if (m_flow.items[item].pin == Pin::Bottom) {
                vertex.rank = last + 1;
            } else if (m_flow.items[item].pin == Pin::None && isSource[item]) {
                vertex.rank = firstUse - 1;
            }
        }
        m_graph.ranks.resize(last + 2);
    }

    void findTrunks() {
        std::map<std::pair<int, double>, int> places;
        for (const Flow::Edge& edge : m_flow.edges) {
            const auto [place, isNew] = places.try_emplace({edge.from, edge.exit}, m_trunks.size());
            if (isNew) {
                m_trunks.push_back({edge.from, edge.exit});
            }
            const int passed = rankOf(edge.to) - rankOf(edge.from) - 1;
            m_trunks[place->second].length = std::max(m_trunks[place->second].length, passed);
            m_trunkOf.push_back(place->second);
            m_layout.skipsRanks.push_back(passed > 0);
        }
    }

    /// Trunks start out to the left of the boxes, the longest outermost, so that nested skips do not cross.
    void addWaypoints() {
        std::vector<int> byLength(m_trunks.size());
        std::iota(byLength.begin(), byLength.end(), 0);
        std::ranges::stable_sort(byLength, std::greater(), [&](int trunk) { return m_trunks[trunk].length; });
        std::int64_t left = 0;
        std::ranges::for_each(m_trunks, [&](const Trunk& trunk) { left += trunk.length; });
        for (const int place : byLength) {
            Trunk& trunk = m_trunks[place];
            if (left > kMostWaypoints) {
                left -= trunk.length;
                m_inLanes.push_back(place);
            } else if (trunk.length > 0) {
                addWaypointsOf(trunk);
            }
        }
        for (int item = 0; item < std::ssize(m_flow.items); ++item) {
            m_graph.ranks[rankOf(item)].push_back(item);
        }
        for (std::size_t place = 0; place < m_flow.edges.size(); ++place) {
            const Flow::Edge& edge = m_flow.edges[place];
            const double entry = edge.entry.value_or(m_flow.items[edge.to].width / 2);
            const int first = m_trunks[m_trunkOf[place]].firstWaypoint;
            if (!m_layout.skipsRanks[place]) {
                m_graph.link({edge.from, edge.to, edge.exit, entry});
            } else if (first >= 0) {
                m_graph.link({first + rankOf(edge.to) - rankOf(edge.from) - 2, edge.to, 0, entry});
            }
        }
    }

    void addWaypointsOf(Trunk& trunk) {
        trunk.firstWaypoint = static_cast<int>(m_graph.vertices.size());
        for (int step = 0; step < trunk.length; ++step) {
            const int waypoint = trunk.firstWaypoint + step;
            m_graph.vertices.push_back({.rank = rankOf(trunk.from) + step + 1, .isWaypoint = true});
            m_graph.ranks[rankOf(waypoint)].push_back(waypoint);
            m_graph.link({step == 0 ? trunk.from : waypoint - 1, waypoint, step == 0 ? trunk.exit : 0, 0});
        }
    }

    void placeLanes() {
        std::ranges::sort(m_inLanes, {}, [&](int trunk) { return rankOf(m_trunks[trunk].from); });
        using Use = std::pair<int, double>; // the last rank, and the lane
        std::priority_queue<Use, std::vector<Use>, std::greater<>> uses;
        for (const int place : m_inLanes) {
            Trunk& trunk = m_trunks[place];
            if (!uses.empty() && uses.top().first < rankOf(trunk.from)) {
                trunk.lane = uses.top().second;
                uses.pop();
            } else {
                trunk.lane = m_layout.width += kLaneWidth;
            }
            uses.emplace(rankOf(trunk.from) + trunk.length, trunk.lane);
        }
    }

    /// The further a link goes across, the more room it has to bend in.
    void stackRanks() {
        const std::size_t count = m_graph.ranks.size();
        std::vector<double> heights(count);
        std::vector<double> across(count);
        std::vector<bool> hasLabel(count);
        for (std::size_t item = 0; item < m_flow.items.size(); ++item) {
            heights[rankOf(item)] = std::max(heights[rankOf(item)], m_flow.items[item].height);
            hasLabel[rankOf(item)] = hasLabel[rankOf(item)] || m_flow.items[item].labelEnd > 0;
        }
        for (const RankedGraph::Link& link : m_graph.links) {
            const double shift = m_graph.vertices[link.upper].left + link.upperOffset -
                                 m_graph.vertices[link.lower].left - link.lowerOffset;
            across[rankOf(link.upper)] = std::max(across[rankOf(link.upper)], std::abs(shift));
        }
        double top = 0;
        for (std::size_t rank = 0; rank < count; ++rank) {
            m_tops.push_back(m_layout.height = top);
            const bool isBesidePorts = rank == 0 || rank + 2 >= count;
            m_bends.push_back(top + heights[rank] + (hasLabel[rank] ? kStem : isBesidePorts ? 0 : kStem / 2));
            top = m_bends.back() + std::round(across[rank] < 1
                                                  ? kStraightGap
                                                  : std::min(kLeastBend + across[rank] / 12, kMostBend));
        }
    }

    /// Each spot with the rank at whose top it stands.
    std::vector<std::pair<int, Spot>> spotsOf(const Trunk& trunk) const {
        const Area& from = m_layout.items[trunk.from];
        double x = from.left + trunk.exit;
        std::vector<std::pair<int, Spot>> spots{{rankOf(trunk.from), {x, from.bottom()}}};
        for (int step = 0; step < (trunk.firstWaypoint < 0 ? std::min(trunk.length, 1) : trunk.length);
             ++step) {
            const int rank = rankOf(trunk.from) + step + 1;
            const double next =
                trunk.firstWaypoint < 0 ? trunk.lane : m_graph.vertices[trunk.firstWaypoint + step].left;
            if (std::abs(next - x) > 0.01) {
                spots.push_back({rank, {x, m_bends[rank - 1]}});
                spots.push_back({rank, {x = next, m_tops[rank]}});
            }
        }
        return spots;
    }

    void routeEdges() {
        std::vector<std::vector<std::pair<int, Spot>>> trunkSpots;
        std::ranges::transform(m_trunks, std::back_inserter(trunkSpots),
                               [&](const Trunk& trunk) { return spotsOf(trunk); });
        std::map<int, std::vector<int>> freeEntries;
        for (int place = 0; place < std::ssize(m_flow.edges); ++place) {
            const Flow::Edge& edge = m_flow.edges[place];
            const Area& to = m_layout.items[edge.to];
            Route& route = m_layout.routes.emplace_back();
            for (const auto& [rank, spot] : trunkSpots[m_trunkOf[place]]) {
                if (rank < rankOf(edge.to)) {
                    route.push_back(spot);
                }
            }
            route.push_back({route.back().x, m_bends[rankOf(edge.to) - 1]});
            route.push_back({to.left + edge.entry.value_or(to.width / 2), to.top});
            if (!edge.entry) {
                freeEntries[edge.to].push_back(place);
            }
        }
        for (auto& [item, edges] : freeEntries) {
            spreadEntries(m_layout.items[item], edges);
        }
    }

    /// The edge that comes from nearest the middle runs straight in, and the others enter beside it in the
    /// order that they come.
    void spreadEntries(const Area& item, std::vector<int>& edges) {
        const auto comesFrom = [&](int edge) { return m_layout.routes[edge].end()[-2].x; };
        std::ranges::stable_sort(edges, {}, comesFrom);
        const auto nearest = std::ranges::min_element(
            edges, {}, [&](int edge) { return std::abs(comesFrom(edge) - item.middle()); });
        const bool isUpright = std::abs(comesFrom(*nearest) - item.middle()) < item.width / 10;
        const double centre = isUpright ? comesFrom(*nearest) : item.middle();
        const auto last = static_cast<double>(edges.size() - 1);
        const double middle = isUpright ? static_cast<double>(nearest - edges.begin()) : last / 2;
        const double step = std::min(kEntryStep, item.width * 0.35 / std::max({middle, last - middle, 1.0}));
        for (double place = 0; const int edge : edges) {
            const double x = centre + (place++ - middle) * step;
            m_layout.routes[edge].back().x = std::abs(x - comesFrom(edge)) < step / 2 ? comesFrom(edge) : x;
        }
    }

    const Flow& m_flow;
    RankedGraph m_graph; ///< its first vertices are the items
    std::vector<Trunk> m_trunks;
    std::vector<int> m_trunkOf;
    std::vector<int> m_inLanes;
    std::vector<double> m_tops;
    std::vector<double> m_bends; ///< under each rank, where routes may begin to turn
    FlowLayout m_layout;
};

} // namespace

FlowLayout layOutFlow(const Flow& flow) {
    return FlowPlacer(flow).place();
}

} // namespace loupe
