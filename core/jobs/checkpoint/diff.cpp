#include "core/jobs/checkpoint/diff.h"

#include "core/base/lists.h"
#include "core/hub/hub.h"

#include <cmath>

namespace loupe {
namespace {

void bindDiffOptions(DiffRequest& request, OptionTable& table) {
    table.text("A", request.a, "", kCheckpointHelp).required();
    table.text("B", request.b, "", "Another, in any format and under any key prefix").required();
    table
        .number("--tolerance", request.options.tolerance, 0, HUGE_VAL,
                "The largest absolute difference that counts as equal")
        .withDefault();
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
    result.diff = std::make_shared<Diff>(diffCheckpoints(*result.a, *result.b, request.options, progress));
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
    for (const Change& change : diff.changes) {
        if (change.kind == Change::Kind::Changed) {
            const Distance& distance = change.distance;
            object["changed"].push_back({{"name", change.a.name},
                                         {"name_in_b", change.b.name},
                                         {"max_abs", distance.maxAbs()},
                                         {"relative_l2", distance.relativeL2()},
                                         {"cosine", distance.cosine()},
                                         {"non_finite_changes", distance.nonFiniteChanges},
                                         {"role", nameOf(change.role)}});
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
    object["warnings"] = result.warnings;
    return object;
}

} // namespace loupe
