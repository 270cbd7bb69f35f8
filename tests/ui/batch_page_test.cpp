#include "core/base/json.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

QString selectedIn(const CellGrid& grid) {
    QStringList cells;
    for (std::int64_t row = 0; row < grid.content().size.row; ++row) {
        for (std::int64_t column = 0; column < grid.content().size.column; ++column) {
            if (grid.content().at({row, column}, false).isSelected) {
                cells << QString("%1,%2").arg(row).arg(column);
            }
        }
    }
    return cells.join(' ');
}

QString rowText(WindowDriver& app, std::int64_t row) {
    const GridContent& content = app.find<CellGrid>("Tokens").content();
    QStringList tokens;
    for (std::int64_t column = 0; column < content.size.column; ++column) {
        tokens << content.at({row, column}, true).lines.value(0);
    }
    return tokens.join(' ');
}

void typeLines(WindowDriver& app, const QStringList& lines) {
    for (const QString& line : lines) {
        QTest::keyClicks(&app.find<QPlainTextEdit>("Texts"), line);
        QTest::keyClick(&app.find<QPlainTextEdit>("Texts"), Qt::Key_Return);
    }
    app.settle();
}

} // namespace

class BatchPageTest : public QObject {
    Q_OBJECT

private slots:
    void aClickOnTheSamplesFaultSelectsItsCells() {
        WindowDriver app;
        app.click("A model that never stops");
        QCOMPARE(app.window().currentPageId(), "batch");
        VERIFY_CONTAINS(app.visibleText(), "never taught to stop");
        QVERIFY(rowText(app, 5).startsWith("Q: Tea ? A: Thanks . </s> </s>"));
        auto& faults = app.find<QTreeView>("Faults");
        app.clickRow(faults, faults.model()->index(0, 0));
        QCOMPARE(selectedIn(app.find<CellGrid>("Tokens")), "0,11 1,8 2,14 3,10 4,12 5,6");
        app.click("Ids");
        QVERIFY(rowText(app, 5).endsWith(" 2 2"));
        VERIFY_CONTAINS(app.copiedCommand(), "batch check");
        app.click("Tensors");
        QCOMPARE(app.window().currentPageId(), "checkpoint");
    }

    void aGuessCanBeChangedEvenAfterAnError() {
        WindowDriver app;
        app.drop({fixture("batches/mask-inverted.pt")});
        VERIFY_CONTAINS(app.visibleText(), "1 fault");
        app.click("Assumptions");
        app.choose("polarity", "1-hides");
        VERIFY_CONTAINS(app.visibleText(), "No fault found");
        VERIFY_CONTAINS(app.copiedCommand(), "--polarity 1-hides");
        app.choose("mask", "labels");
        VERIFY_CONTAINS(app.error(), "was expected beside");
        app.choose("mask", "none");
        QCOMPARE(app.error(), "");
        app.drop({fixture("tokenizers/wordpiece.json"), fixture("batches/classes.pt")});
        QVERIFY(rowText(app, 0).startsWith("[CLS] the"));
    }

    void typedLinesFollowTheOptions() {
        WindowDriver app;
        app.click("Batch");
        typeLines(app, {"a b c", "d"});
        QCOMPARE(rowText(app, 1), "d <pad> <pad>");
        app.choose("Pad side", "left");
        app.type("EOS", "</s>");
        QCOMPARE(rowText(app, 1), "<pad> <pad> d </s>");
        app.choose("Kind of attention", "Causal");
        clickCell(app.find<CellGrid>("Tokens"), {1, 3});
        QCOMPARE(app.find<CellGrid>("Attention").content().readout({3, 2}), "Step 3 sees step 2");
        QCOMPARE(app.find<CellGrid>("Attention").content().readout({3, 1}), "Step 3 does not see step 1");
        app.chooseTab("View", "Data set");
        VERIFY_CONTAINS(app.visibleText(), "2 sequences with 6 tokens");
        app.type("BOS", "[CLS]");
        VERIFY_CONTAINS(app.error(), "not in the vocabulary");
    }

