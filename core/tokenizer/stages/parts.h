#pragma once

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/tokenizer/stages/aligned_text.h"

namespace loupe {

// The stages of a tokenizer.json, each made from its description there.

/// The standard hash of an integer is the integer, which crowds an open table.
struct MixedHash {
    std::size_t operator()(std::uint64_t key) const { return std::rotr(key * 0x9E3779B97F4A7C15ULL, 32); }
};

/// Writes into an empty text.
using Normalizer = std::function<void(const AlignedText& text, AlignedText& out)>;
std::vector<Normalizer> makeNormalizers(const Json& description);
Normalizer makePrecompiled(const Json& description);
/// Stands `replacement` for a part: letter for letter, with any surplus on the last.
void appendInPlaceOf(const AlignedText& text, ByteSpan part, std::string_view replacement, AlignedText& out);
void forEachGrapheme(const AlignedText& text, const std::function<void(ByteSpan)>& take);

struct Words {
    AlignedText text;
    std::vector<ByteSpan> spans;
};
/// `spare` is room to work in.
using Splitter = std::function<void(Words& words, Words& spare)>;
std::vector<Splitter> makeSplitters(const Json& description, Vocabulary& vocabulary);

struct WordPart {
    TokenId id = kNoToken;
    std::uint32_t begin = 0; ///< in the word's bytes
    std::uint32_t end = 0;
};
/// Writes into an empty list.
using WordModel = std::function<void(std::string_view word, std::vector<WordPart>& parts)>;
/// Changes a text's tokens into parts of its text.
using DecoderStep = std::function<void(std::vector<std::string>& pieces)>;
std::vector<DecoderStep> makeDecoders(const Json& description);
/// What transformers does after them under clean_up_tokenization_spaces.
void cleanUpSpaces(std::vector<std::string>& pieces);

/// These fill `vocabulary`, which must outlive the model.
WordModel makeWordModel(const Json& description, Vocabulary& vocabulary);
WordModel makeBpe(const Json& description, Vocabulary& vocabulary);
WordModel makeUnigram(const Json& description, Vocabulary& vocabulary);
/// For a vocabulary that is filled already.
WordModel wordPieceOver(const Vocabulary& vocabulary, const std::string& prefix, std::size_t mostLetters);
WordModel wholeWordsOver(const Vocabulary& vocabulary);
void readTokenIds(const Json& description, Vocabulary& vocabulary);
/// Throws if there is no token for unknown text.
TokenId unknownToken(const Vocabulary& vocabulary, std::string_view text);
/// As <0x41> and the like. False, with nothing added, if one is missing.
bool appendAsBytes(const Vocabulary& vocabulary, std::string_view word, ByteSpan part,
                   std::vector<WordPart>& parts);

Error unsupportedPart(std::string_view stage, std::string_view type, std::string_view supported);

/// Throws for a fraction or a number past 32 bits, which a cast would change in silence.
std::int32_t wholeNumberIn(const Json& value);

template <class Setting>
Setting settingOf(const Json& description, const char* key, const Setting& usual) {
    const Json& value = member(description, key);
    if constexpr (std::is_integral_v<Setting> && !std::same_as<Setting, bool>) {
        return value.is_null() ? usual : wholeNumberIn(value);
    }
    return value.is_null() ? usual : value.get<Setting>();
}

inline std::string textSetting(const Json& description, const char* key) {
    return settingOf(description, key, std::string());
}

} // namespace loupe
