#include "core/base/text.h"
#include "core/engine/importers/onnx/onnx_operators.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// Of all the weights that one axis is resized with.
constexpr double kMostResizeTaps = 1 << 24;

struct ResizedAxis {
    std::int64_t axis = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
    double scale = 1;
};

struct ResizeSettings {
    std::string mode;
    std::string coordinates;
    std::string rounding;
    double cubicSlope = 0;
    bool excludesOutside = false;
    bool antialiases = false;
};

/// Upsample, and Resize in opset 10, have only a mode.
ResizeSettings resizeSettingsOf(OnnxCall& call) {
    call.ignore({"extrapolation_value"}); // of tf_crop_and_resize
    const bool isEarly = call.opset() < 11;
    ResizeSettings settings{
        .mode = call.text("mode", "nearest"),
        .coordinates = call.text("coordinate_transformation_mode", isEarly ? "asymmetric" : "half_pixel"),
        .rounding = call.text("nearest_mode", isEarly ? "early" : "round_prefer_floor"),
        .cubicSlope = call.real("cubic_coeff_a", -0.75),
        .excludesOutside = call.flag("exclude_outside"),
        .antialiases = call.flag("antialias")};
    for (const auto& [word, known] :
         {std::pair(settings.mode, "nearest linear cubic"),
          std::pair(settings.coordinates, "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners "
                                          "asymmetric tf_half_pixel_for_nn"),
          std::pair(settings.rounding, "round_prefer_floor round_prefer_ceil floor ceil early")}) {
        if (!isOneOf(word, known)) {
            throw call.unsupported("with the mode " + inQuotes(word));
        }
    }
    return settings;
}

std::vector<double> statedScales(OnnxCall& call) {
    if (const OnnxAttribute* scales = call.attribute("scales")) {
        return {scales->reals.begin(), scales->reals.end()};
    }
    return call.realsAt(call.opset() < 11 ? 1 : 2);
}

/// Those that change.
std::vector<ResizedAxis> resizedAxesOf(OnnxCall& call) {
    const Shape axes = call.integers("axes", firstAxes(call.input().dim()));
    const bool hasSizes = call.hasInput(3) && call.input(3).numel() > 0;
    const std::vector<double> stated = hasSizes ? call.realsAt(3) : statedScales(call);
    if (stated.size() != axes.size() || axes.empty()) {
        throw call.invalid("it has not one size or scale for each axis");
    }
    std::vector<ResizedAxis> resized;
    for (std::size_t each = 0; each < axes.size(); ++each) {
        const std::int64_t axis = call.axis(axes[each], call.input().dim());
        const std::int64_t from = call.input().size(axis);
        resized.push_back(
            {axis, from, 0, hasSizes ? stated[each] / static_cast<double>(from) : stated[each]});
    }
    const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
    const auto [least, most] = std::ranges::minmax(resized, {}, &ResizedAxis::scale);
    for (ResizedAxis& each : resized) {
        if (hasSizes && policy != "stretch") {
            each.scale = policy == "not_larger" ? least.scale : most.scale;
        }
        // In float32, as the runtimes do it.
        const float exact = static_cast<float>(each.scale) * static_cast<float>(each.from);
        const double length =
            hasSizes ? std::round(each.scale * static_cast<double>(each.from)) : std::floor(exact);
        if (std::isnan(length) || length < 1 || length > kLongestOnnxAxis) {
            throw call.invalid("it resizes an axis to " + formatNumber(length));
        }
        each.to = static_cast<std::int64_t>(length);
    }
    std::erase_if(resized, [](const ResizedAxis& each) { return each.from == each.to && each.scale == 1; });
    std::ranges::sort(resized, {}, &ResizedAxis::axis);
    return resized;
}

/// Where an output's place lies in the input.
double sourceCoordinate(const ResizeSettings& settings, const ResizedAxis& axis, std::int64_t index) {
    const auto place = static_cast<double>(index);
    const auto from = static_cast<double>(axis.from);
    const auto to = static_cast<double>(axis.to);
    if (settings.coordinates == "asymmetric") {
        return place / axis.scale;
    }
    if (settings.coordinates == "tf_half_pixel_for_nn") {
        return (place + 0.5) / axis.scale;
    }
    if (axis.to == 1 && isOneOf(settings.coordinates, "align_corners pytorch_half_pixel")) {
        return 0;
    }
    if (settings.coordinates == "align_corners") {
        return place * (from - 1) / (to - 1);
    }
    const double offset = settings.coordinates == "half_pixel_symmetric" ? (from - to / axis.scale) / 2 : 0;
    return offset + (place + 0.5) / axis.scale - 0.5;
}

Shape nearestPlaces(const ResizeSettings& settings, const ResizedAxis& axis) {
    const bool roundsUp = settings.rounding == "ceil" || (settings.rounding == "early" && axis.scale < 1);
    Shape places;
    for (std::int64_t index = 0; index < axis.to; ++index) {
        // Rounded to float32, so that a quotient which should be whole is.
        const double source = static_cast<float>(sourceCoordinate(settings, axis, index));
        double place = roundsUp ? std::ceil(source) : std::floor(source);
        if (settings.rounding == "round_prefer_floor") {
            place = std::ceil(source - 0.5);
        } else if (settings.rounding == "round_prefer_ceil") {
            place = std::floor(source + 0.5);
        }
        places.push_back(std::clamp<std::int64_t>(std::llround(place), 0, axis.from - 1));
    }
    return places;
}

