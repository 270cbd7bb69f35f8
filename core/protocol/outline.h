#pragma once

#include "core/tensor/shape.h"

#include <map>
#include <string>

namespace loupe {

/// Names one value that flows through a graph. Each is written once, and passes keep its number.
enum class Slot : int {};

/// One of a model's inputs or outputs.
struct NamedSlot {
    std::string name;
    Slot slot{};
};

/// A module of the source model, and the value that it returns.
struct Layer {
    std::string name;
    Slot output{};
    std::string alias; ///< another library's name for it
};

/// The layer of a node that lies in no module.
inline constexpr const char* kTopLevel = "(top level)";

/// Stands for a size or a count that cannot be told.
inline constexpr std::int64_t kUnknownSize = -1;

/// A model's graph without its weights' values and without LibTorch: all that the program knows of its
/// structure.
struct Outline {
    struct Weight {
        std::string name;
        Shape shape;
        bool isLearnt = true; ///< and not a running statistic, a table or a constant
    };

    /// Its edges are the slots that it reads, each of which an input or one earlier node writes.
    struct Node {
        std::string op; ///< such as "aten::conv2d" or "Conv"; empty for weights that nothing is known to use
        std::string layer;
        std::string module; ///< the layer, unless that names this node alone
        std::vector<Slot> inputs;
        std::vector<Slot> outputs;
        std::vector<std::pair<std::string, std::string>> settings;
        std::vector<int> weights; ///< places in the outline's
        std::int64_t macs = 0;
    };

    std::vector<NamedSlot> inputs;
    std::vector<NamedSlot> outputs;
    std::vector<Node> nodes;
    std::vector<Layer> layers;
    std::vector<Weight> weights;
    std::map<Slot, Shape> shapes;
    /// Of an ONNX file. The engine numbers its slots in another way, and knows them by these.
    std::map<Slot, std::string> valueNames;

    /// Null if it is not known.
    const Shape* shapeOf(Slot slot) const {
        const auto found = shapes.find(slot);
        return found == shapes.end() ? nullptr : &found->second;
    }
};

/// A module that is called again keeps its name for the last call, as in Captum. The others are numbered.
void numberRepeatedCalls(std::vector<Layer>& layers);

/// By its name, or by the end of its name where only one layer ends so. A prefix such as "module." may
/// stand before it. Throws, with the nearest names, if there is none.
const Layer& findLayer(const std::vector<Layer>& layers, std::string_view name);

} // namespace loupe
