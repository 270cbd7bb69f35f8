#pragma once

#include "core/network/layer_tree.h"
#include "core/network/op_kinds.h"

#include <unordered_map>

namespace loupe {

/// Something that is drawn as one box.
struct Part {
    enum class Kind {
        Input,
        Output,
        Operation, ///< with the modules that hold nothing else
        Module,
        Repeat, ///< modules of one structure, each of which feeds the next
    };

    Kind kind = Kind::Module;
    std::string name;  ///< the layer's whole name; empty for an operation that is no layer
    std::string label; ///< that name, within its parent
    int parent = -1;
    int end = 0; ///< the parts inside it follow it, up to here
    std::vector<int> children;
    int node = -1;
    /// Of a module that is one operation with reshapes or a bias around it: that operation's part.
    int main = -1;
    OpKind opKind = OpKind::Other;
    std::optional<Slot> output;
    Counts counts;

    bool isGroup() const { return !children.empty(); }
    /// A group that no one operation stands for.
    bool isCompound() const { return isGroup() && main < 0; }
};

/// An outline, arranged for people.
struct Network {
    static constexpr int kRoot = 0;

    Outline outline;
    std::vector<LayerRow> layers;
    std::vector<Part> parts;
    /// The model was exported for so many inputs at once. Its multiply-adds are counted for one.
    std::int64_t batch = 1;
    std::unordered_map<Slot, int> producers; ///< the part that writes each slot

    /// False for weights alone, which are drawn as a map.
    bool hasGraph() const { return !outline.outputs.empty(); }
    const Counts& counts() const { return parts[kRoot].counts; }
    bool liesIn(int part, int group) const { return part >= group && part < parts[group].end; }
    /// Null for a part that is no operation.
    const Outline::Node* nodeOf(int part) const;
    /// Null if it is not known.
    const Shape* outputShapeOf(int part) const;
    /// What an operation or an output reads.
    std::vector<Slot> inputsOf(int part) const;
    /// Places in the outline's weights, of the part and all inside it, each once.
    std::vector<int> weightsIn(int part) const;

    // These give -1 if there is none.
    int partOfLayer(std::string_view name) const;
    int partOfWeight(std::string_view name) const;
    /// The name of the part, or else of the nearest module around it.
    std::string layerOf(int part) const;
};

Network networkOf(Outline outline);

} // namespace loupe
