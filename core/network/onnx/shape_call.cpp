#include "core/network/onnx/shape_call.h"

#include "core/base/text.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

#include <algorithm>
#include <cmath>

namespace loupe {

KnownValue KnownValue::of(const StoredTensor& constant) {
    KnownValue value{constant.shape, std::nullopt, !isFloating(constant)};
    const bool isReal = traits(constant.dtype).kind != DTypeKind::Complex;
    if (constant.elementCount() <= kMostNumbers && isReal && whyUnreadable(constant).empty()) {
        value.numbers = readReals<double>(constant);
    }
    return value;
}

KnownValue KnownValue::ofIntegers(const Shape& list) {
    return {Shape{std::ssize(list)}, std::vector<double>(list.begin(), list.end()), true};
}

bool KnownValue::hasWholeShape() const {
    return shape && std::ranges::all_of(*shape, [](std::int64_t size) { return size >= 0; });
}

const KnownValue& ShapeCall::input(std::size_t place) const {
    expect(has(place));
    return *m_inputs[place];
}

const Shape& ShapeCall::shape(std::size_t place) const {
    expect(input(place).hasWholeShape());
    return *input(place).shape;
}

Shape ShapeCall::integers(std::size_t place) const {
    constexpr double kFarthest = 1e18; // a slice "to the end" is the largest 64-bit number
    Shape list;
    for (const double number : numbers(place)) {
        expect(!std::isnan(number));
        list.push_back(static_cast<std::int64_t>(std::clamp(number, -kFarthest, kFarthest)));
    }
    return list;
}

const OnnxAttribute* ShapeCall::attribute(const std::string& name) const {
    const auto found = m_node.attributes.find(name);
    return found == m_node.attributes.end() ? nullptr : &found->second;
}

std::int64_t ShapeCall::integer(const std::string& name, std::int64_t usual) const {
    return integers(name, {usual}).at(0);
}

Shape ShapeCall::integers(const std::string& name, const Shape& usual) const {
    return attribute(name) == nullptr ? usual : attribute(name)->integers;
}

std::string ShapeCall::text(const std::string& name) const {
    return attribute(name) == nullptr ? "" : attribute(name)->texts.at(0);
}

Shape ShapeCall::listed(const std::string& name, std::size_t place, const Shape& usual) const {
    return has(place) ? integers(place) : integers(name, usual);
}

void expect(bool condition) {
    if (!condition) {
        throw std::invalid_argument("the shape cannot be told");
    }
}

std::size_t axisAmong(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    expect(axis >= -count && axis < count);
    return axis < 0 ? axis + count : axis;
}

Shape broadcastShape(const Shape& first, const Shape& second) {
    Shape shape = first.size() > second.size() ? first : second;
    const Shape& shorter = first.size() > second.size() ? second : first;
    for (auto size = shape.end() - std::ssize(shorter); const std::int64_t other : shorter) {
        expect(*size == other || *size == 1 || other == 1);
        *size = *size == 1 ? other : *size;
        ++size;
    }
    return shape;
}

KnownValue filled(Shape shape, bool isInteger, const std::function<double(const Shape&)>& at) {
    KnownValue value{std::move(shape), std::nullopt, isInteger};
    if (const std::int64_t count = elementCount(*value.shape); count <= KnownValue::kMostNumbers) {
        value.numbers.emplace();
        for (std::int64_t position = 0; position < count; ++position) {
            value.numbers->push_back(at(indexAt(position, *value.shape)));
        }
    }
    return value;
}

double numberAt(const KnownValue& value, const Shape& index) {
    const Shape& shape = value.shape.value();
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t along = shape[axis] == 1 ? 0 : index.at(index.size() - shape.size() + axis);
        expect(along >= 0 && along < shape[axis]);
        position = position * shape[axis] + along;
    }
    return value.numbers.value().at(position);
}

void ShapeRules::add(std::string_view types, const ShapeRule& rule) {
    for (const std::string_view type : split(types, " ")) {
        m_rules[type] = rule;
    }
}

void ShapeRules::addOne(std::string_view types, const std::function<KnownValue(const ShapeCall&)>& rule) {
    add(types, [rule](const ShapeCall& call) { return KnownValues{rule(call)}; });
}

const ShapeRule* ShapeRules::find(std::string_view type) const {
    constexpr std::string_view kOfRuntime = "com.microsoft.";
    const auto found = m_rules.find(type.substr(type.starts_with(kOfRuntime) ? kOfRuntime.size() : 0));
    return found == m_rules.end() ? nullptr : &found->second;
}

} // namespace loupe
