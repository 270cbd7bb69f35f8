#include "core/text/bootstrap.h"
#include "tests/core/text/made_texts.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

using namespace loupe;
using namespace loupe::test;

class TextPropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void aTextAgainstItselfScoresFullMarks() {
        std::mt19937 random(1);
        for (const Tokenizer& tokenizer : tokenizerTable()) {
            const std::string text = randomLines(random, 30, 4, 150);
            const Comparison comparison = compareLines({text}, text, {.tokenizer = &tokenizer, .stem = true});
            for (const Measure& measure : comparison.measures) {
                QCOMPARE(1 + scoreOf(comparison, measure.id),
                         1 + (measure.lowerIsBetter ? 0 : measure.scale));
            }
        }
    }

    void precisionAndRecallSwapWithTheirInputs() {
        std::mt19937 random(2);
        for (int trial = 0; trial < 20; ++trial) {
            const std::string a = randomLines(random, 10, 0, 90);
            const std::string b = randomLines(random, 10, 0, 90);
            const Comparison forth =
                compareLines({a}, b, {.metrics = {"rouge", "rouge-s", "wer"}, .orders = kHighestOrder});
            const Comparison back = compareLines({b}, a, forth.options);
            for (std::size_t part = 0; part < forth.width; ++part) {
                const auto [candidate, reference, matched] = forth.systems[0].sums[part];
                QVERIFY((back.systems[0].sums[part] == OverlapSum{reference, candidate, matched}));
            }
        }
    }

    void theThreadCountChangesNothing() {
        std::mt19937 random(3);
        const std::vector systems{randomLines(random, 700, 0, 20), randomLines(random, 700, 0, 20)};
        const std::string reference = randomLines(random, 700, 0, 20);
        const auto figuresWith = [&](std::size_t threads) {
            const Comparison comparison = compareLines(systems, reference, {.threads = threads});
            const Bootstrap bootstrap = resample(comparison, {.resamples = 50});
            std::vector<double> figures;
            for (std::size_t measure = 0; measure < comparison.measures.size(); ++measure) {
                const Resampled& resampled = bootstrap.bySystem[1][measure];
                figures.insert(figures.end(), {comparison.systems[1].scores[measure].value, resampled.mean,
                                               resampled.pValue.value_or(-1)});
            }
            return figures;
        };
        QVERIFY(figuresWith(1) == figuresWith(7));
    }

    void aSystemIsIdenticalToItselfAndNotSignificant() {
        std::mt19937 random(4);
        const std::string text = randomLines(random, 30, 4, 20);
        const Comparison comparison = compareLines({text, text}, randomLines(random, 30, 4, 20));
        const Bootstrap bootstrap = resample(comparison, {.resamples = 50});
        QCOMPARE(bootstrap.bySystem[1][0].pValue, 1.0);
        QCOMPARE(qt(verdictOn(comparison, &bootstrap, 1, 0)), "B and A are identical on BLEU.");
    }

    void aSegmentOfAHundredThousandWordsIsExact() {
        // Every tenth word is replaced by one that the reference lacks, so nine in ten align.
        std::string reference;
        std::string candidate;
        for (int word = 0; word < 100'000; ++word) {
            reference += fmt::format("w{} ", word);
            candidate += fmt::format("{}{} ", word % 10 == 9 ? 'x' : 'w', word);
        }
        const Comparison comparison = compareLines({candidate}, reference);
        QCOMPARE(scoreOf(comparison, "wer"), 0.1);
        QCOMPARE(scoreOf(comparison, "rougeL"), 0.9);
        QCOMPARE(comparison.systems[0].sums[3].matched, 60'000);
        VERIFY_FAILS(compareLines({candidate}, reference, {.skip = std::nullopt}), "50,000 words");
    }

    void skipBigramsKeepTheirWordsApartAndCountRepeats() {
        const auto countsOf = [](const char* candidate, const char* reference) {
            const Comparison comparison = compareLines({candidate}, reference, {.metrics = {"rouge-s"}});
            return comparison.sumsOf(0, comparison.measures[0])[0];
        };
        QVERIFY((countsOf("ab c", "a bc") == OverlapSum{1, 1, 0}));
        QVERIFY((countsOf("a b a b", "a b b") == OverlapSum{6, 3, 3}));
    }

    void rougeSplitsEveryScriptUnlessToldToBeAscii() {
        QCOMPARE(scoreOf(compareLines({"Привет, мир"}, "привет всем"), "rouge1"), 0.5);
        QCOMPARE(scoreOf(compareLines({"我爱北京"}, "我爱上海。"), "rouge1"), 0.5);
        QCOMPARE(scoreOf(compareLines({"नमस्ते दुनिया"}, "नमस्ते भारत"), "rouge1"), 0.5);
        const Comparison ascii = compareLines({"Привет"}, "Привет", {.asciiRouge = true});
        QCOMPARE(scoreOf(ascii, "rouge1"), 0.0);
        VERIFY_CONTAINS(ascii.warnings.at(0), "drops 100%");
    }

    void warnsWhenTheTokenizerDoesNotSuit() {
        const Comparison chinese = compareLines({"我爱北京"}, "我爱上海");
        VERIFY_CONTAINS(chinese.warnings.at(0), "Chinese");
        QCOMPARE(chinese.betterTokenizer, &findTokenizer("zh"));
        VERIFY_FAILS(scoreOf(chinese, "wer"), "no measure");
        QVERIFY(compareLines({"我爱北京"}, "我爱上海", {.tokenizer = &findTokenizer("zh")}).warnings.empty());
        QCOMPARE(compareLines({"猫です"}, "これは猫です").betterTokenizer, &findTokenizer("char"));
        VERIFY_CONTAINS(compareLines({"a cat .\nit sat ."}, "A cat.\nIt sat.").warnings.at(0),
                        "A seems to be tokenized");
        VERIFY_CONTAINS(compareLines({"un@@ do it"}, "undo it").warnings.at(0), "subword");
        VERIFY_CONTAINS(compareLines({"cafe\u0301"}, "caf\u00e9").warnings.at(0), "NFD");
        QVERIFY(compareLines({"A cat."}, "The cat.").warnings.empty());
    }
};

LOUPE_TEST(TextPropertiesTest);
#include "properties_test.moc"
