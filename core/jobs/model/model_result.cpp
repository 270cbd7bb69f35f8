#include "core/base/lists.h"
#include "core/jobs/model/model_job.h"
#include "core/network/captions.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

/// Those of a classifier that play no part in its structure or its values.
bool isAboutAnswers(const Assumption& assumption) {
    return isOneOf(assumption.name, "task labels output detector pixel-classes");
}

std::optional<Assumption> assumedInputShape(const ModelResult& result) {
    const Outline& outline = result.network->outline;
    const Shape* shape = outline.inputs.empty() ? nullptr : outline.shapeOf(outline.inputs.front().slot);
    const OpenedModel& model = *result.model;
    if (model.whyNoGraph && model.whyNoGraph->option() == "--input-shape") {
        return Assumption{"input-shape", "", Source::Guess, "the file does not state it"};
    }
    if (shape == nullptr || !result.request.input.empty()) {
        return std::nullopt;
    }
    const std::string value = fmt::format("{}", fmt::join(*shape, "x"));
    if (!result.request.inputShape.empty()) {
        return Assumption{"input-shape", value, Source::User, "as you set it"};
    }
    bool isOpen = model.isText() || (model.vision && model.vision->classifier.fixedSize.empty());
    if (model.onnx) {
        const Shape& stated = model.onnx->graph.inputs.front().shape;
        isOpen = !stated.empty() && std::count(stated.begin() + 1, stated.end(), 0) > 0;
    }
    return isOpen ? std::optional(
                        Assumption{"input-shape", value, Source::Guess, "the model takes other sizes too"})
                  : std::nullopt;
}

std::string howFarApart(const ModelResult& result, const ValuePair& pair) {
    const Shape* a = result.network->outline.shapeOf(pair.a);
    const Shape* b = result.otherNetwork->outline.shapeOf(pair.b);
    if (std::isfinite(pair.difference)) {
        return fmt::format("by {} of its norm", formatFigure(Tint::Difference, pair.difference));
    }
    if (a != nullptr && b != nullptr && *a != *b) {
        return fmt::format("in shape: {} against {}", shapeLabel(a), shapeLabel(b));
    }
    return std::isnan(pair.difference) ? "where one of them is NaN or infinite"
                                       : "where A's is zero or one is not finite";
}

/// The convolution before a batch norm, if the other model has no such norm.
const Outline::Node* foldedInto(const ModelResult& result, const NamedPair& pair) {
    const Network& network = *result.network;
    const Outline::Node* norm = network.nodeOf(network.producers.at(pair.values.a));
    const Outline::Node* partner =
        result.otherNetwork->nodeOf(result.otherNetwork->producers.at(pair.values.b));
    const bool isFolded = norm != nullptr && partner != nullptr && isBatchNorm(*norm) &&
                          !isBatchNorm(*partner) && !norm->inputs.empty();
    return isFolded ? network.nodeOf(network.producers.at(norm->inputs.front())) : nullptr;
}

/// After a space. Empty if they have none, or have not been read.
std::string faultInWeightsOf(const ModelResult& result, const Outline::Node& node) {
    for (const Finding& finding : findingsOf(result, node)) {
        if (finding.isError) {
            return fmt::format(" In {}: {}", inQuotes(finding.tensor), printable(finding.message));
        }
    }
    return {};
}

/// Too many of their layers have no partner for one to be a changed copy of the other.
bool areUnrelated(const Pairing& pairing) {
    constexpr std::size_t kFewLayers = 10;
    const std::size_t alone = pairing.onlyInA.size() + pairing.onlyInB.size();
    return pairing.firstDifference() != nullptr && alone > std::max(kFewLayers, pairing.layers.size());
}

} // namespace

Tint ModelResult::tint() const {
    if (request.tint || !other) {
        return request.tint.value_or(request.input.empty() ? Tint::Kind : Tint::Activations);
    }
    return model->whyNoGraph || other->whyNoGraph ? Tint::WeightChange : Tint::Difference;
}

std::vector<std::string> ModelResult::warnings() const {
    std::vector<std::string> all;
    const bool isBroken = evidence.values && evidence.values->firstNonFinite; // so that nothing can fit
    for (const auto& opened : {model, other}) {
        if (opened) {
            append(all, opened->warnings);
        }
        if (!isBroken && opened && opened->vision && opened->vision->fit &&
            opened->vision->fit->verdict == Fit::Verdict::Bad) {
            all.push_back(opened->vision->fit->describe());
        }
    }
    if (feed && !isBroken) {
        append(all, feed->warnings);
    }
    if (isBroken && tint() == Tint::Gradients) {
        all.emplace_back("There are no gradients, as the forward pass is not finite.");
    }
    if (evidence.changes && tint() == Tint::WeightChange) {
        if (const auto alone =
                std::ranges::count_if(*evidence.changes, [](const auto& change) { return !change; });
            alone > 0) {
            all.push_back(fmt::format(
                "B has no weight of the same name and shape for {} of A's {}, so those are not coloured.",
                formatCount(alone), formatCount(std::ssize(*evidence.changes))));
        }
    }
    if (evidence.values) {
        append(all, evidence.values->warnings);
    }
    return all;
}

