#include "core/base/json.h"
#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

class GenerateCommandTest : public QObject {
    Q_OBJECT

private slots:
    void outputsStayAlignedWithTheirInputs() {
        const Scratch scratch;
        const Json expected =
            readJsonFile(fixture("language/expected.json"))["generators"]["gpt2"][1]["results"];
        const std::vector<Json> lines =
            runProgram({"generate", fixture("language/gpt2"), "-", "--max-tokens", "14", "--beams", "3",
                        "--no-cache", "--json", "-o", scratch / "out.txt"},
                       "\xEF\xBB\xBFThe ferry left at ten\r\n\r\nThanks\r\n")
                .jsonLines();
        QCOMPARE(lines.size(), 3U);
        QCOMPARE(lines[0]["ids"], expected[0]["ids"]);
        QVERIFY(lines[1]["ids"].empty());
        QCOMPARE(lines[2]["ids"], expected[1]["ids"]);
        QCOMPARE(qt(contentOf(scratch / "out.txt")).count('\n'), 3);
        VERIFY_REFUSED(runProgram({"generate", fixture("language/bert"), "-"}, "a"), "Run it with tag run");
    }
};

LOUPE_TEST(GenerateCommandTest);
#include "generate_test.moc"
