#include "core/base/json.h"
#include "core/image/qt/overlay.h"
#include "core/image/qt/picture_file.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <algorithm>

using namespace loupe;
using namespace loupe::test;

class PictureTest : public QObject {
    Q_OBJECT

private slots:
    void everyFormReadsAsInPillow_data() {
        QTest::addColumn<double>("tolerance");
        for (const auto& [name, pixels] : arraysIn(fixture("pictures/forms.expected"))) {
            QTest::newRow(name.c_str())
                << (name.ends_with(".jpg") ? 0.01 : 1e-9); // JPEG decoders round differently
        }
    }
    void everyFormReadsAsInPillow() {
        QFETCH(double, tolerance);
        const FloatArray expected = arraysIn(fixture("pictures/forms.expected")).at(QTest::currentDataTag());
        const Picture picture = readPicture(fixture("pictures") / QTest::currentDataTag()).picture;
        QCOMPARE(Shape({picture.size.height, picture.size.width, 3}), expected.shape);
        VERIFY_BELOW(relativeError({picture.samples.begin(), picture.samples.end()}, expected.values),
                     tolerance);
    }

    void awkwardPhotosReadRight() {
        REQUIRE_CORPUS();
        const Json expected = readJsonFile(corpus("saliency/expected.json"));
        for (const Json& each : expected["awkward_images"]) {
            const Picture read = readPicture(corpus("saliency") / each["file"].get<std::string>()).picture;
            const Picture clean =
                readPicture(corpus("saliency") / each["compare_with"].get<std::string>()).picture;
            QCOMPARE(read.size, clean.size);
            double difference = 0;
            for (std::size_t index = 0; index < read.samples.size(); ++index) {
                difference +=
                    std::abs(read.samples[index] - clean.samples[index]) / double(read.samples.size());
            }
            const double stated = each["mean_abs_difference_0_255"];
            QVERIFY2(difference <= 1.2 * stated, qPrintable(qt(each.dump()) + QString::number(difference)));
        }
    }

    void aTruncatedPictureIsNotPaintedOver_data() {
        QTest::addColumn<int>("unused");
        for (const auto* name : {"plain.jpg", "progressive.jpg", "plain.png", "plain.bmp", "plain.webp",
                                 "plain.tiff", "plain.gif"}) {
            QTest::newRow(name) << 0;
        }
    }
    void aTruncatedPictureIsNotPaintedOver() {
        const Scratch scratch;
        const std::string whole = contentOf(fixture("pictures") / QTest::currentDataTag());
        VERIFY_FAILS(readPicture(scratch.write("cut", whole.substr(0, whole.size() * 4 / 5))), "truncated");
    }

    void whatIsNoPictureIsNamed() {
        const Scratch scratch;
        VERIFY_FAILS(readPicture(scratch.write("a.png", "some notes")), "a.png: this is not a picture");
        VERIFY_FAILS(readPicture(scratch.write("b.jpg", "<html></html>")), "HTML page");
        VERIFY_FAILS(readPicture(fixture("checkpoints/views.pt")), "a checkpoint, not a picture");
    }

    void twelveBitDataIsPointedOutAndCanBeStretched() {
        const Scratch scratch;
        QImage image(2, 1, QImage::Format_Grayscale16);
        std::ranges::copy(std::array<quint16, 2>{0, 4095}, reinterpret_cast<quint16*>(image.bits()));
        const Path path = scratch.write("deep.png", encodePng(image));
        VERIFY_CONTAINS(readPicture(path).notes.at(0), "--stretch");
        QCOMPARE(readPicture(path).picture.samples.back(), 16);
        QCOMPARE(readPicture(path, true).picture.samples.back(), 255);
    }

    void theOverlayMixesMapAndPicture() {
        const Heat heat{.size = {2, 1}, .values = {0, 3}, .top = 3};
        const QImage overlay = renderOverlay(Picture({8, 4}), heat, {&findColourMap("grey"), 0.4});
        QCOMPARE(overlay.size(), QSize(448, 224));
        QCOMPARE(qRed(overlay.pixel(0, 0)), 0);
        VERIFY_BELOW(std::abs(qRed(overlay.pixel(447, 0)) - 0.4 * 255), 1.5);
    }
};

LOUPE_TEST(PictureTest);
#include "picture_test.moc"
