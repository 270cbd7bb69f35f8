#include "core/model/importers/own_normalisation.h"

#include "core/base/name_filter.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// scale × input + shift, averaged over the channels.
struct AffineMap {
    double scale = 1;
    double shift = 0;
};

std::optional<double> meanOfConstant(const Argument& argument) {
    const auto* constant = std::get_if<c10::IValue>(&argument);
    if (constant != nullptr && constant->isTensor() && constant->toTensor().defined()) {
        return constant->toTensor().to(at::kDouble).mean().item<double>();
    }
    return constant != nullptr && constant->isScalar() ? std::optional(constant->toScalar().toDouble())
                                                       : std::nullopt;
}

/// False if the node does more than move samples about, or shift or scale them by a constant.
bool extendBy(const Node& node, AffineMap& map) {
    static const NameFilter kMoves(
        "^aten::(_?to|_to_copy|type_as|clone|contiguous|alias|detach|slice|select|narrow|unsqueeze|squeeze|"
        "view|reshape|"
        "permute|expand|repeat|flip|index|index_select|cat|stack|_?upsample_\\w+)$");
    const std::string& op = node.op.operator_name().name;
    if (kMoves.matches(op)) {
        return true;
    }
    const bool isCommutative = op == "aten::mul" || op == "aten::add";
    std::optional<double> constant =
        node.arguments.size() > 1 ? meanOfConstant(node.arguments[1]) : std::nullopt;
    constant = !constant && isCommutative ? meanOfConstant(node.arguments[0]) : constant;
    if (!constant || (!isCommutative && op != "aten::sub" && op != "aten::div")) {
        return false;
    }
    if (op == "aten::add" || op == "aten::sub") {
        map.shift += op == "aten::add" ? *constant : -*constant;
    } else {
        const double factor = op == "aten::mul" ? *constant : 1 / *constant;
        map = {map.scale * factor, map.shift * factor};
    }
    return true;
}

} // namespace

std::optional<double> whiteOfOwnNormalisation(const Graph& graph) {
    AffineMap map;
    Slot value = Graph::kInput;
    for (const Node& node : graph.nodes) {
        bool readsValue = false;
        forEachInput(node, [&](Slot slot) { readsValue = readsValue || slot == value; });
        if (readsValue && !extendBy(node, map)) {
            break;
        }
        value = readsValue ? node.results.front() : value;
    }
    // GoogLeNet turns one normalisation into another, which has a mean near 0 and a deviation near 2.
    const double mean = -map.shift / map.scale;
    const double deviation = 1 / map.scale;
    if (mean >= 20 || deviation >= 20) {
        return 255;
    }
    const bool isForUnitRange =
        deviation > 0 && deviation <= 1.01 && ((mean >= 0.1 && mean <= 0.9) || deviation < 0.01);
    return isForUnitRange ? std::optional(1.0) : std::nullopt;
}

} // namespace loupe
