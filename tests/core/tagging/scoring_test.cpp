#include "core/tagging/exports.h"
#include "core/tagging/reading/tag_file.h"
#include "core/text/input/text_file.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QFloat16> // QCOMPARE asks whether a Json converts to one
#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

TaggedText conllOf(const std::string& text, const Overrides& overrides = {}) {
    Assumptions assumptions(overrides);
    return readTagFile({"made.conll", text}, std::nullopt, assumptions);
}

double distanceOf(SpanMeasures ours, const Json& p, const Json& r, const Json& f) {
    return std::abs(ours.precision - p.get<double>()) + std::abs(ours.recall - r.get<double>()) +
           std::abs(ours.f - f.get<double>());
}

/// The scheme's definition, as the marker of a span's step.
char markerIn(Scheme scheme, bool isFirst, bool isLast, bool touchesBefore, bool touchesAfter) {
    if (scheme <= Scheme::Iob2) {
        return isFirst && (scheme == Scheme::Iob2 || touchesBefore) ? 'B' : 'I';
    }
    if (scheme <= Scheme::Ioe2) {
        return isLast && (scheme == Scheme::Ioe2 || touchesAfter) ? 'E' : 'I';
    }
    return (scheme == Scheme::Iobes   ? "IBES"
            : scheme == Scheme::Bilou ? "IBLU"
                                      : "MBES")[(isFirst ? 1 : 0) + (isLast ? 2 : 0)];
}

std::string writtenIn(Scheme scheme, const std::vector<TagSpan>& spans, bool markerIsLast) {
    std::vector<std::string> tags(spans.back().end + 1, "O");
    const auto touch = [&](std::size_t after) {
        return after > 0 && after < spans.size() && spans[after - 1].end == spans[after].begin &&
               spans[after - 1].type == spans[after].type;
    };
    for (std::size_t index = 0; index < spans.size(); ++index) {
        for (std::int32_t step = spans[index].begin; step < spans[index].end; ++step) {
            const char marker = markerIn(scheme, step == spans[index].begin, step + 1 == spans[index].end,
                                         touch(index), touch(index + 1));
            tags[step] = markerIsLast ? fmt::format("T{}-{}", spans[index].type, marker)
                                      : fmt::format("{}-T{}", marker, spans[index].type);
        }
    }
    return fmt::format("word {}", fmt::join(tags, "\nword "));
}

constexpr auto* kErrors = "a B-X B-X\nb O O\n\nc B-X O\n\nd O I-Y\n\ne B-X B-Y\n\nf B-Y B-Y\ng I-Y O\n";

} // namespace

class ScoringTest : public QObject {
    Q_OBJECT

private slots:
    void equalsSeqeval() {
        const Json expected = readJsonFile(fixture("tagging/expected.json"));
        for (const Json& each : expected["scoring"]) {
            const TaggedText tagged = conllOf(each["text"], {{"scheme", each["scheme"]}});
            for (const bool isStrict : {false, true}) {
                const SpanScores scores = scoreSpans(tagged, isStrict);
                std::map<std::string, SpanMeasures> ours{{"micro avg", scores.total.measures()},
                                                         {"macro avg", scores.macro}};
                for (const auto& [type, counts] : scores.types) {
                    ours[tagged.typeName(type)] = counts.measures();
                }
                const Json& theirs = each[isStrict ? "strict" : "lenient"];
                QCOMPARE(ours.size(), theirs.size());
                for (const auto& [name, row] : theirs.items()) {
                    QVERIFY2(distanceOf(ours.at(name), row[0], row[1], row[2]) < 1e-12,
                             fmt::format("{} {} {}", each["scheme"].dump(), isStrict, name).c_str());
                }
                QCOMPARE(scores.total.gold, theirs["micro avg"][3].get<std::int64_t>());
                QCOMPARE(scores.accuracy, each["accuracy"].get<double>());
            }
        }
    }

    void corpusFiles() {
        REQUIRE_CORPUS();
        const Json expected = readJsonFile(corpus("tagging/expected.json"));
        for (const Json& each : expected["conll"]) {
            const TaggedText tagged = conllOf(contentOf(corpus("tagging") / each["file"]));
            QCOMPARE(tagged.tags.schemeTitle(), each["scheme"].get<std::string>());
            QCOMPARE(tagged.size(), each["sentences"].get<std::int64_t>());
            for (const bool isStrict : {false, true}) {
                const SpanScores scores = scoreSpans(tagged, isStrict);
                const Json& theirs = each[isStrict ? "strict" : "default"];
                QCOMPARE(Json({scores.total.gold, scores.total.predicted, scores.total.correct}),
                         Json({theirs["gold"], theirs["predicted"], theirs["correct"]}));
                VERIFY_BELOW(distanceOf(scores.macro, theirs["macro"]["p"], theirs["macro"]["r"],
                                        theirs["macro"]["f"]),
                             1e-7);
            }
        }
    }

    void spansSurviveEveryScheme() {
        std::mt19937 random(4);
        for (int round = 0; round < 280; ++round) {
            std::vector<TagSpan> spans{{0, 1, 0}, {2, 5, 1}, {5, 7, 1}}; // enough to show the scheme
            while (spans.size() < 12) {
                const auto begin = static_cast<std::int32_t>(spans.back().end + (random() % 2));
                spans.push_back({begin, static_cast<std::int32_t>(begin + 1 + (random() % 3)),
                                 static_cast<int>(random() % 2)});
            }
            const auto scheme = static_cast<Scheme>(round % 7);
            const TaggedText tagged = conllOf(writtenIn(scheme, spans, round % 2 == 1));
            QCOMPARE(tagged.tags.scheme, scheme);
            QVERIFY(illFormedSteps(tagged.predicted, tagged.tags).empty());
            QVERIFY(spansOf(tagged.predicted, tagged.tags, SpanMode::Lenient) == spans);
            QVERIFY(scheme == Scheme::Ioe1 ||
                    spansOf(tagged.predicted, tagged.tags, SpanMode::Strict) == spans);
        }
    }

