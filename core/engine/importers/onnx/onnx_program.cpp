#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/onnx/onnx_run.h"
#include "core/engine/importers/program.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/shape_inference.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rand.h>
#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::int64_t kOldestOpset = 7;
constexpr std::int64_t kNewestOpset = 29;

/// transformers' detectors take one beside the picture, to tell padding from pixels.
constexpr std::string_view kPixelMask = "pixel_mask";

const OnnxInput& pictureInputOf(const OnnxGraph& graph) {
    std::vector<const OnnxInput*> inputs;
    std::vector<std::string> names;
    for (const OnnxInput& input : graph.inputs) {
        if (input.name != kPixelMask || input.shape.size() != 3) {
            inputs.push_back(&input);
            names.push_back(input.name);
        }
    }
    if (inputs.size() != 1) {
        throw Error(fmt::format("the model takes {}{}, not one picture",
                                formatCount(std::ssize(inputs), "input"),
                                names.empty() ? "" : " (" + listNames(names, 4) + ")"),
                    "Export a model whose only input is the picture.");
    }
    const OnnxInput& input = *inputs.front();
    if (!input.dtype || (traits(*input.dtype).kind != DTypeKind::Float && input.dtype != DType::UInt8)) {
        throw Error(fmt::format("the model's input {} is neither floats nor bytes, so it is no picture",
                                inQuotes(input.name)),
                    "Saliency explains models of pictures.");
    }
    return input;
}

std::vector<ProgramOutput> namedOutputs(const OnnxModel& model, const std::vector<at::Tensor>& values) {
    std::vector<ProgramOutput> outputs;
    for (std::size_t place = 0; place < values.size(); ++place) {
        outputs.push_back({model.graph.outputs[place], values[place]});
    }
    return outputs;
}

class LoadedOnnx {
public:
    LoadedOnnx(OnnxModel model, at::Device device, const Progress& progress)
        : m_model(std::move(model)), m_input(pictureInputOf(m_model.graph)),
          m_weights(readInitializers(m_model.graph, device, progress)) {}

    const OnnxInput& input() const { return m_input; }

    std::vector<ProgramOutput> run(Recorder& recorder, const at::Tensor& input) const {
        if (bakedBatch() > 1) {
            checkSingleRun(recorder, input);
        }
        return namedOutputs(m_model, valuesFor(recorder, input));
    }

private:
    /// With three axes, the first may be the channels.
    std::int64_t bakedBatch() const {
        const bool hasBatch = m_input.shape.size() == 2 || m_input.shape.size() == 4;
        return hasBatch ? std::max<std::int64_t>(m_input.shape.front(), 1) : 1;
    }

    std::vector<at::Tensor> valuesFor(Recorder& recorder, const at::Tensor& input) const {
        OnnxValues values = m_weights;
        values[m_input.name] = input;
        for (const OnnxInput& mask : m_model.graph.inputs) {
            if (mask.name != m_input.name) {
                const Shape shape{input.size(0), mask.shape[1] > 0 ? mask.shape[1] : input.size(-2),
                                  mask.shape[2] > 0 ? mask.shape[2] : input.size(-1)};
                const bool isFloat = mask.dtype && traits(*mask.dtype).kind == DTypeKind::Float;
                values[mask.name] = at::ones(shape, input.options().dtype(isFloat ? at::kFloat : at::kLong));
            }
        }
        return runOnnxModel(m_model, std::move(values), input.size(0) == 1 ? bakedBatch() : 1, recorder);
    }

    /// The sample is a constant to the recorder, so these runs leave nothing in the graph.
    void checkSingleRun(Recorder& recorder, const at::Tensor& input) const {
        const at::Tensor sample =
            at::rand(input.sizes(), at::detail::createCPUGenerator(0)).to(input.device());
        const std::vector<at::Tensor> ofBatch =
            valuesFor(recorder, sample.repeat_interleave(bakedBatch(), 0));
        const auto agree = [](const at::Tensor& alone, const at::Tensor& together) {
            return alone.dim() > 0 && together.dim() > 0 &&
                   alone.sizes() == together.narrow(0, 0, 1).sizes() &&
                   alone.sub(together.narrow(0, 0, 1)).abs().max().item<double>() <=
                       1e-3 * together.abs().max().item<double>();
        };
        std::string why;
        try {
            if (std::ranges::equal(valuesFor(recorder, sample), ofBatch, agree)) {
                return;
            }
        } catch (const Error& error) {
            why = ": " + error.cause();
        }
        throw Error(
            fmt::format("it was exported for batches of {}, and does not give the same for one picture{}",
                        bakedBatch(), why),
            "Export it with a batch of 1, or with a dynamic batch size.")
            .ofKind(Error::Kind::Unsupported);
    }

    OnnxModel m_model;
    OnnxInput m_input;
    OnnxValues m_weights;
};

OnnxModel readRunnableOnnx(const Path& path, const Progress& progress) {
    OnnxModel model = readOnnxModel(path, progress);
    if (model.opset < kOldestOpset || model.opset > kNewestOpset) {
        throw Error(fmt::format("it is of opset {}, and those from {} to {} can be run", model.opset,
                                kOldestOpset, kNewestOpset),
                    "Convert it with onnx.version_converter, or export it again.")
            .ofKind(Error::Kind::Unsupported);
    }
    sortOnnxNodes(model.graph);
    return model;
}

} // namespace

AnyInputProgram readAnyOnnxProgram(const Checkpoint& checkpoint, at::Device device,
                                   const Progress& progress) {
    const auto model = std::make_shared<const OnnxModel>(readRunnableOnnx(checkpoint.path, progress));
    refuseUnknownOperators(neededNodes(model->graph), model->opset);
    const auto record = [model, device, weights = readInitializers(model->graph, device, progress)](
                            const Shape& first, const Progress& recording) {
        const std::vector<std::optional<Shape>> shapes = onnxInputShapes(model->graph, first);
        ExampleTensors examples;
        for (const OnnxInput& input : model->graph.inputs) {
            addExample(examples, input.name, shapes[examples.size()].value_or(Shape()),
                       computingTypeOf(input.dtype.value_or(DType::Float32)), device);
        }
        Recorder recorder(examples, recording);
        OnnxValues values = weights;
        values.insert(examples.begin(), examples.end());
        return recorder.finish(namedOutputs(*model, runOnnxModel(*model, std::move(values), 1, recorder)));
    };
    return {"ONNX model", {}, record};
}

Program readOnnxProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress) {
    OnnxModel model = readRunnableOnnx(checkpoint.path, progress);
    pictureInputOf(model.graph); // a text model is told so, and not of its first odd operator
    refuseUnknownOperators(neededNodes(model.graph), model.opset);
    const bool isFromKeras = contains(model.producer, "tf2onnx") || contains(model.producer, "keras");
    const auto loaded = std::make_shared<const LoadedOnnx>(std::move(model), device, progress);
    const Shape& shape = loaded->input().shape;
    return {
        .title = "ONNX model",
        .run = [loaded](Recorder& recorder, const at::Tensor& input) { return loaded->run(recorder, input); },
        .example = shape,
        .takesOtherSizes = shape.empty() || std::count(shape.begin() + 1, shape.end(), 0) > 0,
        .takesBytes = loaded->input().dtype == DType::UInt8,
        .isFromKeras = isFromKeras};
}

} // namespace loupe
