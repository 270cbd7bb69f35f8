#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/tagging/span_view.h"
#include "ui/widgets/clickable_chart.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

QString taggedRows(WindowDriver& app) {
    const QAbstractItemModel& model = *app.find<QTreeView>("Tagged sentences").model();
    QStringList numbers;
    while (numbers.size() < model.rowCount()) {
        numbers << model.index(static_cast<int>(numbers.size()), 0).data().toString();
    }
    return numbers.join(' ');
}

QString spansOnShow(WindowDriver& app) {
    return app.find<SpanView>("Spans").accessibleDescription();
}

} // namespace

class TaggingPageTest : public QObject {
    Q_OBJECT

private slots:
    void twoFilesWithGoldAreTwoSystems() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("a.conll", "a B-X B-X\n\nb B-Y O\n\nc O O\n")});
        app.drop({scratch.write("b.conll", "a B-X B-X\n\nb B-Y B-Y\n\nc O O\n")});
        VERIFY_CONTAINS(app.visibleText(), "b.conll is 33.33 F1 better than a.conll");
        QCOMPARE(taggedRows(app), "2");
        app.exportAs("Comparison of the systems (CSV)", scratch / "both.csv");
        VERIFY_CONTAINS(contentOf(scratch / "both.csv"), "a.conll,micro,100.00,50.00,66.67,2,1,1,");
        VERIFY_CONTAINS(contentOf(scratch / "both.csv"), "b.conll,micro,100.00,100.00,100.00,2,2,2,");
        app.exportAs("Comparison of the systems (HTML)", scratch / "both.html");
        VERIFY_CONTAINS(contentOf(scratch / "both.html"), "33.33 F1 better than a.conll");
        VERIFY_CONTAINS(contentOf(scratch / "both.html"),
                        R"(a.conll</td><td><div class="sentence" dir="auto">b</div>)");
        auto& systems = app.find<QTreeView>("Systems");
        app.clickRow(systems, systems.model()->index(0, 0));
        QCOMPARE(spansOnShow(app), "gold b: × Y\nother b: Y");
        VERIFY_CONTAINS(app.copiedCommand(), "a.conll " + (scratch / "b.conll").string());
        app.drop({scratch / "b.conll"});
        app.drop({scratch / "a.conll"});
        QCOMPARE(systems.currentIndex().row(), 0);
        app.choose("Role of b.conll", "Gold");
        VERIFY_CONTAINS(app.visibleText(), "F1 66.67");
        VERIFY_CONTAINS(app.copiedCommand(), "--gold " + (scratch / "b.conll").string());
    }

    void tagsThatStandAsNumbersAskForTheirNames() {
        WindowDriver app;
        app.drop({fixture("evaluation/numbered.jsonl")});
        VERIFY_CONTAINS(app.error(), "has no name");
        app.type("Tags", "O,B-PER,I-PER,B-LOC,I-LOC");
        VERIFY_CONTAINS(app.visibleText(), "F1 65.00"); // as in expected.json
    }

    void everyViewLeadsToItsSentences() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write(
            "out.txt", "a B-X B-X\nb O O\n\nc B-X O\n\nd O I-Y\n\ne B-X B-Y\n\nf B-Y B-Y\ng I-Y O\n")});
        QCOMPARE(app.window().currentPageId(), "tagging");
        VERIFY_CONTAINS(app.visibleText(), "F1 25.00");
        app.choose("Show", "Wrong type");
        QCOMPARE(taggedRows(app), "4");
        QCOMPARE(spansOnShow(app), "gold e: × X\npredicted e: × Y");
        app.choose("Show", "Any error");
        app.choose("Type", "Y");
        QCOMPARE(taggedRows(app), "3 4 5");
        VERIFY_CONTAINS(
            app.visibleText(),
            "The worst is Y: 1 of another type taken for it, 1 spurious, 1 with a wrong boundary.");
        auto& chart = app.find<ClickableChart>("Precision and recall by type");
        const QPoint recallOfX = chart.boundsOf(3).center().toPoint();
        QTest::mouseClick(chart.childAt(recallOfX), Qt::LeftButton, {}, recallOfX);
        QTRY_COMPARE(taggedRows(app), "2 4");
        app.chooseTab("View", "Confusion");
        clickCell(app.find<CellGrid>("Confusion"), {1, 2});
        QCOMPARE(taggedRows(app), "5");
        app.chooseTab("View", "Transitions");
        auto& moves = app.find<CellGrid>("Transitions");
        QCOMPARE(moves.content().readout({0, 2}), "start → I-Y: made 1 time, forbidden in IOB2");
        clickCell(moves, {0, 2});
        app.exportAs("Filtered sentences (CoNLL)", scratch / "part.conll");
        QCOMPARE(qt(contentOf(scratch / "part.conll")), "d\tO\tI-Y\n\n");
        app.click("Show all");
        app.type("Find in the sentences", "spurious");
        VERIFY_CONTAINS(app.visibleText(), "1 sentence");
        app.exportAs("Filtered sentences (CoNLL)", scratch / "found.conll");
        QCOMPARE(qt(contentOf(scratch / "found.conll")), "d\tO\tI-Y\n\n");
        app.click("Strict");
        VERIFY_CONTAINS(app.visibleText(), "IOB2, strict");
        VERIFY_CONTAINS(app.visibleText(), "F1 28.57");
        VERIFY_CONTAINS(app.copiedCommand(), "--strict");
    }

    void aPinDecodesTheSampleAgain() {
        WindowDriver app;
        app.click("A tagger of names");
        VERIFY_CONTAINS(app.visibleText(), "dashed runner-up");
        const QString before = spansOnShow(app);
        auto& lattice = app.find<CellGrid>("Lattice");
        const Cell fullStopAsPerson{1, lattice.content().size.column - 1};
        clickCell(lattice, fullStopAsPerson);
        VERIFY_CONTAINS(app.visibleText(), "Pinning costs");
        VERIFY_CONTAINS(spansOnShow(app), "predicted .: × PER 100%");
        app.click("Unpin");
        QCOMPARE(spansOnShow(app), before);
    }

    void tagsCanBeNamedInThePage() {
        WindowDriver app;
        app.drop({fixture("tagging/paddle.npz")});
        app.type("Tags", "O,B-X");
        VERIFY_CONTAINS(app.error(), "the tag list has 2 names");
        app.type("Tags", "O,B-X,I-X,B-Y,I-Y");
        VERIFY_CONTAINS(app.visibleText(), "IOB2, lenient");
        app.click("Only the scheme's moves");
        app.choose("Show", "Ill-formed tags");
        QCOMPARE(taggedRows(app), "");
    }

    void typedTextIsSegmented() {
        WindowDriver app;
        app.drop({fixture("tagging/lac")});
        app.find<QPlainTextEdit>("Text to tag").insertPlainText("京");
        app.settle();
        const std::string tag = readJsonFile(fixture("tagging/lac.json"))["tags"][4];
        VERIFY_CONTAINS(spansOnShow(app), "predicted 京: " + tag.substr(0, tag.find('-')));
    }
};

LOUPE_TEST(TaggingPageTest);
#include "tagging_page_test.moc"
