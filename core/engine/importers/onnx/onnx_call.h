#pragma once

#include "core/checkpoint/formats/onnx_model.h"
#include "core/engine/importers/recorder.h"

#include <set>

namespace loupe {

/// One ONNX node with its inputs, as its operator sees it. It notes which attributes are read, since one that
/// is not may change the result.
class OnnxCall {
public:
    /// An input that is left out is an undefined tensor.
    OnnxCall(const OnnxNode& node, std::int64_t opset, std::vector<at::Tensor> inputs, Recorder& recorder)
        : m_node(node), m_opset(opset), m_inputs(std::move(inputs)), m_recorder(recorder) {}

    const OnnxNode& node() const { return m_node; }
    std::int64_t opset() const { return m_opset; }
    Recorder& recorder() const { return m_recorder; }

    std::size_t inputCount() const { return m_inputs.size(); }
    /// Throws if one is left out.
    std::vector<at::Tensor> allInputs() const;
    bool hasInput(std::size_t place) const { return place < m_inputs.size() && m_inputs[place].defined(); }
    const at::Tensor& input(std::size_t place = 0) const;
    /// None if it is left out.
    c10::IValue optionalInput(std::size_t place) const;
    bool isConstant(const at::Tensor& tensor) const { return !m_recorder.dependsOnInput(tensor); }
    /// These throw if the picture's values decide the input: a graph has fixed shapes.
    Shape integersAt(std::size_t place) const;
    std::vector<double> realsAt(std::size_t place) const;

    /// Null if the node has none of that name.
    const OnnxAttribute* attribute(const std::string& name);
    std::int64_t integer(const std::string& name);
    std::int64_t integer(const std::string& name, std::int64_t usual);
    bool flag(const std::string& name, bool usual = false) { return integer(name, usual ? 1 : 0) != 0; }
    double real(const std::string& name, double usual);
    std::string text(const std::string& name, const std::string& usual);
    Shape integers(const std::string& name, const Shape& usual = {});
    /// Of a list that early opsets give as an attribute and later ones as an input. Empty if it is left out.
    Shape integersIn(const std::string& name, std::size_t place);
    /// Counted from 0, for a tensor of this rank.
    std::int64_t axis(std::int64_t given, std::int64_t rank) const;
    /// For attributes that are known not to matter.
    void ignore(std::initializer_list<const char*> names);
    void refuseUnreadAttributes() const;

    /// By a name such as "add.Tensor".
    at::Tensor aten(std::string_view op, torch::jit::Stack arguments) const;
    at::Tensor reshape(const at::Tensor& tensor, const Shape& shape) const;
    /// A constant on the model's device.
    at::Tensor constant(const at::Tensor& tensor) const { return tensor.to(m_recorder.input().device()); }

    /// `what` follows the operator's name: "with the mode “cubic”".
    Error unsupported(std::string_view what, std::string advice = {}) const;
    /// For a node that breaks the specification.
    Error invalid(std::string_view fault) const;

private:
    at::Tensor valuesAt(std::size_t place, at::ScalarType type) const;

    const OnnxNode& m_node;
    std::int64_t m_opset;
    std::vector<at::Tensor> m_inputs;
    Recorder& m_recorder;
    std::set<std::string> m_read;
};

Error unsupportedOnnxNode(const OnnxNode& node, std::int64_t opset, std::string_view what,
                          std::string advice);

} // namespace loupe
