#include "core/network/onnx/onnx_order.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace loupe {
namespace {

constexpr int kGivenToGraph = -1;

Error brokenGraph(const std::string& cause) {
    return Error(cause,
                 "Export the model again. If a script edited its graph, run onnx.checker on the result.");
}

std::unordered_map<std::string, int> producersIn(const OnnxGraph& graph) {
    std::unordered_map<std::string, int> producers;
    for (const OnnxInput& input : graph.inputs) {
        producers[input.name] = kGivenToGraph;
    }
    for (const auto& [name, tensor] : graph.initializers) {
        producers[name] = kGivenToGraph;
    }
    for (int place = 0; place < std::ssize(graph.nodes); ++place) {
        for (const std::string& name : graph.nodes[place].outputs) {
            if (!name.empty() && !producers.emplace(name, place).second) {
                throw brokenGraph(fmt::format("the node {} writes {}, which has a value already",
                                              inQuotes(graph.nodes[place].name), inQuotes(name)));
            }
        }
    }
    return producers;
}

/// For each node, the nodes that it reads.
std::vector<std::vector<int>> sourcesIn(const OnnxGraph& graph) {
    const std::unordered_map<std::string, int> producers = producersIn(graph);
    std::vector<std::vector<int>> sources;
    for (const OnnxNode& node : graph.nodes) {
        sources.emplace_back();
        for (const std::string& name : namesReadBy(node)) {
            const auto producer = producers.find(name);
            if (producer == producers.end()) {
                throw brokenGraph(fmt::format("the node {} reads {}, which nothing in the graph gives",
                                              inQuotes(node.name), inQuotes(name)));
            }
            if (producer->second != kGivenToGraph) {
                sources.back().push_back(producer->second);
            }
        }
    }
    for (const std::string& name : graph.outputs) {
        if (!producers.contains(name)) {
            throw brokenGraph(fmt::format("no node gives its output {}", inQuotes(name)));
        }
    }
    return sources;
}

} // namespace

std::vector<std::string> namesReadBy(const OnnxNode& node) {
    std::vector<std::string> names = node.inputs;
    for (const auto& [key, attribute] : node.attributes) {
        if (!attribute.graph) {
            continue;
        }
        const std::unordered_map<std::string, int> own = producersIn(*attribute.graph);
        const auto isOuter = [&](const std::string& name) { return !own.contains(name); };
        std::ranges::copy_if(attribute.graph->outputs, std::back_inserter(names), isOuter);
        for (const OnnxNode& inner : attribute.graph->nodes) {
            std::ranges::copy_if(namesReadBy(inner), std::back_inserter(names), isOuter);
        }
    }
    std::erase(names, "");
    return names;
}

void sortOnnxNodes(OnnxGraph& graph) {
    enum class Mark { Waiting, Entered, Placed };
    std::vector<std::vector<int>> sources = sourcesIn(graph);
    std::vector<Mark> marks(graph.nodes.size());
    std::vector<OnnxNode> sorted;
    sorted.reserve(graph.nodes.size());
    for (int first = 0; first < std::ssize(graph.nodes); ++first) {
        std::vector<int> path(marks[first] == Mark::Waiting ? 1 : 0, first);
        while (!path.empty()) {
            const int node = path.back();
            marks[node] = Mark::Entered;
            if (sources[node].empty()) {
                marks[node] = Mark::Placed;
                sorted.push_back(std::move(graph.nodes[node]));
                path.pop_back();
                continue;
            }
            const int source = sources[node].back();
            sources[node].pop_back();
            if (marks[source] == Mark::Entered) {
                throw brokenGraph(fmt::format(
                    "its graph has a cycle: the node {} depends on its own output{}",
                    inQuotes(graph.nodes[source].name),
                    source == node ? "" : ", which " + inQuotes(graph.nodes[node].name) + " reads"));
            }
            if (marks[source] == Mark::Waiting) {
                path.push_back(source);
            }
        }
    }
    graph.nodes = std::move(sorted);
}

} // namespace loupe
