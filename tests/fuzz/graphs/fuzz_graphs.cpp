#include "core/network/layout/drawing.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/onnx_outline.h"

#include <fstream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace loupe;
    std::ofstream("input.onnx", std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
    try {
        OnnxGraph graph = readOnnxModel("input.onnx").graph;
        sortOnnxNodes(graph);
        const Network network = networkOf(outlineOfOnnx(graph, {}));
        drawNetwork(network, Folding::usual(network));
        drawNetwork(network, Folding::toDepth(network, 100));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
    return 0;
}
