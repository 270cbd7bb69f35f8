#include "core/engine/attribution/saliency_model.h"

#include "core/engine/attribution/kept_work.h"
#include "core/saliency/setup/model_config.h"

#include <algorithm>
#include <array>

namespace loupe {

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress) {
    const Checkpoint checkpoint = openCheckpoint(path, progress);
    refuseOtherWeights(checkpoint);
    return blaming(checkpoint.path, [&] {
        SaliencyModel model{.warnings = checkpoint.warnings, .kept = std::make_shared<KeptWork>()};
        Assumptions assumptions(options.overrides);
        const ModelConfig config = readModelConfig(checkpoint, assumptions);
        model.classifier = buildClassifier(checkpoint, config, options, assumptions, progress);
        model.warnings.insert(model.warnings.end(), model.classifier.warnings.begin(),
                              model.classifier.warnings.end());
        model.recipe = chooseRecipe(model.classifier, config, checkpoint.path, assumptions);
        model.labels = chooseLabels(model.classifier, config, assumptions);
        assumptions.refuseUnusedOverrides();
        model.assumptions = assumptions.all();

        model.files = config.files;
        model.files.insert(model.files.end(), checkpoint.files.begin(), checkpoint.files.end());
        if (assumptions.isOverridden("labels")) {
            model.files.emplace_back(options.overrides.at("labels"));
        }
        return model;
    });
}

bool isAboutPictures(const Assumption& assumption) {
    constexpr std::array kNames{"resize", "crop", "interpolation", "mean", "std"};
    return std::ranges::find(kNames, assumption.name) != kNames.end();
}

} // namespace loupe
