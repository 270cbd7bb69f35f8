#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/model/filter_tiles.h"
#include "ui/model/graph_view.h"
#include "ui/model/minimap.h"
#include "ui/widgets/heat_map_view.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

Path networkNamed(const char* name) {
    return fixture("networks") / name;
}

GraphView& openOnModelPage(WindowDriver& app, const std::vector<Path>& files) {
    app.press(QKeySequence("Ctrl+2"));
    app.drop(files);
    return app.find<GraphView>("Graph");
}

int partNamed(const GraphView& view, const char* name) {
    return view.scene().network->partOfLayer(name);
}

QString selectedName(const GraphView& view) {
    return view.selected() < 0 ? QString() : qt(view.scene().network->parts[view.selected()].name);
}

void clickPart(WindowDriver& app, GraphView& view, const char* name) {
    QTest::mouseClick(&view, Qt::LeftButton, {}, view.rectOfPart(partNamed(view, name)).center().toPoint());
    app.settle();
}

void pressKeys(GraphView& view, std::initializer_list<Qt::Key> keys) {
    for (const Qt::Key key : keys) {
        QTest::keyClick(&view, key);
    }
}

} // namespace

class ModelPageTest : public QObject {
    Q_OBJECT

private slots:
    void exportsComeHereAndCheckpointsDoNot() {
        for (const auto& [files, page] : std::initializer_list<std::pair<std::vector<Path>, QString>>{
                 {{networkNamed("residual.onnx")}, "model"},
                 {{networkNamed("residual.pth"), networkNamed("residual.onnx")}, "model"},
                 {{networkNamed("residual.pth"), networkNamed("scaled.pth"), sample("cat.png")}, "model"},
                 {{networkNamed("residual.pth"), networkNamed("scaled.pth")}, "checkpoint"},
                 {{networkNamed("residual.onnx"), sample("cat.png")}, "saliency"}}) {
            WindowDriver app;
            app.drop(files);
            QCOMPARE(app.window().currentPageId(), page);
            QCOMPARE(app.error(), "");
        }
    }

