#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/heat_map_view.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/value_table.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

#include <random>

using namespace loupe;
using namespace loupe::test;

class TensorViewsTest : public QObject {
    Q_OBJECT

private slots:
    void theMapAndTheTableShareOneElement() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({writeArrays(scratch, "a", {{"w", {{2, 3}, {0.1F, 2, 3, 4, 5, -6e-7F}}}})});
        auto& map = app.find<HeatMapView>("Heat map");
        QTest::mouseClick(&map, Qt::LeftButton, {}, map.camera().toView({{1, 1}, {1, 1}}).center().toPoint());
        QTest::keyClick(&map, Qt::Key_Right);
        QCOMPARE(app.find<QLabel>("Status").text(), "[1, 2] = -6e-07");

        app.chooseTab("Views", "Values");
        auto& table = app.find<ValueTable>("Values");
        const QAbstractItemModelTester tester(table.model());
        QCOMPARE(table.currentIndex().data(), "-6e-07");
        app.choose("Axes", "Axes 1 × 0  (3 × 2)");
        QTest::keySequence(&table, QKeySequence::SelectAll);
        QTest::keySequence(&table, QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->text(), "0.1\t4\n2\t5\n3\t-6e-07\n");
    }

    void scalesAndTheHistogramSetTheColours() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({writeArrays(scratch, "a", {{"w", {{2, 2}, {-1, 0.01F, 0, 1}}}})});
        auto& map = app.find<HeatMapView>("Heat map");
        const auto smallValue = [&] {
            return qGray(map.grab().toImage().pixel(
                map.camera().toView({{0, 1}, {1, 1}}).topLeft().toPoint() + QPoint(6, 6)));
        };
        const int linear = smallValue();
        app.choose("Scale", "mu-law"); // 0.01 lies at 23% of the scale
        const int muLaw = smallValue();
        app.choose("Scale", "log"); // and at 67%
        QVERIFY(linear > muLaw && muLaw > smallValue());

        app.choose("Scale", "linear");
        auto& histogram = *app.find<QWidget>("Histogram").findChild<QWidget*>();
        QTest::qWait(20);
        const QPoint middle = histogram.rect().center();
        QTest::mousePress(&histogram, Qt::LeftButton, {}, middle - QPoint(20, 0));
        QTest::mouseMove(&histogram, middle + QPoint(20, 0));
        QTest::mouseRelease(&histogram, Qt::LeftButton, {}, middle + QPoint(20, 0));
        app.settle();
        QCOMPARE(app.find<QComboBox>("Range").currentText(), "chosen range");
        QVERIFY(smallValue() < linear);
    }

    void oneOutlierShowsFromAfarAndExactlyFromClose() {
        const Scratch scratch;
        const Shape shape{8200, 2100}; // too large to be kept whole, so zooming in must read again
        FloatArray array{shape, std::vector<float>(elementCount(shape))};
        std::ranges::generate(array.values, [at = 0]() mutable { return ++at % 2 == 0 ? 0.01F : -0.01F; });
        array.values[positionOf({6001, 1501}, shape)] = 3;
        WindowDriver app;
        app.drop({writeArrays(scratch, "a", {{"w", array}})});
        auto& map = app.find<HeatMapView>("Heat map");
        const auto colourAt = [&](Cell cell, QPoint shift = {}) {
            return map.grab().toImage().pixelColor(map.camera().toView({cell, {1, 1}}).center().toPoint() +
                                                   shift);
        };
        const auto isRing = [&](int shift) { return colourAt({6001, 1501}, {shift, 0}).green() > 180; };
        QVERIFY(map.camera().isFitted() && std::ranges::any_of(std::array{5, 6, 7, 8}, isRing));

        app.type("Go to index", "6001, -599");
        QCOMPARE(app.find<QLabel>("Status").text(), "[6001, 1501] = 3");
        const QColor negative = colourAt({6003, 1504});
        const QColor positive = colourAt({6003, 1505});
        QVERIFY(negative.blue() > negative.red() && positive.red() > positive.blue());

        app.type("Go to index", "9000, 0");
        VERIFY_CONTAINS(app.find<QLabel>("Status").text(), "not an index of [8200, 2100]");
        app.click("Fit");
        QVERIFY(map.camera().isFitted());
    }

    void zoomingKeepsThePointUnderThePointer() {
        std::mt19937 random(13);
        CellCamera camera;
        camera.setViewSize({500, 300});
        camera.setPlane({50'000, 4096}, true);
        QVERIFY((camera.visibleCells().size == Cell{50'000, 4096}));
        for (int round = 0; round < 40; ++round) {
            const QPointF pointer(random() % 500, random() % 300);
            const QPointF before = camera.toPlane(pointer);
            camera.zoomBy(1.3, pointer);
            VERIFY_BELOW((camera.toPlane(pointer) - before).manhattanLength(), 1e-6);
        }
        QCOMPARE(camera.cellSize().width(), camera.cellSize().height());
    }
};

LOUPE_TEST(TensorViewsTest);
#include "tensor_views_test.moc"
