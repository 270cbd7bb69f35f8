#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/jobs/model/model_figure.h"

namespace loupe {
namespace {

bool needsLibTorch(const ModelResult& result) {
    return std::ranges::any_of(std::array{result.failure, result.model->whyNoGraph},
                               [](const std::optional<Error>& error) {
                                   return error && error->kind() == Error::Kind::NeedsLibTorch;
                               });
}

std::string countCell(std::int64_t count) {
    return count == 0 ? "–" : formatCount(count);
}

std::string macsCell(const Counts& counts) {
    return counts.hasAllMacs  ? countCell(counts.macs)
           : counts.macs == 0 ? "?"
                              : "≥ " + formatCount(counts.macs);
}

/// The columns of figures that the evidence gives.
std::vector<Tint> tintsToList(const ModelResult& result) {
    std::vector<Tint> tints;
    if (result.evidence.values) {
        tints = {Tint::Activations, Tint::Gradients, Tint::DeadUnits};
    }
    if (result.evidence.pairing) {
        tints.push_back(Tint::Difference);
    }
    if (const Tint tint = result.tint(); tint >= Tint::WeightScale && tint <= Tint::WeightChange) {
        tints.push_back(tint);
    }
    return tints;
}

/// It has the boxes of the drawing, and every member of a repeat.
void printLayerTable(const ModelResult& result) {
    const Network& network = *result.network;
    const Folding folding = foldingFor(result);
    TableRows rows{{"layer", "", "output", "parameters", "multiply-adds"}};
    std::vector<std::pair<Tint, std::vector<double>>> figures;
    for (const Tint tint : tintsToList(result)) {
        figures.emplace_back(tint, figuresOf(tint, network, result.evidence));
        rows.front().emplace_back(kTintNames.at(static_cast<std::size_t>(tint)));
    }
    std::vector<std::size_t> depths(network.parts.size());
    for (int place = 1; place < std::ssize(network.parts);) {
        const Part& part = network.parts[place];
        const Outline::Node* node = network.nodeOf(part.main >= 0 ? part.main : place);
        depths[place] = depths[part.parent] + 1;
        std::string kind = node != nullptr && !node->op.empty() ? titleOf(network.outline, *node) : "";
        if (part.kind != Part::Kind::Operation && part.kind != Part::Kind::Module) {
            kind = part.isGroup()                   ? fmt::format("× {}", part.children.size())
                   : part.kind == Part::Kind::Input ? "input"
                                                    : "output";
        }
        rows.push_back({std::string(2 * depths[place] - 2, ' ') + (part.label.empty() ? "·" : part.label),
                        kind, shapeLabel(network.outputShapeOf(place)), countCell(part.counts.parameters),
                        macsCell(part.counts)});
        for (const auto& [tint, ofParts] : figures) {
            rows.back().push_back(formatFigure(tint, ofParts[place]));
        }
        const bool isShownMember =
            network.parts[part.parent].kind == Part::Kind::Repeat &&
            network.parts[part.parent].children[folding.memberOf(part.parent)] == place;
        place = folding.isOpen(place) || isShownMember ? place + 1 : part.end;
    }
    for (std::vector<std::string>& row : rows) {
        if (!network.hasGraph()) {
            row.erase(row.begin() + 4);
            row.erase(row.begin() + 2);
        }
    }
    printTable(rows, network.hasGraph() ? "lllrrrrrrr" : "llrrr");
}

void printUnpaired(const Outline& outline, const std::vector<int>& nodes, const std::string& source) {
    constexpr std::size_t kMostListed = 10;
    TableRows rows;
    for (const int node : std::span(nodes).first(std::min(nodes.size(), kMostListed))) {
        rows.push_back({outline.nodes[node].layer, titleOf(outline, outline.nodes[node])});
    }
    if (nodes.size() > kMostListed) {
        rows.push_back({fmt::format("… and {} more, which --json lists", nodes.size() - kMostListed)});
    }
    if (!rows.empty()) {
        printLine(printable(fmt::format("Only in {}:", source)));
        printTable(rows, "ll", "  ");
    }
}

void printNetwork(const ModelResult& result) {
    const Network& network = *result.network;
    printLayerTable(result);
    const Counts& counts = network.counts();
    printLine(fmt::format(
        "\n{}: {}{}.", printable(result.model->title), formatCount(counts.parameters, "parameter"),
        network.hasGraph()
            ? fmt::format(", {} multiply-adds for one input{}",
                          counts.hasAllMacs ? formatCount(counts.macs) : macsCell(counts),
                          network.batch > 1 ? fmt::format(" of the batch of {}", network.batch) : "")
            : ""));
    if (const std::vector<Assumption> assumptions = result.assumptions(); !assumptions.empty()) {
        printLine("Change any of these with --assume NAME=VALUE:");
        printAssumptions(assumptions, "  ");
    }
    if (const auto& values = result.evidence.values; values && values->firstNonFinite) {
        printLine('\n' + nonFiniteFindingOf(result));
    }
    if (const auto& pairing = result.evidence.pairing) {
        printLine();
        printUnpaired(network.outline, pairing->onlyInA, result.request.model);
        printUnpaired(result.otherNetwork->outline, pairing->onlyInB, result.request.against);
        printLine(verdictOn(result));
    }
}

} // namespace

ExitStatus modelInTerminal(const ModelRequest& given, bool asJson) {
    ModelRequest request = given;
    request.modelOptions.mayRunScript = true; // to name it on the command line is to trust it
    request.modelOptions.mayRunPython = true;
    if (auto shape = request.modelOptions.overrides.extract("input-shape")) {
        request.inputShape = blaming("--assume", [&] { return parseInputShape(shape.mapped()); });
    }
    if (!request.output.empty()) {
        refuseOtherFigure(request.output);
    }
    const Progress progress = terminalProgress();
    const auto compute = [&] {
        ModelRequest unwritten = request;
        unwritten.output.clear();
        return run(unwritten, {}, progress);
    };
    ModelResult result = compute();
    if (needsLibTorch(result)) { // an ONNX file and plain weights are shown without it
        startEngine();
        result = compute();
    }
    if (result.failure) {
        throw Error(*result.failure);
    }
    if (!request.output.empty()) {
        result = run(request, result, progress);
    }
    printWarnings(result.warnings());
    if (const std::optional<Error>& why = result.model->whyNoGraph) {
        printWarnings({fmt::format("There is no graph, so only the modules are listed: {}. {}", why->cause(),
                                   why->advice())});
    }
    if (asJson) {
        printJson(jsonOf(result));
    } else {
        printNetwork(result);
    }
    const bool hasFault = (result.evidence.pairing && !result.agrees()) ||
                          (result.evidence.values && result.evidence.values->firstNonFinite);
    return request.check && hasFault ? CheckFoundSomething : Done;
}

} // namespace loupe
