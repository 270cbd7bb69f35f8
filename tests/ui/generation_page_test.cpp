#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class GenerationPageTest : public QObject {
    Q_OBJECT

private slots:
    void twoModelsCompareAndShowTheirState() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("ref.txt", "a b\nc d\n"), fixture("language/t5"),
                  scratch.write("in.txt", "The ferry left at ten\nThanks\n")});
        QCOMPARE(app.window().currentPageId(), "text");
        auto& most = app.find<QSpinBox>("Most new tokens");
        most.selectAll();
        QTest::keyClicks(&most, "14");
        QTest::keyClick(&most, Qt::Key_Return);
        app.drop({fixture("language/t5-gated")});
        VERIFY_CONTAINS(app.visibleText(), "t5-gated");
        VERIFY_CONTAINS(app.visibleText(), "The ferry left at ten");
        VERIFY_CONTAINS(app.copiedCommand(), "in.txt --max-tokens 14");
        auto& tokens = app.find<CellGrid>("Generated tokens");
        QCOMPARE(tokens.content().readout({0, 0}).count('%'), 5);
        clickCell(tokens, {0, 0});
        app.settle();
        auto* dialog = app.window().findChild<QDialog*>();
        const QTreeWidget& tree = *dialog->findChild<QTreeWidget*>();
        QCOMPARE(tree.currentItem()->text(1), "[1, 3, 1, 4]");
        QTest::keyClick(dialog->findChild<QSlider*>(), Qt::Key_Right);
        app.settle();
        QCOMPARE(tree.currentItem()->text(1), "[1, 3, 2, 4]");
        QCOMPARE(tree.currentItem()->text(2), "96 B");
    }

    void cancelKeepsWhatIsDone() {
        const Scratch scratch;
        const std::string lines = QString("The ferry left\n").repeated(50'000).toStdString();
        WindowDriver app;
        app.window().open({qt(fixture("language/t5")), qt(scratch.write("in.txt", lines)),
                           qt(scratch.write("ref.txt", lines))});
        QTRY_VERIFY_WITH_TIMEOUT(app.visibleText().contains("Input: "), 60'000);
        app.runner().cancelAll();
        QTRY_VERIFY_WITH_TIMEOUT(app.visibleText().contains("of 50,000 lines are generated and scored"),
                                 60'000);
    }

    void aGeneratorWithOneTextOpensOnTheTextPage() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("language/gpt2"), scratch.write("in.txt", "The ferry left\n")});
        QCOMPARE(app.window().currentPageId(), "text");
    }

    void aLanguageModelThatIsNotBuiltIsNoVisionModel() {
        const Scratch scratch;
        scratch.write("llama/config.json", R"({"model_type": "llama"})");
        scratch.write("llama/model.safetensors", contentOf(fixture("language/gpt2/model.safetensors")));
        WindowDriver app;
        app.drop({scratch / "llama", scratch.write("in.txt", "The ferry left\n")});
        QCOMPARE(app.window().currentPageId(), "text");
    }

    void aTokenClassifierOpensOnTheTaggingPage() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("language/bert-crf"), scratch.write("in.txt", "Ada Lovelace wrote\n")});
        QCOMPARE(app.window().currentPageId(), "tagging");
        QCOMPARE(app.find<CellGrid>("Lattice").content().columnTitle(1), "Lovelace");
    }
};

LOUPE_TEST(GenerationPageTest);
#include "generation_page_test.moc"
