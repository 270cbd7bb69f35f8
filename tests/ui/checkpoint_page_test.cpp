#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/checkpoint/tensor_tree_model.h"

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

        app.type("Filter by name", "CONV2");
        VERIFY_CONTAINS(app.visibleText(), "6 matches"); // one in each block
        VERIFY_CONTAINS(app.copiedCommand(), "basic.pth --filter '(?i)CONV2'");

        app.type("Filter by name", "");
        const QPoint size(tree.header()->sectionViewportPosition(TensorTreeModel::Size) + 30, 8);
        QTest::mouseClick(tree.header()->viewport(), Qt::LeftButton, {}, size);
        QTest::mouseClick(tree.header()->viewport(), Qt::LeftButton, {}, size);
        QCOMPARE(tree.model()->index(0, 0).data(), "layer3");
    }

    void theTableIsCopiedAndExported() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("resnets/basic.pth")});
        auto& tree = app.find<QTreeView>("Tensors");
        app.type("Filter by name", "fc.");
        app.clickRow(tree, rowNamed(tree, "bias"));
        QTest::keySequence(&tree, QKeySequence::Copy);
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "fc.bias\tfloat16\t[5]\t5\t10 B");

        app.exportAs("Table of tensors", scratch / "table.csv");
        VERIFY_CONTAINS(contentOf(scratch / "table.csv"), "fc.weight,float16,\"[5, 8]\",40,80");
    }
};

LOUPE_TEST(CheckpointPageTest);
#include "checkpoint_page_test.moc"
