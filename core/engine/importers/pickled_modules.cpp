#include "core/base/text.h"
#include "core/checkpoint/roles.h"
#include "core/engine/architectures/module_calls.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/local_response.h"
#include "core/engine/importers/program.h"
#include "core/saliency/standard_modules.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kDeepestModule = 100;
constexpr int kMostModuleCalls = 100'000;

/// An attribute that is one number for every axis, or one for each.
Shape perAxis(const SavedModule& module, const char* key, std::size_t axes) {
    const Value& stated = module.value->at(key);
    return stated.isContainer() ? stated.integers() : Shape(axes, stated.integer());
}

/// Of a class such as Conv2d.
std::size_t axesOfClass(const std::string& name) {
    return name[name.size() - 2] - '0';
}

using TensorsByPlace = std::map<const StoredTensor*, at::Tensor>;

/// Does what the forward() of each standard module does.
class PickledRun {
public:
    PickledRun(const TensorsByPlace& weights, Recorder& recorder)
        : m_weights(weights), m_recorder(recorder) {}

    at::Tensor run(const SavedModule& module, const at::Tensor& input, int depth = 0) {
        if (depth > kDeepestModule || ++m_calls > kMostModuleCalls) {
            throw Error(fmt::format("its modules nest deeper than {} levels, or are more than {}",
                                    kDeepestModule, formatCount(kMostModuleCalls)),
                        "Check that it is the right file.")
                .ofKind(Error::Kind::Unsupported);
        }
        for (const char* key : {"forward", "_forward_hooks", "_forward_pre_hooks"}) {
            if (module.value->find(key) != nullptr) {
                throw notBuilt(module, " with a hook or a forward() of its own");
            }
        }
        if (depth == 0) {
            return forward(module, input, depth);
        }
        m_recorder.enter(module.path);
        at::Tensor output = forward(module, input, depth);
        m_recorder.leave(output);
        return output;
    }

private:
    static Error notBuilt(const SavedModule& module, std::string_view detail = {}) {
        return Error(fmt::format("its module {} is a {}{}, which is not run from a pickle",
                                 inQuotes(module.path), printable(module.className()), detail),
                     "Name the Python file that builds the model with --module FILE.py:EXPRESSION, or export "
                     "it "
                     "with torch.export.")
            .ofKind(Error::Kind::UnknownArchitecture);
    }

    static SavedModule childOf(const SavedModule& module, const std::string& name, const Value& child) {
        return {module.path.empty() ? name : module.path + '.' + name, &child};
    }

    at::Tensor call(std::string_view op, torch::jit::Stack arguments) const {
        return m_recorder.call("aten::" + std::string(op), std::move(arguments));
    }

    /// None where the module has none.
    c10::IValue tensor(const SavedModule& module, const char* key) const {
        const Value* stated = module.value->find(key);
        if (stated == nullptr || stated->kind == Value::Kind::None) {
            return {};
        }
        return m_weights.at(stated->tensor().get());
    }

    at::Tensor forward(const SavedModule& module, const at::Tensor& input, int depth) {
        const std::string name = module.className();
        if (isSequential(*module.value) || isOneOf(name, "DataParallel DistributedDataParallel")) {
            at::Tensor value = input;
            for (std::size_t place = 0; place < module.value->entries.size(); ++place) {
                if (const Value& child = module.value->at(place); child.kind == Value::Kind::Module) {
                    value = run(childOf(module, module.value->nameOf(place), child), value, depth + 1);
                }
            }
            return value;
        }
        if (isOneOf(name, "BasicBlock Bottleneck")) {
            return runResidualBlock(module, input, depth);
        }
        if (contains(name, "Dropout") || contains(name, "BatchNorm")) {
            if (module.number("training", 0) != 0) {
                m_recorder.noteTraining();
            }
        }
        if (contains(name, "Dropout") || name == "Identity") {
            return input;
        }
        for (const auto layer : {&PickledRun::weighted, &PickledRun::normalised, &PickledRun::pooled,
                                 &PickledRun::rearranged, &PickledRun::activated}) {
            if (at::Tensor output = (this->*layer)(module, input); output.defined()) {
                return output;
            }
        }
        throw notBuilt(module);
    }

    /// torchvision's, which a Sequential of a ResNet's children has.
    at::Tensor runResidualBlock(const SavedModule& block, const at::Tensor& input, int depth) {
        const auto part = [&](std::string_view name, const at::Tensor& value) {
            return run(childOf(block, std::string(name), block.value->at(name)), value, depth + 1);
        };
        const bool isBasic = block.className() == "BasicBlock";
        at::Tensor value = input;
        for (const std::string_view name :
             split(isBasic ? "conv1 bn1 relu conv2 bn2" : "conv1 bn1 relu conv2 bn2 relu conv3 bn3", " ")) {
            value = part(name, value);
        }
        const Value* shortcut = block.value->find("downsample");
        const bool isPlain = shortcut == nullptr || shortcut->kind == Value::Kind::None;
        return part("relu", call("add.Tensor", {value, isPlain ? input : part("downsample", input)}));
    }

