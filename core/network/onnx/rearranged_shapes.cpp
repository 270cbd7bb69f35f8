#include "core/base/lists.h"
#include "core/network/onnx/shape_call.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace loupe {
namespace {

/// The first input's numbers, if it has any, in a new shape. `source` turns an index into the input's.
KnownValue moved(const ShapeCall& call, Shape shape, const std::function<Shape(Shape)>& source) {
    const KnownValue& input = call.input();
    if (!input.numbers) {
        return {std::move(shape), std::nullopt, input.isInteger};
    }
    return filled(std::move(shape), input.isInteger,
                  [&](const Shape& index) { return numberAt(input, source(index)); });
}

KnownValue withShape(const ShapeCall& call, Shape shape) {
    expect(elementCount(shape) == elementCount(call.shape()));
    return {std::move(shape), call.input().numbers, call.input().isInteger};
}

Shape everyAxis(std::size_t rank) {
    Shape axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

KnownValue reshapedValue(const ShapeCall& call) {
    Shape shape = call.listed("shape", 1);
    for (std::size_t axis = 0; axis < shape.size() && call.integer("allowzero", 0) == 0; ++axis) {
        shape[axis] = shape[axis] == 0 ? call.shape().at(axis) : shape[axis];
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        expect(elementCount(shape) > 0);
        *open = elementCount(call.shape()) / elementCount(shape);
    }
    return withShape(call, shape);
}

KnownValue flattenedValue(const ShapeCall& call) {
    const Shape& shape = call.shape();
    const std::int64_t axis = call.integer("axis", 1);
    const auto middle = shape.begin() + (axis == std::ssize(shape) ? axis : axisAmong(axis, shape.size()));
    return withShape(call, {elementCount({shape.begin(), middle}), elementCount({middle, shape.end()})});
}

KnownValue squeezedValue(const ShapeCall& call) {
    constexpr std::int64_t kDropped = -1;
    Shape shape = call.shape();
    const Shape axes = call.listed("axes", 1);
    for (const std::int64_t axis : axes) {
        shape[axisAmong(axis, shape.size())] = kDropped;
    }
    std::erase(shape, axes.empty() ? 1 : kDropped);
    return withShape(call, shape);
}

KnownValue unsqueezedValue(const ShapeCall& call) {
    const Shape axes = call.listed("axes", 1);
    Shape shape(call.shape().size() + axes.size());
    for (const std::int64_t axis : axes) {
        shape[axisAmong(axis, shape.size())] = 1;
    }
    for (std::size_t next = 0; std::int64_t& size : shape) {
        size = size == 1 ? 1 : call.shape().at(next++);
    }
    return withShape(call, shape);
}

KnownValue transposedValue(const ShapeCall& call) {
    const Shape straight = everyAxis(call.shape().size());
    const Shape order = call.integers("perm", {straight.rbegin(), straight.rend()});
    expect(std::ranges::is_permutation(order, straight));
    Shape shape;
    for (const std::int64_t axis : order) {
        shape.push_back(call.shape()[axis]);
    }
    return moved(call, shape, [&](const Shape& index) {
        Shape source(index.size());
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            source[order[axis]] = index[axis];
        }
        return source;
    });
}

KnownValue joinedValue(const ShapeCall& call) {
    Shape shape = call.shape();
    const std::size_t axis = axisAmong(call.integer("axis", 0), shape.size());
    bool hasNumbers = call.input().numbers.has_value();
    for (std::size_t place = 1; place < call.inputCount(); ++place) {
        expect(call.shape(place).size() == shape.size());
        shape[axis] = checkedSum(shape[axis], call.shape(place)[axis]);
        hasNumbers = hasNumbers && call.input(place).numbers;
    }
    const auto at = [&](Shape index) {
        std::size_t place = 0;
        while (index[axis] >= call.shape(place)[axis]) {
            index[axis] -= call.shape(place++)[axis];
        }
        return numberAt(call.input(place), index);
    };
    return hasNumbers ? filled(shape, call.input().isInteger, at) : KnownValue{shape};
}

KnownValue slicedValue(const ShapeCall& call) {
    Shape shape = call.shape();
    const Shape starts = call.listed("starts", 1);
    const Shape ends = call.listed("ends", 2);
    const Shape axes = call.listed("axes", 3, everyAxis(starts.size()));
    const Shape steps = call.listed("steps", 4, Shape(starts.size(), 1));
    Shape firsts(shape.size());
    Shape strides(shape.size(), 1);
    for (std::size_t place = 0; place < axes.size(); ++place) {
        const std::size_t axis = axisAmong(axes[place], shape.size());
        const std::int64_t size = shape[axis];
        const std::int64_t step = strides[axis] = steps.at(place);
        expect(step != 0 && std::abs(step) <= std::numeric_limits<int>::max());
        const auto bounded = [&](std::int64_t at) {
            return std::clamp<std::int64_t>(at < 0 ? at + size : at, step > 0 ? 0 : -1,
                                            step > 0 ? size : size - 1);
        };
        firsts[axis] = std::max<std::int64_t>(bounded(starts.at(place)), 0);
        const std::int64_t span = (bounded(ends.at(place)) - firsts[axis]) * (step > 0 ? 1 : -1);
        shape[axis] = span <= 0 || size == 0 ? 0 : (span - 1) / std::abs(step) + 1;
    }
    return moved(call, shape, [&](Shape index) {
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            index[axis] = firsts[axis] + index[axis] * strides[axis];
        }
        return index;
    });
}

