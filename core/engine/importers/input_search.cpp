#include "core/engine/importers/input_search.h"

#include "core/base/text.h"
#include "core/saliency/recipe.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

namespace loupe {
namespace {

constexpr std::array<int, 17> kUsualSides{224, 32,  28,  64,  96,  128, 256, 299, 384,
                                          48,  112, 150, 160, 192, 240, 320, 512};
constexpr int kLongestSearchedSide = 2048;
constexpr std::int64_t kMostInputChannels = 16;
/// A backward pass keeps them all. ResNet-50 has 12 GiB at 2048 × 2048 pixels.
constexpr std::int64_t kMostBytesOfResults = 16LL << 30;

void refuseLargePicture(const Shape& picture) {
    const auto isOutOfRange = [](std::int64_t size) { return size < 1 || size > kMaxInputPixels; };
    if (std::ranges::any_of(picture, isOutOfRange) || picture[2] * picture[3] > kMaxInputPixels ||
        picture[1] * picture[2] * picture[3] > 4 * kMaxInputPixels) {
        throw Error(fmt::format("its input of shape {} is past the limit of 2048 × 2048 pixels",
                                formatShape(picture)),
                    "Use a smaller input.");
    }
}

at::Tensor inOwnLayout(Recorder& recorder, const ProgramInput& input) {
    at::Tensor own = recorder.input();
    if (input.layout.isBgr) {
        own = recorder.call("aten::flip", {own, Shape{1}});
    }
    if (input.layout.isChannelsLast) {
        own = recorder.call("aten::contiguous", {recorder.call("aten::permute", {own, Shape{0, 2, 3, 1}})});
    }
    const Shape shape = input.layout.shapeOf(input.picture);
    return own.sizes() == shape ? own : recorder.call("aten::reshape", {own, shape});
}

Recording recordWith(Recorder& recorder, const Program& program, const ProgramInput& input) {
    recorder.progress().report("Tracing the model");
    const at::NoGradGuard noGradients;
    std::vector<ProgramOutput> outputs = program.run(recorder, inOwnLayout(recorder, input));
    std::erase_if(outputs, [&](const ProgramOutput& output) { return !recorder.isComputed(output); });
    Recording recording{input, recorder.finish(outputs), {}, recorder.wasTraining()};
    refuseLargeResults(recording.graph);
    for (const ProgramOutput& output : outputs) {
        recording.outputs.push_back(output.value.toTensor());
    }
    return recording;
}

/// The grey or colour picture of so many values: of a size that the hints name, or else a square one.
std::optional<Shape> pictureOfLength(std::int64_t length, const InputHints& hints) {
    for (const std::int64_t channels : {1, 3}) {
        for (const PixelSize& size : hints.sizes) {
            if (channels * size.area() == length) {
                return Shape{1, channels, size.height, size.width};
            }
        }
    }
    for (const std::int64_t channels : {1, 3}) {
        const std::int64_t side =
            std::llround(std::sqrt(static_cast<double>(length) / static_cast<double>(channels)));
        if (side > 1 && side <= kLongestSearchedSide && channels * side * side == length) {
            return Shape{1, channels, side, side};
        }
    }
    return std::nullopt;
}

ProgramInput flatInput(std::int64_t length, const InputHints& hints, bool isFromKeras) {
    const std::optional<Shape> picture = pictureOfLength(length, hints);
    ProgramInput input{picture.value_or(Shape{1, 1, 1, length})};
    refuseLargePicture(input.picture);
    input.layout = {.isChannelsLast = input.picture[1] > 1 && hints.isFlatChannelsLast.value_or(isFromKeras),
                    .axes = 2,
                    .flatSize = {static_cast<int>(input.picture[3]), static_cast<int>(input.picture[2])},
                    .takesPictures = picture.has_value()};
    return input;
}

/// Sizes that are 0 stay so.
ProgramInput inputOfShape(const Shape& own, const InputHints& hints, bool isFromKeras) {
    const auto isChannels = [](std::int64_t size) { return size >= 1 && size <= 4; };
    if (own.size() == 2 && own[1] > 0) {
        return flatInput(own[1], hints, isFromKeras);
    }
    if (own.size() == 3 && isChannels(own[2]) && !isChannels(own[0])) {
        return {{1, own[2], own[0], own[1]}, {.isChannelsLast = true, .axes = 3}};
    }
    if (own.size() == 3) {
        return {{1, own[0] == 3 ? 3 : 1, own[1], own[2]}, {.axes = 3}};
    }
    if (own.size() != 4) {
        throw Error(fmt::format("the model's input has the shape {}, not that of a batch of pictures",
                                formatShape(own)),
                    "Export it with an example of shape [1, channels, height, width].");
    }
    const bool hasSidesFirst = own[1] == own[2] && own[3] > 0 && (own[1] == 0 || own[3] < own[1]);
    if (!isChannels(own[1]) && (isChannels(own[3]) || hasSidesFirst)) {
        return {{1, own[3], own[1], own[2]}, {.isChannelsLast = true}};
    }
    return {{1, own[1], own[2], own[3]}};
}

std::deque<ProgramInput> inputsToTry(const Program& program, const InputHints& hints) {
    const ProgramInput stated = program.example.empty()
                                    ? ProgramInput{{1, 0, 0, 0}}
                                    : inputOfShape(program.example, hints, program.isFromKeras);
    if (std::ranges::min(stated.picture) > 0) {
        return {stated};
    }
    std::vector<ProgramInput> likely;
    if (hints.array.size() == 2 && program.example.empty()) {
        return {flatInput(hints.array[1], hints, false)};
    }
    if (hints.array.size() == 4) {
        likely.push_back(inputOfShape(hints.array, hints, false));
    }
    for (const Shape& picture : likelyPictures(hints)) {
        likely.push_back({picture});
    }
    std::deque<ProgramInput> inputs;
    for (ProgramInput input : likely) {
        if (!program.example.empty()) {
            input.layout = stated.layout;
        }
        std::ranges::transform(
            stated.picture, input.picture, input.picture.begin(),
            [](std::int64_t fixed, std::int64_t tried) { return fixed > 0 ? fixed : tried; });
        inputs.push_back(input);
    }
    return inputs;
}

/// Narrows down the side of a square picture, by whether a linear layer got too few features or too many.
class SideRange {
public:
    bool isNarrowed() const { return m_isNarrowed; }

