#include "core/text/debris.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/text/input/likeness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace loupe {
namespace {

enum DebrisKind { Prompt, Reasoning, SpecialTokens, FurtherTurns };
constexpr std::array<std::string_view, 4> kDebrisNames{"prompt", "reasoning", "special-tokens",
                                                       "further-turns"};
constexpr std::array<std::string_view, 4> kDebrisPhrases{"an echoed prompt", "reasoning", "special tokens",
                                                         "further turns"};

/// <unk> is not among them: it stands for a word that the model failed to write.
constexpr auto kSpecialTokens = std::to_array<std::string_view>(
    {"<pad>", "<s>", "</s>", "<bos>", "<eos>", "<sos>", "<PAD>", "<BOS>", "<EOS>", "<SOS>", "<start_of_turn>",
     "<end_of_turn>", "[PAD]", "[CLS]", "[SEP]", "[BOS]", "[EOS]"});

/// With these a chat template opens the answer.
constexpr auto kAnswerOpenings = std::to_array<std::string_view>(
    {"<|im_start|>assistant", "<|start_header_id|>assistant<|end_header_id|>", "<|start|>assistant",
     "<start_of_turn>model", "<|assistant|>", "<｜Assistant｜>", "[/INST]"});

constexpr auto kTurnOpenings = std::to_array<std::string_view>(
    {"<|im_start|>", "<|start_header_id|>", "<start_of_turn>", "<|user|>", "<｜User｜>"});

constexpr auto kReasoningMarks = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"<think>", "</think>"},
     {"<thinking>", "</thinking>"},
     {"[THINK]", "[/THINK]"},
     {"<|channel|>analysis", "<|channel|>final<|message|>"}});

std::size_t specialTokenAt(std::string_view text) {
    constexpr std::size_t kLongest = 48;
    for (const auto& [open, close] :
         {std::pair<std::string_view, std::string_view>{"<|", "|>"}, {"<｜", "｜>"}}) {
        const std::size_t end = text.starts_with(open) ? text.substr(0, kLongest).find(close, open.size())
                                                       : std::string_view::npos;
        if (end != std::string_view::npos && end > open.size() + 1 && !contains(text.substr(0, end), " ")) {
            return end + close.size();
        }
    }
    const auto* token =
        std::ranges::find_if(kSpecialTokens, [&](std::string_view each) { return text.starts_with(each); });
    return token == kSpecialTokens.end() ? 0 : token->size();
}

std::string_view withoutEdgeTokens(std::string_view text) {
    for (text = trimmed(text); specialTokenAt(text) > 0;) {
        text = trimmed(text.substr(specialTokenAt(text)));
    }
    for (std::size_t last = 0; (last = text.find_last_of("<[")) != std::string_view::npos &&
                               specialTokenAt(text.substr(last)) == text.size() - last;) {
        text = trimmed(text.substr(0, last));
    }
    return text;
}

/// The translation models NLLB, mBART and M2M-100 write the language's code after their first special token.
std::string_view afterLanguageCode(std::string_view text) {
    static const NameFilter kCode("^([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z]{2,3}__)( |<|$)");
    const std::string_view inner = withoutEdgeTokens(text);
    const bool hasCode =
        specialTokenAt(text) > 0 && contains(inner.substr(0, 4), "_") && kCode.matches(inner.substr(0, 9));
    return hasCode ? text.substr(inner.data() - text.data() + std::min(inner.find(' '), inner.size())) : text;
}

/// One that the reference has within its text is text, and so is HTML's <s>…</s>.
std::string withoutSpecialTokens(std::string_view text, std::string_view reference) {
    const std::string_view inner = withoutEdgeTokens(text);
    const bool strikesOut = inner.find("<s>") < inner.find("</s>");
    text = afterLanguageCode(text);
    std::string plain;
    for (std::size_t open = 0; (open = text.find_first_of("<[")) != std::string_view::npos;) {
        plain += text.substr(0, open);
        text.remove_prefix(open);
        const std::string_view token = text.substr(0, specialTokenAt(text));
        const bool isText = token.empty() || (strikesOut && (token == "<s>" || token == "</s>")) ||
                            (contains(reference, token) && contains(withoutEdgeTokens(reference), token));
        plain += isText ? text.substr(0, 1) : "";
        text.remove_prefix(isText ? 1 : token.size());
        if (!isText && !plain.empty() && plain.back() != ' ' && !text.starts_with(' ')) {
            plain += ' ';
        }
    }
    return plain.append(text);
}

