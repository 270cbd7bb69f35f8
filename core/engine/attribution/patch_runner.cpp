#include "core/engine/attribution/patch_runner.h"

#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/kernels/intra_op.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <ranges>
#include <set>

namespace loupe {
namespace {

/// For a pooling, or a convolution that is not packed.
std::optional<ConvolutionGeometry> gatheredGeometryOf(const Node& node) {
    if (const std::optional<ConvolutionCall> call = convolutionIn(node)) {
        return call->geometry;
    }
    const bool isAverage = node.calls("aten::avg_pool2d");
    if (!isAverage && !node.calls("aten::max_pool2d")) {
        return std::nullopt;
    }
    const Cell size = pairNamed(node, "kernel_size", {});
    const ConvolutionGeometry geometry{size, pairNamed(node, "stride", size), pairNamed(node, "padding", {}),
                                       pairNamed(node, "dilation", {1, 1})};
    const bool dividesByPlace =
        isAverage && (constantNamed(node, "ceil_mode")->toBool() ||
                      (geometry.padding != Cell() && !constantNamed(node, "count_include_pad")->toBool()));
    return dividesByPlace ? std::nullopt : std::optional(geometry);
}

/// Each output pixel depends on the same pixel of the inputs alone, and on no constant that varies across
/// them.
bool isPerPixel(const Node& node, const Graph& graph) {
    constexpr auto kNames = std::to_array<std::string_view>(
        {"relu", "relu6", "hardtanh", "leaky_relu", "elu", "gelu", "silu", "mish", "hardswish", "hardsigmoid",
         "sigmoid", "tanh", "add", "sub", "mul", "div", "clamp", "clone", "contiguous"});
    const std::string_view name = node.op.operator_name().name;
    const c10::IValue* axis = constantNamed(node, "dim");
    const bool isJoin = name == "aten::cat" && axis->toInt() == 1 &&
                        std::get<SlotList>(node.arguments[0]).places.size() ==
                            std::get<SlotList>(node.arguments[0]).constants.toListRef().size();
    bool isEven = true;
    forEachInput(node, [&](Slot slot) {
        isEven = isEven && std::ranges::equal(graph.shapes.at(slot) | std::views::drop(2),
                                              graph.shapes.at(node.results[0]) | std::views::drop(2));
    });
    for (const Argument& argument : node.arguments) {
        const auto* constant = std::get_if<c10::IValue>(&argument);
        const at::Tensor tensor =
            constant != nullptr && constant->isTensor() ? constant->toTensor() : at::Tensor();
        isEven = isEven && (!tensor.defined() || tensor.numel() == 1 ||
                            (tensor.dim() >= 3 && tensor.numel() == tensor.size(-3)));
    }
    return isInferenceNorm(node) ||
           (isEven &&
            (isJoin || (name.starts_with("aten::") && std::ranges::count(kNames, name.substr(6)) > 0)));
}

std::vector<bool> localNodesOf(const Graph& graph) {
    std::set<Slot> patched{graph.input()};
    std::vector<bool> isLocal;
    for (const Node& node : graph.nodes) {
        bool readsPatches = node.results.size() == 1 && graph.shapes.contains(node.results[0]) &&
                            graph.shapes.at(node.results[0]).size() == 4;
        forEachInput(node, [&](Slot slot) { readsPatches = readsPatches && patched.contains(slot); });
        isLocal.push_back(readsPatches && (packedLayerIn(node) != nullptr || gatheredGeometryOf(node) ||
                                           isPerPixel(node, graph)));
        if (isLocal.back()) {
            patched.insert(node.results[0]);
        }
    }
    return isLocal;
}

/// The outputs whose windows touch a rectangle of the input; one at the least, which keeps every patch
/// non-empty.
CellRect reachOf(const CellRect& rect, const ConvolutionGeometry& geometry, Cell outputs) {
    Cell first;
    Cell size;
    for (std::int64_t Cell::* axis : {&Cell::row, &Cell::column}) {
        const std::int64_t lowest = (rect.start.*axis) + (geometry.padding.*axis) -
                                    ((geometry.dilation.*axis) * ((geometry.size.*axis) - 1));
        first.*axis = std::min((std::max<std::int64_t>(lowest, 0) + (geometry.stride.*axis) - 1) /
                                   (geometry.stride.*axis),
                               (outputs.*axis) - 1);
        size.*axis = std::clamp(((rect.end().*axis) - 1 + (geometry.padding.*axis)) / (geometry.stride.*axis),
                                first.*axis, (outputs.*axis) - 1) -
                     (first.*axis) + 1;
    }
    return {first, size};
}

CellRect enclosing(const CellRect& a, const CellRect& b) {
    const Cell start{std::min(a.start.row, b.start.row), std::min(a.start.column, b.start.column)};
    return {start,
            {std::max(a.end().row, b.end().row) - start.row,
             std::max(a.end().column, b.end().column) - start.column}};
}

/// The node with no padding and no stride, for windows that are gathered already.
Node overOneWindow(Node node) {
    for (const auto& [name, value] : {std::pair{"stride", 1}, {"padding", 0}, {"dilation", 1}}) {
        if (const std::optional<int> place = node.op.schema().argumentIndexWithName(name)) {
            node.arguments[*place] = c10::IValue(Shape{value, value});
        }
    }
    return node;
}

at::Tensor runAlone(const Node& node, int slotCount, const std::map<Slot, at::Tensor>& inputs) {
    return interpretFrom(
               {.nodes = {node}, .outputs = {{node.layer, node.results.front()}}, .slotCount = slotCount},
               inputs)
        .front();
}

} // namespace

/// One value for every copy of the input: the pixels of a rectangle, over the unchanged value.
struct PatchRunner::Patches {
    at::Tensor unchanged;
    std::vector<CellRect> rects;
    std::vector<std::int64_t> starts{0};
    at::Tensor pixels; ///< [all rectangles' pixels, channels]
    const float* changedValues = nullptr;
    const float* unchangedValues;
    Cell size;
    std::int64_t channels;

