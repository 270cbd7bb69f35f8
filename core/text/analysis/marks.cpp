#include "core/text/analysis/marks.h"

#include <algorithm>
#include <unordered_map>

namespace loupe {
namespace {

constexpr std::size_t kContextTokens = 3;

/// Pairs the free n-grams within equal stretches of `length` tokens.
void pairWithin(std::size_t length, MarkedText& candidate, MarkedText& reference) {
    std::unordered_map<NgramKey, std::vector<std::size_t>> places; // the earliest last
    for (std::size_t at = reference.ngramCount(length); at-- > 0;) {
        places[reference.keyAt(at, length)].push_back(at);
    }
    for (std::size_t at = 0; at < candidate.ngramCount(length); ++at) {
        std::vector<std::size_t>& others = places[candidate.keyAt(at, length)];
        while (!others.empty() && reference.partners[others.back()]) {
            others.pop_back();
        }
        if (others.empty() || candidate.partners[at]) {
            continue;
        }
        for (std::size_t own = at, other = others.back(); own + candidate.order <= at + length;
             ++own, ++other) {
            if (!candidate.partners[own] && !reference.partners[other]) {
                candidate.partners[own] = other;
                reference.partners[other] = own;
            }
        }
    }
}

} // namespace

std::optional<std::size_t> MarkedText::ngramOver(std::size_t token) const {
    if (partners.empty()) {
        return std::nullopt;
    }
    const std::size_t last = std::min(token, partners.size() - 1);
    for (std::size_t after = last + 1; after > 0 && after + order > token + 1; --after) {
        if (partners[after - 1]) {
            return after - 1;
        }
    }
    return last;
}

std::vector<MarkedText::Run> MarkedText::runs(std::size_t mostTokens) const {
    std::vector<Run> all;
    const auto add = [&](std::size_t end, Run::Kind kind) {
        const std::size_t begin = all.empty() ? 0 : all.back().end;
        if (!all.empty() && all.back().kind == kind) {
            all.back().end = end;
        } else if (end > begin) {
            all.push_back({begin, end, kind});
        }
    };
    std::size_t matchedUpTo = 0; // in tokens
    for (std::size_t token = 0; token < std::min(tokens.size(), mostTokens); ++token) {
        add(tokens[token].begin, token < matchedUpTo ? Run::Matched : Run::Plain);
        if (token < partners.size() && partners[token]) {
            matchedUpTo = token + order;
        }
        const Run::Kind unpaired = partners.empty() ? Run::Plain : Run::Unmatched;
        add(tokens[token].end, token < matchedUpTo ? Run::Matched : unpaired);
    }
    return all;
}

MarkedPair markNgrams(std::string_view candidate, std::string_view reference, std::size_t order,
                      const CompareOptions& options) {
    WordSplitter splitter(options);
    MarkedPair pair;
    pair.candidate.assign(candidate, splitter);
    pair.reference.assign(reference, splitter);
    for (MarkedText* side : {&pair.candidate, &pair.reference}) {
        side->order = order;
        side->partners.resize(side->ngramCount(order));
    }
    for (std::size_t length = order + kContextTokens; length >= order; --length) {
        pairWithin(length, pair.candidate, pair.reference);
    }
    return pair;
}

} // namespace loupe
