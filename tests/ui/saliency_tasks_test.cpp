#include "core/checkpoint/formats/npy.h"
#include "core/protocol/engine_process.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/stand_in_python.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/picture_view.h"

#include <QtWidgets>

#include <ranges>

using namespace loupe;
using namespace loupe::test;

namespace {

Path taskInput(const Scratch& scratch, const std::string& name = "input") {
    return scratch.write(name + ".npy", encodeNpy(arraysIn(fixture("tasks/inputs.expected")).at(name)));
}

/// Where a pixel of an input of 64 × 64 lies in a view that fits it.
QPoint placeOfPixel(const QWidget& view, double x, double y) {
    const double scale = std::min(view.width(), view.height()) / 64.0;
    return (QRectF(view.rect()).center() + scale * QPointF(x - 32, y - 32)).toPoint();
}

/// Answers the dialog that a click opens.
void clickAndAnswer(WindowDriver& app, const QString& button, const std::function<void(QDialog&)>& fillIn) {
    QTimer::singleShot(0, [&] {
        auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
        fillIn(*dialog);
        QTest::keyClick(dialog, Qt::Key_Return);
        if (dialog->isVisible()) {
            dialog->reject();
        }
    });
    app.click(button);
}

template <class Widget>
Widget& fieldOf(QDialog& dialog, const QString& name) {
    const QList<Widget*> fields = dialog.findChildren<Widget*>();
    return **std::ranges::find(fields, name, &QWidget::accessibleName);
}

} // namespace

class SaliencyTasksTest : public QObject {
    Q_OBJECT

private slots:
    void aBoxIsChosenInTheListOrOnThePicture() {
        const Scratch scratch;
        const std::vector<float> table = arraysIn(fixture("tasks/detr.expected")).at("detections").values;
        WindowDriver app;
        app.drop({fixture("tasks/detr.pt2"), taskInput(scratch)});
        auto& boxes = app.find<QListWidget>("Predictions");
        QCOMPARE(boxes.count(), std::ssize(table) / 6);
        app.clickRow(boxes, boxes.model()->index(2, 0));
        VERIFY_CONTAINS(app.visibleText(), "in box 2");
        VERIFY_CONTAINS(app.copiedCommand(), "--method layercam --box 2");

        const auto areaOf = [&](int box) {
            return (table[6 * box + 4] - table[6 * box + 2]) * (table[6 * box + 5] - table[6 * box + 3]);
        };
        const int smallest = std::ranges::min(std::views::iota(0, boxes.count()), {}, areaOf);
        app.clickRow(boxes, boxes.model()->index(smallest == 0 ? 1 : 0, 0));
        auto& photo = app.find<PictureView>("What the model sees");
        QTest::mouseClick(&photo, Qt::LeftButton, {},
                          placeOfPixel(photo, (table[6 * smallest + 2] + table[6 * smallest + 4]) / 2,
                                       (table[6 * smallest + 3] + table[6 * smallest + 5]) / 2));
        app.settle();
        QCOMPARE(boxes.currentRow(), smallest);
    }