    // Each of these gives an undefined tensor for a class that is not of its kind.

    at::Tensor weighted(const SavedModule& module, const at::Tensor& input) const {
        const std::string name = module.className();
        if (name == "Linear") {
            return call("linear", {input, tensor(module, "weight"), tensor(module, "bias")});
        }
        if (name == "PReLU") {
            return call("prelu", {input, tensor(module, "weight")});
        }
        if (isOneOf(name, "ConvTranspose1d ConvTranspose2d ConvTranspose3d")) {
            const std::size_t axes = axesOfClass(name);
            return call(fmt::format("conv_transpose{}d{}", axes, axes == 1 ? "" : ".input"),
                        {input, tensor(module, "weight"), tensor(module, "bias"),
                         perAxis(module, "stride", axes), perAxis(module, "padding", axes),
                         perAxis(module, "output_padding", axes), module.value->at("groups").integer(),
                         perAxis(module, "dilation", axes)});
        }
        return isOneOf(name, "Conv1d Conv2d Conv3d") ? convolved(module, input) : at::Tensor();
    }

    at::Tensor convolved(const SavedModule& module, const at::Tensor& input) const {
        const std::size_t axes = axesOfClass(module.className());
        const Value* mode = module.value->find("padding_mode");
        const bool padsWithZeros = mode == nullptr || mode->text() == "zeros";
        const Value& stated = module.value->at("padding");
        const bool isNamed = padsWithZeros && stated.kind == Value::Kind::String;
        c10::IValue padding = Shape(axes, 0);
        if (padsWithZeros) {
            padding = isNamed ? c10::IValue(stated.text()) : c10::IValue(perAxis(module, "padding", axes));
        }
        const at::Tensor padded =
            padsWithZeros
                ? input
                : call("pad", {input, module.value->at("_reversed_padding_repeated_twice").integers(),
                               mode->text()});
        return call(fmt::format("conv{}d{}", axes, isNamed ? ".padding" : ""),
                    {padded, tensor(module, "weight"), tensor(module, "bias"),
                     perAxis(module, "stride", axes), padding, perAxis(module, "dilation", axes),
                     module.value->at("groups").integer()});
    }

    at::Tensor normalised(const SavedModule& module, const at::Tensor& input) const {
        const std::string name = module.className();
        const bool isBatchNorm =
            isOneOf(name, "BatchNorm1d BatchNorm2d BatchNorm3d SyncBatchNorm FrozenBatchNorm2d");
        if (isBatchNorm || isOneOf(name, "InstanceNorm1d InstanceNorm2d")) {
            const c10::IValue mean = tensor(module, "running_mean");
            return call(isBatchNorm ? "batch_norm" : "instance_norm",
                        {input, tensor(module, "weight"), tensor(module, "bias"), mean,
                         tensor(module, "running_var"), mean.isNone(), 0.0, module.number("eps", 1e-5),
                         true});
        }
        if (name == "GroupNorm" || name == "LayerNorm") {
            const c10::IValue extent = name == "GroupNorm"
                                           ? c10::IValue(module.value->at("num_groups").integer())
                                           : c10::IValue(module.value->at("normalized_shape").integers());
            return call(name == "GroupNorm" ? "group_norm" : "layer_norm",
                        {input, extent, tensor(module, "weight"), tensor(module, "bias"),
                         module.number("eps", 1e-5)});
        }
        if (module.isTorchvisionsNormalize()) {
            const at::Tensor centred = call("sub.Tensor", {input, module.perChannel("mean")});
            return call("div.Tensor", {centred, module.perChannel("std")});
        }
        if (name == "LocalResponseNorm") {
            return localResponseNorm(m_recorder, input,
                                     {module.value->at("size").integer(), module.number("alpha", 1e-4),
                                      module.number("beta", 0.75), module.number("k", 1),
                                      /*reachesBack=*/true});
        }
        return {};
    }

    /// Those with two axes are among the calls that activated() knows.
    at::Tensor pooled(const SavedModule& module, const at::Tensor& input) const {
        const std::string name = module.className();
        const bool roundsUp = module.number("ceil_mode", 0) != 0;
        if (name == "MaxPool1d") {
            return call("max_pool1d",
                        {input, perAxis(module, "kernel_size", 1), perAxis(module, "stride", 1),
                         perAxis(module, "padding", 1), perAxis(module, "dilation", 1), roundsUp});
        }
        if (name == "AvgPool1d") {
            return call("avg_pool1d", {input, perAxis(module, "kernel_size", 1), perAxis(module, "stride", 1),
                                       perAxis(module, "padding", 1), roundsUp,
                                       module.number("count_include_pad", 1) != 0});
        }
        if (isOneOf(name, "AdaptiveAvgPool1d AdaptiveMaxPool1d")) {
            return call(contains(name, "Avg") ? "adaptive_avg_pool1d" : "adaptive_max_pool1d",
                        {input, perAxis(module, "output_size", 1)});
        }
        return isOneOf(name, "Upsample UpsamplingNearest2d UpsamplingBilinear2d") ? upsampled(module, input)
                                                                                  : at::Tensor();
    }

