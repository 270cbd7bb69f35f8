#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/ui/window_driver.h"
#include "ui/checkpoint/layer_chart.h"
#include "ui/checkpoint/tensor_tree_model.h"
#include "ui/widgets/record_table.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class CheckpointPageTest : public QObject {
    Q_OBJECT

private slots:
    void groupsRollUpTheirTensors() {
        WindowDriver app;
        app.drop({fixture("checkpoints/module_zip.pt")});
        const QModelIndex convolution = rowNamed(app.find<QTreeView>("Tensors"), "0");
        QCOMPARE(convolution.siblingAtColumn(TensorTreeModel::Elements).data(), "57"); // 3·2·3·3 + 3
        QCOMPARE(convolution.siblingAtColumn(TensorTreeModel::Size).data(), "228 B");
    }

    void filteringAndSortingKeepTheModelSound() {
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth")});
        auto& tree = app.find<QTreeView>("Tensors");
        const QAbstractItemModelTester tester(tree.model());

        app.type("Filter", "CONV2");
        VERIFY_CONTAINS(app.visibleText(), "6 matches"); // one in each block
        VERIFY_CONTAINS(app.copiedCommand(), "basic.pth --stats --filter '(?i)CONV2'");

        app.type("Filter", "");
        const QPoint size(tree.header()->sectionViewportPosition(TensorTreeModel::Size) + 30, 8);
        QTest::mouseClick(tree.header()->viewport(), Qt::LeftButton, {}, size);
        QTest::mouseClick(tree.header()->viewport(), Qt::LeftButton, {}, size);
        QCOMPARE(tree.model()->index(0, 0).data(), "layer3");
    }

    void statisticsFillInRollUpAndFilter() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({writeArrays(scratch, "a", {{"net.small", {{2}, {1, 0}}}, {"net.large", {{2}, {-6, 2}}}})});
        auto& tree = app.find<QTreeView>("Tensors");
        const QAbstractItemModelTester tester(tree.model());
        QCOMPARE(rowNamed(tree, "net").siblingAtColumn(TensorTreeModel::AbsMax).data(), "6");
        QCOMPARE(rowNamed(tree, "small").siblingAtColumn(TensorTreeModel::Zeros).data(), "50.0%");
        app.choose("Filter column", "Mean");
        app.type("Filter", "< -1.5");
        QVERIFY(rowNamed(tree, "large").isValid() && !rowNamed(tree, "small").isValid());
        app.choose("Filter column", "Type");
        app.type("Filter", "float32");
        VERIFY_CONTAINS(app.visibleText(), "2 matches");
    }

    void aFindingLeadsToItsElement() {
        const Scratch scratch;
        FloatArray broken = noise({3, 40, 50});
        broken.values[positionOf({2, 7, 9}, broken.shape)] = NAN;
        WindowDriver app;
        app.drop({writeArrays(scratch, "a",
                              {{"a", noise({4, 4})}, {"b", broken}, {"c.running_var", {{2}, {1, -2}}}})});
        QCOMPARE(app.find<QLabel>("Status").text(), "[2, 7, 9] = nan");
        QCOMPARE(app.find<QSpinBox>("Index in axis 0").value(), 2);
        auto& findings = app.find<RecordTable>("Findings");
        const QAbstractItemModelTester tester(findings.model());
        app.clickRow(findings, rowNamed(findings, "negative-variance"));
        QCOMPARE(app.find<QLabel>("Status").text(), "[1] = -2");
        VERIFY_CONTAINS(app.copiedCommand(), "a --check");

        app.drop({fixture("checkpoints/calls_system.pt")});
        VERIFY_CONTAINS(app.visibleText(), "os.system");
    }

    void aClickInTheChartSelectsTheLayer() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({writeArrays(
            scratch, "a", {{"first", noise({4, 4})}, {"second", {{2}, {100, 200}}}, {"third", noise({9})}})});
        QTest::qWait(20); // the chart lays itself out as it draws
        QTest::mouseClick(app.find<QWidget>("Layers").findChild<QWidget*>(), Qt::LeftButton, {},
                          *app.window().findChild<LayerChart*>()->dotOf(1));
        app.settle();
        QCOMPARE(app.find<QTreeView>("Tensors").currentIndex().data(), "second");
        VERIFY_CONTAINS(app.visibleText(), "min 100   max 200");
        for (const auto& [name, start] :
             {std::pair("c.png", "\x89PNG"), std::pair("c.svg", "<?xml"), std::pair("c.pdf", "%PDF")}) {
            app.exportAs("Chart of the layers", scratch / name);
            QVERIFY2(contentOf(scratch / name).starts_with(start), name);
        }
    }

    void settingsAreATable() {
        WindowDriver app;
        app.drop({fixture("checkpoints/training_zip_2.pt")});
        app.chooseTab("Lists", "Settings");
        app.type("Filter", "lr");
        auto& settings = app.find<RecordTable>("Settings");
        QCOMPARE(qt(settings.csv()), "Setting,Value,In B,Meaning,File\nargs/lr,0.001,,,\n");
    }

    void twoCheckpointsShowTheirLargestChange() {
        const Scratch scratch;
        const FloatArray before{{2, 2}, {1, 2, 3, 4}};
        WindowDriver app;
        app.drop(
            {writeArrays(scratch, "a", {{"x", before}, {"y", before}}),
             writeArrays(scratch, "b",
                         {{"module.x", {{2, 2}, {1, 2, 3, 4.5F}}}, {"module.y", {{2, 2}, {1, 2, -5, 4}}}})});
        QCOMPARE(app.find<RecordTable>("Changes").model()->index(0, 0).data(), "y");
        QCOMPARE(app.find<QLabel>("Status").text(), "[1, 0] = -8");
        app.chooseTab("Side", "B");
        QCOMPARE(app.find<QLabel>("Status").text(), "[1, 0] = -5");
        app.type("Tolerance", "1");
        VERIFY_CONTAINS(app.visibleText(), "1 changed, 1 equal");
        VERIFY_CONTAINS(app.copiedCommand(), "b --tolerance 1");

        app.exportAs("Average", scratch / "mean.safetensors",
                     [](QDialog& dialog) { QTest::keyClicks(dialog.findChildren<QLineEdit*>().at(1), "5"); });
        QCOMPARE(arraysIn(scratch / "mean.safetensors").at("y").values,
                 std::vector<float>({1, 2, -4.5F, 4})); // (3 − 15 · 5) / 16
        app.click("Stop comparing");
        QVERIFY(app.find<QTreeView>("Tensors").isVisible());
    }

    void theConvertDialogWritesBareWeights() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("checkpoints/training_zip_2.pt")});
        app.exportAs("Converted", scratch / "w.safetensors",
                     [](QDialog& dialog) { QTest::keyClick(dialog.findChild<QCheckBox*>(), Qt::Key_Space); });
        const auto weights = arraysIn(scratch / "w.safetensors");
        QVERIFY(weights.size() == 9 && weights.contains("0.weight"));
    }

    void aRewrittenFileIsOfferedAgainAndAShrunkenOneGivesAMessage() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({writeArrays(scratch, "run", {{"a", noise({9, 9})}, {"b", noise({2})}})});
        auto& tree = app.find<QTreeView>("Tensors");
        scratch.write("run", "");
        app.clickRow(tree, rowNamed(tree, "b"));
        VERIFY_CONTAINS(app.error(), "run: the file changed");

        writeArrays(scratch, "run", {{"a", noise({9, 9})}, {"b", {{2}, {5, 7}}}});
        QTRY_VERIFY(app.visibleText().contains("run has been rewritten"));
        app.click("Reload");
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.visibleText(), "min 5   max 7");
    }

    void everyTensorOfEveryFixtureCanBeShown() {
        WindowDriver app;
        for (const auto* name : {"checkpoints/views.pt", "checkpoints/encoded.pt", "formats/blocks.gguf",
                                 "formats/distributed", "checkpoints/fortran.npy"}) {
            app.drop({fixture(name)});
            app.chooseTab("Lists", "Tensors");
            auto& tree = app.find<QTreeView>("Tensors");
            for (QModelIndex row = tree.model()->index(0, 0); row.isValid(); row = tree.indexBelow(row)) {
                app.clickRow(tree, row);
                app.window().grab();
                QCOMPARE(app.error(), "");
                VERIFY_CONTAINS(app.visibleText(), tree.model()->hasChildren(row)
                                                       ? ""
                                                       : row.data(TensorTreeModel::kPathRole).toString());
            }
        }
    }

    void theTableIsCopiedAndExported() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth")});
        auto& tree = app.find<QTreeView>("Tensors");
        app.type("Filter", "fc.");
        app.clickRow(tree, rowNamed(tree, "bias"));
        QTest::keySequence(&tree, QKeySequence::Copy);
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "fc.bias\tfloat16\t[5]\t5\t10 B");

        app.exportAs("Table of tensors", scratch / "table.csv");
        VERIFY_CONTAINS(contentOf(scratch / "table.csv"), "fc.weight,float16,\"[5, 8]\",40,80,");
    }
};

LOUPE_TEST(CheckpointPageTest);
#include "checkpoint_page_test.moc"
