#pragma once

#include "core/tokenizer/stages/added_tokens.h"
#include "core/tokenizer/stages/parts.h"

namespace loupe {

struct TokenizerStages {
    AddedTokens rawTokens;
    std::vector<Normalizer> normalizers;
    AddedTokens normalizedTokens;
    std::vector<Splitter> splitters;
    WordModel model;
    std::vector<DecoderStep> decoders = makeDecoders({});
    bool modelIsCostly = true;
    /// Offsets leave out the spaces at a token's ends, though not one that was put before the text.
    bool trimsOffsets = false;
    bool addsPrefixSpace = false;

    void normalize(AlignedText& text, AlignedText& spare) const {
        for (const Normalizer& step : normalizers) {
            if (!text.bytes.empty()) {
                spare.clear();
                step(text, spare);
                std::swap(text, spare);
            }
        }
    }
};

/// The vocabulary may have its tokens already, where they come from a file of their own.
void readTokenizerJson(const Json& json, SubwordTokenizer& tokenizer);
/// Tokens by line or in JSON, with or without their ids.
Vocabulary readTokenList(const Path& path);

} // namespace loupe