    at::Tensor upsampled(const SavedModule& module, const at::Tensor& input) const {
        const std::string mode = module.value->at("mode").text();
        if (!isOneOf(mode, "nearest bilinear bicubic") || module.number("recompute_scale_factor", 0) != 0) {
            throw notBuilt(module, " in the mode " + inQuotes(mode));
        }
        const Value& scale = module.value->at("scale_factor");
        const bool hasSize = scale.kind == Value::Kind::None;
        torch::jit::Stack arguments{input, hasSize ? c10::IValue(module.pair("size")) : c10::IValue()};
        if (mode != "nearest") {
            arguments.emplace_back(module.number("align_corners", 0) != 0);
        }
        if (hasSize) {
            arguments.emplace_back();
        } else {
            arguments.emplace_back(scale.isContainer() ? std::vector{scale.at(0).real(), scale.at(1).real()}
                                                       : std::vector{scale.real(), scale.real()});
        }
        return call(fmt::format("upsample_{}2d.vec", mode), std::move(arguments));
    }

    at::Tensor rearranged(const SavedModule& module, const at::Tensor& input) const {
        const std::string name = module.className();
        const Value& stated = *module.value;
        if (name == "Flatten") {
            return call("flatten.using_ints",
                        {input, stated.at("start_dim").integer(), stated.at("end_dim").integer()});
        }
        if (name == "Unflatten") {
            return call("unflatten.int",
                        {input, stated.at("dim").integer(), stated.at("unflattened_size").integers()});
        }
        if (name == "Permute") {
            return call("permute", {input, stated.at("dims").integers()});
        }
        if (name == "PixelShuffle") {
            return call("pixel_shuffle", {input, stated.at("upscale_factor").integer()});
        }
        if (name == "PixelUnshuffle") {
            return call("pixel_unshuffle", {input, stated.at("downscale_factor").integer()});
        }
        if (name == "ZeroPad2d" || name == "ConstantPad2d") {
            return call("constant_pad_nd",
                        {input, stated.at("padding").integers(), module.number("value", 0)});
        }
        const std::map<std::string, std::string> modes{
            {"ReflectionPad2d", "reflect"}, {"ReplicationPad2d", "replicate"}, {"CircularPad2d", "circular"}};
        return modes.contains(name) ? call("pad", {input, stated.at("padding").integers(), modes.at(name)})
                                    : at::Tensor();
    }

    at::Tensor activated(const SavedModule& module, const at::Tensor& input) const {
        const std::string name = module.className();
        if (isOneOf(name, "Softmax LogSoftmax Softmax2d")) {
            const double usualAxis = input.dim() == 1 || input.dim() == 3 ? 0 : 1;
            return call(name == "LogSoftmax" ? "log_softmax.int" : "softmax.int",
                        {input, static_cast<std::int64_t>(module.number("dim", usualAxis))});
        }
        if (name == "Hardtanh") {
            return call("hardtanh", {input, module.number("min_val", -1), module.number("max_val", 1)});
        }
        if (name == "Softplus") {
            return call("softplus", {input, module.number("beta", 1), module.number("threshold", 20)});
        }
        if (name == "CELU") {
            return call("celu", {input, module.number("alpha", 1)});
        }
        if (name == "LogSigmoid") {
            return call("log_sigmoid", {input});
        }
        std::optional<ModuleCall> known = callOf(module);
        if (!known) {
            return {};
        }
        known->arguments.insert(known->arguments.begin(), input);
        return m_recorder.call(known->op, std::move(known->arguments));
    }

    const TensorsByPlace& m_weights;
    Recorder& m_recorder;
    int m_calls = 0;
};

} // namespace

Program readPickledProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress) {
    const SavedModule root{"", findStandardModule(checkpoint)};
    TensorsByPlace weights;
    WeightOrigins origins;
    const std::vector<NamedTensor> tensors = listTensors(*root.value);
    for (const NamedTensor& named : tensors) {
        progress.report("Loading the weights", weights.size(), tensors.size());
        weights[named.tensor.get()] =
            inTensor(named.name, [&] { return readForComputing(*named.tensor).to(device); });
        origins.add(weights[named.tensor.get()], named, roleOf(named) == TensorRole::Weight);
    }
    return {.title = root.className(),
            .run = [root, weights, origins, arena = checkpoint.arena](Recorder& recorder,
                                                                      const at::Tensor& input) {
                recorder.nameWeights(origins);
                return std::vector<ProgramOutput>{{"", PickledRun(weights, recorder).run(root, input)}};
            }};
}

} // namespace loupe
