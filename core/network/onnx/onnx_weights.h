#pragma once

#include "core/checkpoint/formats/onnx_model.h"
#include "core/protocol/outline.h"

#include <unordered_map>

namespace loupe {

/// Follows a graph's constants to the nodes that use them. ONNX does not mark which were learnt, so that is
/// told from their use and their names.
class OnnxWeights {
public:
    explicit OnnxWeights(const OnnxGraph& graph);

    /// For a node that is not shown: its outputs are made of what it reads.
    void passOn(const OnnxNode& node, const std::vector<std::string>& reads);
    /// Whether one of a node's inputs is a weight, and not a setting such as a shape or a bound.
    bool isWeight(const OnnxNode& node, std::size_t input) const;
    /// Places in all(). Those of its branches and loops count as its own.
    std::vector<int> readBy(const OnnxNode& node);

    const std::vector<Outline::Weight>& all() const { return m_weights; }

private:
    struct Constant {
        std::string name;
        SharedTensor tensor;
        bool isInitializer = false;
        bool isReal = false; ///< floats, or codes that are turned into floats
        int weight = -1;     ///< its place, once a node has used it
    };

    enum class Use { Setting, Statistic, Operand, Weight, Table };

    void addConstant(const std::string& name, const SharedTensor& tensor, bool isInitializer);
    static Use useOf(const OnnxNode& node, std::size_t input);
    static bool isListed(const Constant& constant, Use use);
    bool isLearnt(const Constant& constant, Use use) const;
    /// An exporter stores a head that is tied to an embedding again, transposed. -1 if it is no such copy.
    int tableTiedTo(const StoredTensor& matrix) const;
    void take(const std::string& value, Use use, std::vector<int>& weights);
    void takeInner(const OnnxGraph& graph, std::vector<int>& weights);

    std::vector<Constant> m_constants;
    std::unordered_map<std::string, std::vector<int>> m_origins; ///< the constants that each value is made of
    std::vector<Outline::Weight> m_weights;
    std::vector<int> m_tables; ///< constants
    bool m_hasInitializers = false;
};

} // namespace loupe
