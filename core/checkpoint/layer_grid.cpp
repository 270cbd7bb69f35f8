#include "core/checkpoint/layer_grid.h"

#include "core/base/name_filter.h"

#include <set>

namespace loupe {
namespace {

struct PlaceInStack {
    std::string stack;
    std::int64_t layer;
    std::string module;
};

std::optional<PlaceInStack> placeInStack(const std::string& name) {
    constexpr std::int64_t kMostLayers = 1000;
    static const NameFilter kStack(
        R"((?:^|[./])(?:layers?|(?:en|de)coder|h|blocks?|blk|\w+_blocks|resblocks)\.\d+\.(?=.))");
    static const NameFilter kUpToLayer(
        R"(^(.*?[./])??(layers?|(?:en|de)coder|h|blocks?|blk|\w+_blocks|resblocks)\.(?=\d+\.))");
    static const NameFilter kExpert(R"((?<=experts[.])\d+|(?<=\[)\d+(?=\]$))");
    static const NameFilter kWeight(R"(\.weight(?=$|\[))");
    if (!kStack.matches(name)) {
        return std::nullopt;
    }
    const std::string rest = kUpToLayer.replaced(name, "");
    const std::int64_t layer = parseInteger(rest.substr(0, rest.find('.'))).value_or(kMostLayers);
    if (layer >= kMostLayers) {
        return std::nullopt;
    }
    return PlaceInStack{name.substr(0, name.size() - rest.size()), layer,
                        kWeight.replaced(kExpert.replaced(rest.substr(rest.find('.') + 1), "*"), "")};
}

/// Attention before the feed-forward part, and Q, K and V in that order, whatever the file's.
auto orderInLayer(const std::string& module) {
    static const std::array kKinds{NameFilter("(?i)norm|(^|\\.)ln"),
                                   NameFilter("(^|[._])(q|query|qkv|c_attn)($|[._])"),
                                   NameFilter("(^|[._])(k|key)($|[._])"),
                                   NameFilter("(^|[._])(v|value)($|[._])"),
                                   NameFilter("(?i)att"),
                                   NameFilter("gate"),
                                   NameFilter("up|fc1|c_fc|intermediate")};
    const auto kind =
        std::ranges::find_if(kKinds, [&](const NameFilter& filter) { return filter.matches(module); }) -
        kKinds.begin();
    return std::tuple(module.ends_with("bias"), kind == 0, kind, module);
}

} // namespace

LayerGrid layerGridOf(const Diff& diff) {
    using Row = std::pair<std::string, std::string>; // the stack and the module
    std::map<Row, std::map<std::int64_t, std::int64_t>> rows;
    std::set<std::string> stacks;
    LayerGrid grid;
    std::int64_t compared = 0;
    std::int64_t placed = 0;
    for (std::int64_t index = 0; index < std::ssize(diff.changes); ++index) {
        const Change& change = diff.changes[index];
        if ((change.kind != Change::Kind::Changed && change.kind != Change::Kind::Same) ||
            change.role > TensorRole::AdapterFactor) {
            continue;
        }
        ++compared;
        if (const auto place = placeInStack(change.name())) {
            ++placed;
            stacks.insert(place->stack);
            rows[{place->stack, place->module}].emplace(place->layer, index); // the changes are ranked
            grid.layerCount = std::max(grid.layerCount, place->layer + 1);
        }
    }
    if (grid.layerCount < 2 || 2 * placed < compared || 2 * std::ssize(rows) > placed + 2) {
        return {};
    }
    std::vector<Row> order;
    for (const auto& [row, cells] : rows) {
        order.push_back(row);
    }
    std::ranges::sort(order, {}, [](const Row& row) {
        return std::tuple(!contains(row.first, "encoder"), row.first, orderInLayer(row.second));
    });
    const std::string& first = *stacks.begin();
    const std::string shared(first.begin(), std::ranges::mismatch(first, *stacks.rbegin()).in1);
    for (const Row& row : order) {
        grid.modules.push_back(
            stacks.size() == 1
                ? row.second
                : fmt::format("{}*.{}", row.first.substr(shared.find_last_of("./") + 1), row.second));
        for (std::int64_t layer = 0; layer < grid.layerCount; ++layer) {
            grid.cells.push_back(rows[row].contains(layer) ? rows[row][layer] : -1);
        }
    }
    return grid;
}

} // namespace loupe
