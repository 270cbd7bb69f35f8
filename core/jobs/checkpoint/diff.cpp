#include "core/jobs/checkpoint/diff.h"

#include "core/base/lists.h"
#include "core/checkpoint/adapters/merging.h"
#include "core/hub/hub.h"

#include <cmath>

namespace loupe {
namespace {

void bindDiffOptions(DiffRequest& request, OptionTable& table) {
    table.text("A", request.a, "", kCheckpointHelp).required();
    table.text("B", request.b, "", "Another, in any format and under any key prefix, or an adapter for A")
        .required();
    table.text("--adapter", request.adapter, "ADAPTER",
               "Tell whether B is A with this adapter merged in, and only once");
    table
        .number("--tolerance", request.options.tolerance, 0, HUGE_VAL,
                "The largest absolute difference that counts as equal")
        .withDefault();
}

/// `checkpoint`, or what it makes of `other` if it is an adapter for that.
Checkpoint asModel(const Checkpoint& checkpoint, const Checkpoint& other,
                   std::vector<std::string>& warnings) {
    const auto isFactor = [](const NamedTensor& named) { return roleOf(named) == TensorRole::AdapterFactor; };
    if (!isAdapter(checkpoint) || isAdapter(other) || std::ranges::any_of(other.tensors, isFactor)) {
        return checkpoint;
    }
    Checkpoint merged = withAdapter(other, readAdapter(checkpoint), Rounding::None).checkpoint;
    append(warnings, std::span(merged.warnings).subspan(other.warnings.size()));
    return merged;
}

void addTokenChanges(DiffResult& result, const Progress& progress) {
    std::optional<std::vector<std::string>> tokens;
    for (const Change& change : result.diff->changes) {
        if ((change.kind != Change::Kind::Changed && change.sharedRows == 0) || !isOfTokens(change.a)) {
            continue;
        }
        if (!tokens) {
            const bool isSecondLarger = change.b.tensor->shape[0] >= change.a.tensor->shape[0];
            tokens = tokensOf(isSecondLarger ? *result.b : *result.a);
            tokens = tokens->empty() ? tokensOf(isSecondLarger ? *result.a : *result.b) : *tokens;
        }
        if (auto changes = tokenChangesOf(change, *tokens, progress)) {
            result.tokenChanges.emplace(change.name(), std::move(*changes));
        }
    }
}

JsonLine jsonOfRows(const std::vector<TokenRow>& rows) {
    JsonLine list = JsonLine::array();
    for (const auto& [row, token, distance] : rows) {
        list.push_back({{"row", row}, {"token", token}, {"distance", distance}});
    }
    return list;
}

JsonLine jsonOfMeasured(const Change& change, const DiffResult& result) {
    const Distance& distance = change.distance;
    JsonLine object{{"name", change.a.name},        {"name_in_b", change.b.name},
                    {"max_abs", distance.maxAbs()}, {"relative_l2", distance.relativeL2()},
                    {"cosine", distance.cosine()},  {"non_finite_changes", distance.nonFiniteChanges},
                    {"role", nameOf(change.role)}};
    if (change.sharedRows > 0) {
        object["rows"] = {change.a.tensor->shape[0], change.b.tensor->shape[0]};
    }
    if (const auto tokens = result.tokenChanges.find(change.name()); tokens != result.tokenChanges.end()) {
        object["moved_most"] = jsonOfRows(tokens->second.movedMost);
        object["unshared"] = jsonOfRows(tokens->second.unshared);
    }
    return object;
}

} // namespace

const Subcommand<DiffRequest> kDiff{"diff", "Compare two checkpoints, and rank their layers by change",
                                    bindDiffOptions};

DiffResult run(const DiffRequest& request, const DiffResult& earlier, const Progress& progress) {
    const auto open = [&](const std::string& source) {
        return std::make_shared<const Checkpoint>(openSource(source, progress));
    };
    DiffResult result{request};
    result.a = earlier.a && earlier.request.a == request.a ? earlier.a : open(request.a);
    result.b = earlier.b && earlier.request.b == request.b ? earlier.b : open(request.b);
    if (!request.adapter.empty()) {
        result.verdict = mergeVerdictOf(*result.a, *result.b, readAdapter(*open(request.adapter)), progress);
    }
    std::vector<std::string> ofAdapter;
    Diff diff = diffCheckpoints(asModel(*result.a, *result.b, ofAdapter),
                                asModel(*result.b, *result.a, ofAdapter), request.options, progress);
    append(diff.warnings, ofAdapter);
    result.diff = std::make_shared<Diff>(std::move(diff));
    addTokenChanges(result, progress);
    append(result.warnings, result.a->warnings);
    append(result.warnings, result.b->warnings);
    append(result.warnings, result.diff->warnings);
    return result;
}

JsonLine jsonOf(const DiffResult& result) {
    const Diff& diff = *result.diff;
    JsonLine object{{"equal", diff.isEqual()},
                    {"same_count", diff.count(Change::Kind::Same)},
                    {"prefixes", diff.prefixes
                                     ? JsonLine{{"a", diff.prefixes->first}, {"b", diff.prefixes->second}}
                                     : JsonLine()}};
    constexpr std::array kLists{"changed", "mismatched", "only_in_a", "only_in_b",
                                "not_compared"}; // in the order of Change::Kind
    for (const auto* list : kLists) {
        object[list] = JsonLine::array();
    }
    object["resized"] = JsonLine::array();
    for (const Change& change : diff.changes) {
        if (change.sharedRows > 0) {
            object["resized"].push_back(jsonOfMeasured(change, result));
        }
        if (change.kind == Change::Kind::Changed) {
            object["changed"].push_back(jsonOfMeasured(change, result));
        } else if (change.kind != Change::Kind::Same) {
            object[kLists.at(static_cast<std::size_t>(change.kind))].push_back(change.name());
        }
    }
    JsonLine& settings = object["settings"] = JsonLine::array();
    for (const auto& [name, a, b, source] : diff.settings) {
        settings.push_back({{"name", name},
                            {"a", a ? JsonLine(*a) : JsonLine()},
                            {"b", b ? JsonLine(*b) : JsonLine()},
                            {"source", source}});
    }
    if (result.verdict) {
        object["adapter"] = {{"share", result.verdict->share},
                             {"verdict", result.verdict->verdict},
                             {"message", result.verdict->explanation}};
    }
    object["warnings"] = result.warnings;
    return object;
}

} // namespace loupe