/// A model that is not stopped at the end of its turn writes the user's next.
std::string_view beforeFurtherTurns(std::string_view text, std::string_view reference) {
    for (const std::string_view opening : kTurnOpenings) {
        const std::string_view before = text.substr(0, text.find(opening));
        text = contains(reference, opening) || withoutEdgeTokens(before).empty() ? text : before;
    }
    return text;
}

/// Only a text that opens as a chat does has a prompt in it.
std::string_view afterChatTemplate(std::string_view text, std::string_view reference) {
    // Decoded without its special tokens, a chat keeps the names of its roles.
    const bool namesRoles = text.starts_with("system\n") || text.starts_with("user\n");
    const auto dropThrough = [&](std::string_view opening) {
        if (const std::size_t at = text.rfind(opening);
            at != std::string_view::npos && !contains(reference, opening)) {
            text.remove_prefix(at + opening.size());
        }
    };
    if (namesRoles) {
        dropThrough(contains(text, "assistant\n") ? "assistant\n" : "\nmodel\n");
    }
    if (specialTokenAt(trimmed(text)) > 0 || trimmed(text).starts_with("[INST]")) {
        std::ranges::for_each(kAnswerOpenings, dropThrough);
    }
    return text;
}

/// A template may open the block within the prompt, and a length limit may leave it unclosed.
std::string_view afterReasoning(std::string_view text, std::string_view reference) {
    for (const auto& [open, close] : kReasoningMarks) {
        if (const std::size_t end = text.rfind(close);
            end != std::string_view::npos && !contains(reference, close)) {
            text.remove_prefix(end + close.size());
        } else if (withoutEdgeTokens(text).starts_with(open) && !contains(reference, open)) {
            text = {};
        }
    }
    // gpt-oss's channels, decoded without special tokens.
    if (constexpr std::string_view kFinal = "assistantfinal";
        text.starts_with("analysis") && contains(text, kFinal)) {
        text.remove_prefix(text.rfind(kFinal) + kFinal.size());
    }
    constexpr std::string_view kOpen = "<answer>";
    constexpr std::string_view kClose = "</answer>";
    const std::string_view inner = withoutEdgeTokens(text);
    const bool isWrapped = inner.starts_with(kOpen) && inner.ends_with(kClose) && !contains(reference, kOpen);
    return isWrapped ? inner.substr(kOpen.size(), inner.size() - kOpen.size() - kClose.size()) : text;
}

/// White space aside, which decoding changes. Null if it does not begin so.
std::optional<std::string_view> afterOpening(std::string_view text, std::string_view opening) {
    constexpr std::string_view kBlanks = " \t\r\n";
    for (const char byte : opening) {
        if (kBlanks.find(byte) == std::string_view::npos) {
            text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
            if (!text.starts_with(byte)) {
                return std::nullopt;
            }
            text.remove_prefix(1);
        }
    }
    return text;
}

/// Null if the text does not begin with the prompt, or the reference does too.
std::optional<std::string_view> afterPrompt(std::string_view text, std::string_view prompt,
                                            std::string_view reference) {
    prompt = withoutEdgeTokens(prompt);
    return afterOpening(reference, prompt) ? std::nullopt : afterOpening(withoutEdgeTokens(text), prompt);
}

/// A system that corrects, continues or fails to translate its input also begins with it, but is nearer to
/// its references with that than without.
bool echoes(const Segments& texts, const NamedText& prompts, const Corpus& corpus) {
    constexpr std::size_t kSampled = 200;
    std::size_t sampled = 0;
    std::size_t echoed = 0;
    double gain = 0;
    for (std::size_t index = 0; index < texts.size(); index += (texts.size() / kSampled) + 1, ++sampled) {
        const std::string_view reference = corpus.reference(index);
        if (const auto answer = afterPrompt(texts[index], (*prompts.segments)[index], reference)) {
            const Fingerprint wanted(reference);
            const bool isArticle =
                (*prompts.segments)[index].size() > 2 * reference.size() && answer->size() > 2;
            gain += isArticle
                        ? 1
                        : wanted.likeness(Fingerprint(*answer)) - wanted.likeness(Fingerprint(texts[index]));
            ++echoed;
        }
    }
    const bool isPrompt = isSameName(prompts.name, "prompt");
    return 2 * echoed > sampled ? gain > 0 || (isPrompt && gain > -0.1 * static_cast<double>(echoed))
                                : isPrompt && gain > 0;
}

