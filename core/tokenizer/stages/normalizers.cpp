#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/parts.h"
#include "core/tokenizer/stages/pattern.h"

#include <array>
#include <utility>

namespace loupe {
namespace {

bool isCjkIdeograph(std::int32_t code) {
    constexpr auto kBlocks = std::to_array<std::pair<int, int>>({{0x3400, 0x4DBF},
                                                                 {0x4E00, 0x9FFF},
                                                                 {0xF900, 0xFAFF},
                                                                 {0x20000, 0x2A6DF},
                                                                 {0x2A700, 0x2B81F},
                                                                 {0x2B920, 0x2CEAF},
                                                                 {0x2F800, 0x2FA1F}});
    return code >= 0x3400 && std::ranges::any_of(kBlocks, [code](auto block) {
               return code >= block.first && code <= block.second;
           });
}

bool isAscii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool isDroppedByBert(std::int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return code != '\t' && code != '\n' && code != '\r' &&
           (code == 0xFFFD || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
            category == UTF8PROC_CATEGORY_CO);
}

Normalizer bertCleaner(bool cleans, bool spacesIdeographs) {
    return [=](const AlignedText& text, AlignedText& out) {
        text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
            const TextSpan origin = text.origins[letter.begin];
            if (cleans && (code < 0x20 || code > 0x7E) && isDroppedByBert(code)) {
                return;
            }
            const std::string_view margin = spacesIdeographs && isCjkIdeograph(code) ? " " : "";
            out.append(margin, origin);
            out.append(cleans && isWhiteSpace(code) ? " " : text.view(letter), origin);
            out.append(margin, origin);
        });
    };
}

void lowerLetters(const AlignedText& text, AlignedText& out) {
    text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
        if (code < 0x80) {
            const auto lower = static_cast<char>(code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code);
            out.append({&lower, 1}, text.origins[letter.begin]);
        } else {
            out.append(code == 0x130 ? "i\u0307" : utf8Of(utf8proc_tolower(code)),
                       text.origins[letter.begin]);
        }
    });
}

Normalizer markRemover(utf8proc_category_t lastCategory) {
    return [=](const AlignedText& text, AlignedText& out) {
        text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
            if (code < 0x300 || utf8proc_category(code) < UTF8PROC_CATEGORY_MN ||
                utf8proc_category(code) > lastCategory) {
                out.append(text.view(letter), text.origins[letter.begin]);
            }
        });
    };
}

/// A letter with the marks that may change places after it.
void forEachMarkedLetter(const AlignedText& text, const std::function<void(ByteSpan)>& take) {
    std::size_t begin = 0;
    text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
        if (letter.begin > 0 && utf8proc_get_property(code)->combining_class == 0) {
            take({std::exchange(begin, letter.begin), letter.begin});
        }
    });
    take({begin, text.bytes.size()});
}

Normalizer unicodeForm(std::string_view form) {
    const bool composes = form.ends_with('C');
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_STABLE | (composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                                       (contains(form, "K") ? UTF8PROC_COMPAT : 0));
    return [=](const AlignedText& text, AlignedText& out) {
        if (isAscii(text.bytes)) {
            return out.append(text, text.whole());
        }
        (composes ? forEachGrapheme : forEachMarkedLetter)(text, [&](ByteSpan unit) {
            const std::string_view bytes = text.view(unit);
            std::uint8_t* mapped = nullptr;
            const auto length = isAscii(bytes)
                                    ? -1
                                    : utf8proc_map(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                   std::ssize(bytes), &mapped, options);
            const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(mapped, std::free);
            appendInPlaceOf(text, unit,
                            length < 0 ? bytes : std::string_view(reinterpret_cast<char*>(mapped), length),
                            out);
        });
    };
}

Normalizer replacer(const Pattern& pattern, const std::string& content) {
    return [=](const AlignedText& text, AlignedText& out) {
        std::vector<ByteSpan> matches;
        pattern.findAll(text, text.whole(), matches);
        std::size_t at = 0;
        for (const ByteSpan match : matches) {
            out.append(text, {std::exchange(at, match.end), match.begin});
            out.append(content, text.origins[std::max<std::size_t>(match.end, 1) - 1]);
        }
        out.append(text, {at, text.bytes.size()});
    };
}

