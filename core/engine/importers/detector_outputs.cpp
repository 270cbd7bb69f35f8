#include "core/engine/importers/detector_outputs.h"

#include "core/base/text.h"
#include "core/engine/graph/anchors.h"
#include "core/engine/importers/graph_ends.h"
#include "core/saliency/setup/model_config.h"

#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <ranges>

namespace loupe {
namespace {

constexpr std::int64_t kBoxNumbers = 4;

bool isTable(const Shape& shape) {
    return shape.size() == 3 && shape[0] == 1;
}

struct DetrOutputs {
    std::size_t logits;
    std::size_t boxes;
};

/// The boxes, and the first other table with a row for each of them.
std::optional<DetrOutputs> findDetrOutputs(const Graph& graph) {
    const auto shapeAt = [&](std::size_t place) { return graph.shapes.at(graph.outputs[place].slot); };
    for (std::size_t boxes = graph.outputs.size(); boxes-- > 0;) {
        const bool areBoxes = isTable(shapeAt(boxes)) && shapeAt(boxes)[2] == kBoxNumbers &&
                              graph.outputs[boxes].name != kLogits;
        for (std::size_t logits = 0; areBoxes && logits < graph.outputs.size(); ++logits) {
            if (logits != boxes && isTable(shapeAt(logits)) && shapeAt(logits)[1] == shapeAt(boxes)[1]) {
                return DetrOutputs{logits, boxes};
            }
        }
    }
    return std::nullopt;
}

/// What a value was picked from, if a few rearrangements lead back to that.
std::optional<Slot> beforePicking(const Graph& graph, Slot value) {
    constexpr int kMostSteps = 4;
    for (int step = 0; step < kMostSteps; ++step) {
        const Node* node = graph.producerOf(value);
        const Slot* input = node == nullptr ? nullptr : std::get_if<Slot>(&node->arguments.front());
        if (input == nullptr) {
            break;
        }
        if (node->calls("aten::topk") || node->calls("aten::gather")) {
            return *input;
        }
        value = *input;
    }
    return std::nullopt;
}

struct Queries {
    Slot scores;
    Slot boxes;
};

/// Ultralytics' RT-DETR joins boxes and scores in one table. Newer exports keep the best rows and their
/// classes, and are read from before that.
std::optional<Queries> findJoinedQueries(const Graph& graph) {
    const Node* join = graph.producerOf(graph.outputs.front().slot);
    if (join == nullptr || !join->calls("aten::cat")) {
        return std::nullopt;
    }
    const auto& parts = std::get<SlotList>(join->arguments.front()).places;
    if (parts.size() != 2 && parts.size() != 3) {
        return std::nullopt;
    }
    std::optional<Slot> boxes = parts[0].second;
    std::optional<Slot> scores = parts[1].second;
    if (parts.size() == 3) {
        const std::optional<Slot> ranked = beforePicking(graph, *scores);
        scores = ranked ? std::optional(beforeSquashing(graph, *ranked).logits) : std::nullopt;
        boxes = beforePicking(graph, *boxes);
    }
    if (!boxes || !scores || !isTable(graph.shapes.at(*scores)) ||
        graph.shapes.at(*boxes) != Shape{1, graph.shapes.at(*scores)[1], kBoxNumbers}) {
        return std::nullopt;
    }
    return Queries{*scores, *boxes};
}

bool hasColumnForEachAnchor(const Graph& graph, const Shape& shape) {
    return isTable(shape) && shape[1] > kBoxNumbers &&
           !anchorLevels(graph.shapes.at(graph.input()), shape[2], 1).empty();
}

/// An end-to-end model sorts its proposals, so a row of its output is another one for each picture. The table
/// from before that has them in their places.
std::optional<Slot> findUnsortedTable(const Graph& graph) {
    for (const Node& node : graph.nodes | std::views::reverse) {
        if (node.calls("aten::cat") && hasColumnForEachAnchor(graph, graph.shapes.at(node.results.front()))) {
            return node.results.front();
        }
    }
    return std::nullopt;
}

bool liesBetween0And1(const at::Tensor& values) {
    return values.numel() > 0 && values.min().item<double>() >= 0 && values.max().item<double>() <= 1;
}

Proposal proposeDetrKind(const at::Tensor& logits, const ModelConfig& config) {
    const std::int64_t labels = std::ssize(member(config.config, "id2label"));
    if (labels == logits.size(2) || labels == logits.size(2) - 1) {
        return statedIn("id2label in " + config.origin,
                        nameOf(labels == logits.size(2) ? Detector::DetrSigmoid : Detector::Detr));
    }
    if (logits.softmax(2).select(2, -1).mean().item<double>() > 0.5) {
        return guessed(nameOf(Detector::Detr),
                       "a blank picture gets the last class, so that means no object");
    }
    return guessed(nameOf(Detector::DetrSigmoid), "no class stands for no object");
}

/// Appends the calls that cut a table of [1, proposals, columns] up.
class ProposalTable {
public:
    ProposalTable(Graph& graph, Slot table)
        : m_graph(graph), m_table(table), m_shape(graph.shapes.at(table)) {}

