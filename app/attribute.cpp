#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/text/attribute_job.h"

#include <cmath>
#include <numeric>

namespace loupe {
namespace {

std::string describeOutcome(const NamedTextModel& model, const Outcome& outcome) {
    const std::string name = inQuotes(model.nameOf(outcome.index));
    return std::isnan(outcome.probability) ? fmt::format("{} = {:.4g}", name, outcome.logit)
                                           : fmt::format("{} {:.1f}%", name, 100 * outcome.probability);
}

/// In the text's order. Of a long text, the strongest.
void printAttributions(const NamedTextModel& model, const AttributedText& text) {
    constexpr std::size_t kMostTokensListed = 60;
    constexpr double kLongestBar = 20;
    const std::vector<float>& values = text.attribution.attributions;
    const auto strength = [&](std::size_t place) { return std::abs(values[place]); };
    std::vector<std::size_t> places(values.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, std::greater(), strength);
    const double strongest = std::max<double>(strength(places.front()), 1e-30);
    places.resize(std::min(places.size(), kMostTokensListed));
    std::ranges::sort(places);

    const std::vector<std::string> tokens = model.readable(text.decision.tokens());
    std::vector<std::vector<std::string>> rows;
    for (const std::size_t place : places) {
        rows.push_back({std::to_string(place), inQuotes(tokens[place]), fmt::format("{:+.3f}", values[place]),
                        std::string(std::lround(kLongestBar * strength(place) / strongest),
                                    values[place] > 0 ? '+' : '-')});
    }
    printTable(rows, "rlrl", "  ");
    if (places.size() < values.size()) {
        printLine(fmt::format("  These are the strongest {} of {} tokens. --json has them all.",
                              places.size(), formatCount(std::ssize(values))));
    }
}

void printAttributed(const NamedTextModel& model, const AttributedText& text, ExplainedScore score) {
    const TokenAttribution& found = text.attribution;
    std::vector<std::string> likeliest;
    for (const Outcome& outcome : found.likeliest) {
        likeliest.push_back(describeOutcome(model, outcome));
    }
    printLine(fmt::format("Line {}: {}", text.line, fmt::join(likeliest, ", ")));
    printLine(
        fmt::format("  For (+) and against (-) {}, whose {} is {:.3f}:", describeOutcome(model, found.target),
                    kExplainedScoreNames.at(static_cast<std::size_t>(score)), found.score));
    printAttributions(model, text);
    if (text.inside) {
        std::vector<std::vector<std::string>> rows{{"Layer", "Likeliest", "Target's rank"}};
        for (const LayerReading& layer : text.inside->layers) {
            rows.push_back({std::to_string(rows.size() - 1), describeOutcome(model, layer.likeliest.front()),
                            formatCount(layer.targetRank)});
        }
        printTable(rows, "rlr", "  ");
    }
    for (const std::string& remark :
         {doubtAboutSum(found), text.trust ? text.trust->describe() : "",
          text.attentionFile.empty() ? "" : "Wrote " + printable(text.attentionFile)}) {
        if (!remark.empty()) {
            printLine("  " + remark);
        }
    }
}

} // namespace

ExitStatus attributeInTerminal(const AttributeRequest& request, bool asJson) {
    startEngine();
    bool isFirst = true;
    run(request, terminalProgress(), [&](const NamedTextModel& model, const AttributedText& text) {
        if (isFirst) {
            printWarnings(text.warnings);
        }
        if (asJson) {
            printJson(jsonOf(model, text, request.options));
        } else {
            printText(isFirst ? "" : "\n");
            printAttributed(model, text, request.options.score);
        }
        isFirst = false;
        flushOutput();
    });
    return Done;
}

} // namespace loupe
