#include "core/base/text.h"
#include "core/saliency/faithfulness.h"

namespace loupe {
namespace {

/// The areas must differ by this share of the larger one.
constexpr double kClearMargin = 0.1;
constexpr double kNegligibleProbability = 0.01;
constexpr double kStillAlike = 0.7;
constexpr double kSomewhatAlike = 0.4;
constexpr double kCompleteWithin = 0.05;

const char* whatIsFollowed(Task task) {
    switch (task) {
    case Task::Regression:
        return "the value";
    case Task::Embedding:
        return "the likeness";
    case Task::Detection:
        return "the box";
    default:
        return "the class";
    }
}

TrustFinding judgeCurve(const Faithfulness& tested, bool isDeletion) {
    const ProbabilityCurve& curve = isDeletion ? tested.deletion : tested.insertion;
    const Task task = tested.task;
    const double byMap = ProbabilityCurve::areaUnder(curve.byMap);
    const double atRandom = ProbabilityCurve::areaUnder(curve.atRandom);
    const std::string act = isDeletion
                                ? "Deleting the map's strongest pixels first"
                                : fmt::format("Inserting the map's strongest pixels into a {}",
                                              tested.insertsIntoBlank ? "blank picture" : "blurred copy");
    if (std::max(std::ranges::max(curve.byMap), std::ranges::max(curve.atRandom)) < kNegligibleProbability) {
        return {Trust::Doubtful,
                act + (givesValues(task) ? " shows little, because the score hardly moves."
                                         : " shows little, because the probability stays below 1%.")};
    }
    const double without = isDeletion ? curve.byMap.back() : curve.byMap.front();
    const double with = isDeletion ? curve.byMap.front() : curve.byMap.back();
    if (without >= with) {
        return {Trust::Doubtful,
                fmt::format("{} shows little, because a picture without them has {} just as well.", act,
                            whatIsFollowed(task))};
    }
    const double gain = (isDeletion ? atRandom - byMap : byMap - atRandom) / std::max(byMap, atRandom);
    const char* lowers = givesValues(task) ? "lowers" : "removes";
    const auto finding = [&](Trust trust, const char* pace) {
        return TrustFinding{trust,
                            fmt::format("{} {} {} {} a random order does (area {:.2f} against {:.2f}).", act,
                                        isDeletion ? lowers : "brings back", whatIsFollowed(task), pace,
                                        byMap, atRandom)};
    };
    if (std::abs(gain) < kClearMargin) {
        return finding(Trust::Doubtful, "about as fast as");
    }
    return gain > 0 ? finding(Trust::Good, "faster than") : finding(Trust::Bad, "more slowly than");
}

/// Beating a random order is no merit where a far smaller region decides the class.
TrustFinding judgeDeletion(const Faithfulness& tested) {
    constexpr double kFarSmaller = 2.9;
    constexpr double kLeastGap = 0.06;
    const RivalMap* rival = tested.bestRival();
    const double byMap = decisiveShare(tested.earlyDeletion, tested.deletion.byMap);
    const double byRival = rival == nullptr ? byMap : decisiveShare(rival->earlyDeletion, rival->deletion);
    if (rival == nullptr || byMap < kFarSmaller * byRival || byMap - byRival < kLeastGap) {
        return judgeCurve(tested, /*isDeletion=*/true);
    }
    return {
        Trust::Bad,
        fmt::format("{} finds a far smaller region that matters more: deleting {:.0f}% of the pixels in its "
                    "order halves the {}, and in this map's order it takes {:.0f}%. See that map.",
                    findMethod(rival->methodId).title, 100 * byRival,
                    givesValues(tested.task) ? "scaled score" : "probability", 100 * byMap)};
}

TrustFinding judgeRandomisation(const std::vector<RandomisedStage>& stages) {
    if (stages.empty()) {
        return {Trust::Doubtful, "The model has no weights that could be randomised."};
    }
    const auto hasMap = [](const RandomisedStage& stage) { return !stage.heat.isBlank(); };
    if (!hasMap(stages.front())) {
        return {Trust::Doubtful, "With a random head the map is blank, which is no evidence either way."};
    }
    const double head = stages.front().correlation;
    const RandomisedStage& deepest = *std::find_if(stages.rbegin(), stages.rend(), hasMap);
    const double whole = deepest.correlation;
    const std::string figures = fmt::format(
        "(rank correlation {:.2f} with a random head, {:.2f} with {} random)", head, whole,
        &deepest == &stages.back() ? "all weights" : "those from " + printable(deepest.fromLayer) + " on");
    if (head > kStillAlike && whole > kSomewhatAlike) {
        return {Trust::Bad, fmt::format("The map stays alike under random weights {}, so it shows the "
                                        "picture more than what was learnt.",
                                        figures)};
    }
    if (head > kStillAlike) {
        return {
            Trust::Doubtful,
            fmt::format(
                "The map needs the learnt features but not the head {}, so it says little about this class.",
                figures)};
    }
    if (whole > kStillAlike) {
        return {Trust::Doubtful, fmt::format("An untrained model gives a similar map {}.", figures)};
    }
    return {
        Trust::Good,
        fmt::format("The map changes under random weights {}, so it depends on what was learnt.", figures)};
}

TrustFinding judgeCompleteness(const Completeness& completeness) {
    const bool holds = completeness.relativeGap() <= kCompleteWithin;
    return {holds ? Trust::Good : Trust::Doubtful,
            fmt::format("Integrated gradients add up to {:.3g} of the {:.3g} that the picture adds to the "
                        "score, a gap of {:.1f}%. {}",
                        completeness.sum, completeness.expected, 100 * completeness.relativeGap(),
                        holds ? "Their steps are fine enough." : "They need more steps on this picture.")};
}

} // namespace

std::vector<TrustFinding> Faithfulness::findings() const {
    std::vector all{judgeDeletion(*this), judgeCurve(*this, /*isDeletion=*/false),
                    judgeRandomisation(randomised)};
    const auto good = std::ranges::count(all, Trust::Good, &TrustFinding::trust);
    const auto bad = std::ranges::count(all, Trust::Bad, &TrustFinding::trust);
    TrustFinding verdict{
        Trust::Doubtful,
        "The evidence is mixed. Take this map as a hint, and compare it with another method's."};
    if (isMapBlank) {
        verdict = {Trust::Bad, "This map is blank, so it tells nothing about this prediction."};
    } else if (good == std::ssize(all)) {
        verdict = {
            Trust::Good,
            "This map is worth believing: its pixels matter to the model, and it depends on the weights."};
    } else if (bad > good || all.front().trust == Trust::Bad ||
               (all.back().trust == Trust::Bad && good < 2)) {
        verdict = {Trust::Bad, "Do not rely on this map as an account of this prediction."};
    }
    all.insert(all.begin(), verdict);
    all.push_back(completeness ? judgeCompleteness(*completeness)
                               : TrustFinding{Trust::Doubtful,
                                              "Integrated gradients cannot follow this model's boxes."});
    return all;
}

} // namespace loupe
