#include "core/network/layout/ranked_graph.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

namespace loupe {
namespace {

// After Brandes and Köpf: links that do not cross are made upright, which joins their ends into columns. The
// columns are packed, and then slide towards their neighbours.

constexpr double kGapOfBoxes = 20;
constexpr double kGapBesideTrunk = 14;
constexpr double kGapOfTrunks = 9;
constexpr int kSlidingSweeps = 12;

class Spreader {
public:
    explicit Spreader(RankedGraph& graph)
        : m_graph(graph), m_columnOf(graph.vertices.size(), -1), m_offsets(graph.vertices.size()) {}

    void spread() {
        for (const std::vector<int>& rank : m_graph.ranks) {
            joinColumns(rank);
        }
        addNeighbours();
        const std::vector<int> order = pack();
        for (int sweep = 0; sweep < kSlidingSweeps; ++sweep) {
            std::ranges::for_each(order | std::views::reverse, [&](int column) { slide(m_columns[column]); });
            std::ranges::for_each(order, [&](int column) { slide(m_columns[column]); });
        }
        double least = std::numeric_limits<double>::infinity();
        for (std::size_t vertex = 0; vertex < m_graph.vertices.size(); ++vertex) {
            m_graph.vertices[vertex].left = m_columns[m_columnOf[vertex]].x + m_offsets[vertex];
            least = std::min(least, m_graph.vertices[vertex].left);
        }
        for (RankedGraph::Vertex& vertex : m_graph.vertices) {
            vertex.left -= least;
        }
    }

private:
    /// Another column, and a distance from it.
    using Relation = std::pair<int, double>;

    struct Column {
        double x = 0;
        std::vector<Relation> toLeft; ///< the least distances
        std::vector<Relation> toRight;
        std::vector<Relation> linked; ///< where a link would be upright
    };

    /// How far a link is from the middle of those between boxes at one of its ends.
    double offCentre(const std::vector<int>& links, bool looksDown, int place) const {
        double sum = 0;
        double count = 0;
        for (const int each : links | std::views::take(kMostWeighed)) {
            const RankedGraph::Vertex& end =
                m_graph.vertices[looksDown ? m_graph.links[each].lower : m_graph.links[each].upper];
            sum += end.isWaypoint ? 0 : end.place;
            count += end.isWaypoint ? 0 : 1;
        }
        return count == 0 ? 0 : std::abs(sum / count - place);
    }

    /// Less comes first: trunks, then the main path, then the middle of a fan.
    auto priorityOf(const RankedGraph::Link& link) const {
        const RankedGraph::Vertex& upper = m_graph.vertices[link.upper];
        const RankedGraph::Vertex& lower = m_graph.vertices[link.lower];
        const int kind = upper.isWaypoint != lower.isWaypoint ? 2 : upper.isWaypoint ? 0 : 1;
        return std::tuple(kind, -lower.depthBelow,
                          offCentre(upper.down, true, lower.place) + offCentre(lower.up, false, upper.place));
    }

    void joinColumns(const std::vector<int>& rank) {
        std::vector<std::pair<std::tuple<int, int, double>, int>> links;
        for (const int vertex : rank) {
            for (const int link : m_graph.vertices[vertex].up) {
                links.emplace_back(priorityOf(m_graph.links[link]), link);
            }
        }
        std::ranges::sort(links);
        std::map<int, int> upright; // from places above to places here
        for (const auto& [priority, place] : links) {
            const RankedGraph::Link& link = m_graph.links[place];
            const int above = m_graph.vertices[link.upper].place;
            const int here = m_graph.vertices[link.lower].place;
            const auto next = upright.lower_bound(above);
            const bool crosses = (next != upright.end() && (next->first == above || next->second <= here)) ||
                                 (next != upright.begin() && std::prev(next)->second >= here);
            if (!crosses) {
                upright.emplace_hint(next, above, here);
                m_columnOf[link.lower] = m_columnOf[link.upper];
                m_offsets[link.lower] = m_offsets[link.upper] + link.upperOffset - link.lowerOffset;
            }
        }
        for (const int vertex : rank) {
            if (m_columnOf[vertex] < 0) {
                m_columnOf[vertex] = static_cast<int>(m_columns.size());
                m_columns.emplace_back();
            }
        }
    }

    static void relate(std::vector<Relation>& relations, int column, double distance) {
        if (!relations.empty() && relations.back().first == column) {
            relations.back().second = std::max(relations.back().second, distance);
        } else {
            relations.emplace_back(column, distance);
        }
    }

    void addNeighbours() {
        for (const std::vector<int>& rank : m_graph.ranks) {
            for (std::size_t place = 1; place < rank.size(); ++place) {
                const int left = rank[place - 1];
                const int right = rank[place];
                const bool isLeftThin = m_graph.vertices[left].width == 0;
                const bool isRightThin = m_graph.vertices[right].width == 0;
                const double gap = isLeftThin != isRightThin ? kGapBesideTrunk
                                   : isLeftThin              ? kGapOfTrunks
                                                             : kGapOfBoxes;
                const double distance =
                    m_offsets[left] + m_graph.vertices[left].width + gap - m_offsets[right];
                relate(m_columns[m_columnOf[right]].toLeft, m_columnOf[left], distance);
                relate(m_columns[m_columnOf[left]].toRight, m_columnOf[right], distance);
            }
        }
        for (const RankedGraph::Link& link : m_graph.links) {
            const int upper = m_columnOf[link.upper];
            const int lower = m_columnOf[link.lower];
            const double shift =
                m_offsets[link.upper] + link.upperOffset - m_offsets[link.lower] - link.lowerOffset;
            if (upper != lower) {
                m_columns[lower].linked.emplace_back(upper, shift);
                m_columns[upper].linked.emplace_back(lower, -shift);
            }
        }
    }

    /// To the left. Returns the columns from left to right.
    std::vector<int> pack() {
        std::vector<int> order;
        std::vector<std::size_t> waiting;
        for (const Column& column : m_columns) {
            if (column.toLeft.empty()) {
                order.push_back(static_cast<int>(waiting.size()));
            }
            waiting.push_back(0);
        }
        for (const Column& column : m_columns) {
            for (const auto& [right, distance] : column.toRight) {
                ++waiting[right];
            }
        }
        for (std::size_t next = 0; next < order.size(); ++next) {
            const Column& column = m_columns[order[next]];
            for (const auto& [right, distance] : column.toRight) {
                m_columns[right].x = std::max(m_columns[right].x, column.x + distance);
                if (--waiting[right] == 0) {
                    order.push_back(right);
                }
            }
        }
        return order;
    }

    void slide(Column& column) const {
        if (column.linked.empty()) {
            return;
        }
        double wanted = 0;
        for (const auto& [other, shift] : column.linked) {
            wanted += (m_columns[other].x + shift) / static_cast<double>(column.linked.size());
        }
        for (const auto& [right, distance] : column.toRight) {
            wanted = std::min(wanted, m_columns[right].x - distance);
        }
        for (const auto& [left, distance] : column.toLeft) {
            wanted = std::max(wanted, m_columns[left].x + distance);
        }
        column.x = wanted;
    }

    static constexpr int kMostWeighed = 64;

    RankedGraph& m_graph;
    std::vector<int> m_columnOf;
    std::vector<double> m_offsets; ///< of each vertex's left from its column
    std::vector<Column> m_columns;
};

} // namespace

void spreadOut(RankedGraph& graph) {
    Spreader(graph).spread();
}

} // namespace loupe
