#include "core/base/text.h"
#include "core/text/analysis/marks.h"
#include "core/text/analysis/unmatched.h"
#include "core/text/report/html_report.h"
#include "core/text/report/score_tables.h"
#include "tests/core/text/made_texts.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

using namespace loupe;
using namespace loupe::test;

namespace {

using Numbers = std::vector<std::uint32_t>;

/// [matched] and <unmatched>.
QString drawn(const MarkedText& text) {
    QString shown;
    for (const MarkedText::Run& run : text.runs(100)) {
        const QString part = QString::fromStdU32String(text.text.substr(run.begin, run.end - run.begin));
        shown += run.kind == MarkedText::Run::Plain
                     ? part
                     : QString(run.kind == MarkedText::Run::Matched ? "[%1]" : "<%1>").arg(part);
    }
    return shown;
}

} // namespace

class TextAnalysisTest : public QObject {
    Q_OBJECT

private slots:
    void marksPairAsManyNgramsAsAreCounted() {
        std::mt19937 random(5);
        const Comparison comparison =
            compareLines({randomLines(random, 60, 0, 40)}, randomLines(random, 60, 0, 40));
        for (std::size_t segment = 0; segment < comparison.size(); ++segment) {
            const std::size_t order = 1 + segment % 3;
            const MarkedPair pair =
                markNgrams(comparison.corpus->candidate(0, segment), comparison.corpus->reference(segment),
                           order, comparison.options);
            std::uint32_t paired = 0;
            for (std::size_t at = 0; at < pair.candidate.partners.size(); ++at) {
                if (const auto partner = pair.candidate.partners[at]) {
                    QCOMPARE(pair.reference.partners[*partner], at);
                    QCOMPARE(pair.reference.keyAt(*partner, order), pair.candidate.keyAt(at, order));
                    ++paired;
                }
            }
            QCOMPARE(paired, comparison.countsOf(0, segment)[order - 1].matched);
        }
    }

    void marksKeepTheTextAndPreferACopyInContext() {
        QCOMPARE(drawn(markNgrams("the dog saw the cat.", "the cat!", 1, {}).candidate),
                 "<the> <dog> <saw> [the] [cat]<.>");
        QCOMPARE(drawn(markNgrams("a b c d e", "c d a b", 2, {}).candidate), "[a b] [c d] <e>");
        QCOMPARE(drawn(markNgrams("我爱北京", "北京", 2, {.tokenizer = &findTokenizer("zh")}).candidate),
                 "<我爱>[北京]");
        QCOMPARE(drawn(markNgrams("a", "a", 2, {}).candidate), "a");
    }

    void ranksUnmatchedNgramsAndFindsTheirSentences() {
        const Comparison comparison = compareLines({"x x a\nb\nx c"}, "a of\nof of b\nx c of");
        const UnmatchedRanking ranking = rankUnmatched(comparison, 0, 1, 5);
        QCOMPARE(ranking.missed.size(), 1);
        QCOMPARE(qt(ranking.missed[0].ngram.text), "of");
        QCOMPARE(ranking.missed[0].unmatched, 4);
        const UnmatchedNgram& extra = ranking.extra.at(0);
        QCOMPARE(qt(fmt::format("{} {} of {}", extra.ngram.text, extra.unmatched, extra.total)), "x 2 of 3");
        QCOMPARE(selectSentences(comparison, {}, {WithUnmatched{Side::Candidate, extra.ngram}}), Numbers{0});
        QCOMPARE(selectSentences(comparison, {}, {WithNgram{extra.ngram}}), (Numbers{0, 2}));
        QCOMPARE(selectSentences(comparison, {}, {.search = "OF OF"}), Numbers{1});
    }

    void sortsByTheGapBetweenSystems() {
        const Comparison comparison =
            compareLines({"a b\nx y\na y", "x y\na b\na y"}, "a b\na b\na b", {.metrics = {"rouge"}});
        QCOMPARE(selectSentences(comparison, usualFocus(comparison),
                                 {.sortedBy = SentenceKey::Gap, .descending = true}),
                 (Numbers{1, 2, 0}));
    }

    void everyPointAndBarLeadsToItsSentences() {
        std::mt19937 random(6);
        const Comparison comparison =
            compareLines({randomLines(random, 200, 0, 30)}, randomLines(random, 200, 0, 30));
        std::size_t sentences = 0;
        for (const SentencePoint& point : sentencePoints(comparison, 0, 1)) {
            QCOMPARE(selectSentences(comparison, {}, {point.place}).size(), point.sentences);
            sentences += point.sentences;
        }
        for (const LengthGroup& group : scoresByLength(comparison, 0)) {
            std::string candidates;
            std::string references;
            for (const std::uint32_t segment : selectSentences(comparison, {}, {group.range})) {
                candidates.append(comparison.corpus->candidate(0, segment)).push_back('\n');
                references.append(comparison.corpus->reference(segment)).push_back('\n');
            }
            QCOMPARE(group.scores[0], scoreOf(compareLines({candidates}, references), "bleu"));
            sentences += group.sentences;
        }
        QCOMPARE(sentences, 400);
    }

    void usersTextStaysTextInTheReportAndTheTables() {
        const Comparison comparison = compareLines({"=1+1 <script>x</script>"}, "مرحبا <img src=x>",
                                                   {.tokenizer = &findTokenizer("none")});
        const std::string html = htmlReport(comparison, nullptr, {});
        QVERIFY(!contains(html, "<script") && !contains(html, "<img"));
        VERIFY_CONTAINS(html, "<td dir=\"auto\"><del>مرحبا</del>");
        VERIFY_CONTAINS(html, "<ins>&#60;script&#62;x");
        const Scratch scratch;
        writeSentenceScores(scratch / "a.csv", comparison);
        VERIFY_CONTAINS(contentOf(scratch / "a.csv"), ",'=1+1");
    }
};

LOUPE_TEST(TextAnalysisTest);
#include "analysis_test.moc"
