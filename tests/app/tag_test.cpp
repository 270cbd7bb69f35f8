#include "core/base/json.h"
#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <QObject>

#include <numeric>

using namespace loupe;
using namespace loupe::test;

class TagCommandTest : public QObject {
    Q_OBJECT

private slots:
    void decodeEqualsPytorchCrf() {
        const Json expected = readJsonFile(fixture("tagging/expected.json"))["crf"];
        const Json result = runProgram({"tag", "decode", fixture("tagging/flair.pt"), "--tags",
                                        "O,B-PER,I-PER,B-LOC,I-LOC,<START>,<STOP>", "--best", "3", "--json"})
                                .json();
        QCOMPARE(result["layout"], "flair");
        QCOMPARE(result["sequences"].size(), 3U);
        for (std::size_t index = 0; const Json& sequence : result["sequences"]) {
            QCOMPARE(sequence["path"], expected["paths"][index]);
            VERIFY_BELOW(std::abs(sequence["log_partition"].get<double>() -
                                  expected["log_partitions"][index++].get<double>()),
                         1e-4);
            const std::vector<double> last = sequence["marginals"].back();
            QCOMPARE(last.size(), 5U);
            VERIFY_BELOW(std::abs(std::reduce(last.begin(), last.end()) - 1), 1e-6);
            QCOMPARE(sequence["best"].size(), 3U);
        }
        VERIFY_CONTAINS(runProgram({"tag", "decode", sample("names.pt")}).out, "IOB2, lenient: 40 sentences");
        VERIFY_REFUSED(runProgram({"tag", "decode", fixture("tagging/nan.pt"), "--json"}), "holds NaN");
    }

    void scoreNamesTheSchemeAndTheMode() {
        const std::string text = "a B-X B-X\nb O O\nc B-X I-X\n";
        const Json lenient = runProgram({"tag", "score", "-", "--json"}, text).json();
        QCOMPARE(qt(Json({lenient["scheme"], lenient["mode"], lenient["correct"], lenient["types"]["X"]["f"]})
                        .dump()),
                 R"(["IOB2","lenient",2,1.0])");
        const Json strict =
            runProgram({"tag", "score", "-", "--json", "--strict", "--scheme", "bio"}, text).json();
        QCOMPARE(qt(Json({strict["mode"], strict["predicted"], strict["micro"]["r"]}).dump()),
                 R"(["strict",1,0.5])");
        VERIFY_REFUSED(runProgram({"tag", "score", "-"}, "aa O\n"), "--gold");
    }

    /// The first system finds one of two spans and nothing else: P = 1, R = 1/2, F1 = 2/3.
    void scoreReportsTheComparison() {
        const Scratch scratch;
        const Path first = scratch.write("old.conll", "Ada B-X B-X\n\n<i>Bo B-X O\n");
        const Path second = scratch.write("new.csv", "Ada,B-X,B-X\n\n<i>Bo,B-X,B-X\n");
        const Path page = scratch / "report.html";
        const Path table = scratch / "report.CSV";
        QCOMPARE(runProgram({"tag", "score", first, second, "--report", page, "--report", table}).status, 0);
        VERIFY_CONTAINS(contentOf(table), "micro,100.00,50.00,66.67");
        VERIFY_CONTAINS(contentOf(page), "Where they differ: 1 of 2 sentences");
        VERIFY_CONTAINS(contentOf(page), "&#60;i&#62;Bo");
        VERIFY_REFUSED(runProgram({"tag", "score", first, "--report", page}), "no comparison to report");
        VERIFY_REFUSED(runProgram({"tag", "score", first, second, "--report", second}), "input");
        VERIFY_REFUSED(runProgram({"tag", "score", first, second, "--report", scratch / "a.pdf"}),
                       ".html or .csv");
    }

    void runKeepsEveryLineInItsPlace() {
        const Scratch scratch;
        const std::vector<Json> lines =
            runProgram({"tag", "run", fixture("tagging/lac"), "-", "--json", "-o", scratch / "out.jsonl"},
                       "我😀爱\r\n\r\n京\r\n")
                .jsonLines();
        QCOMPARE(lines.size(), 3U);
        QCOMPARE(lines[0]["segments"].back()["end"], 3);
        QVERIFY(lines[1]["segments"].empty());
        QCOMPARE(lines[2]["segments"][0]["text"], "京");
        VERIFY_CONTAINS(contentOf(scratch / "out.jsonl"), "\"tokens\":[\"京\"]");
        VERIFY_REFUSED(runProgram({"tag", "run", sample("shapes"), "-"}, "a"), "shapes");
    }
};

LOUPE_TEST(TagCommandTest);
#include "tag_test.moc"
