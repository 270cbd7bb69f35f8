#include "core/base/json.h"
#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

class BatchCommandTest : public QObject {
    Q_OBJECT

private slots:
    void checkNamesTheFaultAndItsRows() {
        const Outcome outcome = runProgram(
            {"batch", "check", sample("batch/batch.pt"), "--vocab", sample("batch/vocab.txt"), "--json"});
        QCOMPARE(outcome.status, 1);
        const Json result = outcome.json();
        QCOMPARE(result["faults"][0]["id"], "eos-label-ignored");
        QCOMPARE(result["faults"][0]["rows"].size(), 6U);
        QCOMPARE(result["pad_side"], "right");
        VERIFY_CONTAINS(result["assumptions"].dump(), "pad-id=2");
        VERIFY_CONTAINS(runProgram({"batch", "check", sample("batch/batch.pt")}).out,
                        "Usual fix: Give the tokenizer a pad token");
        QCOMPARE(runProgram({"batch", "check", fixture("batches/mask-inverted.pt"), "--polarity", "1-hides"})
                     .status,
                 0);
        VERIFY_REFUSED(runProgram({"batch", "check", sample("shapes/model.safetensors")}),
                       "there is no batch in it");
    }

    void whatIsBuiltPassesTheCheck() {
        const Scratch scratch;
        const Path vocabulary = scratch.write("vocab.txt", "[PAD]\n[UNK]\na\nb\n");
        const Outcome built =
            runProgram({"batch", "build", "-", "--vocab", vocabulary, "--batch-size", "2", "--pad-side",
                        "left", "--offsets", "--json", "-o", scratch / "out.pt"},
                       "a b x\nb\na\n");
        const std::vector<Json> batches = built.jsonLines();
        QCOMPARE(batches.size(), 2U);
        QCOMPARE(qt(batches[0]["input_ids"].dump()), "[[2,3,1],[0,0,3]]");
        QCOMPARE(qt(batches[0]["attention_mask"].dump()), "[[1,1,1],[0,0,1]]");
        QCOMPARE(qt(batches[0]["offsets"][0].dump()), "[[0,1],[2,3],[4,5]]");
        QCOMPARE(batches[0]["padding_fraction"].get<double>(), 2.0 / 6);
        const Outcome checked = runProgram({"batch", "check", scratch / "out.pt", "--json"});
        QCOMPARE(checked.status, 0);
        QCOMPARE(checked.jsonLines()[0]["lengths"], batches[0]["lengths"]);
        QCOMPARE(runProgram({"batch", "build", "-", "--report", "--json"}, "a b x\nb\n")
                     .json()["padding_fraction"]["file_order"]
                     .get<double>(),
                 2.0 / 6);
        VERIFY_REFUSED(runProgram({"batch", "build", "-", "--vocab", vocabulary, "-o", vocabulary}, "a\n"),
                       "input");
    }
};

LOUPE_TEST(BatchCommandTest);
#include "batch_test.moc"
