#include "core/batch/reading/padding.h"

#include "core/base/text.h"
#include "core/batch/layouts.h"

namespace loupe {
namespace {

constexpr std::int64_t kShortestTellingRun = 3;

struct EdgeRuns {
    std::int64_t cells = 0;
    std::int64_t rows = 0;
};

std::int64_t edgeRun(std::span<const std::int64_t> ids, PadSide side) {
    const auto differs = [edge = side == PadSide::Left ? ids.front() : ids.back()](std::int64_t id) {
        return id != edge;
    };
    return side == PadSide::Left ? std::find_if(ids.begin(), ids.end(), differs) - ids.begin()
                                 : std::find_if(ids.rbegin(), ids.rend(), differs) - ids.rbegin();
}

bool occursInside(const Batch& batch, std::int64_t id) {
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::span<const std::int64_t> ids = batch.inRow(batch.ids, row);
        const std::int64_t begin = ids.front() == id ? edgeRun(ids, PadSide::Left) : 0;
        const std::int64_t end = std::ssize(ids) - (ids.back() == id ? edgeRun(ids, PadSide::Right) : 0);
        if (begin < end && std::find(ids.begin() + begin, ids.begin() + end, id) != ids.begin() + end) {
            return true;
        }
    }
    return false;
}

/// By the mask, or else by the lengths.
Integers droppedIds(const Batch& batch) {
    Integers ids;
    ids.reserve(std::ranges::count(batch.kept, 0));
    for (std::size_t cell = 0; cell < batch.kept.size(); ++cell) {
        if (batch.kept[cell] == 0) {
            ids.push_back(batch.ids[cell]);
        }
    }
    return ids;
}

bool areAllAlike(const Integers& ids) {
    return !ids.empty() && std::ranges::adjacent_find(ids, std::not_equal_to()) == ids.end();
}

bool keepsOneId(const Batch& batch) {
    std::optional<std::int64_t> only;
    for (std::size_t cell = 0; cell < batch.kept.size(); ++cell) {
        if (batch.kept[cell] != 0 &&
            std::exchange(only, batch.ids[cell]).value_or(batch.ids[cell]) != batch.ids[cell]) {
            return false;
        }
    }
    return only.has_value();
}

/// A text may end in "! ! !", and a recording in silence.
bool isNaturalRun(const Batch& batch, std::int64_t id, const EdgeRuns& runs, const Integers& dropped) {
    if (!dropped.empty() && commonest(dropped) == id) {
        return false;
    }
    if (batch.tokenizer) {
        return id > 0 && !batch.tokenizer->vocabulary.isSpecial(id);
    }
    const bool isLone = runs.rows == 1 && runs.cells <= 2 * kShortestTellingRun && id > 2;
    return areAllAlike(dropped) ? isLone || occursInside(batch, id) : isLone && occursInside(batch, id);
}

std::optional<std::int64_t> longestRunner(const Batch& batch, const Integers& dropped) {
    std::map<std::pair<std::int64_t, PadSide>, EdgeRuns> totals;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::span<const std::int64_t> ids = batch.inRow(batch.ids, row);
        for (const PadSide side : {PadSide::Right, PadSide::Left}) {
            if (const std::int64_t run = edgeRun(ids, side); run >= kShortestTellingRun) {
                EdgeRuns& total = totals[{side == PadSide::Left ? ids.front() : ids.back(), side}];
                total = {total.cells + run, total.rows + 1};
            }
        }
    }
    const auto best =
        std::ranges::max_element(totals, {}, [](const auto& total) { return total.second.cells; });
    return best == totals.end() || isNaturalRun(batch, best->first.first, best->second, dropped)
               ? std::nullopt
               : std::optional(best->first.first);
}