    std::int64_t width() const { return m_shape[2]; }

    Slot columns(std::int64_t first, std::int64_t count) const {
        return appendCall(m_graph, "aten::narrow", {m_table, 2, first, count}, {1, m_shape[1], count});
    }

    /// The logits of columns that hold probabilities.
    Slot logits(std::int64_t first, std::int64_t count) const {
        const Shape shape{1, m_shape[1], count};
        const Slot inside =
            appendCall(m_graph, "aten::clamp", {columns(first, count), 1e-30, 1 - 6e-8}, shape);
        return appendCall(m_graph, "aten::logit", {inside}, shape);
    }

    /// From the first four columns: a centre and a size, in these units.
    Slot corners(double unitWidth, double unitHeight, at::Device device) const {
        const at::Tensor toCorners =
            at::tensor({1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, -0.5, 0.0, 0.5, 0.0, 0.0, -0.5, 0.0, 0.5})
                .reshape({kBoxNumbers, kBoxNumbers})
                .mul(at::tensor({unitWidth, unitHeight, unitWidth, unitHeight}))
                .to(device, at::kFloat);
        return appendCall(m_graph, "aten::einsum",
                          {"bpi,io->bpo", operands(columns(0, kBoxNumbers), toCorners)},
                          {1, m_shape[1], kBoxNumbers});
    }

private:
    /// A matrix product would pass for a layer with weights.
    static SlotList operands(Slot boxes, const at::Tensor& matrix) {
        return {std::vector{at::Tensor(), matrix}, {{0, boxes}}};
    }

