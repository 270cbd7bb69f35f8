#include "core/engine/importers/dense_outputs.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/engine/graph/grid.h"
#include "core/engine/importers/class_scores.h"
#include "core/engine/importers/graph_ends.h"

#include <cmath>

namespace loupe {
namespace {

constexpr std::int64_t kCoarsestSegments = 8;
constexpr std::int64_t kFewestFeatures = 64;

const Slot* firstSlotOf(const Node* node) {
    return node == nullptr ? nullptr : std::get_if<Slot>(&node->arguments.front());
}

/// An exporter may add an argmax, a cast and a squeeze, so that the model gives class numbers.
Slot beforeArgMax(const Graph& graph, Slot value) {
    static const NameFilter kKeepsNumbers("::(to|squeeze|unsqueeze|reshape|view)$");
    for (const Node* node = graph.producerOf(value); firstSlotOf(node) != nullptr;
         node = graph.producerOf(*firstSlotOf(node))) {
        if (node->calls("aten::argmax")) {
            return *firstSlotOf(node);
        }
        if (!kKeepsNumbers.matches(node->op.operator_name().name)) {
            break;
        }
    }
    return value;
}

/// A network without padding gives the middle of the picture alone, and so does not pass.
bool coversPicture(const Graph& graph, std::int64_t height, std::int64_t width) {
    const Shape& input = graph.shapes.at(graph.input());
    const std::int64_t stride = height > 1 && width > 1 ? (input[2] + height / 2) / height : 0;
    return stride >= 1 && stride <= kCoarsestSegments && std::abs(height * stride - input[2]) < stride &&
           std::abs(width * stride - input[3]) < stride;
}

std::optional<Grid> segmentGridOf(const Graph& graph, Slot value) {
    const Shape& shape = graph.shapes.at(value);
    if (shape.size() == 3 && shape[0] == 1 && coversPicture(graph, shape[1], shape[2])) {
        return Grid{Grid::Layout::ChannelsFirst, 1, shape[1], shape[2]};
    }
    if (shape.size() != 4 || shape[0] != 1) {
        return std::nullopt;
    }
    if (coversPicture(graph, shape[2], shape[3])) {
        return Grid{Grid::Layout::ChannelsFirst, shape[1], shape[2], shape[3]};
    }
    if (coversPicture(graph, shape[1], shape[2])) {
        return Grid{Grid::Layout::ChannelsLast, shape[3], shape[1], shape[2]};
    }
    return std::nullopt;
}

bool hasUnitLength(const Graph& graph, Slot value) {
    constexpr int kStepsToNorm = 5; // through expand, clamp and their like
    static const NameFilter kNorm("::(linalg_(vector_)?)?norm$");
    const Node* node = graph.producerOf(value);
    if (node == nullptr || !node->calls("aten::div")) {
        return false;
    }
    const Slot* divisor = std::get_if<Slot>(&node->arguments[1]);
    for (int step = 0; step < kStepsToNorm && divisor != nullptr; ++step) {
        node = graph.producerOf(*divisor);
        if (node != nullptr && kNorm.matches(node->op.operator_name().name)) {
            return true;
        }
        divisor = firstSlotOf(node);
    }
    return false;
}

/// A head ends in a linear layer or a convolution. A trunk ends in a residual block or a layer norm.
bool endsWithoutHead(const Graph& graph, Slot value) {
    static const NameFilter kPassesOn(
        R"(::(view|reshape|flatten|squeeze|select|slice|clone|alias|contiguous|mean|\w*pool2d|relu)$)");
    const Node* node = graph.producerOf(value);
    bool isPooled = false;
    while (firstSlotOf(node) != nullptr && kPassesOn.matches(node->op.operator_name().name)) {
        isPooled = isPooled || graph.shapes.at(*firstSlotOf(node)).size() == 4;
        node = graph.producerOf(*firstSlotOf(node));
    }
    if (node == nullptr) {
        return false;
    }
    const bool isShortcut = node->calls("aten::add") && firstSlotOf(node) != nullptr &&
                            std::holds_alternative<Slot>(node->arguments[1]);
    return (isShortcut && isPooled) || contains(node->op.operator_name().name, "layer_norm");
}

} // namespace

bool mayBeSegments(const Graph& graph, Slot value) {
    return graph.producerOf(value) != nullptr && segmentGridOf(graph, beforeArgMax(graph, value));
}

std::string keepSegmentLogits(Graph& graph, Slot output) {
    const Slot scores = beforeArgMax(graph, output);
    const Grid grid = segmentGridOf(graph, scores).value();
    auto [logits, removed] = logitsBehind(graph, scores);
    const Shape maps{1, grid.channels, grid.height, grid.width};
    if (grid.layout == Grid::Layout::ChannelsLast) {
        const Shape last{1, grid.height, grid.width, grid.channels};
        logits = appendCall(graph, "aten::reshape", {logits, last}, last);
        logits = appendCall(graph, "aten::permute", {logits, Shape{0, 3, 1, 2}}, maps);
    } else if (graph.shapes.at(logits) != maps) {
        logits = appendCall(graph, "aten::reshape", {logits, maps}, maps);
    }
    graph.outputs = {{kLogits, logits}};
    return removed;
}

std::string whyEmbedding(const Graph& graph, const NamedSlot& output) {
    static const NameFilter kName("(?i)embed|pooler_output|hidden_state|^(pooled|feat(ure)?s?)$");
    if (kName.matches(output.name)) {
        return "the output is named " + inQuotes(output.name);
    }
    if (!mayBeScores(graph, output.slot)) {
        return {};
    }
    if (hasUnitLength(graph, output.slot)) {
        return "the output is scaled to unit length";
    }
    const bool isWide = elementCount(graph.shapes.at(output.slot)) >= kFewestFeatures;
    return isWide && endsWithoutHead(graph, output.slot) ? "the model has no head after its features" : "";
}

void keepEmbedding(Graph& graph, Slot output) {
    const Shape shape = graph.shapes.at(output);
    const std::optional<Grid> grid = mayBeScores(graph, output) ? std::nullopt : gridOf(graph, output);
    const Shape row{1, grid ? grid->channels : elementCount(shape)};
    Slot features = output;
    if (grid && grid->prefix > 0) {
        features = appendCall(graph, "aten::select.int", {output, shape[0] == 1 ? 1 : 0, 0}, row);
    } else if (grid && grid->layout == Grid::Layout::Tokens) {
        features = appendCall(graph, "aten::mean.dim", {output, Shape{shape[0] == 1 ? 1 : 0}}, row);
    } else if (grid) {
        const Shape sides = grid->layout == Grid::Layout::ChannelsFirst ? Shape{2, 3} : Shape{1, 2};
        features = appendCall(graph, "aten::mean.dim", {output, sides}, row);
    } else if (shape != row) {
        features = appendCall(graph, "aten::reshape", {output, row}, row);
    }
    graph.outputs = {{kLogits, features}};
}

} // namespace loupe