    bool excludes(const Shape& picture) const {
        return picture[2] == picture[3] && (picture[2] < m_least || picture[2] > m_most);
    }

    /// Without a mismatch, the picture was too small for a kernel.
    void noteFailure(const Shape& picture, const std::optional<FeatureMismatch>& mismatch) {
        m_isNarrowed = m_isNarrowed || mismatch;
        if (!m_isNarrowed || picture[2] != picture[3]) {
            return;
        }
        if (mismatch && mismatch->given > mismatch->wanted) {
            m_most = std::min(m_most, picture[2] - 1);
        } else {
            m_least = std::max(m_least, picture[2] + 1);
        }
    }

    /// People train at round sizes. None if the range is empty.
    std::optional<std::int64_t> roundest() const {
        for (const std::int64_t step : {100, 50, 32, 10, 8, 4, 2, 1}) {
            const std::int64_t first = (m_least + step - 1) / step * step;
            if (first <= m_most) {
                const std::int64_t count = (std::min(m_most, 2 * first) - first) / step;
                return first + count / 2 * step;
            }
        }
        return std::nullopt;
    }

private:
    std::int64_t m_least = 1;
    std::int64_t m_most = kLongestSearchedSide;
    bool m_isNarrowed = false;
};

} // namespace

void refuseLargeResults(const Graph& graph) {
    double bytes = 0;
    for (const auto& [slot, shape] : graph.shapes) {
        bytes += 4 * static_cast<double>(elementCount(shape));
    }
    if (bytes > kMostBytesOfResults) {
        throw Error("its layers' outputs for one picture are past the limit of " +
                        formatBytes(kMostBytesOfResults),
                    "Use a smaller input.");
    }
}

Recording recordProgram(const Program& program, const ProgramInput& input, at::Device device,
                        const Progress& progress) {
    refuseLargePicture(input.picture);
    Recorder recorder(input.picture, device, progress);
    return recordWith(recorder, program, input);
}

InputHints inputHintsOf(const Checkpoint& checkpoint, const ModelOptions& options, const Shape& statedSides) {
    InputHints hints{.array = options.likelyInput};
    const auto kernel = std::ranges::find_if(checkpoint.tensors, [](const NamedTensor& named) {
        return named.tensor->shape.size() == 4 && named.tensor->shape[0] > 1;
    });
    if (kernel != checkpoint.tensors.end() && checkpoint.format != "onnx" && statedSides.empty() &&
        kernel->tensor->shape[1] <= kMostInputChannels) {
        hints.channels = kernel->tensor->shape[1];
    }
    for (const char* name : {"crop", "resize"}) {
        const std::string size = options.overrides.contains(name) ? options.overrides.at(name) : "";
        if (const std::optional<PixelSize> given = parseSize(size.substr(size.find(':') + 1))) {
            hints.sizes.push_back(*given);
        }
    }
    if (const auto stated = statedSides.empty()
                                ? std::nullopt
                                : parseSize(fmt::format("{}x{}", statedSides[0], statedSides[1]))) {
        hints.sizes.push_back(*stated);
    }
    return hints;
}

std::vector<Shape> likelyPictures(const InputHints& hints) {
    std::vector<Shape> pictures;
    for (const PixelSize& size : hints.sizes) {
        pictures.push_back({1, hints.channels, size.height, size.width});
    }
    std::array sides = kUsualSides;
    if (hints.channels == 1) { // a grey picture is likelier to be MNIST's than CIFAR's
        std::iter_swap(std::ranges::find(sides, 28), std::ranges::find(sides, 32));
    }
    for (const int side : sides) {
        pictures.push_back({1, hints.channels, side, side});
    }
    return pictures;
}

Recording recordAtSomeSize(const Program& program, const InputHints& hints,
                           const std::function<void(const Recording&)>& check, at::Device device,
                           const Progress& progress) {
    std::deque<ProgramInput> waiting = inputsToTry(program, hints);
    const bool hasOneSize = waiting.size() == 1;
    SideRange range;
    std::optional<Error> first;
    bool knowsLength = false;
    while (!waiting.empty()) {
        ProgramInput input = waiting.front();
        input.layout.isBgr = hints.isBgr;
        refuseLargePicture(input.picture);
        Recorder recorder(input.picture, device, progress);
        try {
            Recording recording = recordWith(recorder, program, input);
            check(recording);
            return recording;
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::Other || hasOneSize) {
                throw;
            }
            first = first.value_or(
                Error(fmt::format("at {} × {} pixels, {}", input.picture[3], input.picture[2], error.cause()),
                      "No square size works. If that is the cause, assume its own with --crop HxW. " +
                          error.advice())
                    .mendedBy("--assume"));
        }
        waiting.pop_front();
        const std::optional<FeatureMismatch>& mismatch = recorder.mismatch();
        if (knowsLength) {
            continue;
        }
        if (mismatch && mismatch->isOfPixels) { // a perceptron, which may or may not flatten for itself
            const ProgramInput flat = flatInput(mismatch->wanted, hints, false);
            waiting = {flat};
            if (flat.layout.takesPictures) {
                waiting.push_front({flat.picture});
            }
            knowsLength = true;
            continue;
        }
        range.noteFailure(input.picture, mismatch);
        std::erase_if(waiting, [&](const ProgramInput& each) { return range.excludes(each.picture); });
        const std::optional<std::int64_t> side = range.roundest();
        if (waiting.empty() && range.isNarrowed() && side) {
            waiting.push_back({{1, input.picture[1], *side, *side}, input.layout});
        }
    }
    throw Error(first.value());
}

} // namespace loupe
