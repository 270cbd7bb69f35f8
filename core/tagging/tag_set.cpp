#include "core/tagging/tag_set.h"

#include "core/base/text.h"
#include "core/tagging/spans.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace loupe {
namespace {

constexpr std::array<std::string_view, 7> kMarkersOfScheme{"OBI",   "OBI",   "OIE",  "OIE",
                                                           "OBIES", "OBILU", "OBMES"};

struct SplitTag {
    char letter = 0; ///< 0 if it is no tag of this form
    std::string_view type;
};

SplitTag splitTag(std::string_view name, bool markerIsLast, bool anyCase) {
    if (name == "O" || (anyCase && name == "o") || isSpecialTag(name)) {
        return {'O'};
    }
    if (name.empty() || name.size() == 2) {
        return {};
    }
    const char written = markerIsLast ? name.back() : name.front();
    const auto letter = static_cast<char>(anyCase && written >= 'a' ? written - ('a' - 'A') : written);
    if (!contains("BIESLUM", {&letter, 1}) ||
        (name.size() > 1 && !contains("-_", name.substr(markerIsLast ? name.size() - 2 : 1, 1)))) {
        return {};
    }
    return {letter, name.size() == 1 ? "_" : name.substr(markerIsLast ? 0 : 2, name.size() - 2)};
}

/// In the form that most of the names have. LAC's "m-B" would do for a marker in lower case too.
std::vector<SplitTag> splitTags(const std::vector<std::string>& names, bool& markerIsLast) {
    std::vector<SplitTag> best;
    for (const bool anyCase : {false, true}) {
        for (const bool isLast : {false, true}) {
            std::vector<SplitTag> tags;
            std::ranges::transform(names, std::back_inserter(tags),
                                   [&](const std::string& name) { return splitTag(name, isLast, anyCase); });
            if (best.empty() || std::ranges::count(tags, 0, &SplitTag::letter) <
                                    std::ranges::count(best, 0, &SplitTag::letter)) {
                best = std::move(tags);
                markerIsLast = isLast;
            }
        }
    }
    return best;
}

Marker markerOf(char letter) {
    return letter == 'O'                    ? Marker::Outside
           : letter == 'B'                  ? Marker::Begin
           : letter == 'I' || letter == 'M' ? Marker::Inside
           : letter == 'E' || letter == 'L' ? Marker::End
                                            : Marker::Single;
}

std::int64_t forbiddenMoves(TagSet tags, Scheme scheme, TagEvidence evidence) {
    tags.scheme = scheme;
    std::int64_t count = 0;
    for (std::size_t sentence = 0; sentence + 1 < evidence.starts.size(); ++sentence) {
        count += std::ssize(
            illFormedSteps(evidence.tags.subspan(evidence.starts[sentence],
                                                 evidence.starts[sentence + 1] - evidence.starts[sentence]),
                           tags));
    }
    return count;
}

Proposal likeliestScheme(const std::vector<SplitTag>& split, const TagSet& tags, TagEvidence evidence) {
    const auto has = [&](char letter) { return std::ranges::count(split, letter, &SplitTag::letter) > 0; };
    const auto named = [](Scheme scheme, const char* reason) {
        return guessed(kSchemeNames.at(static_cast<std::size_t>(scheme)), reason);
    };
    const std::int64_t bare = std::ranges::count(split, 0, &SplitTag::letter);
    // Beside typed tags such as B-PER, a bare one is a slip. Parts of speech may be single letters.
    const bool hasTypedTags =
        2 * std::ranges::count_if(split,
                                  [](const SplitTag& tag) {
                                      return tag.letter != 0 && !tag.type.empty() && tag.type != "_";
                                  }) >=
        std::max<std::int64_t>(bare, 1);
    const bool areMostBare = 2 * bare > std::ssize(split) - std::ranges::count(split, 'O', &SplitTag::letter);
    if (evidence.tags.empty() ? areMostBare : bare > 0 && !hasTypedTags) {
        // In some sets O is a part of speech, but not a common one.
        const bool hasOutside =
            6 * std::ranges::count_if(evidence.tags, [&](TagId id) { return tags[id].name == "O"; }) >
            std::ssize(evidence.tags);
        return hasOutside ? named(Scheme::Io, "the tags have no markers, and many are O")
                          : named(Scheme::None, "the tags have no markers");
    }
    if (has('L') || has('U') || has('M') || has('S') || (has('B') && has('E'))) {
        const bool isBmes = has('M') || (!has('I') && !has('O') && tags.types.size() == 1);
        return named(has('L') || has('U') ? Scheme::Bilou
                     : isBmes             ? Scheme::Bmes
                                          : Scheme::Iobes,
                     "by the markers");
    }
    const auto [first, second] =
        has('E') ? std::pair(Scheme::Ioe1, Scheme::Ioe2) : std::pair(Scheme::Iob1, Scheme::Iob2);
    if (evidence.tags.empty()) {
        return named(has('B') || has('E') ? second : first, "by the markers");
    }
    return named(forbiddenMoves(tags, first, evidence) < forbiddenMoves(tags, second, evidence) ? first
                                                                                                : second,
                 "by the markers, and where they stand");
}

Scheme pickScheme(Assumptions& assumptions, const Proposal& proposal) {
    const std::string name = assumptions.pick("scheme", proposal, {kSchemeNames.begin(), kSchemeNames.end()});
    return static_cast<Scheme>(std::ranges::find(kSchemeNames, name) - kSchemeNames.begin());
}

void assignTypes(const std::vector<SplitTag>& split, TagSet& set) {
    std::set<std::string_view> types;
    for (const SplitTag& tag : split) {
        if (tag.letter != 'O' && tag.letter != 0) {
            types.insert(tag.type);
        }
    }
    set.types.assign(types.begin(), types.end());
    for (std::size_t id = 0; id < split.size(); ++id) {
        const bool isOutside = split[id].letter == 'O' || split[id].letter == 0;
        set.tags[id].marker = isOutside ? Marker::Outside : markerOf(split[id].letter);
        set.tags[id].type =
            isOutside
                ? kNoType
                : static_cast<int>(std::ranges::lower_bound(set.types, split[id].type) - set.types.begin());
    }
}

} // namespace

