#pragma once

#include "core/saliency/saliency_model.h"

namespace loupe {

/// What guesses are measured on.
struct FitWitnesses {
    const Picture& picture;
    /// Pictures whose folders name their classes, if there are such.
    std::size_t labelledCount = 0;
    /// None for one that cannot be read.
    std::function<std::optional<std::pair<Picture, std::int64_t>>(std::size_t)> readLabelled;
};

struct MeasuredGuesses {
    std::map<std::string, Proposal> confirmed; ///< by the names of their assumptions
    std::map<std::string, Proposal> overruled; ///< with the better values
    Fit fit;
};

/// False where the model's files state how pictures are normalised.
bool hasGuessesToMeasure(const ModelFacts& model);

/// Tries the usual normalisations, sizes and activations against the batch norms' statistics, and the
/// normalisations against the accuracy too.
MeasuredGuesses measureGuesses(const SaliencyModel& model, const FitWitnesses& witnesses,
                               const Progress& progress);

} // namespace loupe
