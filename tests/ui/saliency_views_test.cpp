#include "core/checkpoint/formats/npy.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/picture_view.h"
#include "ui/widgets/tile_view.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class SaliencyViewsTest : public QObject {
    Q_OBJECT

private slots:
    void mapsStandSideBySideAndEachHasItsOwnChoices() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.type("Explain another class", "star");
        app.click("Add a map");
        app.choose("Method", "Occlusion");
        app.type("Explain another class", "ring");
        app.find<QSpinBox>("Window").setValue(24);
        app.settle();
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for “star”");
        VERIFY_CONTAINS(app.visibleText(), "Occlusion for “ring”");
        VERIFY_CONTAINS(app.copiedCommand(), "--window 24");

        app.choose("Method", "Attention rollout");
        VERIFY_CONTAINS(app.visibleText(), "this model has none");
        QTest::mouseClick(&app.find<PictureView>("Saliency map"), Qt::LeftButton);
        QCOMPARE(app.find<QComboBox>("Method").currentText(), "Grad-CAM");
        app.click("Close Saliency map 2");
        QVERIFY(!app.visibleText().contains("rollout"));
    }

    void aSlowMapIsShownInPartAndStaysWhenCancelled() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.choose("Method", "SmoothGrad");
        app.find<QSpinBox>("Samples").setValue(1'000'000);
        QTRY_VERIFY(app.visibleText().contains("A partial map: 0% so far"));
        app.runner().cancelAll();
        VERIFY_CONTAINS(app.visibleText(), "A partial map, stopped at");
    }

    void torchScriptRunsOnlyOnceItIsTrusted() {
        WindowDriver app;
        app.drop({fixture("exported/net-traced.pt"), sample("cat.png")});
        VERIFY_CONTAINS(app.visibleText(), "Run net-traced.pt?");
        app.click("I trust it: run it");
        VERIFY_CONTAINS(app.visibleText(), " at act");
        app.drop({fixture("exported/net-scripted.pt")});
        VERIFY_CONTAINS(app.visibleText(), "Run net-scripted.pt?");
    }

    void unknownWeightsComeWithLinesToCopy() {
        WindowDriver app;
        app.drop({fixture("checkpoints/resumable.pt"), sample("cat.png")});
        app.click("Copy lines that export it");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "model.load_state_dict(");
    }

    void activationsShowALayersMapsAndTheFirstNaN() {
        const Scratch scratch;
        const auto expected = arraysIn(fixture("exported/net.expected"));
        WindowDriver app;
        app.drop({fixture("exported/net.pt2"), scratch.write("input.npy", encodeNpy(expected.at("input")))});
        app.chooseTab("View", "Activations");
        auto& layers = app.find<QTreeView>("Layers' statistics");
        app.clickRow(layers, rowNamed(layers, "stem"));
        const Shape& stem = expected.at("stem").shape;
        VERIFY_CONTAINS(app.visibleText(), "float32 " + formatShape({8, 1, stem.end()[-2], stem.back()}));
        app.exportAs("Feature maps", scratch / "maps.npy");
        VERIFY_BELOW(relativeError(arraysIn(scratch / "maps.npy").at("").values, expected.at("stem").values),
                     1e-5);

        app.drop({fixture("exported/net-nan.pt2")});
        VERIFY_CONTAINS(app.visibleText(), "NaN or infinity first appears in conv.");
    }

    void paintingMovesThePredictionsAndClearingBringsThemBack() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.chooseTab("View", "Paint");
        const QAbstractItemModel& moves = *app.find<QTreeView>("Predictions with the paint").model();
        const auto hasMoved = [&] { return moves.index(0, 1).data() != moves.index(0, 2).data(); };
        QVERIFY(moves.rowCount() > 1 && !hasMoved());
        QTest::keyClick(&app.find<QSlider>("Brush"), Qt::Key_End);
        auto& picture = app.find<PictureView>("Picture to paint over");
        QTest::mouseClick(&picture, Qt::LeftButton, {}, picture.rect().center() - QPoint(80, 80));
        app.settle();
        QVERIFY(hasMoved());
        app.click("Clear");
        QVERIFY(!hasMoved());
    }

    void oneClickTestsTheMapAndSaysWhatItMeans() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        app.chooseTab("View", "Trust");
        VERIFY_CONTAINS(app.visibleText(), "removes the class faster than a random order");
        VERIFY_CONTAINS(app.copiedCommand(), "--faithfulness");
        app.exportAs("Both curves", scratch / "curves.csv");
        QCOMPARE(qt(contentOf(scratch / "curves.csv")).count('\n'), 22);
    }

    void theGalleryPutsMistakesFirstAndLeadsToTheirMaps() {
        const Scratch scratch;
        for (const char* name : {"set/ring/right.png", "set/cross/wrong.png"}) {
            scratch.write(name, contentOf(sample("shapes.png")));
        }
        scratch.write("set/star/broken.png", "no picture");
        WindowDriver app;
        app.drop({sample("shapes"), scratch / "set"});
        VERIFY_CONTAINS(app.visibleText(), "Top-1 50.0%");
        auto& gallery = app.find<TileView>("Gallery");
        QCOMPARE(gallery.model()->rowCount(), 3);
        VERIFY_CONTAINS(gallery.model()->index(0, 0).data().toString(), "✗");
        app.clickRow(gallery, gallery.model()->index(0, 0));
        VERIFY_CONTAINS(app.visibleText(), "wrong.png|What the model sees");
    }
};

LOUPE_TEST(SaliencyViewsTest);
#include "saliency_views_test.moc"
