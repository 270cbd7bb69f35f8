#include "core/engine/attribution/vision_model.h"

#include "core/base/lists.h"
#include "core/engine/attribution/kept_work.h"
#include "core/engine/attribution/misfit.h"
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

} // namespace

VisionModel loadVisionModel(const Path& path, const ModelOptions& options, const Progress& progress) {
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
        ModelFacts facts{.classifier = classifier,
                         .layers = classifier.graph->layers,
                         .recipe = recipeOrAdvice(classifier, config, checkpoint.path, assumptions),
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

} // namespace loupe
