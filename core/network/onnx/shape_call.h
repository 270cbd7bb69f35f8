#pragma once

#include "core/checkpoint/formats/onnx_model.h"

#include <functional>
#include <unordered_map>

namespace loupe {

/// What can be told of a value without running the model.
struct KnownValue {
    /// So many are kept of a constant: enough for any list of sizes.
    static constexpr std::int64_t kMostNumbers = 256;

    std::optional<Shape> shape; ///< a size may be kUnknownSize
    std::optional<std::vector<double>> numbers;
    bool isInteger = false;

    static KnownValue of(const StoredTensor& constant);
    static KnownValue ofIntegers(const Shape& list);
    bool hasWholeShape() const;
};

/// A node, with what is known of its inputs. Asking for what is not known throws, and so does a rule that
/// finds the node invalid: its outputs are then unknown.
class ShapeCall {
public:
    ShapeCall(const OnnxNode& node, std::vector<const KnownValue*> inputs)
        : m_node(node), m_inputs(std::move(inputs)) {}

    const OnnxNode& node() const { return m_node; }
    std::size_t inputCount() const { return m_inputs.size(); }
    bool has(std::size_t input) const { return input < m_inputs.size() && m_inputs[input] != nullptr; }
    const KnownValue& input(std::size_t place = 0) const;
    /// With every size known.
    const Shape& shape(std::size_t place = 0) const;
    const std::vector<double>& numbers(std::size_t place) const { return input(place).numbers.value(); }
    Shape integers(std::size_t place) const;

    /// Null if the node has none.
    const OnnxAttribute* attribute(const std::string& name) const;
    std::int64_t integer(const std::string& name, std::int64_t usual) const;
    Shape integers(const std::string& name, const Shape& usual) const;
    std::string text(const std::string& name) const;
    /// A list that older opsets have as an attribute, and newer ones as an input.
    Shape listed(const std::string& name, std::size_t place, const Shape& usual = {}) const;

private:
    const OnnxNode& m_node;
    std::vector<const KnownValue*> m_inputs;
};

/// Gives up on a node unless the condition holds.
void expect(bool condition);
/// From the start, for an axis that may count from the end.
std::size_t axisAmong(std::int64_t axis, std::size_t rank);
Shape broadcastShape(const Shape& first, const Shape& second);
/// A value of this shape, each of whose numbers `at` gives by its index, if it is small.
KnownValue filled(Shape shape, bool isInteger, const std::function<double(const Shape&)>& at);
/// Broadcasts.
double numberAt(const KnownValue& value, const Shape& index);

using KnownValues = std::vector<KnownValue>;
using ShapeRule = std::function<KnownValues(const ShapeCall&)>;

class ShapeRules {
public:
    /// `types` are separated by spaces.
    void add(std::string_view types, const ShapeRule& rule);
    void addOne(std::string_view types, const std::function<KnownValue(const ShapeCall&)>& rule);
    /// Null for an operator that has none. Those of ONNX Runtime go without their domain.
    const ShapeRule* find(std::string_view type) const;

private:
    std::unordered_map<std::string_view, ShapeRule> m_rules;
};

void addArithmeticShapes(ShapeRules& rules);
void addLayerShapes(ShapeRules& rules);
void addRearrangedShapes(ShapeRules& rules);

} // namespace loupe
