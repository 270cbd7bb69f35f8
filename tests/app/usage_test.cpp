#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <QImage>

using namespace loupe;
using namespace loupe::test;

class UsageTest : public QObject {
    Q_OBJECT

private slots:
    void helpAndVersionSucceed() {
        const Outcome help = runProgram({"--help"});
        QCOMPARE(help.status, 0);
        VERIFY_CONTAINS(help.out, "saliency");
        VERIFY_CONTAINS(runProgram({"--version"}).out, "tensorloupe 0.");
    }

    void badUsageExitsWithTwo() {
        VERIFY_REFUSED(runProgram({"inspect"}), "FILE is required");
        VERIFY_REFUSED(runProgram({"inspct", "a.pt"}), "Did you mean \"inspect\"");
        VERIFY_REFUSED(runProgram({"--theme", "blue"}), "--theme");
        VERIFY_REFUSED(runProgram({}), "no display");
    }

    void aSavedWorkspaceOpensAsItsFilesDo() {
        const Scratch scratch;
        const Path output = scratch.write("data/output.txt", "a b c d e\n");
        const Path reference = scratch.write("data/ref.txt", "a b c d x\n");
        const Path workspace = scratch / "work.loupe";
        QCOMPARE(runProgram({output, reference, "--save-workspace", workspace}).status, 0);
        VERIFY_CONTAINS(contentOf(workspace), "\"data/ref.txt\"");
        QCOMPARE(runProgram({workspace, "--screenshot", scratch / "a.png"}).status, 0);
        QCOMPARE(runProgram({output, reference, "--screenshot", scratch / "b.png"}).status, 0);
        QCOMPARE(QImage(qt(scratch / "a.png")), QImage(qt(scratch / "b.png")));

        VERIFY_REFUSED(runProgram({output, "--save-workspace", reference}), "End it in .loupe");
        VERIFY_REFUSED(runProgram({"--save-workspace", workspace}), "no files");
        std::filesystem::remove(output);
        VERIFY_REFUSED(runProgram({output, "--save-workspace", workspace}),
                       "output.txt: there is no such file");
        VERIFY_REFUSED(runProgram({workspace, "--screenshot", scratch / "a.png"}),
                       "output.txt: it is missing");
    }

    void screenshotsShowTheFinishedWindowInEitherTheme() {
        const Scratch scratch;
        for (const std::string theme : {"light", "dark"}) {
            const Path shot = scratch / (theme + ".png");
            QCOMPARE(
                runProgram({sample("shapes"), sample("shapes.png"), "--theme", theme, "--screenshot", shot})
                    .status,
                0);
            const QImage image(qt(shot));
            QCOMPARE(image.size(), QSize(1280, 720));
            QCOMPARE(qGray(image.pixel(3, 400)) < 128, theme == "dark");
        }
    }

    void theReferenceIsFoundInAnyOrder() {
        const Scratch scratch;
        const Path reference = sample("text/reference.txt");
        const Path candidate = sample("text/fluent.txt");
        QCOMPARE(runProgram({reference, candidate, "--screenshot", scratch / "a.png"}).status, 0);
        QCOMPARE(runProgram({candidate, reference, "--screenshot", scratch / "b.png"}).status, 0);
        QVERIFY(contentOf(scratch / "a.png") == contentOf(scratch / "b.png"));
    }

    void aScreenshotOfBadInputIsStillTaken() {
        const Scratch scratch;
        VERIFY_REFUSED(runProgram({scratch.write("a.pt", ""), "--screenshot", scratch / "shot.png"}),
                       "empty file");
        QVERIFY(isFile(scratch / "shot.png"));
    }
};

LOUPE_TEST(UsageTest);
#include "usage_test.moc"
