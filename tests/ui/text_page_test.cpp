#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/text/marked_text_view.h"
#include "ui/widgets/clickable_chart.h"

#include <fmt/format.h>

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

/// The reference is dropped last, and known by its name.
void dropTwoSystems(WindowDriver& app, const Scratch& scratch) {
    app.drop({scratch.write("a.txt", "a b c\nx y z\nf g h i x\n"),
              scratch.write("b.txt", "x y z\nd e x\nf g h i j\n"),
              scratch.write("ref.txt", "a b c\nd e f\nf g h i j\n")});
}

QString listed(WindowDriver& app) {
    const QAbstractItemModel& model = *app.find<QTableView>("Sentences").model();
    QStringList numbers;
    while (numbers.size() < model.rowCount()) {
        numbers << model.index(static_cast<int>(numbers.size()), 0).data().toString();
    }
    return numbers.join(' ');
}

void clickMark(WindowDriver& app, const QString& name, std::size_t mark) {
    QApplication::processEvents();
    auto& chart = app.find<ClickableChart>(name);
    const QPoint centre = chart.boundsOf(mark).center().toPoint();
    QTest::mouseClick(chart.childAt(centre), Qt::LeftButton, {}, centre);
    QApplication::processEvents();
    app.settle();
}

QString readoutOf(WindowDriver& app, const QString& name, int mark) {
    auto& chart = app.find<ClickableChart>(name);
    chart.clearFocus();
    chart.setFocus();
    for (int step = 0; step < mark; ++step) {
        QTest::keyClick(&chart, Qt::Key_Right);
    }
    return app.find<QLabel>("Status").text();
}

void clickHeader(WindowDriver& app, int column) {
    const QHeaderView& header = *app.find<QTableView>("Sentences").horizontalHeader();
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                      {header.sectionViewportPosition(column) + 20, 8});
    app.settle();
}

} // namespace

