#include "core/base/json.h"
#include "core/text/bootstrap.h"
#include "core/text/tokens/porter.h"
#include "tests/core/text/made_texts.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

Comparison compareRandom(const CompareOptions& options) {
    return compareFiles({fixture("text/random.jsonl")}, {}, options);
}

std::vector<Path> inCorpus(const Json& names) {
    std::vector<Path> paths;
    for (const Json& name : names) {
        paths.push_back(corpus("text") / name.get<std::string>());
    }
    return paths;
}

Comparison compareCase(const Json& wanted, const CompareOptions& options) {
    return compareFiles(inCorpus(Json::array({wanted["candidate"]})), inCorpus(wanted["references"]),
                        options);
}

std::string stemOf(std::string word) {
    stemPorter(word);
    return word;
}

double gapBetween(double actual, const Json& wanted) {
    return std::abs(actual - wanted.get<double>());
}

double worstSentenceError(const Comparison& comparison, std::string_view id, const Json& wanted) {
    double worst = 0;
    for (std::size_t segment = 0; segment < wanted.size(); ++segment) {
        worst = std::max(worst, gapBetween(comparison.sentenceScore(
                                               0, segment, comparison.measures[measureNamed(comparison, id)]),
                                           wanted[segment]));
    }
    return wanted.size() == comparison.size() ? worst : HUGE_VAL;
}

void verifyBleu(const Comparison& comparison, const Json& wanted) {
    const std::span sums = comparison.sumsOf(0, comparison.measures[0]);
    for (std::size_t order = 0; order < sums.size(); ++order) {
        QCOMPARE(sums[order].candidate, wanted["totals"][order].get<std::uint64_t>());
        QCOMPARE(sums[order].matched, wanted["counts"][order].get<std::uint64_t>());
    }
    QCOMPARE(sums[0].reference, wanted["ref_len"].get<std::uint64_t>());
    VERIFY_BELOW(gapBetween(scoreOf(comparison, "bleu"), wanted["score"]), 1e-6);
}

void verifyNgrams(const Comparison& comparison, const Json& wanted) {
    for (std::size_t order = 0; order < 4; ++order) {
        const OverlapSum& sums = comparison.systems[0].sums[order];
        QVERIFY(Json({sums.candidate, sums.matched}) == wanted["ngram_precision"][order]);
        QVERIFY(Json({sums.reference, sums.matched}) == wanted["ngram_recall"][order]);
    }
}

void verifyRouge(const Comparison& comparison, const Json& wanted) {
    for (const auto& [kind, scores] : wanted.items()) {
        const CorpusScore& score = comparison.systems[0].scores[measureNamed(comparison, kind)];
        VERIFY_BELOW(gapBetween(score.precision, scores["p"]) + gapBetween(score.recall, scores["r"]) +
                         gapBetween(score.value, scores["f"]),
                     1e-6);
    }
}

void verifySkipBigrams(const Comparison& comparison, const char* id, const Json& all) {
    const Json& wanted = all["rouge_s"][id];
    const OverlapSum sums = comparison.sumsOf(0, comparison.measures[measureNamed(comparison, id)])[0];
    QVERIFY((sums == OverlapSum{wanted["candidate_total"], wanted["reference_total"], wanted["matched"]}));
    VERIFY_BELOW(gapBetween(scoreOf(comparison, id), wanted["f"]), 1e-6);
}

} // namespace

class ParityTest : public QObject {
    Q_OBJECT

    Json m_expected = readJsonFile(fixture("text/expected.json"));

private slots:
    void bleuEqualsSacrebleuWithEveryTokenizer() {
        for (const Json& wanted : m_expected["bleu"]) {
            const Comparison comparison =
                compareRandom({.metrics = {"bleu"},
                               .tokenizer = &findTokenizer(wanted["tokenize"].get<std::string>()),
                               .lowercase = wanted["lowercase"]});
            verifyBleu(comparison, wanted);
            QVERIFY(comparison.measures[0].signature.starts_with("nrefs:var|"));
        }
    }

    void sentenceBleuEqualsSacrebleuWithEverySmoothing() {
        for (std::size_t smoothing = 0; smoothing < kSmoothingNames.size(); ++smoothing) {
            const Comparison comparison = compareRandom({.smoothing = static_cast<Smoothing>(smoothing)});
            VERIFY_BELOW(
                worstSentenceError(comparison, "bleu",
                                   m_expected["sentence_bleu"][std::string(kSmoothingNames.at(smoothing))]),
                1e-6);
        }
    }

    void chrfEqualsSacrebleu() {
        for (const int lowercase : {0, 1}) {
            const Comparison comparison = compareRandom({.lowercase = lowercase == 1});
            VERIFY_BELOW(gapBetween(scoreOf(comparison, "chrf"), m_expected["chrf"][lowercase][0]), 1e-9);
            VERIFY_BELOW(gapBetween(scoreOf(comparison, "chrf++"), m_expected["chrf"][lowercase][1]), 1e-9);
        }
    }

