#include "tests/core/history/made_runs.h"

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

/// "loss 1:0.5 2:0.25", for each curve.
QString curvesAsText(const Curves& curves) {
    QStringList parts;
    for (const auto& [name, curve] : curves) {
        parts << qt(name);
        for (std::size_t place = 0; place < curve.steps.size(); ++place) {
            parts << qt(fmt::format("{}:{}", curve.steps[place], curve.values[place]));
        }
    }
    return parts.join(' ');
}

QString tableAsText(std::string_view content) {
    const Scratch scratch;
    return curvesAsText(readMetricsTable(scratch.write("metrics.csv", content)).curves);
}

Path firstEventFile() {
    return findRunFiles({fixture("runs/events/train")}).eventFiles.at(0);
}

} // namespace

class LogsTest : public QObject {
    Q_OBJECT

private slots:
    void tablesAreReadAsPeopleSaveThem() {
        for (const auto* content :
             {"step,loss\n1,0.5\n2,0.25\n", "\xEF\xBB\xBFstep,loss\r\n1,0.5\r\n2,0.25",
              "Step;loss\n1;0,5\n2;0,25\n", "My run\n\nloss\tSTEP\n0.5\t1\n\n0.25\t2\n",
              "   step,   loss,\n 1, 0.5,\n 2, 2.5e-1,\n", "step,loss\n1,0.5\nstep,loss\n2,0.25\n3,n/a\n",
              "step,loss\n1,0.5\n2,9\n3,9\n1,0.5\n2,0.25\n"}) {
            QCOMPARE(tableAsText(content), "loss 1:0.5 2:0.25");
        }
        QCOMPARE(tableAsText("epoch,step,a,b\n0,4,1,\n0,4,,nan\n1,9,2,\n"),
                 "a 4:1 9:2 b 4:nan epoch 4:0 4:0 9:1");
    }

    void tablesThatCouldBeMisreadAreRefused() {
        VERIFY_FAILS(tableAsText("loss,lr\n1,2\n"), "no column of steps");
        VERIFY_FAILS(tableAsText("step,loss\n1,0,5\n"), "line 2 has 3 cells");
        VERIFY_FAILS(tableAsText("step,loss,loss\n1,2,3\n"), "two columns are named \"loss\"");
        VERIFY_FAILS(tableAsText("step,loss\n\"1,000\",2\n"), "thousands or a decimal");
        VERIFY_FAILS(tableAsText("epoch,step,loss\n0,1,3\n0,2,2\n1,1,1\n"), "start again with each epoch");
        VERIFY_FAILS(tableAsText("step,loss\nmean,2\n"), "line 2 has \"mean\" for its step");
    }

    void aBadLogStopsTheJobOnlyIfItWasNamed() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "jump");
        const Path table = scratch.write("run/results.csv", "name,score\na,1\n");
        VERIFY_CONTAINS(historyOf({run}).warnings.at(0),
                        "results.csv is left out: it has no column of steps");
        VERIFY_FAILS(historyOf({run / "save1.pt", table}), "no column of steps");
    }

    void onlyTheLeastLossSoFarMayBeInfinite() {
        const Scratch scratch;
        const Path table =
            scratch.write("metrics.csv", "step,min_loss,discriminator_loss\n1,inf,1\n2,1,nan\n");
        QCOMPARE(findingsOf(historyOf({table})), QStringList{"nan-logged 2"});
    }

    void trainerMayLogNan() {
        const Scratch scratch;
        const History history = historyOf({scratch.write(
            "trainer_state.json",
            R"({"log_history": [{"step": 1, "loss": 2, "grad_norm": Infinity}, {"step": 2, "loss": NaN, "note": "a"}]})")});
        QCOMPARE(curvesAsText(*history.curves), "grad_norm 1:inf loss 1:2 2:nan");
        QCOMPARE(findingsOf(history), QStringList{"nan-logged 2"});
    }

    void anEventFileMayEndAnywhere() {
        const Scratch scratch;
        const std::string whole = contentOf(firstEventFile());
        std::size_t points = 0;
        for (std::size_t size = 0; size <= whole.size(); size += 7) {
            Log log = readEventFile(scratch.write("events", whole.substr(0, size)), {});
            QVERIFY(log.warnings.empty());
            QVERIFY(std::exchange(points, log.curves["loss"].steps.size()) <=
                    log.curves["loss"].steps.size());
        }
        QCOMPARE(points, 9U);
    }

    void aChangedByteNeverChangesAPoint() {
        const Scratch scratch;
        const std::string whole = contentOf(firstEventFile());
        std::mt19937 random(7);
        for (int round = 0; round < 100; ++round) {
            std::string changed = whole;
            changed[12 + random() % (whole.size() - 12)] ^= 4;
            Log log = readEventFile(scratch.write("events", changed), {});
            QCOMPARE(log.warnings.size(), 1U);
            const Curve& loss = log.curves["loss"];
            for (std::size_t place = 0; place < loss.steps.size(); ++place) {
                QCOMPARE(static_cast<float>(loss.values[place]),
                         static_cast<float>(1 / (loss.steps[place] + 1)));
            }
        }
    }

    void namesStayTextInExports() {
        const Scratch scratch;
        const Path table = scratch.write("metrics.csv", "step,<b>loss,=1+1\n1,2,3\n");
        run(HistoryRequest{.sources = {table}, .output = scratch / "out.html"}, {});
        VERIFY_CONTAINS(contentOf(scratch / "out.html"), "&#60;b&#62;loss");
        run(HistoryRequest{.sources = {table}, .output = scratch / "out.csv"}, {});
        VERIFY_CONTAINS(contentOf(scratch / "out.csv"), "scalar,'=1+1,1,3");
        VERIFY_FAILS(run(HistoryRequest{.sources = {table}, .output = table}, {}), "input");
    }
};

LOUPE_TEST(LogsTest);
#include "logs_test.moc"
