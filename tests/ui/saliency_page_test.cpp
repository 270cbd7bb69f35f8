#include "core/checkpoint/formats/npy.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/saliency/saliency_canvas.h"
#include "ui/widgets/picture_view.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class SaliencyPageTest : public QObject {
    Q_OBJECT

private slots:
    void aClassIsChosenByClickOrByName() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        auto& predictions = app.find<QListWidget>("Predictions");
        for (const QString name : {"ring", "star"}) {
            app.clickRow(predictions, rowNamed(predictions, name));
            VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for “" + name + "”");
        }
        app.type("Explain another class", "RING");
        VERIFY_CONTAINS(app.visibleText(), "for “ring”");
        app.type("Explain another class", "zebra");
        VERIFY_CONTAINS(app.error(), "no class named");
        VERIFY_CONTAINS(app.visibleText(), "for “ring”");
    }

    void theChosenMethodAndLayerExportCaptumsMaps() {
        const Scratch scratch;
        const auto expected = arraysIn(fixture("resnets/backbone.pth.expected"));
        WindowDriver app;
        app.drop(
            {fixture("resnets/backbone.pth"), scratch.write("input.npy", encodeNpy(expected.at("input")))});

        app.choose("Layer", "layer2.0.bn2");
        VERIFY_CONTAINS(app.copiedCommand(), "--layer layer2.0.bn2");
        app.exportAs("Raw map", scratch / "cam.npy");
        VERIFY_BELOW(
            relativeError(arraysIn(scratch / "cam.npy").at("").values, expected.at("grad-cam").values), 1e-4);

        app.choose("Method", "Guided backprop");
        QVERIFY(!app.visibleText().contains("Layer"));
        app.exportAs("Raw map", scratch / "guided.npy");
        VERIFY_BELOW(relativeError(arraysIn(scratch / "guided.npy").at("").values,
                                   expected.at("guided-backprop").values, 7),
                     1e-4);

        app.exportAs("Raw map", scratch / "input.npy");
        VERIFY_CONTAINS(app.error(), "one of the inputs");
    }

    void aGuessIsShownAndCanBeOverridden() {
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth"), sample("cat.png")});
        VERIFY_CONTAINS(app.visibleText(), "224 × 224 from the centre");
        app.click("Assumptions");
        VERIFY_CONTAINS(app.visibleText(), "guess");
        app.type("crop", "96");
        VERIFY_CONTAINS(app.visibleText(), "96 × 96 pixels");
        VERIFY_CONTAINS(app.copiedCommand(), "--crop 96");

        app.type("crop", "wide");
        VERIFY_CONTAINS(app.error(), "rop cannot be \"wide\"");
        QCOMPARE(app.find<QLineEdit>("crop").text(), "96");
        app.click("Reset crop");
        VERIFY_CONTAINS(app.visibleText(), "224 × 224 pixels");
    }

    void thePointerReadsTheMapAndKeysZoom() {
        const Scratch scratch;
        const auto expected = arraysIn(fixture("resnets/small_stem.pth.expected"));
        WindowDriver app;
        app.drop(
            {fixture("resnets/small_stem.pth"), scratch.write("input.npy", encodeNpy(expected.at("input")))});
        auto& map = app.find<PictureView>("Saliency map");
        QTest::mouseMove(app.window().windowHandle(), map.mapTo(&app.window(), map.rect().center()));
        const QString readout = app.find<QLabel>("Status").text();
        VERIFY_CONTAINS(readout, "cell [2, 2] = "); // the middle of 5 × 5
        VERIFY_BELOW(std::abs(readout.section("= ", 1).toDouble() - expected.at("grad-cam").values.at(12)),
                     1e-5);

        const Viewport& viewport = app.window().findChild<SaliencyCanvas*>()->viewport();
        QTest::keyClick(&map, Qt::Key_Plus);
        QCOMPARE(viewport.zoom(), 1.25);
        app.click("Fit");
        QCOMPARE(viewport.zoom(), 1.0);
    }

    void withoutOpacityTheMapShowsThePhoto() {
        WindowDriver app;
        app.drop({sample("shapes"), sample("shapes.png")});
        const auto centreOf = [&](const char* name) {
            const QImage image = app.find<PictureView>(name).grab().toImage();
            return image.pixel(image.rect().center());
        };
        QVERIFY(centreOf("Saliency map") != centreOf("What the model sees"));
        QTest::keyClick(&app.find<QSlider>("Opacity"), Qt::Key_Home);
        QCOMPARE(centreOf("Saliency map"), centreOf("What the model sees"));
    }

    void markupInAFileNameStaysText() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("shapes"), scratch.write("<b>bold.png", contentOf(sample("shapes.png")))});
        int showing = 0;
        for (const QLabel* label : app.window().findChildren<QLabel*>()) {
            showing += label->text().contains("<b>bold") ? 1 : 0;
            QVERIFY(!label->text().contains("<b>") || label->textFormat() == Qt::PlainText);
            QVERIFY(!label->toolTip().contains("<b>"));
        }
        QVERIFY(showing > 0);
    }
};

LOUPE_TEST(SaliencyPageTest);
#include "saliency_page_test.moc"
