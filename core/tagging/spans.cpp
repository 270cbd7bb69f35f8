#include "core/tagging/spans.h"

namespace loupe {
namespace {

/// A move between two tags. The edges of the sentence are O.
struct Move {
    Marker from;
    Marker to;
    bool isSameType;

    bool is(Marker first, Marker second) const { return from == first && to == second; }
    bool leavesOpenSpan() const { return from == Marker::Begin || from == Marker::Inside; }
    bool continuesSpan() const {
        return leavesOpenSpan() && isSameType && (to == Marker::Inside || to == Marker::End);
    }
};

Move moveInto(std::span<const TagId> path, std::size_t step, const TagSet& tags) {
    static const Tag kEdge;
    const Tag& from = step == 0 ? kEdge : tags[path[step - 1]];
    const Tag& to = step == path.size() ? kEdge : tags[path[step]];
    return {from.marker, to.marker, from.type == to.type};
}

// These two follow seqeval even where it drops a well-formed span, as it does a lone E in IOE1.
bool opensStrictly(Move move, Scheme scheme) {
    using enum Marker;
    switch (scheme) {
    case Scheme::Iob1:
        return move.to == Inside || (move.to == Begin && move.isSameType);
    case Scheme::Ioe1:
        return move.to == Inside || (move.is(End, End) && move.isSameType);
    case Scheme::Ioe2:
    case Scheme::Io:
        return move.to != Outside;
    default:
        return move.to == Begin || move.to == Single;
    }
}

bool closesStrictly(Move move, Scheme scheme) {
    using enum Marker;
    switch (scheme) {
    case Scheme::Iob1:
        return !move.is(Begin, Begin) || move.isSameType;
    case Scheme::Iob2:
    case Scheme::Io:
        return true;
    case Scheme::Ioe1:
        return move.from == Inside || move.isSameType;
    default:
        return move.from == End || move.from == Single;
    }
}

std::vector<TagSpan> wordsOf(std::span<const TagId> path, const TagSet& tags) {
    std::vector<TagSpan> words;
    for (std::int32_t step = 0; step < std::ssize(path); ++step) {
        const Move move = moveInto(path, step, tags);
        const bool followsClosedWord = move.from == Marker::End || move.from == Marker::Single;
        if (step == 0 || move.to == Marker::Begin || move.to == Marker::Single || followsClosedWord ||
            (move.to == Marker::Outside && move.from != Marker::Outside)) {
            words.push_back({step, step, tags[path[step]].type});
        }
        ++words.back().end;
    }
    return words;
}

} // namespace

std::vector<TagSpan> spansOf(std::span<const TagId> path, const TagSet& tags, SpanMode mode) {
    if (mode == SpanMode::Words) {
        return wordsOf(path, tags);
    }
    const bool isStrict = mode == SpanMode::Strict;
    std::vector<TagSpan> spans;
    for (std::int32_t step = 0; step < std::ssize(path);) {
        const std::int32_t begin = step++;
        if (tags[path[begin]].marker == Marker::Outside ||
            (isStrict && !opensStrictly(moveInto(path, begin, tags), tags.scheme))) {
            continue;
        }
        while (moveInto(path, step, tags).continuesSpan()) {
            ++step;
        }
        if (!isStrict || closesStrictly(moveInto(path, step, tags), tags.scheme)) {
            spans.push_back({begin, step, tags[path[begin]].type});
        }
    }
    return spans;
}

std::vector<std::int32_t> illFormedSteps(std::span<const TagId> path, const TagSet& tags) {
    const Tag edge;
    std::vector<std::int32_t> steps;
    for (std::int32_t step = 0; step < std::ssize(path); ++step) {
        const Tag& tag = tags[path[step]];
        if (!tags.allows(step == 0 ? edge : tags[path[step - 1]], tag) ||
            (step + 1 == std::ssize(path) && !tags.allows(tag, edge))) {
            steps.push_back(step);
        }
    }
    return steps;
}

} // namespace loupe
