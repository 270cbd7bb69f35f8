#include "core/engine/attribution/vision_model.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/attribution/device_choice.h"
#include "core/engine/attribution/kept_work.h"
#include "core/engine/attribution/misfit.h"
#include "core/engine/graph/block_sums.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {
namespace {

Recipe recipeOrAdvice(const Classifier& classifier, const ModelConfig& config, const Path& weights,
                      Assumptions& assumptions) {
    try {
        return chooseRecipe(classifier, config, weights, assumptions);
    } catch (const Error& error) {
        throw error.mendedBy("--assume"); // any step of it can be given by hand
    }
}

/// Its graph may have no shapes yet, so a transformer is asked for one of the usual size.
void noteAttention(Classifier& classifier, const Recipe& recipe, const Progress& progress) {
    std::shared_ptr<const Graph> graph = classifier.graph;
    const auto mayAttend = [](const Node& node) {
        return node.calls("aten::scaled_dot_product_attention") ||
               contains(node.op.operator_name().name, "softmax");
    };
    if (std::ranges::none_of(graph->nodes, mayAttend)) {
        return;
    }
    if (!graph->shapes.contains(graph->input())) {
        const PixelSize size = recipe.crop.value_or(recipe.size);
        const Shape sides =
            classifier.fixedSize.empty() ? Shape{size.height, size.width} : classifier.fixedSize;
        graph = classifier.graphFor({1, classifier.channels, sides[0], sides[1]}, progress);
    }
    classifier.attendsOverGrid = !attentionNodes(*graph).empty() && firstAttentionOffGrid(*graph) == nullptr;
    classifier.hasPlainBlocks = !lastSumsOfBlocks(*graph).empty();
}

VisionModel loadOnDevice(const Path& path, ModelOptions options, Device device, const Progress& progress) {
    options.device = device;
    const Checkpoint checkpoint = openCheckpoint(path, progress);
    refuseOtherWeights(checkpoint);
    return blaming(checkpoint.path, [&] {
        Assumptions assumptions(options.overrides);
        for (const auto& [name, proposal] : options.measured) {
            assumptions.state(name, proposal);
        }
        const ModelConfig config = readModelConfig(checkpoint, assumptions);
        Classifier classifier = buildClassifier(checkpoint, config, options, assumptions, progress);
        classifier.hasBatchNorms = hasBatchNorms(*classifier.graph);
        const Recipe recipe = recipeOrAdvice(classifier, config, checkpoint.path, assumptions);
        noteAttention(classifier, recipe, progress);
        ModelFacts facts{.classifier = classifier,
                         .layers = classifier.graph->layers,
                         .recipe = recipe,
                         .labels = chooseLabels(classifier, config, assumptions),
                         .warnings = checkpoint.warnings,
                         .files = config.files,
                         .isCudaAvailable = cudaAvailable()};
        assumptions.refuseUnusedOverrides();
        facts.assumptions = assumptions.all();
        append(facts.warnings, classifier.warnings);
        append(facts.files, checkpoint.files);
        if (assumptions.isOverridden("labels")) {
            facts.files.emplace_back(options.overrides.at("labels"));
        }
        return VisionModel{classifier, std::move(facts), std::make_shared<KeptWork>()};
    });
}

} // namespace

VisionModel loadVisionModel(const Path& path, const ModelOptions& options, const Progress& progress) {
    if (options.device != Device::Auto || !cudaAvailable()) {
        return loadOnDevice(path, options, options.device, progress);
    }
    return onBetterDevice(
        loadOnDevice(path, options, Device::Cpu, progress), options.expectedRuns,
        [&] { return loadOnDevice(path, options, Device::Cuda, progress); }, progress);
}

} // namespace loupe
