#include "core/text/suitability.h"

#include "core/base/text.h"
#include "core/text/input/likeness.h"
#include "core/text/input/slips.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::size_t kSampledSegments = 2000;
constexpr std::size_t kTokenizedLinesThatWarn = 100; // as in sacreBLEU

struct LetterCensus {
    double letters = 0;
    double beyondAscii = 0;
    double han = 0;
    double unspaced = 0;
    double accented = 0; ///< Latin letters with the accent built in
    double combiningAccents = 0;

    void add(char32_t letter) {
        combiningAccents += letter >= 0x300 && letter <= 0x36F ? 1 : 0;
        if (categoryOf(letter) == 'L') {
            ++letters;
            beyondAscii += letter >= 0x80 ? 1 : 0;
            han += isHan(letter) ? 1 : 0;
            unspaced += isUnspaced(letter) ? 1 : 0;
            accented += letter >= 0xC0 && letter <= 0x24F ? 1 : 0;
        }
    }

    bool decomposesUnlike(const LetterCensus& other) const {
        return combiningAccents > 0 && other.combiningAccents == 0 && other.accented > 0;
    }
};

LetterCensus censusOf(const Segments& segments) {
    LetterCensus census;
    CodePoints text;
    for (std::size_t index = 0; index < segments.size(); index += segments.size() / kSampledSegments + 1) {
        decodeUtf8(segments[index], text);
        for (const char32_t letter : text) {
            census.add(letter);
        }
    }
    return census;
}

void judgeScript(const LetterCensus& census, const CompareOptions& options, Suitability& verdict) {
    const std::string_view chosen = options.tokenizer->id;
    const auto asksFor = [&](std::string_view metric) {
        return std::ranges::count(options.metrics, metric) > 0;
    };
    verdict.isUnspaced = census.unspaced > 0.3 * census.letters;
    const bool isChinese = census.han > 0.9 * census.unspaced;
    if (verdict.isUnspaced && chosen != "char" && chosen != "none" && !(isChinese && chosen == "zh")) {
        verdict.betterTokenizer = &findTokenizer(isChinese ? "zh" : "char");
        verdict.warnings.push_back(fmt::format(
            "The text is {}, which the {} tokenizer does not split into words, so BLEU and the n-gram counts "
            "are far too low. Use the {} tokenizer.",
            isChinese ? "Chinese" : "in a script without spaces", chosen, verdict.betterTokenizer->id));
    } else if (chosen == "zh" && census.han == 0 && census.letters > 0) {
        verdict.betterTokenizer = &findTokenizer("13a");
        verdict.warnings.emplace_back(
            "The zh tokenizer is for Chinese, and the reference has none. Use the 13a tokenizer.");
    }
    if (verdict.isUnspaced && asksFor("wer")) {
        verdict.warnings.emplace_back("WER splits at spaces, which this script does not put between words.");
    }
    if (options.asciiRouge && census.beyondAscii > 0.01 * census.letters &&
        (options.metrics.empty() || asksFor("rouge") || asksFor("rouge-s"))) {
        verdict.warnings.push_back(fmt::format(
            "ROUGE's ascii tokenizer drops {:.0f}% of the reference's letters. The unicode one keeps them.",
            100 * census.beyondAscii / census.letters));
    }
}

void judgeTokenization(const NamedText& text, const CompareOptions& options, Suitability& verdict) {
    const Segments& segments = *text.segments;
    std::size_t looseStops = 0;
    std::size_t inPieces = 0;
    for (std::size_t index = 0; index < segments.size(); ++index) {
        looseStops += segments[index].ends_with(" .") ? 1 : 0;
        inPieces +=
            index < kSampledSegments && (contains(segments[index], "@@ ") || segments[index].starts_with("▁"))
                ? 1
                : 0;
    }
    // A large set has a hundred such lines by chance.
    const bool isCommon = looseStops >= kTokenizedLinesThatWarn ? 50 * looseStops > segments.size()
                                                                : 2 * looseStops > segments.size();
    if (isCommon && options.tokenizer->id != "none") {
        verdict.warnings.push_back(fmt::format(
            "{} seems to be tokenized already: {} in a space and a full stop. Scores compare with published "
            "ones only on detokenized text.",
            text.name, formatCount(static_cast<std::int64_t>(looseStops), "line ends", "lines end")));
    }
    if (10 * inPieces > std::min(segments.size(), kSampledSegments)) {
        verdict.warnings.push_back(
            fmt::format("{} seems to be in subword pieces (@@ or ▁). Join them before scoring.", text.name));
    }
}

/// Empty if each text is where it belongs, as far as can be told.
std::string doubtAboutOrder(const NamedText& system, const Corpus& corpus) {
    constexpr std::size_t kFewestToJudge = 20;
    constexpr double kNoise = 0.03;
    const NamedText& reference = corpus.references.front();
    if (std::string slip = corpus.places.empty() ? describeSlip(system, reference) : "";
        !slip.empty() || corpus.size() < kFewestToJudge) {
        return slip;
    }
    const double own = likenessOf(*system.segments, *reference.segments);
    const bool isChance = own < kAlike && own < kNoise + likenessOf(*system.segments, *reference.segments,
                                                                    (corpus.size() / 2) + 1);
    return isChance ? fmt::format("{} is no more like its references than like any others. Check that both "
                                  "are in the same order, or give the records ids.",
                                  system.name)
                    : "";
}

} // namespace

Suitability judgeSuitability(const Corpus& corpus, const CompareOptions& options) {
    Suitability verdict;
    const LetterCensus reference = censusOf(*corpus.references.front().segments);
    judgeScript(reference, options, verdict);
    judgeTokenization(corpus.references.front(), options, verdict);
    for (const NamedText& system : corpus.systems) {
        if (std::string doubt = doubtAboutOrder(system, corpus); !doubt.empty()) {
            verdict.warnings.insert(verdict.warnings.begin(), std::move(doubt));
        }
        judgeTokenization(system, options, verdict);
        const LetterCensus census = censusOf(*system.segments);
        if (census.decomposesUnlike(reference) || reference.decomposesUnlike(census)) {
            verdict.warnings.push_back(
                fmt::format("{} and the reference encode accents differently (NFD and NFC), so accented "
                            "words never match. Normalise them alike.",
                            system.name));
        }
    }
    return verdict;
}

} // namespace loupe
