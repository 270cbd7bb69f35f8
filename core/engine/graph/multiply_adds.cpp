#include "core/engine/graph/multiply_adds.h"

#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/network/einsum.h"

#include <algorithm>

namespace loupe {
namespace {

class ArgumentShapes {
public:
    ArgumentShapes(const std::vector<Argument>& arguments, const std::map<Slot, Shape>& shapes)
        : m_arguments(arguments), m_shapes(shapes) {}

    const c10::IValue& constant(std::size_t place) const {
        return std::get<c10::IValue>(m_arguments.at(place));
    }

    Shape at(std::size_t place) const {
        const auto* slot = std::get_if<Slot>(&m_arguments.at(place));
        return slot != nullptr ? m_shapes.at(*slot) : constant(place).toTensor().sizes().vec();
    }

    std::vector<Shape> listAt(std::size_t place) const {
        const auto* list = std::get_if<SlotList>(&m_arguments.at(place));
        std::vector<Shape> shapes;
        for (const c10::IValue& item : (list != nullptr ? list->constants : constant(place)).toListRef()) {
            shapes.push_back(item.toTensor().defined() ? item.toTensor().sizes().vec() : Shape());
        }
        for (const auto& [index, slot] : list != nullptr ? list->places : decltype(list->places)()) {
            shapes[index] = m_shapes.at(slot);
        }
        return shapes;
    }

private:
    const std::vector<Argument>& m_arguments;
    const std::map<Slot, Shape>& m_shapes;
};

bool isAnyOf(std::string_view op, std::string_view names) {
    return isOneOf(op.substr(op.rfind(':') + 1), names);
}

std::int64_t afterFirstSize(const Shape& shape) {
    return elementCount({shape.begin() + 1, shape.end()});
}

std::int64_t macsOfRecurrence(const ArgumentShapes& shapes) {
    const Shape input = shapes.at(0);
    std::int64_t perStep = 0;
    for (const Shape& weight : shapes.listAt(2)) {
        perStep += weight.size() == 2 ? elementCount(weight) : 0;
    }
    return checkedProduct(elementCount({input.begin(), input.end() - 1}), perStep);
}

} // namespace

std::int64_t multiplyAddsOf(const std::string& op, const std::vector<Argument>& arguments,
                            const Shape& result, const std::map<Slot, Shape>& shapes) {
    constexpr std::size_t kTransposedFlag = 6;
    const ArgumentShapes given(arguments, shapes);
    const bool isGeneral = isAnyOf(op, "convolution _convolution");
    if (contains(op, "conv_transpose") || (isGeneral && given.constant(kTransposedFlag).toBool())) {
        return checkedProduct(elementCount(given.at(0)), afterFirstSize(given.at(1)));
    }
    if (isGeneral || isAnyOf(op, "conv1d conv2d conv3d _convolution_mode")) {
        return checkedProduct(elementCount(result), afterFirstSize(given.at(1)));
    }
    if (isAnyOf(op, "linear matmul mm bmm mv dot linalg_matmul")) {
        return checkedProduct(elementCount(result), given.at(0).back());
    }
    if (isAnyOf(op, "addmm baddbmm addmv")) {
        return checkedProduct(elementCount(result), given.at(1).back());
    }
    if (contains(op, "scaled_dot_product")) {
        const std::int64_t keys = given.at(1).end()[-2];
        return checkedProduct(keys, elementCount(given.at(0)) + elementCount(result));
    }
    if (op == "aten::einsum") {
        return einsumOf(given.constant(0).toStringRef(), given.listAt(1))
            .value_or(Einsum{.macs = kUnknownSize})
            .macs;
    }
    if (isAnyOf(op, "lstm gru rnn_tanh rnn_relu")) {
        return macsOfRecurrence(given);
    }
    if (isAnyOf(op, "lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell")) {
        return checkedProduct(elementCount(given.at(0)) / given.at(0).back(),
                              elementCount(given.at(2)) + elementCount(given.at(3)));
    }
    return isAnyOf(op, "bilinear tensordot inner addbmm linalg_multi_dot") ? kUnknownSize : 0;
}

} // namespace loupe
