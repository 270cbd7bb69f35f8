#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/ui/window_driver.h"
#include "ui/history/curve_chart.h"
#include "ui/history/ridge_chart.h"
#include "ui/widgets/cell_grid.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

void clickWith(Qt::KeyboardModifier modifier, CellGrid& grid, Cell cell) {
    QTest::mouseClick(grid.viewport(), Qt::LeftButton, modifier, grid.rectOf(cell).center().toPoint());
}

QString openFilesOf(WindowDriver& app) {
    return app.window().currentPage().files().all().join(' ');
}

} // namespace

class HistoryPageTest : public QObject {
    Q_OBJECT

private slots:
    void aFindingLeadsToItsStepAndTensor() {
        WindowDriver app;
        app.drop({sample("run")});
        QCOMPARE(app.window().currentPageId(), "history");
        VERIFY_CONTAINS(app.visibleText(), "8 checkpoints from step 100 to 800");
        QCOMPARE(app.find<QComboBox>("First curve").currentText(), "train_loss");
        QCOMPARE(app.find<QComboBox>("Second curve").currentText(), "lr");

        auto& findings = app.find<QListWidget>("Findings");
        VERIFY_CONTAINS(app.visibleText(), "Findings  3");
        app.clickRow(findings,
                     findings.indexFromItem(findings.findItems("Sudden jump", Qt::MatchStartsWith).at(0)));
        QCOMPARE(app.find<QLabel>("Tensor").text(), "block3.linear.weight");
        QCOMPARE(app.find<QLabel>("Chosen step").text(), "step-600.pt · step 600");
        QCOMPARE(app.find<RidgeChart>("Histograms over time").count(), 8U);
    }

    void theMapShowsEachMeasureOfTheFilteredTensors() {
        WindowDriver app;
        app.drop({fixture("runs/trainer")});
        auto& map = app.find<CellGrid>("Tensors by step");
        QCOMPARE(map.content().size, (Cell{20, 3}));
        VERIFY_CONTAINS(map.content().rowTitle(1), "0.self_attn.q_proj"); // the model's order, not the file's
        QVERIFY(map.content().at({0, 0}, true).isHatched);
        app.chooseTab("Measure", "Gradients");
        QVERIFY(!map.content().at({0, 0}, true).isHatched);
        app.type("Filter", "V_PROJ");
        QCOMPARE(map.content().size, (Cell{2, 3}));
        VERIFY_CONTAINS(app.copiedCommand(), "trainer --filter '(?i)V_PROJ'");
    }

    void twoStepsAreCompared() {
        WindowDriver app;
        app.drop({sample("run")});
        auto& map = app.find<CellGrid>("Tensors by step");
        clickWith(Qt::NoModifier, map, {0, 4});
        clickWith(Qt::ControlModifier, map, {0, 1});
        app.click("Compare");
        QCOMPARE(app.window().currentPageId(), "checkpoint");
        VERIFY_CONTAINS(app.visibleText(), "A is step-200.pt, B is step-500.pt");
    }

    void severalStepsAreAveraged() {
        const Scratch scratch;
        for (const int step : {1, 2, 3, 4}) {
            writeArrays(scratch, fmt::format("run/step_{}.safetensors", step),
                        {{"w", {{1}, {static_cast<float>(step * step)}}}});
        }
        WindowDriver app;
        app.drop({scratch / "run"});
        auto& map = app.find<CellGrid>("Tensors by step");
        clickWith(Qt::NoModifier, map, {0, 0});
        clickWith(Qt::ShiftModifier, map, {0, 3});
        app.exportAs("Average of the selected steps", scratch / "mean.safetensors", [](QDialog&) {});
        QCOMPARE(arraysIn(scratch / "mean.safetensors").at("w").values, std::vector{7.5F});
    }

    void theOtherPagesFollowTheStep() {
        WindowDriver app;
        app.drop({sample("run")});
        auto& slider = app.find<QSlider>("Step");
        QTest::keyClick(&slider, Qt::Key_Left);
        app.press(QKeySequence("Ctrl+1"));
        VERIFY_CONTAINS(openFilesOf(app), "step-700.pt");

        app.press(QKeySequence("Ctrl+7"));
        auto& chart = app.find<CurveChart>("First curve chart");
        QTest::mouseClick(chart.childAt(chart.markOf(2)), Qt::LeftButton, {}, chart.markOf(2));
        QTRY_COMPARE(slider.value(), 2);
        app.press(QKeySequence("Ctrl+1"));
        VERIFY_CONTAINS(openFilesOf(app), "step-300.pt");
    }

    void aRunThatGoesOnIsFollowed() {
        const Scratch scratch;
        scratch.write("run/metrics.csv", "step,loss\n1,2\n");
        WindowDriver app;
        app.drop({scratch / "run"});
        VERIFY_CONTAINS(app.visibleText(), "There is no checkpoint yet");

        scratch.write("run/step-100.pt", contentOf(sample("run/step-100.pt")));
        const std::string whole = contentOf(sample("run/step-200.pt"));
        scratch.write("run/step-200.pt", whole.substr(0, whole.size() / 2));
        auto& findings = app.find<QListWidget>("Findings");
        QTRY_VERIFY_WITH_TIMEOUT(!findings.findItems("still being written", Qt::MatchContains).isEmpty(),
                                 20'000);
        VERIFY_CONTAINS(app.visibleText(), "1 checkpoint at step 100");

        scratch.write("run/step-200.pt", whole);
        QTRY_VERIFY_WITH_TIMEOUT(app.visibleText().contains("step-200.pt · step 200"), 20'000);
        QCOMPARE(app.error(), "");
    }

    void aReportIsExported() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({sample("run/step-100.pt"), sample("run/step-500.pt"), sample("run/step-600.pt")});
        app.exportAs("Report (HTML)", scratch / "report.html");
        VERIFY_CONTAINS(contentOf(scratch / "report.html"), "resumed without its state");
    }

    void anAdapterIsShownAsItsChangeAndMerged() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("adapters/plain"), fixture("adapters/llama.safetensors")});
        VERIFY_CONTAINS(app.visibleText(), "B is A with the adapter plain. 4 changed");
        clickCell(app.find<CellGrid>("Modules by layer"), {2, 1});
        app.settle();
        VERIFY_CONTAINS(app.visibleText(), "model.layers.1.self_attn.v_proj.weight");
        app.exportAs("Model with the adapter merged", scratch / "merged.safetensors");
        app.drop({fixture("adapters/llama.safetensors"), fixture("adapters/plain"),
                  scratch / "merged.safetensors"});
        VERIFY_CONTAINS(app.visibleText(), "The adapter was merged, once");
    }

    void anOptimizersStateGoesByItsParameters() {
        WindowDriver app;
        app.drop({fixture("runs/trainer/checkpoint-4/optimizer.pt")});
        QVERIFY(
            rowNamed(app.find<QTreeView>("Tensors"), "4 · model.layers.0.self_attn.o_proj.weight").isValid());
    }
};

LOUPE_TEST(HistoryPageTest);
#include "history_page_test.moc"