Normalizer stripper(bool left, bool right) {
    return [=](const AlignedText& text, AlignedText& out) {
        ByteSpan solid{text.bytes.size(), 0};
        text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
            solid = isWhiteSpace(code) ? solid : ByteSpan{std::min(solid.begin, letter.begin), letter.end};
        });
        const std::size_t begin = left ? solid.begin : 0;
        out.append(text, {begin, std::max(begin, right ? solid.end : text.bytes.size())});
    };
}

std::vector<Normalizer> bertNormalizers(const Json& description) {
    const bool lowers = settingOf(description, "lowercase", true);
    std::vector steps{bertCleaner(settingOf(description, "clean_text", true),
                                  settingOf(description, "handle_chinese_chars", true))};
    if (settingOf(description, "strip_accents", lowers)) {
        steps.insert(steps.end(), {unicodeForm("NFD"), markRemover(UTF8PROC_CATEGORY_MN)});
    }
    if (lowers) {
        steps.emplace_back(lowerLetters);
    }
    return steps;
}

Normalizer singleNormalizer(const std::string& type, const Json& description) {
    if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
        return unicodeForm(type);
    }
    if (type == "Lowercase") {
        return lowerLetters;
    }
    if (type == "StripAccents") {
        return markRemover(UTF8PROC_CATEGORY_ME);
    }
    if (type == "Precompiled") {
        return makePrecompiled(description);
    }
    if (type == "Replace") {
        return replacer(Pattern::described(description.at("pattern")), description.at("content"));
    }
    if (type == "Strip") {
        return stripper(settingOf(description, "strip_left", true),
                        settingOf(description, "strip_right", true));
    }
    if (type == "Prepend") {
        return [prefix = textSetting(description, "prepend")](const AlignedText& text, AlignedText& out) {
            out.append(prefix, text.origins.front());
            out.append(text, text.whole());
        };
    }
    throw unsupportedPart("normalizer", type,
                          "BertNormalizer, NFC, NFD, NFKC, NFKD, Lowercase, StripAccents, Precompiled, "
                          "Replace, Strip and Prepend");
}

} // namespace

void appendInPlaceOf(const AlignedText& text, ByteSpan part, std::string_view replacement, AlignedText& out) {
    for (std::size_t at = 0, old = part.begin; at < replacement.size();) {
        const std::size_t bytes = letterAt(replacement, at).bytes;
        out.append(replacement.substr(at, bytes), text.origins[std::min(old, part.end - 1)]);
        at += bytes;
        old += old < part.end ? letterAt(text.bytes, old).bytes : 0;
    }
}

void forEachGrapheme(const AlignedText& text, const std::function<void(ByteSpan)>& take) {
    std::size_t begin = 0;
    std::int32_t previous = 0;
    std::int32_t state = 0;
    text.forEachLetter(text.whole(), [&](std::int32_t code, ByteSpan letter) {
        const bool isPlain = previous < 0x80 && code < 0x80 && previous != '\r';
        state = isPlain ? 0 : state;
        if (letter.begin > 0 && (isPlain || utf8proc_grapheme_break_stateful(previous, code, &state))) {
            take({std::exchange(begin, letter.begin), letter.begin});
        }
        previous = code;
    });
    take({begin, text.bytes.size()});
}

std::vector<Normalizer> makeNormalizers(const Json& description) {
    const std::string type = textSetting(description, "type");
    if (type == "BertNormalizer") {
        return bertNormalizers(description);
    }
    if (type != "Sequence" && !description.is_null()) {
        return {singleNormalizer(type, description)};
    }
    std::vector<Normalizer> steps;
    for (const Json& inner : member(description, "normalizers")) {
        std::ranges::move(makeNormalizers(inner), std::back_inserter(steps));
    }
    return steps;
}

} // namespace loupe