const Segments* echoedPrompts(const Segments& texts, const Corpus& corpus) {
    if (corpus.source && echoes(texts, *corpus.source, corpus)) {
        return corpus.source->segments.get();
    }
    const auto echoed = std::ranges::find_if(corpus.fields, [&](const NamedText& field) {
        return (sourceRank(field.name) > 0 || contains(lowerCase(field.name), "prompt")) &&
               echoes(texts, field, corpus);
    });
    return echoed == corpus.fields.end() ? nullptr : echoed->segments.get();
}

bool mayHaveDebris(std::string_view text) {
    return text.find('<') != std::string_view::npos || text.find('[') != std::string_view::npos ||
           text.starts_with("system\n") || text.starts_with("user\n") || text.starts_with("analysis");
}

using DebrisCounts = std::array<std::size_t, kDebrisNames.size()>;

std::string cleanedText(std::string_view text, std::string_view prompt, std::string_view reference,
                        DebrisCounts& counts) {
    const std::optional<std::string_view> echoed = afterPrompt(text, prompt, reference);
    const std::string_view answer =
        afterChatTemplate(echoed ? text.substr(echoed->data() - text.data()) : text, reference);
    const std::string_view concluded = afterReasoning(answer, reference);
    const std::string_view turn = beforeFurtherTurns(concluded, reference);
    const std::string plain = withoutSpecialTokens(turn, reference);
    counts[FurtherTurns] += turn.size() < concluded.size() ? 1 : 0;
    counts[Prompt] += answer.size() < text.size() ? 1 : 0;
    counts[Reasoning] += concluded.size() < answer.size() ? 1 : 0;
    counts[SpecialTokens] += plain.size() < turn.size() ? 1 : 0;
    return std::string(plain.size() < text.size() ? trimmed(plain) : text);
}

NamedText cleanedSystem(NamedText system, const Corpus& corpus) {
    const Segments& texts = *system.segments;
    const Segments* prompts = echoedPrompts(texts, corpus);
    std::shared_ptr<Segments> cleaned; // made at the first change
    DebrisCounts counts{};
    for (std::size_t index = 0; index < texts.size(); ++index) {
        const bool isSuspect = prompts != nullptr || mayHaveDebris(texts[index]);
        const std::string text = isSuspect
                                     ? cleanedText(texts[index], prompts == nullptr ? "" : (*prompts)[index],
                                                   corpus.reference(index), counts)
                                     : "";
        if (!cleaned && counts != DebrisCounts()) {
            cleaned = std::make_shared<Segments>();
            while (cleaned->size() < index) {
                cleaned->add(texts[cleaned->size()]);
            }
        }
        if (cleaned) {
            cleaned->add(isSuspect ? text : texts[index]);
        }
    }
    for (std::size_t kind = 0; kind < counts.size(); ++kind) {
        if (counts.at(kind) > 0) {
            system.cleaned.emplace_back(kDebrisNames.at(kind), counts.at(kind));
        }
    }
    system.segments = cleaned ? cleaned : system.segments;
    return system;
}

} // namespace

Corpus withoutDebris(const Corpus& corpus) {
    Corpus cleaned = corpus;
    for (NamedText& system : cleaned.systems) {
        system = cleanedSystem(system, corpus);
        std::vector<std::string> parts;
        for (const auto& [kind, segments] : system.cleaned) {
            parts.push_back(fmt::format(
                "{} in {}", kDebrisPhrases.at(std::ranges::find(kDebrisNames, kind) - kDebrisNames.begin()),
                formatCount(static_cast<std::int64_t>(segments), "segment")));
        }
        if (!parts.empty()) {
            cleaned.notes.push_back(
                fmt::format("Taken off {} before scoring: {}.", system.name, fmt::join(parts, ", ")));
        }
    }
    if (const std::string_view first = trimmed(corpus.reference(0)); withoutEdgeTokens(first) != first) {
        cleaned.warnings.push_back(fmt::format("The references in {} have special tokens, which are scored "
                                               "as text. Decode them with skip_special_tokens.",
                                               corpus.references.front().name));
    }
    return cleaned;
}

std::string debrisSignature(const Corpus& corpus) {
    std::set<std::string_view> kinds;
    for (const NamedText& system : corpus.systems) {
        std::ranges::transform(system.cleaned, std::inserter(kinds, kinds.end()), &Cleaning::kind);
    }
    return kinds.empty() ? "" : fmt::format("|clean:{}", fmt::join(kinds, "+"));
}

} // namespace loupe
