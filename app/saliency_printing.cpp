#include "app/saliency_printing.h"

#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/saliency/saliency_picture.h"

#include <cmath>
#include <ranges>

namespace loupe {
namespace {

constexpr std::size_t kMostSummaryRows = 20;

void printFound(const SaliencyResult& result) {
    const Explanation& explanation = result.explanation;
    std::vector<std::vector<std::string>> rows;
    const bool isSegmented = explanation.task == Task::Segmentation;
    for (const auto& [index, label, figure] :
         isSegmented ? explanation.found.segments : explanation.predictions) {
        rows.push_back({formatOutput(explanation.task, figure) + (isSegmented ? " of the pixels" : ""),
                        std::to_string(index), label, ""});
    }
    if (explanation.task == Task::Detection) {
        rows.clear();
    }
    for (const Detection& detection : explanation.found.detections) {
        const auto& [index, label, probability] = detection.prediction;
        const auto [left, top, right, bottom] = result.boxInPhoto(detection.box);
        rows.push_back({formatOutput(explanation.task, probability), std::to_string(index), label,
                        fmt::format("box {}: x {} to {}, y {} to {}", rows.size(), std::lround(left),
                                    std::lround(right), std::lround(top), std::lround(bottom))});
    }
    printTable(rows, "rrll", "  ");
}

void printRowsLeftOut(std::size_t all) {
    if (all > kMostSummaryRows) {
        printLine(fmt::format("  and {} more, which --json and --report have", all - kMostSummaryRows));
    }
}

void printClassesOfFolder(const FolderTally& tally) {
    std::map<std::int64_t, std::pair<std::size_t, std::int64_t>> commonestMistake;
    for (const auto& [cell, count] : tally.confusion) {
        if (cell.first != cell.second && count > commonestMistake[cell.first].first) {
            commonestMistake[cell.first] = {count, cell.second};
        }
    }
    const std::vector<std::int64_t> classes = tally.leastAccurateFirst();
    std::vector<std::vector<std::string>> rows{{"Class", "Pictures", "Top-1", "Most often taken for"}};
    for (const std::int64_t index : classes | std::views::take(kMostSummaryRows)) {
        const ClassTally& own = tally.classes.at(index);
        const auto [count, other] = commonestMistake[index];
        rows.push_back({own.label, std::to_string(own.pictures), fmt::format("{:.1f}%", 100 * own.accuracy()),
                        count == 0 ? "" : fmt::format("{} ({})", tally.classes.at(other).label, count)});
    }
    printTable(rows, "lrrl", "  ");
    printRowsLeftOut(classes.size());
}

void printJudgedFolder(const JudgedFolder& folder) {
    printLine(printable(fmt::format("{}: {}.", folder.model, folder.tally.headline())));
    if (folder.tally.accuracy.judged > 0) {
        printClassesOfFolder(folder.tally);
    }
    if (folder.hotSpots) {
        printLine("\nHot spots, in the input's pixels:");
        for (const HotSpot& spot : folder.hotSpots->found) {
            printLine("  " + spot.describe());
        }
        printLine("  " + folder.hotSpots->describeSearch());
    }
    printLine();
}

} // namespace

void printExplanation(const SaliencyResult& result) {
    const Explanation& explanation = result.explanation;
    printLine(printable(result.request.images.front()));
    printFound(result);
    printLine(printable(fmt::format("  {}{}, in {:.2f} s", titleOfMap(explanation, result.request),
                                    explanation.layer.empty() ? "" : " at " + explanation.layer,
                                    explanation.seconds)));
    if (result.faithfulness) {
        for (const auto& [trust, text] : result.faithfulness->findings()) {
            printLine(fmt::format("  {:8}  {}", kTrustNames.at(static_cast<std::size_t>(trust)), text));
        }
    } else if (explanation.completeness) {
        printLine(fmt::format("  It adds up to {:.4g}, of the {:.4g} that the picture adds to the score",
                              explanation.completeness->sum, explanation.completeness->expected));
    }
    for (const std::string& written : {result.request.output, result.request.raw}) {
        if (!written.empty()) {
            printLine("  wrote " + printable(written));
        }
    }
    printLine();
}

void printLayers(const std::string& image, const LayerSurvey& survey) {
    std::vector<std::vector<std::string>> rows{{image, "Shape", "Min", "Max", "Mean", "Std", "Zeros", ""}};
    for (const LayerStatistics& layer : survey.layers) {
        const std::string remark = layer.name == survey.usualLayer ? "a CAM's default" : "";
        rows.push_back({layer.name, formatShape(layer.shape), formatNumber(layer.statistics.least()),
                        formatNumber(layer.statistics.most()), formatNumber(layer.statistics.mean()),
                        formatNumber(layer.statistics.deviation()),
                        fmt::format("{:.0f}%", 100 * layer.statistics.zeroShare()),
                        layer.statistics.nonFiniteCount() > 0
                            ? formatCount(layer.statistics.nonFiniteCount()) + " not finite"
                            : remark});
    }
    printTable(rows, "llrrrrrl");
    if (!survey.firstNonFinite.empty()) {
        printLine(printable("NaN or infinity first appears in " + survey.firstNonFinite + '.'));
    }
    printLine();
}

void printModel(const SaliencyModel& model, bool nothingWritten) {
    const ClassifierFacts& classifier = model.classifier;
    printLine(fmt::format("{}: {}, {}, on {}. Change any of these with --assume NAME=VALUE:",
                          printable(classifier.architecture), classifier.describeOutputs(),
                          formatCount(classifier.parameters, "parameter"), deviceName(classifier.device)));
    printAssumptions(model.assumptions, "  ");
    if (model.fit &&
        (model.fit->verdict == Fit::Verdict::Good || model.fit->verdict == Fit::Verdict::Loose)) {
        printLine("  " + model.fit->describe()); // a bad one is a warning
    }
    if (nothingWritten) {
        printLine("\nAdd -o OUT.png to save the picture with its map.");
    }
}

void printSecondOpinion(const SaliencyResult& bySecond, bool isFlipped) {
    printLine(printable(
        fmt::format("  With {}{}", bySecond.request.model, isFlipped ? " the prediction flips:" : ":")));
    printFound(bySecond);
    printLine();
}

void printRanking(const MethodRanking& ranking) {
    std::vector<std::vector<std::string>> rows{{"Method", "Deletion", "Insertion", "Difference"}};
    for (const MethodScore& score : ranking.withRandom()) {
        rows.push_back({score.methodId, fmt::format("{:.3f}", score.deletion),
                        fmt::format("{:.3f}", score.insertion), fmt::format("{:.3f}", score.merit())});
    }
    printLine(ranking.verdict());
    printTable(rows, "lrrr", "  ");
    printLine(
        "These are the areas under the curves: lower is better for deletion, and higher for insertion.\n");
}

void printSummary(const FolderResult& result) {
    printJudgedFolder(result.first);
    if (!result.second) {
        return;
    }
    printJudgedFolder(*result.second);
    const Flips flips = result.flips();
    std::vector<std::vector<std::string>> rows;
    for (const std::size_t place : flips.places | std::views::take(kMostSummaryRows)) {
        const JudgedPicture& before = result.first.pictures[place];
        rows.push_back({before.picture, before.top.label + " → " + result.second->pictures[place].top.label,
                        before.truth ? "is " + before.truth->label : ""});
    }
    printLine(flips.summary() + '.');
    printTable(rows, "lll", "  ");
    printRowsLeftOut(flips.places.size());
    printLine();
}

} // namespace loupe
