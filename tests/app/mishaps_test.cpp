#include "core/tokenizer/stages/parts.h"
#include "tests/app/program.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/hub/mock_hub.h"
#include "tests/support/testing.h"

#include <QObject>
#include <QProcess>

using namespace loupe;
using namespace loupe::test;

class MishapsTest : public QObject {
    Q_OBJECT

private slots:
    void aFullDiskKeepsTheOldOutput_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<std::vector<std::string>>("arguments");
        const std::string model = sample("shapes");
        const std::string text = sample("text/fluent.txt");
        using Words = std::vector<std::string>;
        QTest::newRow("safetensors") << "out.safetensors" << Words{"convert", model, "-o"};
        QTest::newRow("torch") << "out.pt" << Words{"average", model, model, "-o"};
        QTest::newRow("tensor") << "out.csv" << Words{"extract", model, "layer2.0.conv1.weight", "-o"};
        QTest::newRow("picture") << "out.png" << Words{"saliency", model, sample("shapes.png"), "-o"};
        QTest::newRow("batch") << "out.pt" << Words{"batch", "build", text, "-o"};
        QTest::newRow("tags") << "out.html" << Words{"tag", "decode", sample("names.pt"), "-o"};
        QTest::newRow("report") << "out.html" << Words{"compare", text, "--ref", text, "--report"};
        QTest::newRow("screenshot") << "out.png" << Words{"--screenshot"};
    }

    /// A limit on the size of files fails a write part of the way, as a full disk does.
    void aFullDiskKeepsTheOldOutput() {
        QFETCH(const QString, name);
        QFETCH(std::vector<std::string>, arguments);
        const Scratch scratch;
        const Path output = scratch.write(name.toStdString(), "old");
        arguments.push_back(output);
        VERIFY_REFUSED(runProgramUnder({"prlimit", "--fsize=700"}, arguments),
                       name + ": the file cannot be written");
        QCOMPARE(qt(contentOf(output)), "old");
        QCOMPARE(scratch.entries(), QStringList(name));
    }

    void resultsThatCannotBePrintedAreAnError() {
        VERIFY_REFUSED(
            runProgramUnder({"sh", "-c", R"(exec "$0" "$@" >/dev/full)"}, {"inspect", sample("shapes")}),
            "written");
    }

    void aKillDuringAWriteKeepsTheOldOutput() {
        const Scratch inputs;
        const Scratch outputs;
        const Path output = outputs.write("out.csv", "old");
        QProcess program;
        program.start(TENSORLOUPE_PROGRAM,
                      {"extract", qt(writeArrays(inputs, "in.safetensors", {{"w", noise({3000, 3000})}})),
                       "-o", qt(output)});
        QVERIFY(QTest::qWaitFor([&] { return isWritingIn(program, output.parent_path()); }, 60'000));
        program.kill();
        QVERIFY(program.waitForFinished());
        QCOMPARE(qt(contentOf(output)), "old");
        QCOMPARE(outputs.entries().filter("out"), QStringList("out.csv"));
    }

    void aKillDuringADownloadLeavesNoWeights() {
        MockHub hub;
        hub.files = {{"model.safetensors", contentOf(sample("shapes/model.safetensors"))}};
        hub.fault = MockHub::Fault::Stalls;
        QProcess program;
        program.start(TENSORLOUPE_PROGRAM, {"inspect", "hf:org/model"});
        QVERIFY(QTest::qWaitFor([&] { return isWritingIn(program, hub.repository() / "blobs"); }, 60'000));
        program.kill();
        QVERIFY(program.waitForFinished());
        QVERIFY(!isFile(hub.repository() / "snapshots" / MockHub::kCommit / "model.safetensors"));

        hub.fault = MockHub::Fault::None;
        QCOMPARE(runProgram({"diff", "hf:org/model", sample("shapes/model.safetensors")}).status, 0);
    }

    void neitherPathsNorTheLocaleChangeAResult_data() {
        QTest::addColumn<QString>("command");
        for (const char* command :
             {"inspect @shapes --stats --check --json", "diff @shapes @shapes --tolerance 0.5 --json",
              "average @shapes @shapes --weights 0.25,0.75 -o @out.safetensors",
              "extract @shapes layer2.0.conv1.weight -o @out.csv",
              "saliency @shapes @shapes.png --mean 0.5 --std 0.25 --opacity 0.5 --raw @out.npy",
              "saliency @net-traced.pt @shapes.png --raw @out.npy",
              "saliency @net.pt2 @shapes.png --raw @out.npy",
              "batch check @batch/batch.pt --vocab @batch/vocab.txt --json",
              "batch build @text/fluent.txt -o @out.pt --json", "tag decode @names.pt -o @out.html --json",
              "generate @t5 @text/fluent.txt --max-tokens 2 --json",
              "compare @text/fluent.txt --ref @text/reference.txt --report @out.html --json",
              "@names.pt --screenshot @out.png"}) {
            QTest::newRow(command) << command;
        }
    }

    void neitherPathsNorTheLocaleChangeAResult() {
        QFETCH(const QString, command);
        const Scratch scratch;
        const auto resultIn = [&](const Path& folder, const std::string& locale) {
            std::filesystem::copy(sample(""), folder, std::filesystem::copy_options::recursive);
            for (const Path name : {"exported/net-traced.pt", "exported/net.pt2", "language/t5"}) {
                std::filesystem::copy(fixture(name), folder / name.filename());
            }
            std::vector<std::string> arguments;
            for (QString word : command.split(' ')) {
                arguments.push_back(word.replace('@', qt(folder / "")).toStdString());
            }
            const Outcome outcome = runProgramUnder(
                {"env", "LOCPATH=" + (m_locales / "").string(), "LC_ALL=" + locale}, arguments);
            QString result =
                QString::number(outcome.status) + (command.contains("--json") ? outcome.out : QString());
            if (const qsizetype at = command.indexOf("@out."); at >= 0) {
                const std::string written =
                    contentOf(folder / command.mid(at + 1).section(' ', 0, 0).toStdString());
                result += command.contains(".html")
                              ? qt(written)
                              : QString::fromLatin1(written.data(), std::ssize(written));
            }
            return result.remove(qt(folder));
        };
        const QString plain = resultIn(scratch / "plain", "C.UTF-8");
        QVERIFY2(plain.startsWith('0') || plain.startsWith('1'), qPrintable(plain));
        QCOMPARE(resultIn(scratch / "我的 模型 (v2)", "de_DE.UTF-8"), plain);
        QCOMPARE(resultIn(scratch / "没有 locale", "C"), plain);
    }

    void initTestCase() {
        QCOMPARE(
            QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", qt(m_locales / "de_DE.UTF-8")}), 0);
        const Outcome decimal = runCommand(
            {"env", "LOCPATH=" + (m_locales / "").string(), "LC_ALL=de_DE.UTF-8", "locale", "decimal_point"});
        QCOMPARE(decimal.out, ",\n");
    }

private:
    /// Whether it holds a file open in the folder, with some bytes in it.
    static bool isWritingIn(const QProcess& program, const Path& folder) {
        std::error_code gone;
        for (const auto& open :
             std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", program.processId()), gone)) {
            if (std::filesystem::read_symlink(open, gone).parent_path() == folder &&
                std::filesystem::file_size(open, gone) > 0) {
                return true;
            }
        }
        return false;
    }

    Scratch m_locales;
};

LOUPE_TEST(MishapsTest);
#include "mishaps_test.moc"
