#include "core/base/json.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/header_bar.h"

#include <fmt/format.h>

#include <QProcess>
#include <QTreeView>

#include <cmath>

using namespace loupe;
using namespace loupe::test;

namespace {

/// Pastes the page's command into a shell, with the real program in place of this one. Returns its first
/// object.
Json runCopied(WindowDriver& app, const QString& more = {}, const Path& folder = ".") {
    const QString copied = app.copiedCommand();
    const QString program = shellCommand({QCoreApplication::applicationFilePath()});
    QProcess shell;
    shell.setWorkingDirectory(qt(folder));
    shell.start("sh",
                {"-c", shellCommand({TENSORLOUPE_PROGRAM}) + copied.mid(program.size()) + " --json " + more});
    if (!shell.waitForFinished(120'000) || shell.exitCode() > 1) {
        throw std::runtime_error((copied + ": " + shell.readAllStandardError()).toStdString());
    }
    return Json::parse(shell.readLine().toStdString());
}

} // namespace

class CopiedCommandTest : public QObject {
    Q_OBJECT

private slots:
    void checkpointsTensors() {
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth")});
        app.type("Filter", "CONV2");
        VERIFY_CONTAINS(app.visibleText(), fmt::format("{} matches", runCopied(app)["tensors"].size()));
    }

    void checkpointsFindingsAndChanges() {
        const Scratch scratch;
        const Path a = writeArrays(scratch, "it's a",
                                   {{"x", {{2}, {1, 2}}}, {"y", {{2}, {3, 4}}}, {"z", {{2}, {NAN, 0}}}});
        const Path b = writeArrays(scratch, "b",
                                   {{"x", {{2}, {1, 2.5F}}}, {"y", {{2}, {3, 9}}}, {"z", {{2}, {NAN, 0}}}});
        WindowDriver app;
        app.drop({a});
        const Json findings = runCopied(app)["findings"];
        QCOMPARE(findings.size(), app.find<QTreeView>("Findings").model()->rowCount());
        VERIFY_CONTAINS(app.visibleText(), findings[0]["message"].get<std::string>());

        app.drop({a, b});
        app.type("Tolerance", "1");
        const Json diff = runCopied(app);
        QCOMPARE(diff["changed"].size(), 1);
        QCOMPARE(app.find<QTreeView>("Changes").model()->index(0, 0).data().toString(),
                 qt(diff["changed"][0]["name"].get<std::string>()));
        VERIFY_CONTAINS(app.visibleText(), fmt::format("1 changed, {} equal", diff["same_count"].get<int>()));
    }

    void model() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("networks/residual.pt2")});
        app.choose("Colour", "Multiply-adds");
        app.type("Find a layer, operator or shape", "layer1.2.bn1");
        app.click("Open one more level");
        app.exportAs("Drawing", scratch / "page.png");
        runCopied(app, "-o command.png", scratch / "");
        const QImage exported(qt(scratch / "page.png"));
        QVERIFY(!exported.isNull() && exported.size() == QImage(qt(scratch / "command.png")).size());
    }

    void saliency() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.click("Assumptions");
        app.type("crop", "96");
        app.choose("Method", "Occlusion");
        app.type("Explain another class", "ring");
        app.exportAs("Picture with its map", scratch / "page.png");
        const Json result = runCopied(app, {}, scratch / "");
        QCOMPARE(result["target_label"], "ring");
        const QImage exported(qt(scratch / "page.png"));
        QVERIFY(!exported.isNull() && exported == QImage(qt(scratch / result["output"].get<std::string>())));
    }

    void activations() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.chooseTab("View", "Activations");
        auto& layers = app.find<QTreeView>("Layers' statistics");
        QCOMPARE(runCopied(app)["layers"].size(), layers.model()->rowCount());
        app.clickRow(layers, rowNamed(layers, "fc"));
        VERIFY_CONTAINS(app.visibleText(), "float32 [6]");
    }

    void savedBatch() {
        WindowDriver app;
        app.drop({fixture("batches/mask-inverted.pt")});
        QCOMPARE(runCopied(app)["faults"].size(), app.find<QTreeView>("Faults").model()->rowCount());
        app.click("Assumptions");
        app.choose("polarity", "1-hides");
        VERIFY_CONTAINS(app.visibleText(), "No fault found");
        QCOMPARE(runCopied(app)["faults"].size(), 0);
    }

    void builtBatches() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("text/fluent.txt"), sample("batch/vocab.txt")});
        app.choose("Pad side", "left");
        app.click("Sort by length");
        app.type("EOS", "</s>");
        app.exportAs("Every built batch", scratch / "page.pt");
        runCopied(app, "-o command.pt", scratch / "");
        QVERIFY(contentOf(scratch / "command.pt") == contentOf(scratch / "page.pt"));
    }

    void tagging_data() {
        QTest::addColumn<QStringList>("files");
        QTest::addRow("decode") << QStringList{qt(sample("names.pt"))};
        QTest::addRow("run") << QStringList{qt(fixture("language/bert")), qt(sample("text/fluent.txt"))};
        QTest::addRow("score") << QStringList{
            qt(m_scratch.write("a.conll", "a B-X I-X\nb I-X I-X\n\nc B-Y B-Y\n"))};
    }

    void tagging() {
        QFETCH(const QStringList, files);
        const Scratch scratch;
        WindowDriver app;
        app.drop(pathsOf(files));
        app.click("Strict");
        app.exportAs("Sentences (JSONL)", scratch / "page.jsonl");
        runCopied(app, "-o command.jsonl", scratch / "");
        QCOMPARE(qt(contentOf(scratch / "command.jsonl")), qt(contentOf(scratch / "page.jsonl")));
    }

    void text() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("text/reference.txt"), sample("text/literal.txt"), sample("text/fluent.txt")});
        app.choose("Tokenizer", "char");
        app.exportAs("Scores (CSV)", scratch / "page.csv");
        runCopied(app, "--scores command.csv", scratch / "");
        QCOMPARE(qt(contentOf(scratch / "command.csv")), qt(contentOf(scratch / "page.csv")));
    }

    void generation() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("ref.txt", "a b\nc d\n"), fixture("language/t5"),
                  scratch.write("in.txt", "The ferry left at ten\nThanks\n")});
        app.type("Put before each input", "-say: ");
        app.exportAs("The generated texts", scratch / "page.txt");
        runCopied(app, "-o command.txt", scratch / "");
        QCOMPARE(qt(contentOf(scratch / "command.txt")), qt(contentOf(scratch / "page.txt")));
    }

private:
    Scratch m_scratch;
};

LOUPE_TEST(CopiedCommandTest);
#include "copied_command_test.moc"
