#include "core/checkpoint/diff.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/settings.h"
#include "core/checkpoint/tensor_pairing.h"
#include "core/tensor/read_values.h"
#include "core/tensor/rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <unordered_map>

namespace loupe {
namespace {

constexpr std::array kKindPhrases{"changed",   "of another shape", "only in A",
                                  "only in B", "not compared",     "equal"}; // in the order of Change::Kind

/// Tensors that cannot be decoded are still equal if they are stored alike.
bool areStoredAlike(const StoredTensor& a, const StoredTensor& b, const Progress& progress) {
    const auto* left = std::get_if<NoValues>(&a.encoding);
    const auto* right = std::get_if<NoValues>(&b.encoding);
    if (left == nullptr || right == nullptr || a.typeName() != b.typeName() ||
        a.byteCount() != b.byteCount()) {
        return false;
    }
    constexpr std::uint64_t kStep = 1 << 20;
    for (std::uint64_t at = 0; at < left->bytes.size(); at += kStep) {
        progress.throwIfCancelled();
        if (left->bytes.from(at).head(kStep) != right->bytes.from(at).head(kStep)) {
            return false;
        }
    }
    return a.isPlaceholder() || a.byteCount() > 0;
}

std::string whyNotCompared(const Change& change) {
    for (const SharedTensor& tensor : {change.a.tensor, change.b.tensor}) {
        if (std::string why = whyUnreadable(*tensor); !why.empty()) {
            return why;
        }
    }
    return "its quantised codes differ, and a distance between codes says nothing of the weights";
}

Change::Kind kindOfMeasured(const Change& change, double tolerance) {
    if (change.a.tensor->holdsCodes || change.b.tensor->holdsCodes) {
        return change.distance.maxAbs() > 0 ? Change::Kind::NotCompared : Change::Kind::Same;
    }
    return change.distance.maxAbs() > tolerance ? Change::Kind::Changed : Change::Kind::Same;
}

auto rankOf(const Change& change) {
    const bool isChanged = change.kind == Change::Kind::Changed;
    const double size = isChanged ? change.distance.relativeL2() : 0;
    const bool hasBroken = change.distance.nonFiniteChanges > 0 && change.role != TensorRole::Bookkeeping;
    return std::tuple(change.kind, !(isChanged && hasBroken), isChanged ? change.role : TensorRole::Weight,
                      std::isnan(size) ? -HUGE_VAL : -size);
}

std::int64_t sharedRowsOf(const Change& change) {
    const StoredTensor& a = *change.a.tensor;
    const StoredTensor& b = *change.b.tensor;
    const bool isResized = isOfTokens(change.a) && a.shape.size() == b.shape.size() &&
                           std::equal(a.shape.begin() + 1, a.shape.end(), b.shape.begin() + 1);
    const bool isReadable =
        whyUnreadable(a).empty() && whyUnreadable(b).empty() && !a.holdsCodes && !b.holdsCodes;
    return isResized && isReadable ? std::min(a.shape[0], b.shape[0]) : 0;
}

void addDiffWarnings(Diff& diff) {
    const auto retyped = std::ranges::count_if(diff.changes, [](const Change& change) {
        return change.a.tensor && change.b.tensor &&
               change.a.tensor->typeName() != change.b.tensor->typeName();
    });
    if (retyped > 0) {
        diff.warnings.push_back(fmt::format("The types of {} differ, so rounding counts as change.",
                                            formatCount(retyped, "tensor")));
    }
    if (const auto skipped = std::ranges::find(diff.changes, Change::Kind::NotCompared, &Change::kind);
        skipped != diff.changes.end()) {

        diff.warnings.push_back(fmt::format("{} could not be compared, such as {}: {}.",
                                            formatCount(diff.count(Change::Kind::NotCompared), "tensor"),
                                            inQuotes(skipped->name()), whyNotCompared(*skipped)));
    }
}

} // namespace

TensorPair Change::pair() const {
    return sharedRows == 0
               ? TensorPair{a.name, a.tensor, b.tensor}
               : TensorPair{a.name, firstRows(a.tensor, sharedRows), firstRows(b.tensor, sharedRows)};
}

bool isOfTokens(const NamedTensor& named) {
    static const NameFilter kName(
        R"((^|[./])((embed_tokens|word_embeddings|wte|token_embd|tok_embeddings|token_embedding|embed_in|embed_out|shared|lm_head(\.decoder)?|predictions(\.decoder)?|vocab_projector)\.(weight|bias)|(?<!\.)output\.weight)$)");
    return !named.tensor->shape.empty() && named.tensor->shape.size() <= 2 && kName.matches(named.name);
}

std::string remarkOn(const Change& change) {
    if (change.sharedRows > 0) {
        return fmt::format("{} rows became {}; the shared ones {}", formatCount(change.a.tensor->shape[0]),
                           formatCount(change.b.tensor->shape[0]),
                           change.distance.maxAbs() == 0
                               ? "are equal"
                               : "changed by " + formatNumber(change.distance.relativeL2()));
    }
    if (change.kind == Change::Kind::Mismatched) {
        return fmt::format("{} became {}", formatShape(change.a.tensor->shape),
                           formatShape(change.b.tensor->shape));
    }
    if (change.kind != Change::Kind::Changed) {
        return kKindPhrases.at(static_cast<std::size_t>(change.kind));
    }
    const std::int64_t count = change.distance.nonFiniteChanges;
    if (count > 0) {
        return fmt::format("{} NaN or infinite", formatCount(count));
    }
    if (change.role != TensorRole::Weight) {
        std::string role(nameOf(change.role));
        std::ranges::replace(role, '-', ' ');
        return role;
    }
    return change.distance.squaresA == 0 ? "was all zero" : "";
}

std::string summaryOf(const Diff& diff) {
    std::vector<std::string> parts;
    for (std::size_t kind = 0; kind < kKindPhrases.size(); ++kind) {
        if (const std::int64_t count = diff.count(static_cast<Change::Kind>(kind)); count > 0) {
            parts.push_back(fmt::format("{} {}", formatCount(count), kKindPhrases[kind]));
        }
    }
    std::string summary =
        parts.empty() ? "Neither has a tensor." : fmt::format("{}.", fmt::join(parts, ", "));
    if (!diff.settings.empty()) {
        summary +=
            fmt::format(" {}.", formatCount(std::ssize(diff.settings), "setting differs", "settings differ"));
    }
    if (diff.prefixes) {
        summary += fmt::format(" Names are matched after {} in A and {} in B.",
                               inQuotes(diff.prefixes->first), inQuotes(diff.prefixes->second));
    }
    return summary;
}

Diff diffCheckpoints(const Checkpoint& a, const Checkpoint& b, const DiffOptions& options,
                     const Progress& progress) {
    using enum Change::Kind;
    for (const Checkpoint* checkpoint : {&a, &b}) {
        refuseOtherWeights(*checkpoint);
        refuseEndlessReading(*checkpoint);
    }
    const auto [inFirst, inSecond, matching, places, warnings] = pairTensors(a, b);
    Diff diff{.prefixes = matching.prefixes, .warnings = warnings};
    diff.settings = changedSettings(a, b, diff.warnings);
    if (matching.isAmbiguous && matching.prefixes) {
        diff.warnings.push_back(
            fmt::format("More than one network fits. {} in A is compared with {} in B; to compare another, "
                        "take it out with convert --weights-only --select.",
                        inQuotes(matching.prefixes->first), inQuotes(matching.prefixes->second)));
    }
    std::vector<TensorPair> compared;
    for (const auto& [inA, inB] : matching.pairs) {
        Change& change = diff.changes.emplace_back(
            Change{Changed, inFirst[inA], inSecond[inB], {}, places[inA], roleOf(inFirst[inA])});
        const TensorPair pair = change.pair();
        if (pair.a->shape != pair.b->shape) {
            change.kind = Mismatched;
            change.sharedRows = sharedRowsOf(change);
            if (change.sharedRows > 0) {
                compared.push_back(change.pair());
            }
        } else if (pair.a == pair.b) { // as where an adapter leaves its base alone
            change.kind = Same;
        } else if (!whyUnreadable(*pair.a).empty() || !whyUnreadable(*pair.b).empty()) {
            change.kind = areStoredAlike(*pair.a, *pair.b, progress) ? Same : NotCompared;
        } else {
            compared.push_back(pair);
        }
    }
    const std::vector<Distance> distances = blaming(fmt::format("{} or {}", a.path.string(), b.path.string()),
                                                    [&] { return distancesOf(compared, progress); });
    auto distance = distances.begin();
    for (Change& change : diff.changes) {
        if (change.sharedRows > 0) {
            change.distance = *distance++;
        } else if (change.kind == Changed) {
            change.distance = *distance++;
            change.kind = kindOfMeasured(change, options.tolerance);
            change.distance = change.kind == NotCompared ? Distance() : change.distance;
        }
    }
    for (const std::size_t inA : matching.onlyInA) {
        diff.changes.push_back({.kind = OnlyInA, .a = inFirst[inA], .place = places[inA]});
    }
    std::size_t place = a.tensors.size();
    for (const std::size_t inB : matching.onlyInB) {
        diff.changes.push_back({.kind = OnlyInB, .b = inSecond[inB], .place = place++});
    }
    std::ranges::stable_sort(diff.changes, {}, rankOf);
    addDiffWarnings(diff);
    return diff;
}

} // namespace loupe
