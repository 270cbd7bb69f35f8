#include "tests/support/shape_folders.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/tile_view.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

QStringList captionsOf(WindowDriver& app, const QString& name) {
    const QAbstractItemModel& tiles = *app.find<TileView>(name).model();
    QStringList captions;
    for (int row = 0; row < tiles.rowCount(); ++row) {
        captions << tiles.index(row, 0).data().toString();
    }
    return captions;
}

QImage lookOf(WindowDriver& app, const QString& name) {
    QWidget& viewport = *app.find<TileView>(name).viewport();
    viewport.grab(); // which asks for the thumbnails
    app.settle();
    return viewport.grab().toImage();
}

} // namespace

class SaliencyGalleryTest : public QObject {
    Q_OBJECT

private slots:
    void thumbnailsCarryTheirMapsAndTheTabsStayPut() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), writeShapeFolders(scratch, {{"ring", 2}, {"cross", 1}})});
        const QImage withMaps = lookOf(app, "Gallery");
        app.choose("Method of the thumbnails' maps", "Gradient");
        QVERIFY(lookOf(app, "Gallery") != withMaps);
        VERIFY_CONTAINS(app.copiedCommand(), "--method gradient");

        const QPoint tabs = app.find<QTabBar>("View").mapToGlobal(QPoint());
        app.chooseTab("View", "Maps");
        QCOMPARE(app.find<QTabBar>("View").mapToGlobal(QPoint()), tabs);
        QVERIFY(captionsOf(app, "Pictures").at(0).startsWith("✗") &&
                captionsOf(app, "Pictures").at(1).endsWith("% ring"));
        QTest::keyClick(&app.find<TileView>("Pictures"), Qt::Key_Down);
        app.settle();
        VERIFY_CONTAINS(app.copiedCommand(), "ring/0.png");
    }

    void classesCellsAndMeanMapsLeadToTheirPictures() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), writeShapeFolders(scratch, {{"ring", 2}, {"cross", 1}})});
        app.chooseTab("View", "Classes");
        clickCell(app.find<CellGrid>("Confusion"), {0, 1});
        VERIFY_CONTAINS(app.visibleText(), "Pictures of “cross” taken for “ring”: 1");
        app.chooseTab("View", "Classes");
        auto& classes = app.find<QTreeView>("Accuracy by class");
        QCOMPARE(rowNamed(classes, "ring").siblingAtColumn(2).data().toString(), "100.0%");
        app.clickRow(classes, rowNamed(classes, "ring"));
        QCOMPARE(captionsOf(app, "Gallery").size(), 2);
        app.chooseTab("View", "Classes");
        auto& means = app.find<TileView>("Mean maps");
        app.clickRow(means, means.model()->index(0, 0));
        VERIFY_CONTAINS(app.visibleText(), "Pictures taken for “ring”: 3");
        app.click("Show all");
        VERIFY_CONTAINS(app.visibleText(), "Top-1 66.7%");
        app.exportAs("Report on the folder", scratch / "report.html");
        VERIFY_CONTAINS(contentOf(scratch / "report.html"), "should be cross");
    }

    void theGalleryFindsThePlantedTagByItself() {
        REQUIRE_CORPUS();
        WindowDriver app;
        app.drop({corpus("cases/vision/shortcut.ckpt"), corpus("cases/vision/validation")});
        VERIFY_CONTAINS(app.visibleText(), "A hot spot, which may be a shortcut. Covering x 0 to");
        app.click("Show the place");
        VERIFY_CONTAINS(app.visibleText(), "The pictures of “lesion” that the framed place decides");
    }

    void aGuessedCropIsOfferedToBeUndoneWhereNothingIsFound() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth"), writeShapeFolders(scratch, {{"photos", 4}})});
        VERIFY_CONTAINS(app.visibleText(), "only the central 77% of the pictures"); // 224 of 256, squared
        app.click("Show it the whole pictures");
        VERIFY_CONTAINS(app.copiedCommand(), "--resize 224x224 --crop none");
    }

    void aSecondModelIsDroppedOnItsTabAndJoinsTheFigure() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), writeShapeFolders(scratch, {{"ring", 2}, {"cross", 1}})});
        app.chooseTab("View", "Two models");
        app.drop({writeBiasedShapesModel(scratch, 4)});
        VERIFY_CONTAINS(app.visibleText(), "3 predictions flipped: 1 became right and 2 wrong");
        VERIFY_CONTAINS(captionsOf(app, "Both models' maps").at(0), "ring  →  ✗ 100% cross");
        VERIFY_CONTAINS(app.copiedCommand(), "--against");
        app.exportAs("Figure", scratch / "figure.svg",
                     [](QDialog& dialog) { dialog.findChild<QSpinBox*>()->setValue(1); });
        QCOMPARE(qt(contentOf(scratch / "figure.svg")).count(">Grad-CAM<"), 2);
        app.drop({fixture("resnets/basic.pth")});
        VERIFY_CONTAINS(app.error(), "two models of the same classes");
    }

    void aSecondModelInTorchScriptRunsOnlyOnceItIsTrusted() {
        WindowDriver app;
        const Scratch scratch;
        app.drop({fixture("exported/net.pt2"), fixture("exported/net-traced.pt"),
                  writeShapeFolders(scratch, {{"photos", 2}})});
        VERIFY_CONTAINS(app.error(), "runs its author's code");
        app.click("I trust it: run it");
        VERIFY_CONTAINS(app.visibleText(), "No prediction flipped");
    }

    void aRankedMethodLeadsToItsMapAndAChannelToItsPatches() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), writeShapeFolders(scratch, {{"ring", 2}})});
        app.chooseTab("View", "Methods");
        app.click("Rank on 2 pictures");
        VERIFY_CONTAINS(app.visibleText(), "suits this model best on 2 pictures");
        auto& ranking = app.find<QTreeView>("Ranking of the methods");
        app.clickRow(ranking, rowNamed(ranking, "Occlusion"));
        VERIFY_CONTAINS(app.visibleText(), "Occlusion for “ring”");

        app.chooseTab("View", "Channels");
        app.choose("Layer of the channels", "layer1");
        auto& channels = app.find<QTreeView>("Channels");
        app.clickRow(channels, rowNamed(channels, "3"));
        VERIFY_CONTAINS(app.visibleText(), "What excites channel 3 of layer1");
        QCOMPARE(captionsOf(app, "Patches").size(), 2);
    }

    void shardsOpenAsOneGalleryWithTheMissingOneNamed() {
        const Scratch scratch;
        const Path folder = writeShapeFolders(scratch, {{"ring", 4}, {"cross", 2}});
        const Path model = writeBiasedShapesModel(scratch, 5);
        std::vector<Path> files;
        for (const std::string shard : {"0", "2"}) {
            QProcess program;
            program.setStandardOutputFile(qt(files.emplace_back(scratch / (shard + ".jsonl"))));
            program.start(TENSORLOUPE_PROGRAM,
                          {"saliency", qt(model), qt(folder), "--json", "--shard", qt(shard + "/3")});
            QVERIFY(program.waitForFinished() && program.exitCode() == 0);
        }
        WindowDriver app;
        app.drop(files);
        VERIFY_CONTAINS(app.visibleText(), "shard 1 of 3 is missing");
        auto& gallery = app.find<TileView>("Gallery");
        app.clickRow(gallery, gallery.model()->index(0, 0));
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for “ring”");

        std::filesystem::remove_all(model);
        WindowDriver elsewhere;
        elsewhere.drop(files);
        VERIFY_CONTAINS(elsewhere.visibleText(), "Top-1 75.0%");
    }
};

LOUPE_TEST(SaliencyGalleryTest);
#include "saliency_gallery_test.moc"