std::string TagSet::schemeTitle() const {
    return scheme == Scheme::None ? "no scheme"
                                  : kSchemeNames.at(static_cast<std::size_t>(scheme)) +
                                        std::string(markerIsLast ? ", marker last" : "");
}

bool TagSet::allows(const Tag& from, const Tag& to) const {
    const bool isSameType = from.type == to.type;
    const bool isOpen = from.marker == Marker::Begin || from.marker == Marker::Inside;
    const bool continues = to.marker == Marker::Inside || to.marker == Marker::End;
    switch (scheme) {
    case Scheme::None:
    case Scheme::Io:
        return true;
    case Scheme::Iob1:
    case Scheme::Iob2:
        return isSameType || to.marker != (scheme == Scheme::Iob1 ? Marker::Begin : Marker::Inside);
    case Scheme::Ioe1:
    case Scheme::Ioe2:
        return isSameType || from.marker != (scheme == Scheme::Ioe1 ? Marker::End : Marker::Inside);
    default:
        return isOpen ? continues && isSameType : !continues;
    }
}

TagSet makeTagSet(const std::vector<std::string>& names, Assumptions& assumptions, TagEvidence evidence) {
    TagSet set;
    std::ranges::transform(names, std::back_inserter(set.tags),
                           [](const std::string& name) { return Tag{name}; });
    std::vector<SplitTag> split = splitTags(names, set.markerIsLast);
    assignTypes(split, set);
    set.scheme = pickScheme(assumptions, likeliestScheme(split, set, evidence));
    for (std::size_t id = 0; id < names.size(); ++id) {
        if (set.scheme == Scheme::None) {
            split[id] = names[id] == "O" || isBracketed(names[id])
                            ? SplitTag{'O'}
                            : SplitTag{'S', names[id]}; // X is a part of speech
        } else if (set.scheme == Scheme::Io) {
            const bool isTyped = split[id].letter != 0 && names[id].size() > 2;
            split[id] =
                split[id].letter == 'O' ? split[id] : SplitTag{'I', isTyped ? split[id].type : names[id]};
        } else if (const std::string_view markers = kMarkersOfScheme.at(static_cast<std::size_t>(set.scheme));
                   !contains(markers, {&split[id].letter, 1})) {
            throw UnknownTag(
                Error(fmt::format("{} is no tag of {}", inQuotes(names[id]), set.schemeTitle()),
                      fmt::format("Its tags are O, and a type with one of the markers {}, as in {}. Name "
                                  "another scheme with --scheme, or none for plain labels.",
                                  fmt::join(markers.substr(1), ", "), set.markerIsLast ? "PER-B" : "B-PER")),
                id);
        }
    }
    set.markerIsLast = set.markerIsLast && set.scheme < Scheme::None;
    assignTypes(split, set);
    return set;
}

bool looksLikeTag(std::string_view name) {
    return splitTag(name, false, true).letter != 0 || splitTag(name, true, true).letter != 0;
}

bool isSpecialTag(std::string_view name) {
    return name == "X" || isBracketed(name);
}

} // namespace loupe
