#pragma once

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/tokenizer/vocabulary.h"

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace loupe {

/// In code points.
struct TextSpan {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    bool operator==(const TextSpan&) const = default;
};

struct Token {
    TokenId id = kNoToken;
    TextSpan span;
    bool startsWord = true;
};

struct TokenizerStages;

/// Text to ids, as Hugging Face's `tokenizers` does it.
struct SubwordTokenizer {
    Vocabulary vocabulary;
    /// What it puts around each text, such as [CLS] and [SEP].
    std::vector<TokenId> opening;
    std::vector<TokenId> closing;
    std::string description;
    std::vector<Path> files;
    std::shared_ptr<const TokenizerStages> stages; ///< refers to `vocabulary`
    /// Set where the files ask for something that is not built. The vocabulary still names ids, but a
    /// CachingTokenizer throws it.
    std::optional<Error> whyNotEncoding;

    /// Without the special tokens.
    std::string decode(std::span<const TokenId> ids) const;
};

/// A tokenizer.json, a list of tokens, or a model's folder that holds one of them.
std::shared_ptr<const SubwordTokenizer> openTokenizer(const Path& path);
Error lacksTokenizer(const Path& path);
/// By its name or its start, or by the names in the folder.
bool looksLikeTokenizer(const Path& path);
/// Splits at white space, and looks whole words up.
std::shared_ptr<const SubwordTokenizer> wholeWordTokenizer(Vocabulary vocabulary);

/// Works for one thread, and remembers the words that it has met.
class CachingTokenizer {
public:
    explicit CachingTokenizer(const SubwordTokenizer& tokenizer);
    ~CachingTokenizer();
    CachingTokenizer(const CachingTokenizer&) = delete;
    CachingTokenizer& operator=(const CachingTokenizer&) = delete;

    /// Without the opening and closing tokens. `text` must be valid UTF-8, and the result lasts until the
    /// next call.
    std::span<const Token> tokenize(std::string_view text);

private:
    class Work;
    std::unique_ptr<Work> m_work;
};

/// The words that a plain vocabulary looks up. `text` must be valid UTF-8.
void forEachSpacedWord(std::string_view text, const std::function<void(std::string_view)>& take);

} // namespace loupe
