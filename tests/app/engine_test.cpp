#include "tests/app/program.h"
#include "tests/support/processes.h"
#include "tests/support/testing.h"

#include <QFile>
#include <QProcess>

#include <csignal>

using namespace loupe;
using namespace loupe::test;

namespace {

/// Returns the engine once it is at work; zero if it never is.
pid_t startEndlessMaps(QProcess& program) {
    const QString picture = qt(sample("shapes.png"));
    program.start(TENSORLOUPE_PROGRAM, {"saliency", qt(sample("shapes")), picture, picture, "--method",
                                        "smoothgrad", "--samples", "1000000"});
    program.setReadChannel(QProcess::StandardError);
    return program.waitForReadyRead() ? engineOf(static_cast<pid_t>(program.processId())) : 0;
}

} // namespace

class EngineTest : public QObject {
    Q_OBJECT

private slots:
    void anEmptyNoteOfOpenMpsUnderTheEnginesIdIsCleared() {
        const Path engine = Path(TENSORLOUPE_PROGRAM).replace_filename("tensorloupe-engine");
        const char* script =
            R"sh(note=/dev/shm/__KMP_REGISTERED_LIB_$$_$(id -u); : >$note; echo $note; exec "$0")sh";
        const Outcome outcome = runCommand({"sh", "-c", script, engine});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.out, "/dev/shm/");
        QVERIFY(!QFile::exists(outcome.out.trimmed()));
    }

    void theProgramLinksNoLibTorch() {
        const Outcome libraries = runCommand({"ldd", TENSORLOUPE_PROGRAM});
        VERIFY_CONTAINS(libraries.out, "libQt6Core");
        QVERIFY(!libraries.out.contains("torch") && !libraries.out.contains("libc10"));
    }

    void aDeadEngineIsOneErrorAndStatusTwo() {
        QProcess program;
        const pid_t engine = startEndlessMaps(program);
        QVERIFY(engine > 0);
        ::kill(engine, SIGABRT);
        QVERIFY(program.waitForFinished());
        QCOMPARE(program.exitCode(), 2);
        const QString errors = program.readAllStandardError();
        VERIFY_CONTAINS(errors, "the engine, which runs the models, was ended by a signal (aborted)");
        QCOMPARE(errors.count("error:"), 1);
    }

    void noEngineOutlivesTheProgram_data() {
        QTest::addColumn<int>("signal");
        QTest::addRow("cancelled") << SIGINT;
        QTest::addRow("killed") << SIGKILL;
    }

    /// Even a suspended one, which reads neither a cancel nor the end of its input.
    void noEngineOutlivesTheProgram() {
        QFETCH(const int, signal);
        QProcess program;
        const pid_t engine = startEndlessMaps(program);
        QVERIFY(engine > 0);
        ::kill(engine, SIGSTOP);
        ::kill(static_cast<pid_t>(program.processId()), signal);
        QVERIFY(program.waitForFinished());
        QTRY_VERIFY(!isAlive(engine));
    }

    void aMissingEngineIsNamed() {
        const Scratch scratch;
        std::filesystem::copy(TENSORLOUPE_PROGRAM, scratch / "tensorloupe");
        VERIFY_REFUSED(
            runCommand({scratch / "tensorloupe", "saliency", sample("shapes"), sample("shapes.png")}),
            "tensorloupe-engine: it cannot be started");
    }
};

LOUPE_TEST(EngineTest);
#include "engine_test.moc"