std::vector<Assumption> ModelResult::assumptions() const {
    std::vector<Assumption> all;
    if (const std::optional<Assumption> shape = assumedInputShape(*this)) {
        all.push_back(*shape);
    }
    const bool showsPicture = feed && feed->seen;
    // An export's guesses are all about pictures, and those of weights beside it are the ones in force.
    const bool isOtherBuilt = other && other->vision && model->onnx;
    for (const auto& opened : {isOtherBuilt ? other : model, isOtherBuilt ? model : other}) {
        for (const Assumption& each :
             opened && opened->vision ? opened->vision->assumptions : std::vector<Assumption>()) {
            const bool matters = each.source == Source::User ||
                                 (!isAboutAnswers(each) && (showsPicture || !isAboutPictures(each)));
            if (matters && std::ranges::count(all, each.name, &Assumption::name) == 0) {
                all.push_back(each);
            }
        }
    }
    return all;
}

std::vector<Mark> ModelResult::marks() const {
    return marksOf(*network, evidence, otherNetwork ? &otherNetwork->outline : nullptr);
}

std::vector<Path> ModelResult::files() const {
    std::vector<Path> all = model ? model->files : std::vector<Path>();
    if (other) {
        append(all, other->files);
    }
    if (!request.input.empty()) {
        all.emplace_back(request.input);
    }
    return all;
}

bool ModelResult::agrees() const {
    const Pairing& pairing = *evidence.pairing;
    return pairing.firstDifference() == nullptr && !pairing.outputs.empty() &&
           network->outline.outputs.size() == otherNetwork->outline.outputs.size() &&
           std::ranges::none_of(pairing.outputs,
                                [](const NamedPair& pair) { return isDifferent(pair.values.difference); });
}

std::vector<Finding> findingsOf(const ModelResult& result, const Outline::Node& node) {
    std::vector<Finding> findings;
    if (result.evidence.weights) {
        for (const int weight : node.weights) {
            append(findings, (*result.evidence.weights)[weight].findings);
        }
    }
    return findings;
}

std::string nonFiniteFindingOf(const ModelResult& result) {
    const Network& network = *result.network;
    const Slot first = result.evidence.values->firstNonFinite.value();
    const int part = network.producers.at(first);
    const Outline::Node* node = network.nodeOf(part);
    const std::string layer = network.layerOf(part);
    return fmt::format("{} begins in {}{}.{}",
                       result.evidence.values->find(first)->nans > 0 ? "NaN" : "Infinity",
                       layer.empty() ? "the top level" : inQuotes(layer),
                       node == nullptr ? "" : ", at " + printable(titleOf(network.outline, *node)),
                       node == nullptr ? "" : faultInWeightsOf(result, *node));
}

std::string verdictOn(const ModelResult& result) {
    const Pairing& pairing = *result.evidence.pairing;
    const auto differs = [](const NamedPair& pair) { return isDifferent(pair.values.difference); };
    const auto output = std::ranges::find_if(pairing.outputs, differs);
    std::string verdict;
    if (areUnrelated(pairing)) {
        verdict = fmt::format("These are different networks: {} of A and {} of B have no partner.",
                              formatCount(std::ssize(pairing.onlyInA), "layer"),
                              formatCount(std::ssize(pairing.onlyInB)));
    } else if (const NamedPair* first = pairing.firstDifference()) {
        verdict = fmt::format("The first layer that differs is {}, {}.", inQuotes(first->name),
                              howFarApart(result, first->values));
        if (const Outline::Node* unit = foldedInto(result, *first)) {
            verdict +=
                fmt::format(" It may begin in {}, as B has folded the two into one.", inQuotes(unit->layer));
        }
        verdict += output == pairing.outputs.end()
                       ? " The outputs agree all the same."
                       : fmt::format(" The output differs {}.", howFarApart(result, output->values));
    } else if (output != pairing.outputs.end()) {
        verdict = fmt::format("Every paired layer agrees, but the output {} differs {}.",
                              inQuotes(output->name), howFarApart(result, output->values));
    } else {
        double largest = 0;
        for (const std::vector<NamedPair>* pairs : {&pairing.layers, &pairing.outputs}) {
            std::ranges::for_each(
                *pairs, [&](const NamedPair& pair) { largest = std::max(largest, pair.values.difference); });
        }
        verdict = fmt::format(
            "{}{} and {} are within {} of their norms.", result.agrees() ? "The models agree: " : "",
            formatCount(std::ssize(pairing.layers), "paired layer"),
            formatCount(std::ssize(pairing.outputs), "output"), formatFigure(Tint::Difference, largest));
    }
    const std::size_t outputsOfA = result.network->outline.outputs.size();
    const std::size_t outputsOfB = result.otherNetwork->outline.outputs.size();
    if (outputsOfA != outputsOfB) {
        verdict += fmt::format(" A has {}, and B has {}.",
                               formatCount(static_cast<std::int64_t>(outputsOfA), "output"), outputsOfB);
    }
    return verdict + (result.agrees() && result.request.input.empty() ? " That is on a made-up input." : "");
}

} // namespace loupe
