#include "core/jobs/model/opened_model.h"

#include "core/base/lists.h"
#include "core/checkpoint/model_type.h"
#include "core/generation/text_families.h"
#include "core/hub/hub.h"
#include "core/network/network_calls.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/onnx_outline.h"
#include "core/network/weights_outline.h"
#include "core/protocol/engine_model.h"
#include "core/saliency/families.h"
#include "core/saliency/preprocess.h"
#include "core/saliency/saliency_calls.h"

namespace loupe {
namespace {

/// Whether the model is at fault, and not the engine or what the user has yet to agree to.
bool isAboutModel(const Error& error) {
    using enum Error::Kind;
    return error.kind() == Other || error.kind() == Unsupported || error.kind() == NeedsOption;
}

void loadAsWhole(OpenedModel& model, const ModelOptions& options, const Progress& progress) {
    if (!options.overrides.empty() && options.module.empty()) {
        throw model.whyNoPictures.value_or(
            Error("nothing is assumed about this model, so " + inQuotes(options.overrides.begin()->first) +
                      " has no use",
                  "Leave it out. --input-shape sets the size of its input.", model.path));
    }
    const auto engine = std::make_shared<EngineModel>();
    const NetworkFacts facts = engine->load(kLoadNetwork<ModelOptions>, progress, model.path, options);
    if (facts.input.empty() && options.likelyInput.empty() && !model.vision && !model.onnx) {
        throw Error("the file does not state the shape of its input, and no usual picture fits",
                    "Give it with --input-shape, as in 1x3x224x224.")
            .mendedBy("--input-shape");
    }
    model.statedInput = facts.input.empty() ? model.usualInput() : facts.input;
    model.vision.reset();
    model.engine = engine;
    model.title = facts.title;
}

/// Saliency reads any row or matrix as a picture. Here that needs a photo to be shown.
bool takesPictures(const OpenedModel& model, const InputGiven& given) {
    const ClassifierFacts& facts = model.vision->classifier;
    if (given.isPhoto || facts.layout.axes != 4) {
        return given.isPhoto;
    }
    return given.shape.empty() || (given.shape.size() == 4 && given.shape.front() == 1);
}

void loadInEngine(OpenedModel& model, const InputGiven& given, const Progress& progress) {
    progress.report("Loading the model");
    ModelOptions options = model.options;
    options.likelyInput = given.shape;
    if (model.isText()) {
        return loadAsWhole(model, options, progress);
    }
    const bool isTraced = describesItsLayers(*model.checkpoint) || !options.module.empty();
    try {
        model.vision =
            std::make_shared<const SaliencyModel>(loadSaliencyModel(model.path, options, progress));
    } catch (const Error& error) {
        if (!isAboutModel(error) || !isTraced) {
            throw;
        }
        model.whyNoPictures = error;
        return loadAsWhole(model, options, progress);
    }
    append(model.files, model.vision->files);
    if (isTraced && options.overrides.empty() && !takesPictures(model, given)) {
        return loadAsWhole(model, options, progress);
    }
    model.engine = model.vision->loaded;
    model.title = model.vision->classifier.architecture;
}

bool mayHaveGraph(const OpenedModel& model) {
    return !model.options.module.empty() || model.isText() || mayBeClassifier(*model.checkpoint);
}

Outline outlineAt(const OpenedModel& model, Shape input, const Progress& progress) {
    if (model.onnx) {
        const std::vector<OnnxInput>& inputs = model.onnx->graph.inputs;
        // The engine runs a fixed batch of pictures one at a time.
        if (model.vision && input.size() % 2 == 0 && !input.empty() &&
            inputs.front().shape.size() == input.size()) {
            input.front() = std::max<std::int64_t>(inputs.front().shape.front(), 1);
        }
        return outlineOfOnnx(model.onnx->graph, input, progress);
    }
    if (!model.engine) {
        return outlineOfWeights(*model.checkpoint);
    }
    return model.engine->call(kOutlineNetwork, progress, input.empty() ? model.usualInput() : input);
}

} // namespace

bool OpenedModel::isText() const {
    const std::string type =
        options.module.empty() && !describesItsLayers(*checkpoint) ? transformersTypeOf(path) : "";
    return findTextFamily(type) != nullptr;
}

bool OpenedModel::canRun(const InputGiven& given) const {
    return engine && (!given.isPhoto || vision || whyNoPictures || isText());
}

Shape OpenedModel::usualInput() const {
    constexpr PixelSize kUsualPicture{224, 224};
    if (!vision) {
        return statedInput;
    }
    const ClassifierFacts& facts = vision->classifier;
    return facts.layout.shapeOf(facts.fixedSize.empty()
                                    ? preprocess(Picture(kUsualPicture), vision->recipe).values.shape
                                    : Shape{1, facts.channels, facts.fixedSize[0], facts.fixedSize[1]});
}

OpenedModel listModel(const std::string& source, const Progress& progress) {
    OpenedModel model{.source = source, .title = "Weights"};
    model.path = locateModel(source, progress, model.warnings);
    model.checkpoint = std::make_shared<const Checkpoint>(openCheckpoint(model.path, progress));
    refuseOtherWeights(*model.checkpoint);
    append(model.warnings, model.checkpoint->warnings);
    model.files = model.checkpoint->files;
    return model;
}

OpenedModel withGraph(OpenedModel listed, const ModelOptions& options, const InputGiven& given,
                      const Progress& progress) {
    OpenedModel model = std::move(listed);
    model.options = options;
    if (model.checkpoint->format == "onnx" && options.module.empty()) {
        model.title = "ONNX model";
        model.onnx = blaming(model.checkpoint->path, [&] {
            OnnxModel read = readOnnxModel(model.checkpoint->path, progress);
            sortOnnxNodes(read.graph);
            return std::make_shared<const OnnxModel>(std::move(read));
        });
    } else if (!mayHaveGraph(model)) {
        model.whyNoGraph = Error("these weights do not tell how their layers are joined",
                                 "Export the model as ONNX or .pt2, and open that.", model.checkpoint->path)
                               .ofKind(Error::Kind::UnknownArchitecture);
    } else {
        try {
            loadInEngine(model, given, progress);
        } catch (const Error& error) {
            model.whyNoGraph = error.about(model.checkpoint->path);
        }
    }
    if (model.whyNoGraph && model.checkpoint->tensors.empty()) {
        throw mayHaveGraph(model) ? *model.whyNoGraph
                                  : Error("it holds neither a graph nor weights",
                                          "Check that it is the right file.", model.checkpoint->path);
    }
    return model;
}

OpenedModel madeRunnable(OpenedModel model, const InputGiven& given, const Progress& progress) {
    if (model.whyNoGraph) {
        throw Error(*model.whyNoGraph);
    }
    loadInEngine(model, given, progress);
    return model;
}

Network networkOf(const OpenedModel& model, const Shape& input, const Progress& progress) {
    return blaming(model.checkpoint->path, [&] {
        Outline outline = outlineAt(model, input, progress);
        addUnusedWeights(outline);
        return networkOf(std::move(outline));
    });
}

} // namespace loupe
