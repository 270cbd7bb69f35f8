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

/// A model's graph without its weights and without LibTorch: all that the program knows of its structure.
struct Outline {
    /// Its edges are the slots that it reads, each of which an input or one earlier node writes.
    struct Node {
        std::string op; ///< such as "aten::conv2d"
        std::string layer;
        std::vector<Slot> inputs;
        std::vector<Slot> outputs;
    };

    std::vector<NamedSlot> inputs;
    std::vector<NamedSlot> outputs;
    std::vector<Node> nodes;
    std::vector<Layer> layers;
    std::map<Slot, Shape> shapes; ///< empty until the size of the input is known
};

/// By its name, or by the end of its name where only one layer ends so. A prefix such as "module." may
/// stand before it. Throws, with the nearest names, if there is none.
const Layer& findLayer(const std::vector<Layer>& layers, std::string_view name);

} // namespace loupe