KnownValue gatheredValue(const ShapeCall& call) {
    const Shape& data = call.shape(0);
    const auto axis = static_cast<std::ptrdiff_t>(axisAmong(call.integer("axis", 0), data.size()));
    Shape shape(data.begin(), data.begin() + axis);
    append(shape, call.shape(1));
    append(shape, std::span(data).subspan(axis + 1));
    if (!call.input(1).numbers) {
        return {shape};
    }
    return moved(call, shape, [&](Shape index) {
        const auto rest = index.begin() + axis + std::ssize(call.shape(1));
        const double picked = numberAt(call.input(1), {index.begin() + axis, rest});
        expect(std::abs(picked) <= static_cast<double>(data[axis]));
        index.insert(index.erase(index.begin() + axis, rest),
                     std::llround(picked) + (picked < 0 ? data[axis] : 0));
        return index;
    });
}

KnownValue gatheredByRows(const ShapeCall& call) {
    Shape shape = call.shape(1);
    expect(!shape.empty());
    const std::int64_t used = checkedSum(shape.back(), call.integer("batch_dims", 0));
    expect(used >= 0 && used <= std::ssize(call.shape()));
    shape.pop_back();
    append(shape, std::span(call.shape()).subspan(used));
    return {shape};
}

KnownValues splitValues(const ShapeCall& call) {
    const std::size_t axis = axisAmong(call.integer("axis", 0), call.shape().size());
    const std::int64_t whole = call.shape()[axis];
    const std::int64_t count = std::ssize(call.node().outputs);
    Shape sizes = call.listed("split", 1);
    if (sizes.empty() && count > 0) {
        sizes.assign(count, (whole + count - 1) / count);
        sizes.back() = whole - sizes.front() * (count - 1);
    }
    KnownValues values;
    for (std::int64_t first = 0; const std::int64_t size : sizes) {
        Shape shape = call.shape();
        shape[axis] = size;
        values.push_back(moved(call, shape, [&](Shape index) {
            index[axis] += first;
            return index;
        }));
        first = checkedSum(first, size);
    }
    return values;
}

