#include "core/network/layout/ranked_graph.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr int kUntanglingSweeps = 8;

void notePlaces(RankedGraph& graph, const std::vector<int>& rank) {
    for (int place = 0; place < std::ssize(rank); ++place) {
        graph.vertices[rank[place]].place = place;
    }
}

/// Along the rank. An open group's ports keep their order within its place.
double placeOfEnd(const RankedGraph& graph, int vertex, double offset) {
    const RankedGraph::Vertex& end = graph.vertices[vertex];
    return end.place + (offset + 1) / (end.width + 2) * 0.9;
}

std::int64_t countInversions(std::vector<double>& values, std::size_t begin, std::size_t end) {
    if (end - begin < 2) {
        return 0;
    }
    const std::size_t middle = (begin + end) / 2;
    std::int64_t count = countInversions(values, begin, middle) + countInversions(values, middle, end);
    for (std::size_t left = begin, right = middle; left < middle; ++left) {
        while (right < end && values[right] < values[left]) {
            ++right;
        }
        count += static_cast<std::int64_t>(right - middle);
    }
    std::inplace_merge(values.data() + begin, values.data() + middle, values.data() + end);
    return count;
}

std::int64_t countCrossings(const RankedGraph& graph) {
    std::int64_t count = 0;
    std::vector<std::pair<double, double>> ends;
    std::vector<double> lowerEnds;
    for (const std::vector<int>& rank : graph.ranks) {
        ends.clear();
        for (const int vertex : rank) {
            for (const int place : graph.vertices[vertex].down) {
                const RankedGraph::Link& link = graph.links[place];
                ends.emplace_back(placeOfEnd(graph, link.upper, link.upperOffset),
                                  placeOfEnd(graph, link.lower, link.lowerOffset));
            }
        }
        std::ranges::sort(ends);
        lowerEnds.clear();
        std::ranges::transform(ends, std::back_inserter(lowerEnds), &std::pair<double, double>::second);
        count += countInversions(lowerEnds, 0, lowerEnds.size());
    }
    return count;
}

/// By the mean place of each vertex's neighbours in the rank before. One that has none stays where it is.
void sortRank(RankedGraph& graph, std::vector<int>& rank, bool looksUp) {
    std::vector<std::pair<double, int>> sorted;
    std::vector<int> places;
    for (const int vertex : rank) {
        const std::vector<int>& links = looksUp ? graph.vertices[vertex].up : graph.vertices[vertex].down;
        double sum = 0;
        for (const int place : links) {
            const RankedGraph::Link& link = graph.links[place];
            sum += looksUp ? placeOfEnd(graph, link.upper, link.upperOffset)
                           : placeOfEnd(graph, link.lower, link.lowerOffset);
        }
        if (!links.empty()) {
            sorted.emplace_back(sum / static_cast<double>(links.size()), vertex);
            places.push_back(graph.vertices[vertex].place);
        }
    }
    std::ranges::stable_sort(sorted, {}, &std::pair<double, int>::first);
    for (std::size_t index = 0; index < sorted.size(); ++index) {
        rank[places[index]] = sorted[index].second;
    }
    notePlaces(graph, rank);
}

} // namespace

void RankedGraph::link(const Link& added) {
    vertices[added.upper].down.push_back(static_cast<int>(links.size()));
    vertices[added.lower].up.push_back(static_cast<int>(links.size()));
    links.push_back(added);
}

void untangle(RankedGraph& graph) {
    for (const std::vector<int>& rank : graph.ranks) {
        notePlaces(graph, rank);
    }
    std::vector<std::vector<int>> best = graph.ranks;
    std::int64_t fewest = countCrossings(graph);
    for (int sweep = 0; sweep < kUntanglingSweeps && fewest > 0; ++sweep) {
        const bool goesDown = sweep % 2 == 0;
        for (std::size_t step = 0; step < graph.ranks.size(); ++step) {
            std::vector<int>& rank = graph.ranks[goesDown ? step : graph.ranks.size() - 1 - step];
            if (rank.size() > 1) {
                sortRank(graph, rank, goesDown);
            }
        }
        if (const std::int64_t crossings = countCrossings(graph); crossings < fewest) {
            fewest = crossings;
            best = graph.ranks;
        }
    }
    graph.ranks = std::move(best);
    for (const std::vector<int>& rank : graph.ranks) {
        notePlaces(graph, rank);
    }
}

} // namespace loupe