    void oneSelectionSpansTheLayoutsAndIsExported() {
        const Scratch scratch;
        WindowDriver app;
        app.click("Batch");
        app.drop({scratch.write("ids.txt", "5\n6 7 8\n9 10\n")});
        app.chooseTab("View", "Layouts");
        clickCell(app.find<CellGrid>("PackedSequence"), {0, 4}); // 6 9 5 | 7 10 | 8
        QCOMPARE(selectedIn(app.find<CellGrid>("Padded")), "2,1");
        QCOMPARE(selectedIn(app.find<CellGrid>("Flat")), "0,5");
        auto& padded = app.find<CellGrid>("Padded");
        padded.setFocus();
        QTest::keyClick(&padded, Qt::Key_Space, Qt::ControlModifier);
        app.exportAs("Selected rows, flat with offsets", scratch / "flat.pt");
        const auto saved = arraysIn(scratch / "flat.pt");
        QCOMPARE(saved.at("input_ids").values, (std::vector<float>{5, 9, 10}));
        QCOMPARE(saved.at("cu_seqlens").values, (std::vector<float>{0, 1, 3}));
    }

    void theTranscriptShowsWhatIsTrained() {
        WindowDriver app;
        app.drop(
            {fixture("trainer_batches/sft-completion.pt"), fixture("trainer_batches/chat/tokenizer.json")});
        VERIFY_CONTAINS(rowText(app, 1), "<|im_end|> ↵ <|im_start|>");
        app.chooseTab("View", "Transcript");
        const Json expected = readJsonFile(fixture("trainer_batches/expected.json"));
        VERIFY_CONTAINS(app.visibleText(), expected["sft-completion.pt"]["trained"].dump() + " of ");
        auto& text = app.find<QPlainTextEdit>("Transcript");
        VERIFY_CONTAINS(text.toPlainText(), "<|im_start|>user↵\nIs it far?<|im_end|>↵\n");
        const auto isTinted = [&](const char* word) {
            return text.document()->find(word).charFormat().background() != Qt::NoBrush;
        };
        QVERIFY(isTinted("pier") && !isTinted("ferry"));
        QTextCursor word = text.document()->find("does");
        word.movePosition(QTextCursor::Left, QTextCursor::MoveAnchor, 2);
        QTest::mouseClick(text.viewport(), Qt::LeftButton, {}, text.cursorRect(word).center());
        app.chooseTab("View", "Tokens");
        QCOMPARE(selectedIn(app.find<CellGrid>("Tokens")), "0,4");
    }

    void anEndTokenThatAlsoPadsIsNotHatched() {
        WindowDriver app;
        app.click("A model that never stops");
        const GridContent& grid = app.find<CellGrid>("Tokens").content();
        QVERIFY(!grid.at({5, 6}, false).isHatched && grid.at({5, 7}, false).isHatched);
    }

    void everySequenceCanBeShown() {
        const Scratch scratch;
        WindowDriver app;
        app.drop(
            {fixture("trainer_batches/rejected-hole.pt"), fixture("trainer_batches/chat/tokenizer.json")});
        QVERIFY(rowText(app, 3).startsWith("Which ·way"));
        app.choose("Sequence", "chosen_input_ids");
        QVERIFY(rowText(app, 3).startsWith("Left ·at"));
        auto& faults = app.find<QTreeView>("Faults");
        app.clickRow(faults, faults.model()->index(0, 0));
        QCOMPARE(app.find<QComboBox>("Sequence").currentText(), "rejected_input_ids");
        QCOMPARE(selectedIn(app.find<CellGrid>("Tokens")), "0,2");
        app.exportAs("Selected rows, padded to the longest", scratch / "row.pt");
        QCOMPARE(arraysIn(scratch / "row.pt").at("rejected_attention_mask").values.at(2), 0.0F);
    }

    void aFolderOpensAtItsFirstFaultyBatch() {
        const Scratch scratch;
        scratch.write("run/1.pt", contentOf(fixture("batches/features.pt")));
        scratch.write("run/2.pt", contentOf(fixture("batches/mask-hole.pt")));
        WindowDriver app;
        app.drop({scratch / "run"});
        VERIFY_CONTAINS(app.visibleText(), "The mask hides step 4 in the middle of row 2");
        auto& list = app.find<QTreeView>("Batches");
        app.clickRow(list, rowNamed(list, "1.pt"));
        QCOMPARE(app.find<CellGrid>("Features").content().size.row, 5);
    }
};

LOUPE_TEST(BatchPageTest);
#include "batch_page_test.moc"