double filterWeight(const ResizeSettings& settings, double distance) {
    if (settings.mode == "linear") {
        return std::max(1 - distance, 0.0);
    }
    const double slope = settings.cubicSlope;
    if (distance <= 1) {
        return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
    }
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * slope : 0;
}

/// Each output is a weighted sum of a few neighbours, which are gathered on an axis of their own.
at::Tensor interpolateAxis(const OnnxCall& call, const at::Tensor& tensor, const ResizeSettings& settings,
                           const ResizedAxis& axis) {
    const double narrowing = settings.antialiases ? std::min(axis.scale, 1.0) : 1;
    const double radius = std::ceil((settings.mode == "linear" ? 1 : 2) / narrowing);
    if (2 * radius * static_cast<double>(axis.to) > kMostResizeTaps) {
        throw call.invalid("its filter is too large");
    }
    const auto taps = static_cast<std::int64_t>(2 * radius);
    Shape places;
    std::vector<double> weights;
    for (std::int64_t index = 0; index < axis.to; ++index) {
        const double source = sourceCoordinate(settings, axis, index);
        const std::int64_t first = std::llround(std::floor(source) - radius) + 1;
        for (std::int64_t place = first; place < first + taps; ++place) {
            places.push_back(std::clamp<std::int64_t>(place, 0, axis.from - 1));
            const bool isLeftOut = settings.excludesOutside && places.back() != place;
            const double distance = std::abs(static_cast<double>(place) - source) * narrowing;
            weights.push_back(isLeftOut ? 0 : filterWeight(settings, distance));
        }
    }
    Shape alongAxis(tensor.dim() - axis.axis + 1, 1);
    alongAxis[0] = axis.to;
    alongAxis[1] = taps;
    const at::Tensor factors = at::tensor(weights, at::kDouble).reshape(alongAxis);
    const at::Tensor neighbours = call.aten(
        "unflatten.int", {selectPlaces(call, tensor, axis.axis, places), axis.axis, Shape{axis.to, taps}});
    const at::Tensor weighted = call.aten(
        "mul.Tensor", {neighbours, call.constant(factors.div(factors.sum(1, true)).to(at::kFloat))});
    return call.aten("sum.dim_IntList", {weighted, Shape{axis.axis + 1}});
}

/// What PyTorch exports, and computes several times as fast as the general way.
bool isAtenBilinear(const at::Tensor& input, const ResizeSettings& settings,
                    const std::vector<ResizedAxis>& axes) {
    return settings.mode == "linear" && !settings.antialiases && input.dim() == 4 && axes.size() == 2 &&
           axes[0].axis == 2 && axes[1].axis == 3 &&
           isOneOf(settings.coordinates, "half_pixel pytorch_half_pixel align_corners") &&
           std::ranges::all_of(axes, [](const ResizedAxis& each) { return each.to > each.from; });
}

at::Tensor onnxResize(OnnxCall& call) {
    const ResizeSettings settings = resizeSettingsOf(call);
    const std::vector<ResizedAxis> axes = resizedAxesOf(call);
    if (isAtenBilinear(call.input(), settings, axes)) {
        return call.aten("upsample_bilinear2d",
                         {call.input(), Shape{axes[0].to, axes[1].to},
                          settings.coordinates == "align_corners", axes[0].scale, axes[1].scale});
    }
    at::Tensor result = call.input();
    for (const ResizedAxis& axis : axes) {
        result = settings.mode == "nearest"
                     ? selectPlaces(call, result, axis.axis, nearestPlaces(settings, axis))
                     : interpolateAxis(call, result, settings, axis);
    }
    return result;
}

at::Tensor onnxGridSample(OnnxCall& call) {
    const std::map<std::string, std::int64_t> filters{
        {"linear", 0}, {"bilinear", 0}, {"nearest", 1}, {"cubic", 2}, {"bicubic", 2}};
    const std::map<std::string, std::int64_t> paddings{{"zeros", 0}, {"border", 1}, {"reflection", 2}};
    const std::string filter = call.text("mode", "linear");
    const std::string padding = call.text("padding_mode", "zeros");
    if (!filters.contains(filter) || !paddings.contains(padding)) {
        throw call.unsupported("with the mode " + inQuotes(filters.contains(filter) ? padding : filter));
    }
    return call.aten("grid_sampler", {call.input(), call.input(1), filters.at(filter), paddings.at(padding),
                                      call.flag("align_corners")});
}

} // namespace

void addOnnxResizing(OnnxOperators& operators) {
    operators.single["GridSample"] = onnxGridSample;
    operators.single["Resize"] = operators.single["Upsample"] = onnxResize;
}

} // namespace loupe