    void rougeEqualsRougeScore() {
        for (const int stem : {0, 1}) {
            const Comparison comparison = compareRandom({.stem = stem == 1, .asciiRouge = true});
            for (const auto& [kind, scores] : m_expected["rouge"][stem].items()) {
                VERIFY_BELOW(worstSentenceError(comparison, kind, scores), 1e-8);
            }
        }
    }

    void stemsEqualNltk() {
        for (const auto& [word, wanted] : m_expected["stems"].items()) {
            QCOMPARE(qt(word + ' ' + stemOf(word)), qt(word + ' ' + wanted.get<std::string>()));
        }
    }

    void werEqualsJiwer() {
        const Comparison comparison = compareRandom({});
        VERIFY_BELOW(worstSentenceError(comparison, "wer", m_expected["sentence_wer"]), 1e-8);
        VERIFY_BELOW(gapBetween(scoreOf(comparison, "wer"), m_expected["wer"]), 1e-12);
    }

    void bootstrapDrawsSacrebleusSamples() {
        const Bootstrap bootstrap = resample(compareRandom({.metrics = {"bleu", "chrf"}}), {});
        for (const int measure : {0, 1}) {
            const Resampled& second = bootstrap.bySystem[1][measure];
            const Json& wanted = m_expected["bootstrap"][measure];
            VERIFY_BELOW(gapBetween(second.mean, wanted["mean"]), 1e-4);
            VERIFY_BELOW(gapBetween(second.halfWidth, wanted["ci"]), 1e-4);
            VERIFY_BELOW(gapBetween(second.pValue.value_or(-1), wanted["p_value"]), 1e-9);
            QVERIFY(!bootstrap.bySystem[0][measure].pValue);
        }
    }

    void realSystemsScoreAsRecorded() {
        REQUIRE_CORPUS();
        const Json all = readJsonFile(corpus("text/expected.json"));
        for (const Json& wanted : all["cases"]) {
            for (const auto& [tokenizer, bleu] : wanted["bleu"].items()) {
                verifyBleu(compareCase(wanted, {.metrics = {"bleu"}, .tokenizer = &findTokenizer(tokenizer)}),
                           bleu);
            }
            const Tokenizer* tokenizer = &findTokenizer(wanted["tokenize"].get<std::string>());
            const Comparison plain = compareCase(wanted, {.tokenizer = tokenizer, .asciiRouge = true});
            verifyNgrams(plain, wanted);
            VERIFY_BELOW(gapBetween(scoreOf(plain, "chrf"), wanted["chrf"]), 1e-6);
            VERIFY_BELOW(gapBetween(scoreOf(plain, "chrf++"), wanted["chrf++"]), 1e-6);
            verifyRouge(plain, wanted["rouge"]["plain"]);
            verifySkipBigrams(plain, "S4", wanted);
            verifySkipBigrams(plain, "SU4", wanted);
            const Comparison other = compareCase(wanted, {.metrics = {"bleu", "rouge"},
                                                          .tokenizer = tokenizer,
                                                          .lowercase = true,
                                                          .stem = true,
                                                          .asciiRouge = true});
            VERIFY_BELOW(gapBetween(scoreOf(other, "bleu"), wanted["bleu_lowercase"]), 1e-6);
            verifyRouge(other, wanted["rouge"]["stemmed"]);
            verifySkipBigrams(
                compareCase(wanted, {.metrics = {"rouge-s"}, .asciiRouge = true, .skip = std::nullopt}), "S*",
                wanted);
        }
    }

    void realPairsTestAsRecorded() {
        REQUIRE_CORPUS();
        const Json all = readJsonFile(corpus("text/expected.json"));
        for (const Json& wanted : all["paired_bootstrap"]) {
            const Comparison comparison = compareFiles(inCorpus({wanted["baseline"], wanted["candidate"]}),
                                                       inCorpus(wanted["references"]), {.metrics = {"bleu"}});
            const Resampled second = resample(comparison, {}).bySystem[1][0];
            VERIFY_BELOW(gapBetween(second.pValue.value_or(-1), wanted["p_value"]), 1e-6);
            VERIFY_BELOW(gapBetween(second.halfWidth, wanted["ci"][1]), 1e-4);
        }
    }

    void realWordsStemAsRecorded() {
        REQUIRE_CORPUS();
        forEachLine(readTextFile(corpus("text/porter-stems.tsv")), [](std::string_view line, std::size_t) {
            const std::string word(line.substr(0, line.find('\t')));
            QCOMPARE(qt(word + '\t' + stemOf(word)), qt(line));
        });
    }
};

LOUPE_TEST(ParityTest);
#include "parity_test.moc"
