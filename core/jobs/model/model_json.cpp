#include "core/jobs/model/model_job.h"

#include <unordered_map>

namespace loupe {
namespace {

/// Null where it is not known, and so is a size.
JsonLine shapeJson(const Outline& outline, std::optional<Slot> slot) {
    const Shape* shape = slot ? outline.shapeOf(*slot) : nullptr;
    if (shape == nullptr) {
        return nullptr;
    }
    JsonLine sizes = JsonLine::array();
    for (const std::int64_t size : *shape) {
        sizes.push_back(size == kUnknownSize ? JsonLine() : JsonLine(size));
    }
    return sizes;
}

JsonLine macsJson(const Network& network, const Counts& counts) {
    return counts.hasAllMacs && network.hasGraph() ? JsonLine(counts.macs) : JsonLine();
}

JsonLine endsJson(const Outline& outline, const std::vector<NamedSlot>& ends) {
    JsonLine list = JsonLine::array();
    for (const auto& [name, slot] : ends) {
        list.push_back({{"name", name}, {"shape", shapeJson(outline, slot)}});
    }
    return list;
}

JsonLine nodesJson(const Outline& outline) {
    JsonLine list = JsonLine::array();
    std::unordered_map<Slot, std::size_t> producers;
    for (const Outline::Node& node : outline.nodes) {
        if (node.op.empty()) {
            continue;
        }
        JsonLine inputs = JsonLine::array();
        for (const Slot input : node.inputs) {
            if (producers.contains(input)) {
                inputs.push_back(producers.at(input));
            }
        }
        for (const Slot output : node.outputs) {
            producers[output] = list.size();
        }
        list.push_back(
            {{"op", node.op},
             {"layer", node.layer},
             {"inputs", inputs},
             {"shape", shapeJson(outline, node.outputs.empty() ? std::nullopt
                                                               : std::optional(node.outputs.front()))}});
    }
    return list;
}

JsonLine layersJson(const Network& network, const ValueSurvey* values) {
    JsonLine list = JsonLine::array();
    for (const LayerRow& row : network.layers) {
        JsonLine& layer = list.emplace_back(JsonLine{{"name", row.name},
                                                     {"output_shape", shapeJson(network.outline, row.output)},
                                                     {"parameters", row.own.parameters},
                                                     {"macs", macsJson(network, row.own)},
                                                     {"total_parameters", row.total.parameters},
                                                     {"total_macs", macsJson(network, row.total)}});
        if (const ValueFigures* value =
                values != nullptr && row.output ? values->find(*row.output) : nullptr) {
            layer["rms"] = value->rms;
            layer["gradient_rms"] = value->gradientRms;
            layer["dead_units"] = value->deadUnits;
        }
    }
    return list;
}

JsonLine pairsJson(const std::vector<NamedPair>& pairs) {
    JsonLine list = JsonLine::array();
    for (const auto& [name, otherName, values] : pairs) {
        list.push_back({{"name", name}, {"other", otherName}, {"difference", values.difference}});
    }
    return list;
}

JsonLine unpairedJson(const Outline& outline, const std::vector<int>& nodes) {
    JsonLine list = JsonLine::array();
    for (const int node : nodes) {
        list.push_back({{"op", outline.nodes[node].op}, {"layer", outline.nodes[node].layer}});
    }
    return list;
}

} // namespace

JsonLine jsonOf(const ModelResult& result) {
    const Network& network = *result.network;
    const Outline& outline = network.outline;
    JsonLine object{{"model", result.request.model},
                    {"architecture", result.model->title},
                    {"parameters", network.counts().parameters},
                    {"macs", macsJson(network, network.counts())},
                    {"batch", network.batch},
                    {"inputs", endsJson(outline, outline.inputs)},
                    {"outputs", endsJson(outline, outline.outputs)},
                    {"nodes", nodesJson(outline)},
                    {"layers", layersJson(network, result.evidence.values.get())}};
    if (const auto& values = result.evidence.values) {
        object["first_non_finite"] =
            values->firstNonFinite ? JsonLine(network.layerOf(network.producers.at(*values->firstNonFinite)))
                                   : JsonLine();
    }
    if (const auto& pairing = result.evidence.pairing) {
        const NamedPair* first = pairing->firstDifference();
        object["first_difference"] = first != nullptr ? JsonLine(first->name) : JsonLine();
        object["agrees"] = result.agrees();
        object["paired_layers"] = pairsJson(pairing->layers);
        object["paired_outputs"] = pairsJson(pairing->outputs);
        object["removed"] = unpairedJson(outline, pairing->onlyInA);
        object["added"] = unpairedJson(result.otherNetwork->outline, pairing->onlyInB);
    }
    addAssumptions(result.assumptions(), object);
    object["warnings"] = result.warnings();
    if (result.model->whyNoGraph) {
        object["warnings"].push_back(asSentence(result.model->whyNoGraph->cause()));
    }
    return object;
}

} // namespace loupe