class TextPageTest : public QObject {
    Q_OBJECT

private slots:
    void everyFileHasARoleThatCanBeChanged() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("hyp.en", "The ferry leaves at ten.\n"),
                  scratch.write("test.de", "Die Fähre geht um neun.\n"),
                  scratch.write("test.en", "The ferry leaves at nine.\n")});
        VERIFY_CONTAINS(
            app.copiedCommand(),
            fmt::format("compare {0}hyp.en --ref {0}test.en --source {0}test.de", (scratch / "").string()));
        VERIFY_CONTAINS(app.visibleText(), "Die Fähre geht um neun.");
        app.choose("Role of test.en", "Source");
        QCOMPARE(app.find<QComboBox>("Role of test.de").currentText(), "Reference");
    }

    void aGroupLeadsToItsSentences() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("evaluation/xlsxwriter.xlsx")});
        auto& groups = app.find<QTreeView>("Groups");
        app.clickRow(groups, groups.model()->index(1, 0));
        QCOMPARE(listed(app), "2 5 8 11");
        QCOMPARE(groups.model()->index(1, 2).data().toString(), "60.62"); // as in expected.json
        VERIFY_CONTAINS(app.copiedCommand(), "--group-by domain");
        app.exportAs("Scores by group (CSV)", scratch / "groups.csv");
        VERIFY_CONTAINS(contentOf(scratch / "groups.csv"), ",talk,4,60.62");
        app.choose("Group by", "nothing");
        QCOMPARE(app.find<QTableView>("Sentences").model()->rowCount(), 12);
    }

    void debrisIsNamedOnThePage() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("out.txt", "<pad> a b c d</s>\n"), scratch.write("ref.txt", "a b c d\n")});
        VERIFY_CONTAINS(app.visibleText(), "special tokens in 1 segment");
        VERIFY_CONTAINS(app.visibleText(), "100.00");
    }

    void theChartsFollowEachKey() {
        WindowDriver app;
        app.click("Evaluate");
        QTest::keyClicks(&app.find<QPlainTextEdit>("Reference"), "the cat sat on it");
        QTest::keyClicks(&app.find<QPlainTextEdit>("Candidate"), "the cat sat on i");
        app.settle();
        VERIFY_CONTAINS(readoutOf(app, "Precision and recall by n", 0), "precision 80.0%   4 of 5 1-grams");
        QTest::keyClicks(&app.find<QPlainTextEdit>("Candidate"), "t");
        app.settle();
        VERIFY_CONTAINS(readoutOf(app, "Precision and recall by n", 7), "recall 100.0%   2 of 2 4-grams");
        app.find<QPlainTextEdit>("Candidate").appendPlainText("more");
        app.settle();
        VERIFY_CONTAINS(app.visibleText(), "The reference has 1 line, and the candidate has 2");
    }

    void everyBarPointAndNgramLeadsToItsSentences() {
        WindowDriver app;
        const Scratch scratch;
        dropTwoSystems(app, scratch);
        QAbstractItemModelTester tester(app.find<QTableView>("Sentences").model());
        QCOMPARE(listed(app), "1 2 3");
        clickMark(app, "Precision and recall by n", 5); // bigram recall of the first system
        QCOMPARE(listed(app), "2 3");
        VERIFY_CONTAINS(app.visibleText(), "2 sentences with 2-grams missed");
        clickMark(app, "Precision against recall", 0);
        QCOMPARE(listed(app), "2");
        clickMark(app, "Score by sentence length", 2);
        QCOMPARE(listed(app), "3");
        auto& ngrams = app.find<QTreeView>("N-grams");
        app.clickRow(ngrams, rowNamed(ngrams, "d e"));
        QCOMPARE(listed(app), "2");
        app.click("Show all sentences");
        app.type("Find text", "G H");
        QTRY_COMPARE(listed(app), "3");
    }

    void sortsByScoreAndByTheGap() {
        WindowDriver app;
        const Scratch scratch;
        dropTwoSystems(app, scratch);
        app.choose("Score", "ROUGE-1");
        clickHeader(app, 1);
        QCOMPARE(listed(app), "1 2 3");
        clickHeader(app, 2);
        clickHeader(app, 2);
        QCOMPARE(listed(app), "2 3 1");
    }

    void pointingAtAnNgramLightsItsPartnerAndAClickFindsIt() {
        WindowDriver app;
        const Scratch scratch;
        app.drop({scratch.write("ref.txt", "😀 one two three\nnone\n"),
                  scratch.write("out.txt", "<b> two three one\nnone\n")});
        app.chooseTab("n", "2");
        auto& candidate = app.find<MarkedTextView>("Marked candidate");
        QCOMPARE(candidate.toPlainText(), "<b> two three one");
        const QPoint overThree = candidate.cursorRect(candidate.document()->find("thr")).center();
        QMouseEvent move(QEvent::MouseMove, overThree, overThree, Qt::NoButton, {}, {});
        QApplication::sendEvent(candidate.viewport(), &move);
        QCOMPARE(
            app.find<MarkedTextView>("Marked reference").extraSelections().value(0).cursor.selectedText(),
            "two three");
        QTest::mouseClick(candidate.viewport(), Qt::LeftButton, {}, overThree);
        app.settle();
        QCOMPARE(listed(app), "1");
    }

    void offersTheTokenizerThatSuits() {
        WindowDriver app;
        const Scratch scratch;
        app.drop({scratch.write("out.txt", "我爱北京\n")});
        app.drop({scratch.write("ref.txt", "我爱上海市\n")});
        app.click("Use zh");
        VERIFY_CONTAINS(readoutOf(app, "Precision and recall by n", 1), "out.txt, recall 40.0%");
        VERIFY_CONTAINS(app.copiedCommand(), "ref.txt --tokenize zh");
    }

    void aTablesColumnsAreChosenInThePage() {
        WindowDriver app;
        const Scratch scratch;
        app.drop({scratch.write("run.csv", "mine,theirs\na b,a c\n")});
        VERIFY_CONTAINS(app.error(), "Choose its columns");
        app.find<QCheckBox>("The first row is a header").click();
        app.settle();
        for (const auto& [button, column] : {std::pair("Candidates in", 0), std::pair("References in", 1)}) {
            app.find<QPushButton>(button).menu()->actions().at(column)->trigger();
            QApplication::processEvents();
            app.settle();
        }
        QCOMPARE(app.error(), "");
        VERIFY_CONTAINS(app.copiedCommand(), "--column mine --ref-column theirs --header");
    }

    void aFileThatDoesNotFitIsNamedAndCanBeRemoved() {
        WindowDriver app;
        const Scratch scratch;
        dropTwoSystems(app, scratch);
        app.drop({scratch.write("latin.txt", "a\n\xE9\n")});
        VERIFY_CONTAINS(app.error(), "line 2 is not UTF-8");
        QCOMPARE(listed(app), "1 2 3");
        app.drop({scratch.write("short.txt", "a\n")});
        VERIFY_CONTAINS(app.error(), "short.txt: it has 1 line");
        app.click("Remove short.txt");
        QCOMPARE(listed(app), "1 2 3");
    }

    void theSampleIsTestedAndExports() {
        WindowDriver app;
        const Scratch scratch;
        app.click("Two translators");
        VERIFY_CONTAINS(
            app.visibleText(),
            "9.97 BLEU better than literal.txt. That may well be chance (p = 0.127)"); // from sacreBLEU
        app.exportAs("Report", scratch / "r.html");
        VERIFY_CONTAINS(contentOf(scratch / "r.html"), "paired bootstrap");
        app.exportAs("Scores", scratch / "s.csv");
        VERIFY_CONTAINS(contentOf(scratch / "s.csv"), "literal.txt,BLEU,");
        app.exportAs("Chart of precision", scratch / "c.svg");
        VERIFY_CONTAINS(contentOf(scratch / "c.svg"), "fluent.txt, recall");
        app.exportAs("Chart of the sentences", scratch / "c.pdf");
        QVERIFY(contentOf(scratch / "c.pdf").starts_with("%PDF"));
        app.exportAs("Chart of score", scratch / "c.png");
        QCOMPARE(QImage(qt(scratch / "c.png")).width(), 1800);
    }
};

LOUPE_TEST(TextPageTest);
#include "text_page_test.moc"
