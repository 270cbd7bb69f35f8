#include "core/engine/attribution/explain.h"
#include "core/saliency/preprocess.h"

#include <fstream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace loupe;
    std::ofstream("input.onnx", std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
    try {
        const VisionModel model =
            loadVisionModel("input.onnx", {.device = Device::Cpu, .overrides = {{"task", "regression"}}});
        explain(model, preprocess(Picture({40, 30}), model.facts.recipe).values, {.method = "gradient"});
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the engine reports these as errors
    }
    return 0;
}