KnownValue tiledValue(const ShapeCall& call) {
    Shape shape = call.shape();
    const Shape repeats = call.integers(1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = checkedProduct(shape[axis], repeats.at(axis));
    }
    return moved(call, shape, [&](Shape index) {
        std::ranges::transform(index, call.shape(), index.begin(), std::modulus());
        return index;
    });
}

KnownValue paddedValue(const ShapeCall& call) {
    Shape shape = call.shape();
    const Shape pads = call.listed("pads", 1);
    const Shape axes = call.listed("axes", 3, everyAxis(shape.size()));
    for (std::size_t place = 0; place < axes.size(); ++place) {
        std::int64_t& size = shape[axisAmong(axes[place], shape.size())];
        size = checkedSum(size, checkedSum(pads.at(place), pads.at(place + axes.size())));
    }
    return {shape};
}

KnownValue resizedValue(const ShapeCall& call) {
    constexpr double kLongestSide = 1e12;
    Shape shape = call.shape();
    const Shape axes = call.integers("axes", everyAxis(shape.size()));
    const bool hasSizes = call.has(3) && call.shape(3) != Shape{0};
    const OnnxAttribute* stated = call.attribute("scales");
    const std::vector<double> numbers =
        stated != nullptr ? std::vector<double>(stated->reals.begin(), stated->reals.end())
                          : call.numbers(hasSizes ? 3 : std::min<std::size_t>(call.inputCount() - 1, 2));
    const std::string policy = call.text("keep_aspect_ratio_policy");
    expect((policy.empty() || policy == "stretch") &&
           (hasSizes || call.text("coordinate_transformation_mode") != "tf_crop_and_resize"));
    for (std::size_t place = 0; place < axes.size(); ++place) {
        std::int64_t& size = shape[axisAmong(axes[place], shape.size())];
        const double wanted =
            hasSizes ? numbers.at(place) : static_cast<float>(size) * static_cast<float>(numbers.at(place));
        expect(std::abs(wanted) < kLongestSide);
        size = static_cast<std::int64_t>(wanted);
    }
    return {shape};
}

KnownValue shuffledPixels(const ShapeCall& call) {
    const Shape& shape = call.shape();
    const std::int64_t side = call.integer("blocksize", 0);
    expect(shape.size() == 4 && side > 0);
    const std::int64_t area = checkedProduct(side, side);
    if (call.node().type == "DepthToSpace") {
        return {
            Shape{shape[0], shape[1] / area, checkedProduct(shape[2], side), checkedProduct(shape[3], side)}};
    }
    return {Shape{shape[0], checkedProduct(shape[1], area), shape[2] / side, shape[3] / side}};
}

KnownValues largestValues(const ShapeCall& call) {
    Shape shape = call.shape();
    shape[axisAmong(call.integer("axis", -1), shape.size())] = call.listed("k", 1).at(0);
    return {{shape}, {shape}};
}

} // namespace

void addRearrangedShapes(ShapeRules& rules) {
    rules.addOne("Reshape", reshapedValue);
    rules.addOne("Flatten", flattenedValue);
    rules.addOne("Squeeze", squeezedValue);
    rules.addOne("Unsqueeze", unsqueezedValue);
    rules.addOne("Transpose", transposedValue);
    rules.addOne("Concat", joinedValue);
    rules.addOne("Slice", slicedValue);
    rules.addOne("Gather", gatheredValue);
    rules.addOne("GatherND", gatheredByRows);
    rules.addOne("GatherElements", [](const ShapeCall& call) { return KnownValue{call.shape(1)}; });
    rules.addOne("Expand", [](const ShapeCall& call) {
        return moved(call, broadcastShape(call.shape(), call.integers(1)), std::identity());
    });
    rules.addOne("Tile", tiledValue);
    rules.addOne("Pad", paddedValue);
    rules.addOne("Resize Upsample", resizedValue);
    rules.addOne("DepthToSpace SpaceToDepth", shuffledPixels);
    rules.add("Split", splitValues);
    rules.add("TopK", largestValues);
}

} // namespace loupe