    void filesAsTheyAreSaved() {
        for (const char* text :
             {"# B-X B-X\nb I-X O\n\nc B-Y B-Y",
              "\xEF\xBB\xBF-DOCSTART- -X- O O\r\n\r\n#\tB-X\tB-X\r\nb\tI-X\tO \r\n \r\n\r\nc\tB-Y\tB-Y\r\n",
              "# id = 1\n#  NN B-X B-X\n b VB I-X O\n\n# id = 2\nc NN B-Y B-Y\n",
              "token,pred,gold\n#,B-X,B-X\nb,O,I-X\n,,\nc,B-Y,B-Y\n", "# b-X b-X\rb i-X o\r\rc b-Y b-Y\r",
              "#;B_X;B_X\nb;I_X;O\n\nc;B_Y;B_Y", "#, B-X, B-X\nb, I-X, O\n\nc, B-Y, B-Y\n",
              "token; gold; pred\n#; B-X; B-X\nb; I-X; O\n\nc; B-Y; B-Y\n",
              "token,gold,pred,\n#,B-X,B-X,\nb,I-X,O,\n,,,\nc,B-Y,B-Y,\n"}) {
            const TaggedText tagged = conllOf(text);
            const SpanCounts total = scoreSpans(tagged, false).total;
            QCOMPARE(qt(fmt::format("{}|{}|{} {} {}", tagged.textOf(0), tagged.textOf(1),
                                    tagged.gold[1] != tagged.predicted[1],
                                    tagged.tags[tagged.gold[1]].marker == Marker::Inside, total.correct)),
                     "# b|c|true true 1");
        }
        VERIFY_FAILS(conllOf("a O O\nb O\n"), "line 2 has 2 columns, and the lines before it have 3");
        VERIFY_FAILS(conllOf("a,O,O\nb,O,\n"), "line 2 has 2 columns, and the lines before it have 3");
        VERIFY_FAILS(conllOf("token,gold,pred\na,B-X,\nb,O,\n"), "line 2 lacks a tag");
        VERIFY_FAILS(conllOf("a B-LOC B-LOC\nb PER O\n"), "\"PER\" is no tag of IOB2 (line 2)");
        VERIFY_FAILS(conllOf("a O O\nb S-X O\n", {{"scheme", "iob2"}}), "\"S-X\" is no tag of IOB2 (line 2)");
        VERIFY_FAILS(conllOf("My results\na O O\n"), "any title a header below it");
        Assumptions assumptions;
        const TaggedText joined =
            readTagFile({"p", "a B-Y\nb B-X\n"}, TextSource{"g", "a O\nb B-X\n"}, assumptions);
        QCOMPARE(scoreSpans(joined, false).accuracy, 0.5);
        VERIFY_FAILS(readTagFile({"p", "aa O\n"}, TextSource{"g", "bb O\n"}, assumptions),
                     "its sentence 1 is \"bb\"");
    }

    void errorsLeadToTheirSentences() {
        const TaggingReview review = reviewTagging(std::make_shared<TaggedText>(conllOf(kErrors)), false);
        for (std::int64_t outcome = 0; outcome < 5; ++outcome) {
            QCOMPARE(review.sentencesFor({TaggingFilter::Outcome, static_cast<SpanOutcome>(outcome)}),
                     Integers{outcome});
        }
        QCOMPARE(review.sentencesFor({TaggingFilter::IllFormed}), Integers{2});
        QCOMPARE(review.sentencesFor({.kind = TaggingFilter::AnyError, .type = 0}), (Integers{1, 3}));
        QCOMPARE(review.sentencesFor({.move = {{kEdgeOfSentence, 0}}}), Integers{0});
    }

    void exportsKeepTextAsText() {
        const Scratch scratch;
        const TaggingReview review =
            reviewTagging(std::make_shared<TaggedText>(conllOf("é O O\n<b> B-X B-X\n")), false);
        for (const char* name : {"a.conll", "a.jsonl", "a.html"}) {
            exportTagging(review, {}, scratch / name);
        }
        QCOMPARE(qt(contentOf(scratch / "a.conll")), "é\tO\tO\n<b>\tB-X\tB-X\n\n");
        VERIFY_CONTAINS(contentOf(scratch / "a.jsonl"), R"({"text":"<b>","label":"X","start":2,"end":5})");
        VERIFY_CONTAINS(contentOf(scratch / "a.html"), "&#60;b&#62;<b>X</b></mark>");
    }

    void numberedSentencesAndPlainLabels() {
        const TaggedText numbered = conllOf("sentence_id,word,true,pred\n0,a,B-X,B-X\n1,b,I-X,O\n1,c,O,O\n");
        QCOMPARE(qt(numbered.textOf(1)), "b c");
        const SpanCounts plain =
            scoreSpans(conllOf("a PER PER\nb PER O\n", {{"scheme", "none"}}), false).total;
        QCOMPARE(std::pair(plain.gold, plain.correct), (std::pair<std::int64_t, std::int64_t>(2, 1)));
    }
};

LOUPE_TEST(ScoringTest);
#include "scoring_test.moc"
