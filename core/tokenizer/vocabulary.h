#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

using TokenId = std::int32_t;
inline constexpr TokenId kNoToken = -1;
inline constexpr std::int64_t kMostTokens = 10'000'000;

/// Lets a map with string keys be searched by a view.
struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};
template <class Mapped>
using TextMap = tsl::robin_map<std::string, Mapped, TextHash, std::equal_to<>,
                               std::allocator<std::pair<std::string, Mapped>>, true>;

/// Tokens and their ids.
class Vocabulary {
public:
    /// A token that is added twice is found under its last id.
    void add(std::string token, std::int64_t id);
    /// Gives the usual names their roles, where those are still open.
    void guessRoles();

    std::int64_t size() const { return std::ssize(m_tokens); }
    TokenId find(std::string_view token) const {
        const auto found = m_ids.find(token);
        return found == m_ids.end() ? kNoToken : found->second;
    }
    const std::string& token(std::int64_t id) const { return m_tokens.at(id); }
    /// As it reads in a text, without the letters that stand for bytes. It need not be whole UTF-8.
    std::string spelling(std::int64_t id) const;
    /// Written like [CLS] or </s>.
    bool isSpecial(std::int64_t id) const;

    TokenId pad = kNoToken;
    TokenId unknown = kNoToken;
    TokenId bos = kNoToken;
    TokenId eos = kNoToken;
    bool isByteLevel = false;
    std::set<TokenId> controls; ///< which decoded text leaves out

private:
    std::vector<std::string> m_tokens;
    TextMap<TokenId> m_ids;
};

/// The printable letter that byte-level BPE writes for a byte, in UTF-8.
const std::string& letterForByte(unsigned char byte);
/// The way back, for a whole token. One with other letters, as an added token has, stays as it is.
std::string bytesOfLetters(const std::string& token);

} // namespace loupe
