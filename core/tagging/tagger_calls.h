#pragma once

#include "core/generation/packed_source.h"
#include "core/tagging/tagger.h"

namespace loupe {

// What the program asks the engine about a tagger.

/// The members of a TaggedText that the model fills.
struct TokenScores {
    std::vector<TextRun> tokens;
    Integers starts;
    std::vector<float> emissions;
};

inline constexpr EngineCall<TaggerFacts, TextModelSource, Device> kLoadTagger{"load-tagger"};
/// Of a text, its sentences, and its words if it comes in words.
inline constexpr EngineCall<TokenScores, std::string, std::vector<TextRun>, TokenScores> kScoreTokens{
    "score-tokens"};

LOUPE_PACKED(Crf, tags, moves, start, end)
LOUPE_PACKED(TaggerFacts, tagNames, crf, hasMoves, crfParts, isSegmentation, files, warnings)
LOUPE_PACKED(TokenScores, tokens, starts, emissions)

} // namespace loupe
