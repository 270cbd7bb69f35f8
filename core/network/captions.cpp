#include "core/network/captions.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

std::string countsLine(const Network& network, const Part& part) {
    std::vector<std::string> figures;
    if (part.counts.parameters > 0) {
        figures.push_back(shortCount(part.counts.parameters) + " params");
    }
    if (part.counts.macs > 0 && network.hasGraph()) {
        figures.push_back(shortMacs(part.counts) + " MACs");
    }
    return fmt::format("{}", fmt::join(figures, " · "));
}

} // namespace

Caption captionOf(const Network& network, int place) {
    const Part& part = network.parts[place];
    const Outline::Node* node = network.nodeOf(part.main >= 0 ? part.main : place);
    if (node == nullptr || node->op.empty()) {
        const bool isBare = part.isGroup() && part.counts == Counts();
        return {printable(part.label),
                isBare ? formatCount(std::ssize(part.children), "step") : countsLine(network, part)};
    }
    Caption caption{printable(titleOf(network.outline, *node)), printable(part.label)};
    if (isWeighted(part.opKind) && part.counts.parameters > 0) {
        caption.detail += (caption.detail.empty() ? "" : " · ") + shortCount(part.counts.parameters);
    } else if (!part.isGroup() &&
               (node->layer != node->module || lowerCase(caption.detail) == lowerCase(caption.title))) {
        caption.detail.clear(); // an exporter's name for the node repeats its operator
    }
    return caption;
}

std::string shapeLabel(const Shape* shape) {
    if (shape == nullptr || shape->empty()) {
        return shape == nullptr ? "" : "scalar";
    }
    std::string label;
    for (const std::int64_t size : *shape) {
        label.append(label.empty() ? "" : "×").append(size == kUnknownSize ? "?" : std::to_string(size));
    }
    return label;
}

std::string shortCount(std::int64_t count) {
    constexpr double kRoundsUp = 999.5;
    auto scaled = static_cast<double>(count);
    std::string_view unit;
    for (const std::string_view next : {" K", " M", " G", " T", " P", " E"}) {
        if (scaled >= kRoundsUp) {
            scaled /= 1000;
            unit = next;
        }
    }
    return fmt::format("{:.3g}{}", scaled, unit);
}

std::string shortMacs(const Counts& counts) {
    if (counts.hasAllMacs) {
        return shortCount(counts.macs);
    }
    return counts.macs == 0 ? "?" : "≥ " + shortCount(counts.macs);
}

std::vector<int> findParts(const Network& network, const std::string& pattern) {
    const NameFilter filter("(?i)" + pattern);
    const NameFilter times("×");
    const auto namesWeight = [&](int weight) { return filter.matches(network.outline.weights[weight].name); };
    const auto matchesNode = [&](int part) {
        const Outline::Node* node = network.nodeOf(part);
        if (node == nullptr) {
            return false;
        }
        const std::string typedShape = times.replaced(shapeLabel(network.outputShapeOf(part)), "x");
        return filter.matches(titleOf(network.outline, *node)) || filter.matches(typedShape) ||
               std::ranges::any_of(node->weights, namesWeight);
    };
    std::vector<int> found;
    for (int part = 1; part < std::ssize(network.parts) && !pattern.empty();) {
        // All that lies in a module shares its name, and is not listed beside it.
        const bool isNamedSo =
            filter.matches(network.parts[part].name) &&
            (network.parts[part].kind != Part::Kind::Repeat || !contains(network.parts[part].label, "–"));
        if (isNamedSo || matchesNode(part)) {
            found.push_back(part);
        }
        part = isNamedSo ? network.parts[part].end : part + 1;
    }
    return found;
}

} // namespace loupe
