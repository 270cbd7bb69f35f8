#include "core/base/output_file.h"
#include "core/protocol/child_process.h"
#include "tests/support/processes.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"

#include <QProcess>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include <csignal>

using namespace loupe;
using namespace loupe::test;

namespace {

/// Its download stays at 40% until the test ends it.
constexpr const char* kSlowProvider = R"(#!/bin/sh
cd `dirname $0`
if [ "$1" = fetch ]; then
    until [ -e fetched ]; do echo 40; sleep 0.05; done
elif [ -e fetched ]; then
    pwd
else
    echo "It is 9 MB."
    exit 3
fi
)";

} // namespace

class EngineFailureTest : public QObject {
    Q_OBJECT

private slots:
    void aDeadEngineIsABannerAndTheNextTryStartsAnother() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        const auto chooseAsItDies = [&](const QString& method) {
            signalEngine(SIGSTOP);
            QTimer::singleShot(300, [] { signalEngine(SIGKILL); });
            app.choose("Method", method);
            VERIFY_CONTAINS(app.error(), "engine, which runs the models, was killed");
        };
        chooseAsItDies("Gradient");
        app.click("Try again");
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.visibleText(), "Gradient for");

        chooseAsItDies("HiResCAM");
        app.choose("Method", "LayerCAM");
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.visibleText(), "LayerCAM for");
    }

    void anEngineThatDiesWhileIdleIsABannerToo() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        signalEngine(SIGKILL);
        QTRY_VERIFY(app.error().contains("was killed"));
        app.chooseTab("View", "Activations");
        QCOMPARE(app.error(), "");
        app.chooseTab("View", "Maps");
        app.type("Explain another class", "ring");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for “ring”");
    }

    void escapeFreesTheWindowFromAStuckEngine() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        signalEngine(SIGSTOP);
        QTimer::singleShot(400, [&] { QTest::keyClick(&app.window(), Qt::Key_Escape); });
        app.type("Explain another class", "ring");
        VERIFY_CONTAINS(app.visibleText(), "Cancelled");
        app.type("Explain another class", "ring");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for “ring”");
    }

    /// The program looks for the script beside itself, so this runs again as a copy that has one.
    void theFirstModelAsksAndThenShowsTheDownload() {
        if (!isFile(besideProgram("provide-libtorch"))) {
            const Scratch folder;
            std::filesystem::copy(qPrintable(QCoreApplication::applicationFilePath()), folder / "test_ui");
            std::filesystem::create_symlink(besideProgram("tensorloupe-engine"),
                                            folder / "tensorloupe-engine");
            std::filesystem::permissions(folder.write("provide-libtorch", kSlowProvider),
                                         std::filesystem::perms::owner_all);
            QCOMPARE(QProcess::execute(qt(folder / "test_ui"),
                                       {"EngineFailureTest", QTest::currentTestFunction()}),
                     0);
            return;
        }
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        VERIFY_CONTAINS(app.error(), "needs LibTorch, which is not installed yet. It is 9 MB.");
        QTest::mouseClick(&app.find<QPushButton>("Download"), Qt::LeftButton);
        QTRY_VERIFY(app.visibleText().contains("Downloading LibTorch"));
        QTRY_COMPARE(app.find<QProgressBar>("Progress").value(), 400);
        writeFile(besideProgram("fetched"), "");
        app.settle();
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
    }
};

LOUPE_TEST(EngineFailureTest);
#include "engine_failure_test.moc"
