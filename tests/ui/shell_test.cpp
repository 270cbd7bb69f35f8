#include "tests/support/hub/downloads.h"
#include "tests/support/hub/mock_hub.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/header_bar.h"
#include "ui/widgets/theme.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class ShellTest : public QObject {
    Q_OBJECT

private slots:
    void theFilesChooseThePage() {
        WindowDriver app;
        QCOMPARE(app.window().currentPageId(), "home");
        app.drop({sample("shapes")});
        QCOMPARE(app.window().currentPageId(), "checkpoint");
        app.drop({sample("shapes.png")});
        QCOMPARE(app.window().currentPageId(), "saliency");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
        app.press(QKeySequence("Ctrl+0"));
        QCOMPARE(app.window().currentPageId(), "home");
    }

    void theOfflineSampleOpensWithOneClick() {
        WindowDriver app;
        app.click("Shapes");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
    }

    void theHubSampleFindsTheCat() {
        REQUIRE_DOWNLOAD(folder, "timm/resnet18.a1_in1k");
        WindowDriver app;
        app.click("ResNet-18 on a cat");
        QVERIFY(rowNamed(app.find<QListWidget>("Predictions"), "Egyptian cat").isValid());
    }

    void badFilesGiveABannerAndTheWindowGoesOn() {
        const Scratch scratch;
        WindowDriver app;
        const std::map<std::string, std::string> causes{
            {"", "empty file"},
            {"<html></html>", "HTML page"},
            {"version https://git-lfs", "Git LFS pointer"},
            {contentOf(fixture("resnets/basic.pth")).substr(0, 9000), "truncated"},
            {contentOf(fixture("checkpoints/views.pt")), "unknown architecture"}};
        for (const auto& [content, cause] : causes) {
            app.drop({scratch.write("model.pth", content), sample("shapes.png")});
            VERIFY_CONTAINS(app.error(), "model.pth");
            VERIFY_CONTAINS(app.error(), cause);
        }
        app.drop({sample("shapes"), scratch.write("notes.png", "some notes")});
        VERIFY_CONTAINS(app.error(), "not a picture");
        app.drop({sample("shapes.png")});
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
    }

    void aDownloadShowsProgressAndCanBeCancelled() {
        MockHub hub;
        hub.files = {{"model.safetensors", std::string(5000, 'w')}};
        hub.fault = MockHub::Fault::Stalls;
        WindowDriver app;
        app.window().open({"hf:org/model"});
        QTRY_VERIFY(app.visibleText().contains("Downloading model.safetensors"));
        app.click("Cancel");
        VERIFY_CONTAINS(app.visibleText(), "Cancelled");
        QCOMPARE(app.error(), "");
    }

    void closingAsksWhileAnExportIsBeingWritten() {
        const Scratch scratch;
        WindowDriver app;
        const Export endless{"Endless", "endless.txt", [](const Exporting& to) {
                                 while (true) {
                                     to.progress.throwIfCancelled();
                                     QThread::msleep(1);
                                 }
                             }};
        app.answeringDialogs([&] { app.window().findChild<HeaderBar*>()->askWhereToExport(endless); },
                             scratch / "endless.txt");
        QVERIFY(!app.window().close());
        VERIFY_CONTAINS(app.visibleText(), "still being written");
        QTest::mouseClick(&app.find<QAbstractButton>("Quit anyway"), Qt::LeftButton);
        QTRY_VERIFY(!app.window().isVisible());
    }

    void recentFilesAndTheThemeSurviveARestart() {
        {
            WindowDriver app;
            app.drop({sample("shapes"), sample("shapes.png")});
            app.click("Theme");
            QVERIFY(theme().dark);
            app.window().close();
        }
        QCOMPARE(QSettings().value("theme"), "dark");
        WindowDriver app(true);
        auto& recent = app.find<QListWidget>("Recent files");
        app.clickRow(recent, rowNamed(recent, "shapes  +  shapes.png"));
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
    }

    void settingsOfTheFirstVersionOpen() {
        QSettings().clear();
        const QSettings stored(qt(fixture("settings/version-1.conf")), QSettings::IniFormat);
        for (const QString& key : stored.allKeys()) {
            QSettings().setValue(key, stored.value(key));
        }
        WindowDriver app(true);
        QVERIFY(
            rowNamed(app.find<QListWidget>("Recent files"), "hf:microsoft/resnet-50  +  dog.jpg").isValid());
        app.drop({sample("shapes"), sample("shapes.png")});
        QCOMPARE(app.find<QComboBox>("Colours").currentText(), "viridis");
        QCOMPARE(app.find<QSlider>("Opacity").value(), 35);
    }

    void aShellSplitsACopiedCommandBackIntoItsWords() {
        const QStringList words{"plain", "two words", "it's", "$HOME `id` \\ \"", "*", "", "猫"};
        QProcess shell;
        shell.start("sh", {"-c", shellCommand(QStringList{"printf", "%s|"} + words)});
        QVERIFY(shell.waitForFinished());
        QCOMPARE(QString(shell.readAllStandardOutput()), words.join('|') + '|');
    }
};

LOUPE_TEST(ShellTest);
#include "shell_test.moc"
