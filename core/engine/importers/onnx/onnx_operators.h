#pragma once

#include "core/engine/importers/onnx/onnx_call.h"

namespace loupe {

/// Each of ONNX's operators as calls of ATen's. Those that give one tensor are kept apart, as most do.
struct OnnxOperators {
    std::map<std::string, std::function<at::Tensor(OnnxCall&)>> single;
    std::map<std::string, std::function<std::vector<at::Tensor>(OnnxCall&)>> several;
};

void addOnnxElementwise(OnnxOperators& operators);
void addOnnxIndexing(OnnxOperators& operators);
void addOnnxNorms(OnnxOperators& operators);
void addOnnxProducts(OnnxOperators& operators);
void addOnnxReductions(OnnxOperators& operators);
void addOnnxResizing(OnnxOperators& operators);
void addOnnxShapes(OnnxOperators& operators);
void addOnnxWindows(OnnxOperators& operators);

/// 0, 1, 2 and so on.
Shape firstAxes(std::size_t count);

/// `pads` has every axis's start, and then every axis's end. A negative one crops.
at::Tensor padWithConstant(const OnnxCall& call, const at::Tensor& tensor, const Shape& pads, double value);

/// The tensor's entries at these places along an axis.
at::Tensor selectPlaces(const OnnxCall& call, const at::Tensor& tensor, std::int64_t axis,
                        const Shape& places);

/// The longest that an attribute or a constant may make an axis.
inline constexpr std::int64_t kLongestOnnxAxis = 1 << 24;

} // namespace loupe
