#include "core/engine/importers/class_scores.h"

#include "core/engine/importers/graph_ends.h"

namespace loupe {

bool mayBeScores(const Graph& graph, Slot value) {
    const Shape& shape = graph.shapes.at(value);
    const Node* producer = graph.producerOf(value);
    const bool isOneRow =
        shape.size() < 2 ||
        (shape[0] == 1 && (elementCount(shape) == shape[1] || elementCount(shape) == shape.back()));
    return isOneRow && elementCount(shape) > 0 && producer != nullptr && !producer->calls("aten::argmax");
}

std::string keepLogits(Graph& graph, Slot output, bool isRegression) {
    auto [scores, removed] = isRegression ? Unsquashed{output} : logitsBehind(graph, output);
    const Shape shape = graph.shapes.at(scores);
    if (const Shape flat{1, elementCount(shape)}; shape != flat) {
        scores = appendCall(graph, "aten::reshape", {scores, flat}, flat);
    }
    graph.outputs = {{kLogits, scores}};
    return removed;
}

} // namespace loupe