    void aRegionIsDrawnOrTyped() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("tasks/segmenter.pt2"), taskInput(scratch)});
        auto& classes = app.find<QListWidget>("Predictions");
        app.clickRow(classes, rowNamed(classes, "class 2"));
        auto& photo = app.find<PictureView>("What the model sees");
        QTest::mousePress(&photo, Qt::LeftButton, {}, placeOfPixel(photo, 5.5, 20.5));
        QTest::mouseMove(&photo, placeOfPixel(photo, 15.5, 49.5));
        QTest::mouseRelease(&photo, Qt::LeftButton, {}, placeOfPixel(photo, 15.5, 49.5));
        app.settle();
        QCOMPARE(app.find<QLineEdit>("Region").text(), "5,20,11,30");
        VERIFY_CONTAINS(app.visibleText(), "LayerCAM for");
        app.choose("Method", "Grad-CAM");
        app.exportAs("Raw map", scratch / "cam.npy");
        VERIFY_BELOW(
            relativeError(arraysIn(scratch / "cam.npy").at("").values,
                          arraysIn(fixture("tasks/segmenter.expected")).at("region-grad-cam").values),
            1e-4);

        app.type("Region", "1,2,3");
        VERIFY_CONTAINS(app.error(), "is no region");
        QTest::mouseClick(&photo, Qt::LeftButton, {}, placeOfPixel(photo, 30, 30));
        app.settle();
        QVERIFY(!app.copiedCommand().contains("--region"));
    }

    void anEmbeddingWaitsForASecondPicture() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("tasks/embedding.pt2"), taskInput(scratch, "other")});
        VERIFY_CONTAINS(app.visibleText(), "Now drop a second photo");
        app.drop({taskInput(scratch)});
        VERIFY_CONTAINS(app.visibleText(), "for the likeness to “other.npy”");
        VERIFY_CONTAINS(app.copiedCommand(), "--like ");
        app.chooseTab("View", "Trust");
        VERIFY_CONTAINS(app.visibleText(), "the likeness");
        app.chooseTab("View", "Paint");
        QCOMPARE(app.error(), "");
    }

    void thePanelLeadsWithOneLineAndFoldsTheRest() {
        WindowDriver app;
        app.drop({fixture("fitted/unit.safetensors"), sample("cat.png")});
        VERIFY_CONTAINS(app.visibleText(),
                        "224 × 224 from the centre, samples from 0 to 1. It fits the batch norms");
        VERIFY_CONTAINS(app.visibleText(), "The model sees the frame");
        QVERIFY(!app.visibleText().contains("stem-stride"));
        VERIFY_CONTAINS(app.copiedCommand(), "--mean 0 --std 1");
        app.click("Assumptions");
        app.type("mean", "0.4851,0.4561,0.4061");
        const auto& mean = app.find<QLineEdit>("mean");
        QVERIFY(mean.width() > mean.fontMetrics().horizontalAdvance(mean.text()) + 16);
        QVERIFY(mean.y() < app.find<QLineEdit>("stem-stride").y());
    }

    void aRecipeIsRememberedForItsRun() {
        const Scratch scratch;
        const std::string weights = contentOf(fixture("fitted/imagenet.safetensors"));
        {
            WindowDriver app;
            app.drop({scratch.write("run/epoch_1.safetensors", weights), sample("cat.png")});
            app.click("Assumptions");
            app.type("crop", "96");
            // The window is not closed, as after a crash.
        }
        WindowDriver app(/*keepSettings=*/true);
        app.drop({scratch.write("run/best.safetensors", weights), sample("cat.png")});
        VERIFY_CONTAINS(app.visibleText(), "96 × 96 from the centre");
        app.drop({scratch.write("other/best.safetensors", weights)});
        VERIFY_CONTAINS(app.visibleText(), "224 × 224 from the centre");
    }

    void pythonRunsOnlyOnceTheUserAgrees() {
        const StandInPython python;
        const QByteArray cache = qgetenv("XDG_CACHE_HOME");
        const auto restore = qScopeGuard([&] { qputenv("XDG_CACHE_HOME", cache); });
        qputenv("XDG_CACHE_HOME", python.cache().c_str());
        stopEngine(); // the next one has this environment
        WindowDriver app;
        app.drop({fixture("pickled/refused-part.pt"), sample("cat.png")});
        const QString offer = "Choose the Python file that defines it…";
        QStringList listed;
        clickAndAnswer(app, offer, [&](QDialog& dialog) {
            QTest::keyClicks(&fieldOf<QLineEdit>(dialog, "File"), qt(python.source()));
            const auto& modules = fieldOf<QComboBox>(dialog, "Module");
            listed = {modules.itemText(0), modules.itemText(1)};
            auto& pythons = fieldOf<QComboBox>(dialog, "Python");
            pythons.setCurrentIndex(pythons.findText(qt(python.python())));
            fieldOf<QComboBox>(dialog, "Module").setEditText("Broken()");
            listed << QString::number(python.requests().size());
        });
        QCOMPARE(listed.join(' '), "Net(classes) Block() 0");
        VERIFY_CONTAINS(app.error(), "NameError");
        clickAndAnswer(app, offer,
                       [](QDialog& dialog) { fieldOf<QComboBox>(dialog, "Module").setEditText("Net(4)"); });
        VERIFY_CONTAINS(app.visibleText(), "Grad-CAM for");
        VERIFY_CONTAINS(app.copiedCommand(), "model.py:Net(4)");
        stopEngine();
    }
};

LOUPE_TEST(SaliencyTasksTest);
#include "saliency_tasks_test.moc"
