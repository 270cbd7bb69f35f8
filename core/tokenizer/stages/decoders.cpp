#include "core/base/text.h"
#include "core/tokenizer/stages/parts.h"
#include "core/tokenizer/stages/pattern.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace loupe {
namespace {

using Pieces = std::vector<std::string>;

std::string replacedAll(std::string text, std::string_view part, std::string_view replacement) {
    for (auto at = text.find(part); !part.empty() && at != std::string::npos;
         at = text.find(part, at + replacement.size())) {
        text.replace(at, part.size(), replacement);
    }
    return text;
}

std::string withoutSpacesBeforeMarks(std::string text) {
    for (const std::string_view spaced :
         {" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"}) {
        text = replacedAll(std::move(text), spaced, trimmed(spaced));
    }
    return text;
}

/// `change(piece, index, count)` gives a piece's new form.
template <class Change>
DecoderStep eachPiece(const Change& change) {
    return [change](Pieces& pieces) {
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            pieces[index] = change(pieces[index], index, pieces.size());
        }
    };
}

DecoderStep joining(const char* separator) {
    return [separator](Pieces& pieces) { pieces = {fmt::format("{}", fmt::join(pieces, separator))}; };
}

void decodeByteLevel(Pieces& pieces) {
    std::string bytes;
    for (const std::string& piece : pieces) {
        bytes += bytesOfLetters(piece);
    }
    // A text may end inside a character.
    pieces = {Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace))};
}

void decodeByteTokens(Pieces& pieces) {
    Pieces decoded;
    std::string bytes;
    const auto endRun = [&] {
        const bool isText = firstInvalidUtf8(bytes) == std::string::npos;
        decoded.insert(decoded.end(), isText ? std::min<std::size_t>(bytes.size(), 1) : bytes.size(),
                       isText ? bytes : "\uFFFD");
        bytes.clear();
    };
    for (const std::string& piece : pieces) {
        unsigned byte = 0;
        if (piece.size() == 6 && piece.starts_with("<0x") && piece.ends_with('>') &&
            std::from_chars(&piece[3], &piece[5], byte, 16).ptr == &piece[5]) {
            bytes += static_cast<char>(byte);
        } else {
            endRun();
            decoded.push_back(piece);
        }
    }
    endRun();
    pieces = std::move(decoded);
}

DecoderStep wordPieceDecoder(const Json& description) {
    return eachPiece([prefix = settingOf<std::string>(description, "prefix", "##"),
                      cleans = settingOf(description, "cleanup", true)](const std::string& piece,
                                                                        std::size_t index, std::size_t) {
        const std::string later = piece.starts_with(prefix) ? piece.substr(prefix.size()) : ' ' + piece;
        const std::string& spaced = index == 0 ? piece : later;
        return cleans ? withoutSpacesBeforeMarks(spaced) : spaced;
    });
}

DecoderStep metaspaceDecoder(const Json& description) {
    const bool wasPrepended = textSetting(description, "prepend_scheme") != "never" &&
                              settingOf(description, "add_prefix_space", true);
    return eachPiece([wasPrepended, mark = settingOf<std::string>(description, "replacement", "\u2581")](
                         const std::string& piece, std::size_t index, std::size_t) {
        return replacedAll(piece, mark, index == 0 && wasPrepended ? "" : " ");
    });
}

DecoderStep stripDecoder(const Json& description) {
    return eachPiece(
        [content = textSetting(description, "content"), start = settingOf(description, "start", 0),
         stop = settingOf(description, "stop", 0)](std::string_view piece, std::size_t, std::size_t) {
            for (int left = start; left > 0 && !content.empty() && piece.starts_with(content); --left) {
                piece.remove_prefix(content.size());
            }
            for (int left = stop; left > 0 && !content.empty() && piece.ends_with(content); --left) {
                piece.remove_suffix(content.size());
            }
            return std::string(piece);
        });
}

DecoderStep replaceDecoder(const Json& description) {
    return eachPiece(
        [replace = makeNormalizers(description).front()](const std::string& piece, std::size_t, std::size_t) {
            AlignedText text;
            AlignedText replaced;
            text.append(piece, {});
            if (!piece.empty()) {
                replace(text, replaced);
            }
            return replaced.bytes;
        });
}

DecoderStep singleDecoder(const std::string& type, const Json& description) {
    if (type == "ByteLevel") {
        return decodeByteLevel;
    }
    if (type == "ByteFallback") {
        return decodeByteTokens;
    }
    if (type == "Fuse") {
        return joining("");
    }
    if (type == "WordPiece") {
        return wordPieceDecoder(description);
    }
    if (type == "Metaspace") {
        return metaspaceDecoder(description);
    }
    if (type == "Strip") {
        return stripDecoder(description);
    }
    if (type == "Replace") {
        return replaceDecoder(description);
    }
    if (type == "BPEDecoder") {
        return eachPiece([suffix = settingOf<std::string>(description, "suffix", "</w>")](
                             const std::string& piece, std::size_t index, std::size_t count) {
            return replacedAll(piece, suffix, index + 1 == count ? "" : " ");
        });
    }
    // Only generating decodes, so only that is refused.
    return [type](Pieces&) {
        throw unsupportedPart(
            "decoder", type,
            "ByteLevel, WordPiece, Metaspace, BPEDecoder, ByteFallback, Fuse, Strip and Replace");
    };
}

} // namespace

std::vector<DecoderStep> makeDecoders(const Json& description) {
    const std::string type = textSetting(description, "type");
    if (type != "Sequence") {
        return {description.is_null() ? joining(" ") : singleDecoder(type, description)};
    }
    std::vector<DecoderStep> steps;
    for (const Json& inner : member(description, "decoders")) {
        std::ranges::move(makeDecoders(inner), std::back_inserter(steps));
    }
    return steps;
}

void cleanUpSpaces(std::vector<std::string>& pieces) {
    pieces = {withoutSpacesBeforeMarks(fmt::format("{}", fmt::join(pieces, "")))};
}

} // namespace loupe
