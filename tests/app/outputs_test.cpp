#include "tests/app/program.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

/// Runs the program from a shell, with these redirections.
Outcome runRedirected(const std::string& redirections, const std::vector<std::string>& arguments) {
    return runProgramUnder({"sh", "-c", "\"$@\" " + redirections, "sh"}, arguments);
}

} // namespace

class OutputsTest : public QObject {
    Q_OBJECT

private slots:
    void aLogBehindStandardOutputKeepsWhatItHeld() {
        const Scratch scratch;
        const Path log = scratch.write("log.csv", "earlier\n");
        const std::vector<std::string> scoring{"compare", sample("text/fluent.txt"), "--ref",
                                               sample("text/reference.txt"), "--scores"};
        for (const auto& [output, redirection] : {std::pair("/dev/stdout", ">>"), {"/dev/fd/7", "7>>"}}) {
            std::vector<std::string> arguments = scoring;
            arguments.emplace_back(output);
            QCOMPARE(runRedirected(redirection + log.string(), arguments).status, 0);
        }
        QVERIFY(contentOf(log).starts_with("earlier\n"));
        QCOMPARE(qt(contentOf(log)).count("signature"), 2);
    }

    void aReadOnlyFileIsKept() {
        const Scratch scratch;
        const Path best = scratch.write("best.pt", "old");
        std::filesystem::permissions(best, std::filesystem::perms::owner_read);
        VERIFY_REFUSED(runProgram({"convert", fixture("user_checkpoints/shared.pt"), "-o", best}),
                       "read-only");
        QCOMPARE(qt(contentOf(best)), "old");
    }

    void aMadeUpNameReplacesOnlyOurOwnFiles() {
        const Scratch scratch;
        const std::string picture = contentOf(sample("shapes.png"));
        const auto explainInto = [&](const char* name) {
            return runProgram({"saliency", sample("shapes"), scratch.write(name, picture), "-o",
                               scratch / "out", "--raw", scratch / "out"});
        };
        QCOMPARE(explainInto("a.png").status, 0);
        QCOMPARE(explainInto("a.png").status, 0);
        scratch.write("out/mask.png", picture);
        VERIFY_REFUSED(explainInto("mask.png"), "mask.png: a result would replace this file");
        QCOMPARE(contentOf(scratch / "out/mask.png"), picture);
        scratch.write("out/array.npy", contentOf(fixture("user_models/array.npy")));
        VERIFY_REFUSED(explainInto("array.png"), "array.npy: a result would replace this file");
    }

    void standardErrorMayBeClosedOrFull() {
        const Scratch scratch;
        const std::vector<std::string> warning{"convert", fixture("user_checkpoints/fusion.pt"),
                                               "--weights-only", "-o", scratch / "out.pt"};
        QVERIFY(!runProgram(warning).err.isEmpty());
        const std::string expected = contentOf(scratch / "out.pt");
        for (const char* redirection : {"2>/dev/full", "2>&-"}) {
            std::filesystem::remove(scratch / "out.pt");
            QCOMPARE(runRedirected(redirection, warning).status, 0);
            QCOMPARE(contentOf(scratch / "out.pt"), expected);
            QCOMPARE(runRedirected(redirection, {"inspect", scratch / "missing"}).status, 2);
        }
    }

    void aTaggersGuessOfItsLayoutIsShownAndCanBeChanged() {
        const std::vector<std::string> tagging{"tag", "run", fixture("language/bert-crf"), "-", "--json"};
        const Outcome guessed = runProgram(tagging, "the ferry left\n");
        VERIFY_CONTAINS(guessed.err, "layout is guessed to be pytorch-crf");
        QCOMPARE(guessed.json()["settings"]["direction"]["source"], "guess");
        std::vector<std::string> turned = tagging;
        turned.insert(turned.end(), {"--direction", "to-from"});
        QVERIFY(runProgram(turned, "the ferry left\n").json()["segments"] != guessed.json()["segments"]);
    }
};

LOUPE_TEST(OutputsTest);
#include "outputs_test.moc"
