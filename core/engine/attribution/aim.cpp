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

/// Which classes each pixel of the input is taken for.
class Masks {
public:
    /// Coarser scores are enlarged bilinearly first, as segmenters' libraries do.
    Masks(const ClassifierFacts& model, const at::Tensor& logits, const at::Tensor& input)
        : m_model(model), m_logits(at::upsample_bilinear2d(logits.to(at::kFloat), input.sizes().slice(2),
                                                           /*align_corners=*/false)[0]),
          m_winners(m_logits.size(0) == 1 ? m_logits[0].gt(0).to(at::kLong) : m_logits.argmax(0)) {}

    at::Tensor of(std::int64_t index) const {
        return m_model.masksMayOverlap ? m_logits[index].gt(0) : m_winners.eq(index);
    }

    std::vector<double> shares() const {
        const at::Tensor counts = m_model.masksMayOverlap
                                      ? m_logits.gt(0).sum({1, 2})
                                      : m_winners.flatten().bincount({}, m_model.classCount());
        return doublesOf(counts.to(at::kDouble).div(m_winners.numel()));
    }

    /// Where masks overlap, that of `onTop` shows whole.
    std::vector<std::int32_t> classOfPixel(std::optional<std::int64_t> onTop) const {
        at::Tensor classes = m_winners;
        if (m_model.masksMayOverlap) {
            classes = classes.masked_fill(m_logits.amax(0).le(0), Found::kNoClass);
        }
        if (m_model.masksMayOverlap && onTop) {
            classes = classes.masked_fill(of(*onTop), *onTop);
        }
        const std::vector<double> numbers = doublesOf(classes);
        return {numbers.begin(), numbers.end()};
    }

private:
    const ClassifierFacts& m_model;
    at::Tensor m_logits;
    at::Tensor m_winners;
};

at::Tensor maskOfRegion(const PixelRect& region, const at::Tensor& plane) {
    if (region.left + std::int64_t{region.size.width} > plane.size(1) ||
        region.top + std::int64_t{region.size.height} > plane.size(0)) {
        throw Error(fmt::format("the region {} passes the edge of the input, which is {} × {} pixels",
                                formatRegion(region), plane.size(1), plane.size(0)),
                    "Give X,Y,W,H in the pixels of the resized and cropped picture.");
    }
    at::Tensor mask = at::zeros_like(plane, at::kBool);
    mask.narrow(0, region.top, region.size.height).narrow(1, region.left, region.size.width).fill_(true);
    return mask;
}

void aimAtRegion(const VisionModel& model, const Runner& runner, const SaliencyOptions& options, Aim& aim) {
    const at::Tensor logits = finiteOutputsOf(runner).front();
    const Masks masks(model.classifier, logits, runner.input());
    Found& found = aim.found;
    found.background = backgroundOf(model.facts);
    found.segments = likeliest(model.facts, masks.shares(), model.facts.labels.size());
    std::erase_if(found.segments, [](const Prediction& segment) { return segment.probability == 0; });

    Target& target = aim.target;
    if (!target.index && !options.region) {
        const auto largest = std::ranges::find_if(
            found.segments, [&](const Prediction& each) { return each.index != found.background; });
        target.index =
            largest == found.segments.end() ? std::max<std::int64_t>(found.background, 0) : largest->index;
    }
    found.classOfPixel = masks.classOfPixel(target.index);
    at::Tensor mask =
        options.region ? maskOfRegion(*options.region, runner.input()[0][0]) : masks.of(target.index.value());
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
    if (losesBox(model, runner, method)) {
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

bool losesBox(const VisionModel& model, const Runner& runner, const Method& method) {
    return model.classifier.task == Task::Detection && method.isSlow && method.id != "rise" &&
           ranksItsQueries(runner.graph());
}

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
        return Masks(facts, outputs.front(), runner.input()).shares();
    }
    if (facts.task == Task::Detection) {
        return doublesOf(Proposals(facts, runner.graph(), outputs).probabilities()[0].amax(0));
    }
    const Target target = takeAim(model, runner, {.like = like}).target;
    return doublesOf(target.probabilitiesOf(target.logitsIn(runner.graph(), outputs)));
}

} // namespace loupe