    Patches(const at::Tensor& value, std::vector<CellRect> changed)
        : unchanged(value), rects(std::move(changed)), unchangedValues(value.const_data_ptr<float>()),
          size{value.size(0), value.size(1)}, channels(value.size(2)) {
        for (const CellRect& rect : rects) {
            starts.push_back(starts.back() + (rect.size.row * rect.size.column));
        }
    }

    void fill(const at::Tensor& values) {
        pixels = values.reshape({starts.back(), channels}).contiguous();
        changedValues = pixels.const_data_ptr<float>();
    }

    std::pair<std::size_t, Cell> placeOf(std::int64_t pixel) const {
        const std::size_t copy = std::ranges::upper_bound(starts, pixel) - starts.begin() - 1;
        const CellRect& rect = rects[copy];
        return {copy,
                {rect.start.row + ((pixel - starts[copy]) / rect.size.column),
                 rect.start.column + ((pixel - starts[copy]) % rect.size.column)}};
    }

    /// Null beyond the edge.
    const float* at(std::size_t copy, Cell cell) const {
        const CellRect& rect = rects[copy];
        if (const Cell inside{cell.row - rect.start.row, cell.column - rect.start.column};
            isWithin(inside, rect.size)) {
            return changedValues +
                   ((starts[copy] + (inside.row * rect.size.column) + inside.column) * channels);
        }
        return isWithin(cell, size) ? unchangedValues + (((cell.row * size.column) + cell.column) * channels)
                                    : nullptr;
    }

    /// [pixels of `outputs`, channels, window's height, window's width]
    at::Tensor gatherUnder(const Patches& outputs, const ConvolutionGeometry& geometry, float padding) const {
        const at::Tensor windows =
            at::empty({outputs.starts.back(), geometry.size.row, geometry.size.column, channels}, at::kFloat);
        shareIntraOp(windows.size(0), 64, [&](std::int64_t first, std::int64_t end) {
            float* next = windows.mutable_data_ptr<float>() + (first * geometry.taps() * channels);
            for (std::int64_t pixel = first; pixel < end; ++pixel) {
                const auto [copy, cell] = outputs.placeOf(pixel);
                geometry.forEachTap(cell, [&, from = copy](Cell tap) {
                    const float* values = at(from, tap);
                    next = values == nullptr ? std::fill_n(next, channels, padding)
                                             : std::copy_n(values, channels, next);
                });
            }
        });
        return windows.permute({0, 3, 1, 2});
    }

    /// [copies, channels, height, width]
    at::Tensor whole() const {
        const Patches everywhere(unchanged, std::vector(rects.size(), CellRect{{}, size}));
        return gatherUnder(everywhere, {}, 0)
            .reshape({-1, size.row, size.column, channels})
            .permute({0, 3, 1, 2});
    }
};

bool PatchRunner::helps(const Graph& graph) {
    const std::vector<bool> isLocal = localNodesOf(graph);
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
        return isLocal[&node - graph.nodes.data()] && packedLayerIn(node) != nullptr;
    });
}

