#include "core/engine/graph/anchors.h"

#include <algorithm>

namespace loupe {

std::vector<AnchorLevel> anchorLevels(const Shape& input, std::int64_t proposals, std::int64_t inEachCell) {
    for (const Shape& strides :
         {Shape{8, 16, 32}, Shape{8, 16, 32, 64}, Shape{4, 8, 16, 32}, Shape{16, 32}}) {
        std::vector<AnchorLevel> levels;
        std::int64_t end = 0;
        for (const std::int64_t stride : strides) {
            const std::int64_t height = (input[2] + stride - 1) / stride;
            const std::int64_t width = (input[3] + stride - 1) / stride;
            end += inEachCell * height * width;
            levels.push_back({height, width, end});
        }
        if (end == proposals) {
            return levels;
        }
    }
    return {};
}

bool ranksItsQueries(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Node& node) {
        return node.calls("aten::topk") || node.calls("aten::argsort");
    });
}

} // namespace loupe