    Graph& m_graph;
    Slot m_table;
    Shape m_shape;
};

Error notOutputsOf(const Graph& graph, Detector detector) {
    return Error(fmt::format("the model's output of shape {} is not that of a {} detector",
                             formatShape(graph.shapes.at(graph.outputs.front().slot)), nameOf(detector)),
                 "Detection takes YOLO's table of boxes and scores, or DETR's logits and boxes.");
}

std::int64_t keepDetrOutputs(Graph& graph, Detector detector, at::Device device) {
    const std::optional<DetrOutputs> apart = findDetrOutputs(graph);
    const std::optional<Queries> found =
        apart ? Queries{graph.outputs[apart->logits].slot, graph.outputs[apart->boxes].slot}
              : findJoinedQueries(graph);
    if (!found) {
        throw notOutputsOf(graph, detector);
    }
    const Shape input = graph.shapes.at(graph.input());
    const Slot logits = found->scores;
    const Slot boxes = ProposalTable(graph, found->boxes)
                           .corners(static_cast<double>(input[3]), static_cast<double>(input[2]), device);
    graph.outputs = {{kLogits, beforeSquashing(graph, logits).logits}, {kBoxes, boxes}};
    return graph.shapes.at(logits)[2] - (detector == Detector::Detr ? 1 : 0);
}

/// A model that also segments has a weight for each of its masks after the classes.
std::int64_t maskWeightsOf(const Graph& graph) {
    const Shape& last = graph.shapes.at(graph.outputs.back().slot);
    return graph.outputs.size() == 2 && last.size() == 4 ? last[1] : 0;
}

std::int64_t keepYoloOutputs(Graph& graph, Detector detector, const ModelConfig& config, at::Device device) {
    const bool isEndToEnd = detector == Detector::YoloEndToEnd;
    std::optional<Slot> rows = isEndToEnd ? findUnsortedTable(graph) : graph.outputs.front().slot;
    if (!rows || !isTable(graph.shapes.at(*rows))) {
        throw notOutputsOf(graph, detector);
    }
    if (const Shape shape = graph.shapes.at(*rows); detector != Detector::YoloV5) {
        rows = appendCall(graph, "aten::transpose.int", {*rows, 1, 2}, {1, shape[2], shape[1]});
    }
    const ProposalTable table(graph, *rows);
    const std::int64_t first = kBoxNumbers + (detector == Detector::YoloV5 ? 1 : 0);
    const std::int64_t named = std::ssize(config.ultralytics.names);
    const std::int64_t classes = named > 0 ? named : table.width() - first - maskWeightsOf(graph);
    if (classes < 1 || first + classes > table.width()) {
        throw notOutputsOf(graph, detector);
    }
    graph.outputs = {{kLogits, table.logits(first, classes)},
                     {kBoxes, isEndToEnd ? table.columns(0, kBoxNumbers) : table.corners(1, 1, device)}};
    if (detector == Detector::YoloV5) {
        graph.outputs.push_back({kObjectness, table.columns(kBoxNumbers, 1)});
    }
    return classes;
}

} // namespace

std::optional<Proposal> proposeDetector(const Recording& recording, const ModelConfig& config) {
    const Graph& graph = recording.graph;
    if (const auto detr = findDetrOutputs(graph); detr && liesBetween0And1(recording.outputs[detr->boxes])) {
        return proposeDetrKind(recording.outputs[detr->logits], config);
    }
    const at::Tensor& table = recording.outputs.front();
    if (!isTable(table.sizes().vec())) {
        return std::nullopt;
    }
    const auto shown = [&](Detector detector) {
        return guessed(nameOf(detector), "the output has the shape " + formatShape(table.sizes().vec()));
    };
    if (hasColumnForEachAnchor(graph, table.sizes().vec()) &&
        liesBetween0And1(table.select(1, kBoxNumbers))) {
        return shown(Detector::YoloV8);
    }
    if (table.size(2) > kBoxNumbers + 1 && !anchorLevels(recording.input.picture, table.size(1), 3).empty() &&
        liesBetween0And1(table.narrow(2, kBoxNumbers, 2))) {
        return shown(Detector::YoloV5);
    }
    if (table.size(2) > kBoxNumbers + 1 && findUnsortedTable(graph) &&
        liesBetween0And1(table.select(2, kBoxNumbers))) {
        return shown(Detector::YoloEndToEnd);
    }
    if (findJoinedQueries(graph) && table.size(2) > kBoxNumbers &&
        liesBetween0And1(table.narrow(2, 0, kBoxNumbers + 1))) {
        return shown(Detector::DetrSigmoid);
    }
    return std::nullopt;
}

std::int64_t keepDetections(Graph& graph, Detector detector, const ModelConfig& config, at::Device device) {
    if (config.ultralytics.task == "obb") {
        throw Error("its boxes are rotated, which is unsupported", "Use a model with upright boxes.")
            .ofKind(Error::Kind::Unsupported);
    }
    return isYolo(detector) ? keepYoloOutputs(graph, detector, config, device)
                            : keepDetrOutputs(graph, detector, device);
}

} // namespace loupe