PatchRunner::PatchRunner(const Graph& graph, const at::Tensor& input, Progress progress)
    : m_progress(std::move(progress)),
      m_rest{.inputs = graph.inputs, .outputs = graph.outputs, .slotCount = graph.slotCount} {
    const std::vector<bool> isLocal = localNodesOf(graph);
    for (const Node& node : graph.nodes) {
        if (isLocal[&node - graph.nodes.data()]) {
            m_local.push_back(node);
        } else {
            m_rest.nodes.push_back(node);
        }
    }
    const std::vector<Slot> outputs = graph.outputSlots();
    std::set<Slot> isReadLater(outputs.begin(), outputs.end());
    for (const Node& node : m_rest.nodes) {
        forEachInput(node, [&](Slot slot) { isReadLater.insert(slot); });
    }
    m_doneAfter.resize(m_local.size());
    for (std::size_t place = m_local.size(); place-- > 0;) {
        m_unchanged[m_local[place].results[0]];
        forEachInput(m_local[place], [&](Slot slot) {
            if (isReadLater.insert(slot).second) {
                m_doneAfter[place].push_back(slot);
            }
        });
    }
    const auto channelsLast = [](const at::Tensor& value) {
        return value[0].permute({1, 2, 0}).contiguous();
    };
    m_scores = interpret(graph, input, m_progress, [&](const Node&, Slot slot, const at::Tensor& value) {
                   if (m_unchanged.contains(slot)) {
                       m_unchanged[slot] = channelsLast(value);
                   }
               }).front();
    m_unchanged[graph.input()] = channelsLast(input);
}

PatchRunner::Patches PatchRunner::runLocally(const Node& node, const Values& values) const {
    const PackedLayer* layer = packedLayerIn(node);
    const std::optional<ConvolutionGeometry> gathered = gatheredGeometryOf(node);
    const ConvolutionGeometry geometry =
        layer != nullptr ? layer->geometry() : gathered.value_or(ConvolutionGeometry());
    const at::Tensor& unchanged = m_unchanged.at(node.results[0]);
    std::vector<const Patches*> inputs;
    forEachInput(node, [&](Slot slot) { inputs.push_back(&values.at(slot)); });
    std::vector<CellRect> rects;
    for (std::size_t copy = 0; copy < inputs[0]->rects.size(); ++copy) {
        rects.push_back(reachOf(inputs[0]->rects[copy], geometry, {unchanged.size(0), unchanged.size(1)}));
        for (const Patches* other : std::span(inputs).subspan(1)) {
            rects.back() = enclosing(rects.back(), other->rects[copy]);
        }
    }
    Patches result(unchanged, std::move(rects));
    if (layer != nullptr) {
        result.fill(layer->computePixels(result.starts.back(),
                                         [&](std::int64_t pixel, std::vector<const float*>& sources) {
                                             const auto [copy, cell] = result.placeOf(pixel);
                                             geometry.forEachTap(cell, [&, from = copy](Cell tap) {
                                                 sources.push_back(inputs[0]->at(from, tap));
                                             });
                                             return inputs.size() > 1 ? inputs[1]->at(copy, cell) : nullptr;
                                         }));
        return result;
    }
    std::map<Slot, at::Tensor> arguments;
    // Gathering windows copies each pixel several times, which pays only while the patches are small.
    if (gathered && result.starts.back() * geometry.taps() >
                        2 * std::ssize(result.rects) * inputs[0]->size.row * inputs[0]->size.column) {
        Patches everywhere(unchanged, std::vector(result.rects.size(), CellRect{{}, result.size}));
        everywhere.fill(
            runAlone(node, m_rest.slotCount, {{std::get<Slot>(node.arguments[0]), inputs[0]->whole()}})
                .permute({0, 2, 3, 1}));
        result.fill(everywhere.gatherUnder(result, {}, 0));
        return result;
    }
    forEachInput(node, [&](Slot slot) {
        arguments[slot] =
            values.at(slot).gatherUnder(result, geometry, node.calls("aten::max_pool2d") ? -INFINITY : 0);
    });
    result.fill(runAlone(gathered ? overOneWindow(node) : node, m_rest.slotCount, arguments));
    return result;
}

at::Tensor PatchRunner::scoresWithout(const std::vector<CellRect>& rects) const {
    Values values;
    Patches& input = values.try_emplace(m_rest.input(), m_unchanged.at(m_rest.input()), rects).first->second;
    input.fill(at::zeros({input.starts.back(), input.channels}, at::kFloat));
    for (std::size_t place = 0; place < m_local.size(); ++place) {
        m_progress.throwIfCancelled();
        values.emplace(m_local[place].results[0], runLocally(m_local[place], values));
        std::ranges::for_each(m_doneAfter[place], [&](Slot slot) { values.erase(slot); });
    }
    std::map<Slot, at::Tensor> given;
    for (const auto& [slot, patches] : values) {
        given[slot] = patches.whole();
    }
    return interpretFrom(m_rest, given, m_progress).front();
}

} // namespace loupe
