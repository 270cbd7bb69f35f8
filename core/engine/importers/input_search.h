#pragma once

#include "core/engine/importers/program.h"
#include "core/saliency/classifier_facts.h"

namespace loupe {

/// A picture as a program is given it.
struct ProgramInput {
    Shape picture; ///< [1, channels, height, width]
    InputLayout layout;
};

/// A program's run on one blank picture.
struct Recording {
    ProgramInput input;
    Graph graph;
    std::vector<at::Tensor> outputs; ///< in the order of the graph's
    bool wasTraining = false;
};

/// Throws if a backward pass could not keep them all.
void refuseLargeResults(const Graph& graph);

Recording recordProgram(const Program& program, const ProgramInput& input, at::Device device,
                        const Progress& progress);

/// What the user and the files say of the input, for a program that does not state it all.
struct InputHints {
    Shape array; ///< of a preprocessed input
    std::vector<PixelSize> sizes;
    std::int64_t channels = 3;
    bool isBgr = false;
    std::optional<bool> isFlatChannelsLast;
};

InputHints inputHintsOf(const Checkpoint& checkpoint, const ModelOptions& options, const Shape& statedSides);

/// Those that the hints name, and then the usual ones.
std::vector<Shape> likelyPictures(const InputHints& hints);

/// At the size that the program states, or else at one where it runs and `check` does not throw.
Recording recordAtSomeSize(const Program& program, const InputHints& hints,
                           const std::function<void(const Recording&)>& check, at::Device device,
                           const Progress& progress);

} // namespace loupe
