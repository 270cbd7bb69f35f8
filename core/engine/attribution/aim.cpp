#include "core/engine/attribution/aim.h"

#include "core/base/text.h"
#include "core/engine/attribution/runner.h"
#include "core/engine/graph/anchors.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_bilinear2d_backward.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

std::vector<double> doublesOf(const at::Tensor& tensor) {
    const at::Tensor plain = tensor.to(at::kCPU, at::kDouble).contiguous();
    return {plain.const_data_ptr<double>(), plain.const_data_ptr<double>() + plain.numel()};
}

std::vector<at::Tensor> finiteOutputsOf(const Runner& runner) {
    std::vector<at::Tensor> outputs = runner.outputsOf(runner.input());
    runner.refuseNonFinite(outputs.front());
    return outputs;
}

at::Tensor likeTensor(const std::vector<float>& like, const Runner& runner) {
    if (like.empty()) {
        throw nothingToCompareWith();
    }
    return toTensor({{1, std::ssize(like)}, like}).to(runner.input().device());
}

/// [height, width] of the input. Coarser scores are enlarged bilinearly first, as segmenters' libraries do.
at::Tensor winningClasses(const at::Tensor& logits, const at::Tensor& input) {
    const at::Tensor enlarged =
        at::upsample_bilinear2d(logits.to(at::kFloat), input.sizes().slice(2), /*align_corners=*/false)[0];
    return enlarged.size(0) == 1 ? enlarged[0].gt(0).to(at::kLong) : enlarged.argmax(0);
}

std::vector<double> sharesOfClasses(const at::Tensor& winners, std::int64_t classes) {
    return doublesOf(winners.flatten().bincount({}, classes).to(at::kDouble).div(winners.numel()));
}

at::Tensor maskOfRegion(const PixelRect& region, const at::Tensor& winners) {
    if (region.left + std::int64_t{region.size.width} > winners.size(1) ||
        region.top + std::int64_t{region.size.height} > winners.size(0)) {
        throw Error(fmt::format("the region {} passes the edge of the input, which is {} × {} pixels",
                                formatRegion(region), winners.size(1), winners.size(0)),
                    "Give X,Y,W,H in the pixels of the resized and cropped picture.");
    }
    at::Tensor mask = at::zeros_like(winners, at::kBool);
    mask.narrow(0, region.top, region.size.height).narrow(1, region.left, region.size.width).fill_(true);
    return mask;
}

void aimAtRegion(const VisionModel& model, const Runner& runner, const SaliencyOptions& options, Aim& aim) {
    const at::Tensor logits = finiteOutputsOf(runner).front();
    const at::Tensor winners = winningClasses(logits, runner.input());
    const std::vector<double> classes = doublesOf(winners);
    Found& found = aim.found;
    found.classOfPixel.assign(classes.begin(), classes.end());
    found.segments = likeliest(model.facts, sharesOfClasses(winners, model.classifier.classCount()),
                               model.facts.labels.size());
    std::erase_if(found.segments, [](const Prediction& segment) { return segment.probability == 0; });

    Target& target = aim.target;
    if (!target.index && !options.region) {
        const auto largest = std::ranges::find_if_not(found.segments, isBackground);
        target.index = (largest == found.segments.end() ? found.segments.front() : *largest).index;
    }
    at::Tensor mask =
        options.region ? maskOfRegion(*options.region, winners) : winners.eq(target.index.value());
    if (!mask.any().item<bool>()) {
        mask.fill_(true);
        aim.warnings.push_back(
            fmt::format("No pixel is taken for {}, so its scores over the whole picture are explained.",
                        inQuotes(model.facts.labels[target.index.value()])));
    }
    // The sum of the enlarged scores is a weighted sum of the coarse ones.
    target.region =
        at::upsample_bilinear2d_backward(mask.to(at::kFloat).view({1, 1, mask.size(0), mask.size(1)}),
                                         mask.sizes(), {1, 1, logits.size(2), logits.size(3)},
                                         /*align_corners=*/false);
}

void aimAtBox(const VisionModel& model, const Runner& runner, const SaliencyOptions& options, Aim& aim) {
    const Method& method = findMethod(options.method);
    if (method.isSlow && method.id != "rise" && ranksItsQueries(runner.graph())) {
        throw Error(fmt::format("the model ranks its queries anew for each picture, so {} would lose the box",
                                method.title),
                    "Use RISE, which follows a box by its overlap, or a method of one pass.");
    }
    aim.proposals =
        std::make_shared<const Proposals>(model.classifier, runner.graph(), finiteOutputsOf(runner));
    std::vector<Detection>& detections = aim.found.detections;
    detections = aim.proposals->detections(model.facts.labels);
    if (options.box >= std::ssize(detections)) {
        throw Error(fmt::format("there is no box {}", *options.box),
                    fmt::format("The boxes on this picture run from 0 to {}.", detections.size() - 1));
    }
    Target& target = aim.target;
    aim.found.box = options.box.value_or(0);
    if (target.index &&
        !options.box) { // the class's likeliest box, even if that is too unlikely to be listed
        const auto isOfClass = [&](const Detection& each) { return each.prediction.index == target.index; };
        aim.found.box = std::ranges::find_if(detections, isOfClass) - detections.begin();
        if (aim.found.box == std::ssize(detections)) {
            const auto anchor =
                aim.proposals->probabilities()[0].select(1, *target.index).argmax().item<std::int64_t>();
            detections.push_back(aim.proposals->detectionAt(anchor, *target.index, model.facts.labels));
        }
    }
    const Detection& chosen = detections[aim.found.box];
    target.step = chosen.anchor;
    target.index = target.index.value_or(chosen.prediction.index);
}

} // namespace

Aim takeAim(const VisionModel& model, const Runner& runner, const SaliencyOptions& options) {
    const Task task = model.classifier.task;
    Aim aim{{.task = task, .scoresEachAlone = model.classifier.scoresEachAlone()}};
    if (!options.target.empty()) {
        aim.target.index = findClass(model.facts.labels, options.target);
    } else if (givesValues(task)) {
        aim.target.index = 0;
    }
    if (task == Task::Embedding) {
        aim.target.like = likeTensor(options.like, runner);
    } else if (task == Task::Segmentation) {
        aimAtRegion(model, runner, options, aim);
    } else if (task == Task::Detection) {
        aimAtBox(model, runner, options, aim);
    }
    return aim;
}

std::vector<double> figuresOfClasses(const VisionModel& model, const Runner& runner,
                                     const std::vector<float>& like) {
    const ClassifierFacts& facts = model.classifier;
    const std::vector<at::Tensor> outputs = finiteOutputsOf(runner);
    if (facts.task == Task::Segmentation) {
        return sharesOfClasses(winningClasses(outputs.front(), runner.input()), facts.classCount());
    }
    if (facts.task == Task::Detection) {
        return doublesOf(Proposals(facts, runner.graph(), outputs).probabilities()[0].amax(0));
    }
    const Target target = takeAim(model, runner, {.like = like}).target;
    return doublesOf(target.probabilitiesOf(target.logitsIn(runner.graph(), outputs)));
}

} // namespace loupe
