#include "core/base/output_file.h"
#include "core/jobs/workspace/workspace.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/banner.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QSettings>
#include <QTabBar>

using namespace loupe;
using namespace loupe::test;

namespace {

Path sessionPath() {
    return Path(QSettings().fileName().toStdString()).replace_filename("session.json");
}

Path workspaceOf(const Scratch& scratch, const Document& document) {
    writeWorkspace(scratch / "work.loupe", {document});
    return scratch / "work.loupe";
}

QStringList tabTitles(WindowDriver& app) {
    QStringList titles;
    for (const auto& tabs = app.find<QTabBar>("Documents"); titles.size() < tabs.count();) {
        titles << tabs.tabText(static_cast<int>(titles.size()));
    }
    return titles;
}

} // namespace

class DocumentsTest : public QObject {
    Q_OBJECT

private slots:
    void init() { std::filesystem::remove(sessionPath()); }

    void otherWorkGetsATabAndAdditionsDoNot() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.drop({sample("cat.png")});
        QCOMPARE(app.window().documents().size(), 1);
        app.drop({fixture("families/densenet"), sample("cat.png")});
        QCOMPARE(tabTitles(app), (QStringList{"shapes  +  shapes.png  +  cat.png", "densenet  +  cat.png"}));
        VERIFY_CONTAINS(app.visibleText(), "DenseNet");
        app.press(QKeySequence("Ctrl+PgUp"));
        VERIFY_CONTAINS(app.visibleText(), "ResNet");
        app.drop({fixture("families/densenet"), sample("cat.png")});
        QCOMPARE(app.window().documents().size(), 2);
        app.press(QKeySequence("Ctrl+W"));
        VERIFY_CONTAINS(app.visibleText(), "ResNet");
        app.press(QKeySequence("Ctrl+W"));
        VERIFY_CONTAINS(app.visibleText(), "Drop a model and a photo");
        QVERIFY(app.window().documents().empty());
    }

    void theSameFilesOrWorkspaceAgainAddNoTabAndLoseNothing() {
        const Scratch scratch;
        WindowDriver app;
        const Path workspace = workspaceOf(
            scratch,
            {.page = "batch", .files = {{"file", {sample("batch/batch.pt")}}}, .options = {{"pad-id", "5"}}});
        app.drop({workspace});
        app.chooseTab("View", "Layouts");
        app.drop({workspace});
        app.window().openApart({qt(sample("batch/batch.pt"))});
        app.settle();
        QCOMPARE(app.window().documents().size(), 1);
        VERIFY_CONTAINS(app.copiedCommand(), "--pad-id 5");
    }

    void namesakesAreToldApartByTheirFolders() {
        const Scratch scratch;
        WindowDriver app;
        for (const char* name : {"a/last.pt", "b&c/last.pt"}) {
            app.drop({scratch.write(name, contentOf(fixture("networks/residual.pth")))});
        }
        QCOMPARE(tabTitles(app), (QStringList{"a/last.pt", "b&&c/last.pt"}));
    }

    void theOldestMakesRoomAtTheLimit() {
        const Scratch scratch;
        WindowDriver app;
        for (int round = 0; round < 2; ++round) {
            std::vector<Document> many;
            while (many.size() < kMostDocuments) {
                many.push_back(
                    {.page = "text",
                     .options = {{"typed-reference", std::to_string(many.size() + (round * 100UL))}}});
            }
            writeWorkspace(scratch / "many.loupe", many);
            app.drop({scratch / "many.loupe"});
        }
        QCOMPARE(app.window().documents().size(), kMostDocuments);
        QCOMPARE(app.find<QPlainTextEdit>("Reference").toPlainText(), "100");
    }

    void aWorkspaceOfTheFirstVersionOpensWhole_data() {
        QTest::addColumn<int>("place");
        QTest::addColumn<QString>("sign");
        int place = 0;
        for (const char* sign : {"conv1.weight", "first layer that differs", "ResNet", "padding", "1 × 1",
                                 "strict", "against", "66.87", "checkpoints", "classifies text"}) {
            QTest::addRow("%d", place) << place << sign;
            ++place;
        }
    }

    void aWorkspaceOfTheFirstVersionOpensWhole() {
        QFETCH(const int, place);
        QFETCH(const QString, sign);
        const Scratch scratch;
        const Document stored = readWorkspace(fixture("workspaces/version-1.loupe")).at(place);
        WindowDriver app;
        app.drop({workspaceOf(scratch, stored)});
        QCOMPARE(app.error(), "");
        QVERIFY(!app.window().currentPage().isRestoring());
        VERIFY_CONTAINS(app.visibleText(), sign);
        const Document open = app.window().documents().at(0);
        QCOMPARE(qt(Json(open.files).dump()), qt(Json(stored.files).dump()));
        QCOMPARE(qt(open.options.dump()), qt(stored.options.dump()));
        for (const auto& choice : stored.view.items()) {
            QCOMPARE(qt(choice.key() + member(open.view, choice.key().c_str()).dump()),
                     qt(choice.key() + choice.value().dump()));
        }
    }

    void aViewOfAnyValuesDoesNoHarm() {
        const Scratch scratch;
        for (const Json& value : {Json(-7), Json(1LL << 40), Json("nothing"), Json({{9999, 9999}, {-1, -1}}),
                                  Json({-1, 99999})}) {
            WindowDriver app;
            for (Document stored : readWorkspace(fixture("workspaces/version-1.loupe"))) {
                for (const char* name : {"token", "target", "steps", "tensor", "sentence", "layer", "rows"}) {
                    stored.view[name] = value;
                }
                for (Json& choice : stored.view) {
                    choice = value;
                }
                app.drop({workspaceOf(scratch, stored)});
                QCOMPARE(app.error(), "");
                VERIFY_CONTAINS(app.window().currentPage().warnings().text(), "were not understood");
            }
        }
    }

    void theSessionComesBackAfterACrash() {
        QString command;
        {
            WindowDriver app;
            app.window().continueSession(true);
            app.drop({sample("run")});
            app.drop({sample("shapes"), sample("shapes.png")});
            app.choose("Method", "LayerCAM");
            app.choose("Layer", app.find<QComboBox>("Layer").itemText(1));
            command = app.copiedCommand();
            QTRY_VERIFY(isFile(sessionPath()) &&
                        keptDocumentsIn(contentOf(sessionPath())) == app.window().documents());
        } // never closed
        WindowDriver app;
        app.window().continueSession(true);
        app.settle();
        QCOMPARE(app.copiedCommand(), command);
        app.press(QKeySequence("Ctrl+7"));
        VERIFY_CONTAINS(app.visibleText(), "8 checkpoints");
    }

    void aDocumentThatWasOpeningInACrashWaitsToBeChosen() {
        writeFile(sessionPath(),
                  keptTextOf({{.page = "history", .files = {{"run", {sample("run")}}}, .isCurrent = true}}));
        WindowDriver().window().continueSession(true);
        WindowDriver app;
        app.window().continueSession(true);
        QCOMPARE(app.window().currentPageId(), "home");
        QCOMPARE(app.window().documents().size(), 1);
    }

    void aDamagedSessionIsSetAside() {
        writeFile(sessionPath(), "{ damaged");
        WindowDriver app;
        app.window().continueSession(true);
        QCOMPARE(contentOf(app.error().section("kept as ", 1).chopped(1).toStdString()), "{ damaged");
    }

    void aRecentEntryKeepsWhatWasSet() {
        WindowDriver app;
        app.drop({sample("names.pt")});
        app.click("Strict");
        app.chooseTab("View", "Transitions");
        app.press(QKeySequence("Ctrl+W"));
        app.press(QKeySequence("Ctrl+0"));
        auto& recent = app.find<QListWidget>("Recent files");
        app.clickRow(recent, rowNamed(recent, "names.pt"));
        QVERIFY(app.find<QCheckBox>("Strict").isChecked());
        VERIFY_CONTAINS(app.visibleText(), "From the row to the column");
    }

    void onlyTheTickedDocumentsAreSaved() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("run")});
        app.drop({sample("names.pt")});
        app.answeringDialogs(
            [&] { app.press(QKeySequence::Save); }, scratch / "mine.loupe",
            [](QDialog& dialog) { dialog.findChild<QListWidget*>()->item(0)->setCheckState(Qt::Unchecked); });
        QCOMPARE(readWorkspace(scratch / "mine.loupe").size(), 1);
    }

    void whatShowWroteIsCopiedBesideTheWorkspace() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("tensorloupe-shown-a1/12.00.00/names.pt", contentOf(sample("names.pt")))});
        std::filesystem::create_directory(scratch / "project");
        app.answeringDialogs([&] { app.press(QKeySequence::Save); }, scratch / "project/mine.loupe");
        const Path copy = scratch / "project/mine-files/a1/12.00.00/names.pt";
        QCOMPARE(readWorkspace(scratch / "project/mine.loupe").at(0).allFiles(),
                 std::vector<std::string>{copy});
        QCOMPARE(contentOf(copy), contentOf(sample("names.pt")));
    }

    void eachPageComesBackAtItsOwnTab() {
        {
            WindowDriver app;
            app.window().continueSession(true);
            app.drop({sample("shapes")});
            app.drop({fixture("families/densenet")});
            app.press(QKeySequence("Ctrl+PgUp"));
            app.press(QKeySequence("Ctrl+0"));
            app.window().close();
        }
        WindowDriver app;
        app.window().continueSession(true);
        app.press(QKeySequence("Ctrl+1"));
        QCOMPARE(app.window().currentPage().title(), "shapes");
    }

    void aScriptBesideAModelIsItsCodeAndNoPicture() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"),
                  scratch.write("net.py", "class Net(nn.Module):\n    def __init__(s, n):\n"),
                  sample("shapes.png")});
        QCOMPARE(app.window().currentPageId(), "saliency");
        QString suggested;
        app.answeringDialogs([&] { app.click("Review and run…"); }, {},
                             [&](QDialog& dialog) {
                                 for (const QComboBox* box : dialog.findChildren<QComboBox*>()) {
                                     suggested +=
                                         box->accessibleName() == "Module" ? box->currentText() : QString();
                                 }
                                 dialog.reject();
                             });
        QCOMPARE(suggested, "Net(n)");
    }

    void aMissingFileIsNamedAndFoundAgain_data() {
        QTest::addColumn<bool>("isSorted");
        QTest::newRow("from the window") << true;
        QTest::newRow("from --save-workspace") << false;
    }

    void aMissingFileIsNamedAndFoundAgain() {
        QFETCH(const bool, isSorted);
        const Scratch scratch;
        const Document sorted{.page = "batch",
                              .files = {{"file", {"/gone/batch.pt"}}, {"vocab", {"/gone/vocab.txt"}}}};
        const Document given{.files = {{Document::kGiven, sorted.allFiles()}}};
        WindowDriver app;
        app.drop({workspaceOf(scratch, isSorted ? sorted : given)});
        VERIFY_CONTAINS(app.error(), "batch.pt: it is missing. It was in /gone. 1 other missing file");
        QCOMPARE(app.window().documents().at(0).allFiles(), sorted.allFiles());
        app.answeringDialogs([&] { app.click("Find the file…"); }, sample("batch/batch.pt"));
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.copiedCommand(), "--vocab " + qt(sample("batch/vocab.txt")));
    }

    void nothingIsFetchedOrRunWithoutAsking() {
        const Scratch scratch;
        const std::string picture = sample("shapes.png");
        const std::string code = scratch.write("net.py", "raise SystemExit");
        for (const auto& [document, question] : std::vector<std::pair<Document, QString>>{
                 {{.page = "checkpoint", .files = {{"checkpoints", {"hf:org/name"}}}}, "needs hf:org/name"},
                 {{.files = {{Document::kGiven, {"hf:org/name"}}}}, "needs hf:org/name"},
                 {{.page = "batch", .options = {{"vocab", "hf:org/name"}}}, "needs hf:org/name"},
                 {{.page = "model",
                   .files = {{"model", {sample("shapes")}}, {"module", {code}}},
                   .options = {{"module", "Net()"}}},
                  "net.py:Net()"},
                 {{.page = "saliency",
                   .files = {{"model", {sample("shapes")}}, {"image", {picture}}, {"module", {code}}},
                   .options = {{"module", "Net()"}}},
                  "net.py:Net()"},
                 {{.page = "model",
                   .files = {{"model", {sample("shapes")}}},
                   .options = {{"python", "/bin/false"}}},
                  "no option or file named"}}) {
            WindowDriver app;
            app.window().open({qt(workspaceOf(scratch, document))});
            QVERIFY(!app.runner().isBusy());
            VERIFY_CONTAINS(app.error(), question);
            QVERIFY(!app.window().documents().at(0).mayDownload);
        }
    }

    void torchScriptAsksAgainAndThenGetsItsMaps() {
        const Scratch scratch;
        const Document stored{
            .page = "saliency",
            .files = {{"model", {fixture("exported/net-scripted.pt")}}, {"image", {sample("shapes.png")}}},
            .options = {{"maps", Json::array({{{"method", "gradient"}}})}}};
        WindowDriver app;
        app.drop({workspaceOf(scratch, stored)});
        app.click("I trust it: run it");
        VERIFY_CONTAINS(app.copiedCommand(), "--method gradient");
    }
};

LOUPE_TEST(DocumentsTest);
#include "documents_test.moc"