Proposal likeliestPad(const Batch& batch) {
    const auto pad = [](std::int64_t id, const char* reason) { return guessed(std::to_string(id), reason); };
    const Integers dropped = droppedIds(batch);
    if (const auto runner = longestRunner(batch, dropped)) {
        return pad(*runner, "it fills the longest runs at the rows' ends");
    }
    const Vocabulary* vocabulary = batch.tokenizer ? &batch.tokenizer->vocabulary : nullptr;
    if (!dropped.empty()) {
        const auto firstKept = std::ranges::find(batch.kept, 1);
        if (keepsOneId(batch) && !areAllAlike(dropped)) {
            return pad(batch.ids[firstKept - batch.kept.begin()], "it is all that the mask keeps");
        }
        const bool isOverruled = vocabulary != nullptr && vocabulary->pad != kNoToken &&
                                 std::ranges::count(batch.ids, vocabulary->pad) > 0;
        if (!isOverruled && firstKept != batch.kept.end()) {
            return pad(commonest(dropped), "the commonest id that is left out");
        }
    }
    if (vocabulary != nullptr &&
        (vocabulary->pad != kNoToken || (vocabulary->eos != kNoToken && batch.hasMask))) {
        return pad(vocabulary->pad != kNoToken ? vocabulary->pad : vocabulary->eos, "from the vocabulary");
    }
    const std::int64_t endings = std::ranges::count_if(
        std::span(batch.starts).subspan(1), [&](std::int64_t end) { return batch.ids[end - 1] == 0; });
    const auto endsInTwo = [&](std::int64_t end) {
        return batch.storedWidth > 1 && batch.ids[end - 1] == 0 && batch.ids[end - 2] == 0;
    };
    if ((!batch.hasMask || std::ranges::any_of(std::span(batch.starts).subspan(1), endsInTwo)) &&
        endings > 0 && endings < batch.rows() && !occursInside(batch, 0)) {
        return pad(0, "it stands only at the ends of rows");
    }
    return batch.padId ? pad(*batch.padId, "as in the first sequence")
                       : guessed("none", "nothing looks like padding");
}

Proposal likeliestSide(Batch& batch) {
    std::array<std::int64_t, 3> weights{};
    const bool isInverted = batch.hasMask && batch.channels == 0 && keepsOneId(batch);
    for (const PadSide side : {PadSide::Left, PadSide::Right}) {
        batch.padSide = side;
        for (std::int64_t row = 0; row < batch.rows(); ++row) {
            // One pad at an edge may be BOS or EOS, unless it is dropped or is known to be neither.
            const std::int64_t run = batch.padRun(row);
            const bool isDropped =
                run > 0 && batch.hasMask && (batch.kept[batch.fromEdge(row, 0)] != 0) == isInverted;
            weights.at(static_cast<std::size_t>(side)) += run > 1 || isDropped ? run * batch.rows() : run;
        }
    }
    const std::int64_t left = weights[1];
    const std::int64_t right = weights[2];
    const bool isInEveryRow =
        batch.hasMask && std::max(left, right) == batch.rows() && std::ranges::count(batch.kept, 0) == 0;
    if (left + right == 0 || isInEveryRow) {
        return guessed("none", "no row is padded");
    }
    return guessed(left > right ? "left" : "right", "where the padding lies");
}

void keepStatedLengths(Batch& batch, PadSide side) {
    Integers lengths = batch.statedLengths;
    std::ranges::for_each(lengths, [width = batch.width()](std::int64_t& length) {
        length = std::clamp<std::int64_t>(length, 0, width);
    });
    const Integers places = paddedPlaces(lengths, batch.width(), side);
    batch.kept.resize(places.size());
    std::ranges::transform(places, batch.kept.begin(), [](std::int64_t place) { return place >= 0; });
}

} // namespace

void settlePadding(Assumptions& assumptions, Batch& batch) {
    const bool followsLengths = !batch.hasMask && !batch.statedLengths.empty();
    if (followsLengths && batch.channels == 0) {
        keepStatedLengths(batch, PadSide::Left);
        if (!areAllAlike(droppedIds(batch))) {
            keepStatedLengths(batch, PadSide::Right);
        }
    }
    if (batch.channels == 0) {
        const std::string pad = lowerCase(assumptions.pick("pad-id", likeliestPad(batch)));
        batch.padId = parseInteger(pad);
        if (!batch.padId && pad != "none") {
            throw assumptions.invalid("pad-id", "Give a whole number, or none.");
        }
    }
    // T5's decoder opens with the pad id.
    const bool isRightByRule = batch.role == SequenceRole::Decoder && !batch.hasMask;
    const std::string side = assumptions.pick(
        "pad-side", isRightByRule ? guessed("right", "as decoders have it") : likeliestSide(batch),
        {kPadSideNames.begin(), kPadSideNames.end()});
    batch.padSide = side == "left" ? PadSide::Left : side == "right" ? PadSide::Right : PadSide::None;
    if (followsLengths) {
        keepStatedLengths(batch, batch.padSide);
    } else if (!batch.hasMask) {
        batch.kept.assign(batch.cells(), 1);
        for (std::int64_t row = 0; row < batch.rows(); ++row) {
            for (std::int64_t step = 0, run = batch.padRun(row); step < run; ++step) {
                batch.kept[batch.fromEdge(row, step)] = 0;
            }
        }
    }
}

} // namespace loupe