    void aModuleOpensInPlace() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("residual.pth")});
        app.type("Find a layer, operator or shape", "layer2.0");
        const int block = partNamed(view, "layer2.0");
        QCOMPARE(view.selected(), block);
        const QRectF closed = view.rectOfPart(block);
        QTest::mouseDClick(&view, Qt::LeftButton, {}, closed.center().toPoint());
        QVERIFY(view.folding().isOpen(block) && view.rectOfPart(block).height() > 4 * closed.height());
        VERIFY_BELOW(std::abs(view.rectOfPart(block).top() - closed.top()), 2);
        QTest::mouseClick(&view, Qt::LeftButton, {},
                          (view.rectOfPart(block).topLeft() + QPointF(10, 10)).toPoint());
        QVERIFY(!view.folding().isOpen(block));
    }

    void theKeysFollowTheEdges() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("residual.pth")});
        pressKeys(view, {Qt::Key_Down, Qt::Key_Down, Qt::Key_Down});
        QCOMPARE(selectedName(view), "bn1");
        QCOMPARE(app.find<QTreeView>("Layers").currentIndex().data().toString(), "bn1");
        app.type("Find a layer, operator or shape", "layer1.0.conv2");
        pressKeys(view, {Qt::Key_BracketRight, Qt::Key_BracketRight, Qt::Key_BracketRight, Qt::Key_Up});
        QCOMPARE(selectedName(view), "layer1.2.relu@1");
        pressKeys(view, {Qt::Key_Backspace, Qt::Key_Return});
        QCOMPARE(selectedName(view), "layer1");
        QVERIFY(!view.folding().isOpen(view.selected()));
        pressKeys(view, {Qt::Key_End});
        QVERIFY(QRectF(view.rect()).contains(view.rectOfPart(view.selected())));
        pressKeys(view, {Qt::Key_0, Qt::Key_Plus});
        QCOMPARE(view.zoom(), 1.25);
    }

    void searchStepsThroughItsMatches() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("residual.pth")});
        app.type("Find a layer, operator or shape", "stride 2");
        VERIFY_CONTAINS(app.visibleText(), "1 of 3");
        QTest::keyClick(&app.find<QLineEdit>("Find a layer, operator or shape"), Qt::Key_Return);
        QCOMPARE(selectedName(view), "layer2.0.conv1");
    }

    void theMinimapMovesTheView() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("residual.pth")});
        app.click("Open one more level");
        auto& minimap = app.find<Minimap>("Minimap");
        QTest::mouseClick(&minimap, Qt::LeftButton, {}, {minimap.width() / 2, minimap.height() - 8});
        QVERIFY(QRectF(view.rect()).intersects(view.rectOfPart(partNamed(view, "fc"))));
        app.click("Fit the graph");
        QVERIFY(QRectF(view.rect())
                    .contains(view.rectOfPart(partNamed(view, "conv1")) |
                              view.rectOfPart(partNamed(view, "fc"))));
    }

    void aClickShowsSettingsFiltersAndOutput() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("residual.onnx")});
        clickPart(app, view, "conv1");
        VERIFY_CONTAINS(app.visibleText().replace(QChar::Nbsp, ' '), "strides=[2, 2]");
        VERIFY_CONTAINS(app.visibleText(), "1×3×32×32  →  1×4×16×16");
        QVERIFY(!app.find<FilterTiles>("Filters").grab().toImage().allGray());
        app.drop({sample("cat.png")});
        QCOMPARE(view.scene().tint, Tint::Activations);
        app.choose("Tensor", "Output");
        VERIFY_CONTAINS(app.visibleText(), "float32 [4, 16, 16]");
        QVERIFY(app.find<HeatMapView>("Heat map").isVisible());
    }

    void everyColouringHasFigures() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {networkNamed("nan.pth"), networkNamed("scaled.pth")});
        for (const char* title :
             {"Parameters", "Multiply-adds", "Weights (RMS)", "Findings", "Change of weights",
              "Activations (RMS)", "Dead units", "Difference of outputs"}) {
            app.choose("Colour", title);
            QCOMPARE(qt(titleOf(view.scene().tint)), title);
            QVERIFY2(!view.scene().scale.isEmpty(), title);
        }
    }

    void nanLeadsToItsLayer() {
        WindowDriver app;
        const GraphView& view = openOnModelPage(app, {networkNamed("nan.pth"), sample("cat.png")});
        VERIFY_CONTAINS(app.visibleText(), "NaN begins in \"layer2.0.bn1\"");
        QCOMPARE(selectedName(view), "layer2.0.bn1");
        QVERIFY(QRectF(view.rect()).contains(view.rectOfPart(view.selected())));
    }

    void twoModelsLeadToTheirFirstDifference() {
        WindowDriver app;
        const GraphView& view =
            openOnModelPage(app, {networkNamed("residual.pth"), networkNamed("scaled.onnx")});
        QCOMPARE(selectedName(view), "layer1.1.bn2");
        QCOMPARE(app.find<QTreeView>("Differences").currentIndex().siblingAtColumn(1).data().toString(),
                 "layer1.1.conv2");
        app.click("Swap");
        QCOMPARE(selectedName(view), "layer1.1.conv2");
        app.click("Stop comparing");
        QVERIFY(view.scene().marks.empty() && !app.visibleText().contains("differs"));
    }

    void theSelectionIsSharedWithTheCheckpoint() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {sample("shapes")});
        clickPart(app, view, "bn1");
        app.press(QKeySequence("Ctrl+1"));
        auto& tree = app.find<QTreeView>("Tensors");
        VERIFY_CONTAINS(app.visibleText(), "bn1.weight");
        // The file has them by the alphabet.
        QCOMPARE(tree.model()->index(0, 0).data().toString(), "conv1");
        tree.expandAll();
        app.clickRow(tree, rowNamed(tree, "fc").model()->index(0, 0, rowNamed(tree, "fc")));
        app.press(QKeySequence("Ctrl+2"));
        QCOMPARE(selectedName(view), "fc");
    }

    void gradCamHereAndBack() {
        WindowDriver app;
        GraphView& view = openOnModelPage(app, {sample("shapes"), sample("shapes.png")});
        clickPart(app, view, "bn1");
        app.click("Grad-CAM here");
        QCOMPARE(app.window().currentPageId(), "saliency");
        VERIFY_CONTAINS(app.copiedCommand(), "--layer bn1");
        app.choose("Layer", "layer2.0.conv1");
        VERIFY_CONTAINS(app.copiedCommand(), "--layer layer2.0.conv1");
        app.click("Checkpoint");
        VERIFY_CONTAINS(app.visibleText(), "layer2.0.conv1.weight");
        app.click("Model");
        QCOMPARE(selectedName(view), "layer2.0.conv1");
    }

    void aScriptIsAMapUntilItIsTrusted() {
        WindowDriver app;
        const GraphView& view = openOnModelPage(app, {fixture("exported/net-traced.pt")});
        QVERIFY(!view.scene().network->hasGraph() && !view.scene().drawing->boxes.empty());
        app.click("I trust it: run it");
        QVERIFY(view.scene().network->hasGraph());
    }

    void aBadFileLeavesTheGraph() {
        const Scratch scratch;
        WindowDriver app;
        const GraphView& view = openOnModelPage(app, {networkNamed("residual.onnx")});
        app.drop({networkNamed("cycle.onnx")});
        VERIFY_CONTAINS(app.error(), "to_a");
        app.drop({scratch.write("broken.png", "not a picture")});
        VERIFY_CONTAINS(app.error(), "broken.png");
        QVERIFY(view.isVisible() && partNamed(view, "conv1") >= 0);
    }

    void theInputsShapeCanBeChanged() {
        WindowDriver app;
        const GraphView& view = openOnModelPage(app, {networkNamed("residual.pth")});
        app.chooseTab("Panels", "Input");
        app.click("Assumptions");
        app.type("input-shape", "1x3x64x96");
        QCOMPARE(*view.scene().network->outputShapeOf(partNamed(view, "conv1")), Shape({1, 4, 32, 48}));
    }
};

LOUPE_TEST(ModelPageTest);
#include "model_page_test.moc"
