#include "core/tokenizer/vocabulary.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {

void Vocabulary::add(std::string token, std::int64_t id) {
    if (id < 0 || id >= kMostTokens) {
        throw Error(fmt::format("the token {} has the id {}", inQuotes(token), id),
                    fmt::format("Ids run from 0 to the limit of {}.", formatCount(kMostTokens)));
    }
    m_tokens.resize(std::max(size(), id + 1));
    m_ids[token] = static_cast<TokenId>(id);
    m_tokens[id] = std::move(token);
}

void Vocabulary::guessRoles() {
    const auto assign = [this](TokenId& role, std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) {
            role = role == kNoToken ? find(name) : role;
        }
    };
    assign(pad, {"[PAD]", "<pad>", "<PAD>", "[pad]", "<|pad|>", "<blank>"});
    assign(unknown, {"[UNK]", "<unk>", "<UNK>", "[unk]", "OOV"});
    assign(bos, {"[CLS]", "<s>", "<bos>", "<BOS>", "[BOS]", "<sos>", "<SOS>", "<|begin_of_text|>"});
    assign(eos, {"[SEP]", "</s>", "<eos>", "<EOS>", "[EOS]", "<|endoftext|>", "<|end_of_text|>"});
}

std::string Vocabulary::spelling(std::int64_t id) const {
    return isByteLevel ? bytesOfLetters(token(id)) : token(id);
}

std::string bytesOfLetters(const std::string& token) {
    static const auto kBytes = [] {
        TextMap<char> bytes;
        for (int byte = 0; byte < 256; ++byte) {
            bytes[letterForByte(byte)] = static_cast<char>(byte);
        }
        return bytes;
    }();
    std::string spelt;
    for (std::string_view rest = token; !rest.empty();) {
        const auto byte = kBytes.find(rest.substr(0, static_cast<unsigned char>(rest[0]) < 0x80 ? 1 : 2));
        if (byte == kBytes.end()) {
            return token;
        }
        spelt += byte->second;
        rest.remove_prefix(byte->first.size());
    }
    return spelt;
}

bool Vocabulary::isSpecial(std::int64_t id) const {
    return id >= 0 && id < size() && isBracketed(m_tokens[id]);
}

const std::string& letterForByte(unsigned char byte) {
    static const auto kLetters = [] {
        std::array<std::string, 256> letters;
        for (std::uint32_t each = 0, spare = 256; each < 256; ++each) {
            const bool isPrintable = (each > 32 && each < 127) || (each > 160 && each != 173);
            letters[each] = utf8Of(isPrintable ? each : spare++);
        }
        return letters;
    }();
    return kLetters[byte];
}

} // namespace loupe
