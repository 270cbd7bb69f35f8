#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// Writes a graph call by call. Every architecture that is built from its weights goes through it.
class GraphWriter {
public:
    /// With `empty`, the shape of one row of it before there is anything in it.
    Slot input(const std::string& name, const Shape& empty = {});
    /// Arguments that are left out take their defaults. The call belongs to `layer`.
    Slot call(const std::string& layer, const std::string& op, std::vector<Argument> arguments);
    Slot concatenate(const std::string& layer, Slot first, Slot second, std::int64_t axis);
    /// Records a value as a module's output.
    Slot named(const std::string& name, Slot value, const std::string& alias = {});
    void output(const std::string& name, Slot value);

    /// Leaves it empty, so that the graph alone holds the weights.
    Graph finish() { return std::exchange(m_graph, {}); }

private:
    Graph m_graph;
};

/// The name of the module that holds this one.
inline std::string moduleAround(const std::string& name) {
    return name.substr(0, name.rfind('.'));
}

} // namespace loupe
