#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/formats/onnx_model.h"
#include "core/network/network.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

/// What is known of the input while the model loads.
struct InputGiven {
    Shape shape; ///< of an array, or as the user has set it
    bool isPhoto = false;
};

/// A model as far as it could be opened: with its graph, or as weights alone.
struct OpenedModel {
    std::string source;
    ModelOptions options;
    Path path;
    std::string title;
    std::shared_ptr<const Checkpoint> checkpoint;
    /// Its structure is read here. The engine loads it only to run it.
    std::shared_ptr<const OnnxModel> onnx;
    std::shared_ptr<const EngineModel> engine;
    /// The same, where it takes pictures.
    std::shared_ptr<const SaliencyModel> vision;
    Shape statedInput; ///< where it does not
    std::optional<Error> whyNoGraph;
    std::optional<Error> whyNoPictures;
    std::vector<std::string> warnings;
    std::vector<Path> files;

    bool isText() const;
    /// Whether the engine holds it in the form that this input needs.
    bool canRun(const InputGiven& given) const;
    /// In its own layout. Empty for an ONNX file, which has sizes of its own.
    Shape usualInput() const;
    InputLayout layout() const { return vision ? vision->classifier.layout : InputLayout(); }
};

/// Reads its tensors' names, and nothing more.
OpenedModel listModel(const std::string& source, const Progress& progress);

/// Finds its graph, with the engine where the file does not spell it out.
OpenedModel withGraph(OpenedModel listed, const ModelOptions& options, const InputGiven& given,
                      const Progress& progress);

/// Loads one that cannot yet run on this input into the engine. Throws if that fails.
OpenedModel madeRunnable(OpenedModel model, const InputGiven& given, const Progress& progress);

/// For a first input of this shape, or the usual one if it is empty.
Network networkOf(const OpenedModel& model, const Shape& input, const Progress& progress);

} // namespace loupe
