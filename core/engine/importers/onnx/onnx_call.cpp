#include "core/engine/importers/onnx/onnx_call.h"

#include "core/base/text.h"
#include "core/engine/graph/tensors.h"

#include <fmt/format.h>

namespace loupe {

Error unsupportedOnnxNode(const OnnxNode& node, std::int64_t opset, std::string_view what,
                          std::string advice) {
    if (advice.empty()) {
        advice = "Export the model at another opset, or from PyTorch as .pt2.";
    }
    return Error(fmt::format("the node {} uses the operator {} of opset {}{}{}, which is unsupported",
                             inQuotes(node.name), inQuotes(node.type), opset, what.empty() ? "" : " ", what),
                 std::move(advice))
        .ofKind(Error::Kind::Unsupported);
}

const at::Tensor& OnnxCall::input(std::size_t place) const {
    if (!hasInput(place)) {
        throw invalid(fmt::format("it lacks its input {}", place));
    }
    return m_inputs[place];
}

std::vector<at::Tensor> OnnxCall::allInputs() const {
    std::vector<at::Tensor> all;
    for (std::size_t place = 0; place < inputCount(); ++place) {
        all.push_back(input(place));
    }
    return all;
}

c10::IValue OnnxCall::optionalInput(std::size_t place) const {
    return hasInput(place) ? c10::IValue(input(place)) : c10::IValue();
}

at::Tensor OnnxCall::valuesAt(std::size_t place, at::ScalarType type) const {
    constexpr std::int64_t kLongestList = 1 << 20;
    if (!isConstant(input(place))) {
        throw unsupported(fmt::format("with an input {} that the picture's values decide", place),
                          "Export the model without the steps that filter its results.");
    }
    if (input(place).numel() > kLongestList) {
        throw invalid(fmt::format("its input {} is too long for a list of settings", place));
    }
    return input(place).to(at::kCPU, type).contiguous();
}

Shape OnnxCall::integersAt(std::size_t place) const {
    const at::Tensor values = valuesAt(place, at::kLong);
    return {values.const_data_ptr<std::int64_t>(), values.const_data_ptr<std::int64_t>() + values.numel()};
}

std::vector<double> OnnxCall::realsAt(std::size_t place) const {
    return doublesOf(valuesAt(place, at::kDouble));
}

const OnnxAttribute* OnnxCall::attribute(const std::string& name) {
    m_read.insert(name);
    const auto found = m_node.attributes.find(name);
    return found == m_node.attributes.end() ? nullptr : &found->second;
}

std::int64_t OnnxCall::integer(const std::string& name) {
    const OnnxAttribute* stated = attribute(name);
    if (stated == nullptr || stated->integers.size() != 1) {
        throw invalid(fmt::format("its attribute {} is not one integer", inQuotes(name)));
    }
    return stated->integers.front();
}

std::int64_t OnnxCall::integer(const std::string& name, std::int64_t usual) {
    return attribute(name) == nullptr ? usual : integer(name);
}

double OnnxCall::real(const std::string& name, double usual) {
    const OnnxAttribute* stated = attribute(name);
    if (stated != nullptr && stated->reals.size() != 1) {
        throw invalid(fmt::format("its attribute {} is not one float", inQuotes(name)));
    }
    return stated == nullptr ? usual : stated->reals.front();
}

std::string OnnxCall::text(const std::string& name, const std::string& usual) {
    const OnnxAttribute* stated = attribute(name);
    return stated == nullptr || stated->texts.empty() ? usual : stated->texts.front();
}

Shape OnnxCall::integers(const std::string& name, const Shape& usual) {
    const OnnxAttribute* stated = attribute(name);
    return stated == nullptr || stated->integers.empty() ? usual : stated->integers;
}

Shape OnnxCall::integersIn(const std::string& name, std::size_t place) {
    return hasInput(place) ? integersAt(place) : integers(name);
}

std::int64_t OnnxCall::axis(std::int64_t given, std::int64_t rank) const {
    if (given < -rank || given >= rank) {
        throw invalid(fmt::format("it names axis {} of {}", given, formatCount(rank, "axis", "axes")));
    }
    return given < 0 ? given + rank : given;
}

void OnnxCall::ignore(std::initializer_list<const char*> names) {
    m_read.insert(names.begin(), names.end());
}

void OnnxCall::refuseUnreadAttributes() const {
    for (const auto& [name, attribute] : m_node.attributes) {
        if (!m_read.contains(name)) {
            throw unsupported("with the attribute " + inQuotes(name));
        }
    }
}

at::Tensor OnnxCall::aten(std::string_view op, torch::jit::Stack arguments) const {
    return m_recorder.call("aten::" + std::string(op), std::move(arguments));
}

at::Tensor OnnxCall::reshape(const at::Tensor& tensor, const Shape& shape) const {
    return tensor.sizes() == shape ? tensor : aten("reshape", {tensor, shape});
}

Error OnnxCall::unsupported(std::string_view what, std::string advice) const {
    return unsupportedOnnxNode(m_node, m_opset, what, std::move(advice));
}

Error OnnxCall::invalid(std::string_view fault) const {
    return Error(
        fmt::format("the {} node {} cannot run: {}", printable(m_node.type), inQuotes(m_node.name), fault),
        "Check the input's size, and the model with onnx.checker.");
}

} // namespace loupe
