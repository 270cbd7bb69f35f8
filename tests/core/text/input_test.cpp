#include "tests/core/text/made_texts.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

QString joined(const Segments& segments) {
    QStringList texts;
    for (std::size_t index = 0; index < segments.size(); ++index) {
        texts << qt(segments[index]);
    }
    return texts.join('|');
}

QString linesOf(const std::string& content) {
    return joined(*textNamed("a.txt", content).file->columns[0].texts[0]);
}

QString pairsOf(const std::string& name, const std::string& content, const ColumnChoice& columns = {}) {
    const Corpus corpus = assembleCorpus(std::array{textNamed(name, content, columns)}, {});
    return joined(*corpus.systems[0].segments) + " = " + joined(*corpus.references[0].segments);
}

} // namespace

class TextInputTest : public QObject {
    Q_OBJECT

private slots:
    void linesEndOnlyAtLineFeeds() {
        QCOMPARE(linesOf("a\n\nb\n"), "a||b");
        QCOMPARE(linesOf("\xEF\xBB\xBF"
                         "a\r\n\r\nb"),
                 "a||b");
        QCOMPARE(linesOf("a\rb\u2028c\nd\n\n"), "a\rb\u2028c|d|");
        QCOMPARE(linesOf("a\rb\r"), "a|b");
        QCOMPARE(linesOf("a\rb"), "a|b");
        QCOMPARE(linesOf("The page was not found."), "The page was not found.");
    }

    void refusesWhatIsNotText() {
        VERIFY_FAILS(linesOf("a\nb\ncaf\xE9\n"), "a.txt: line 3 is not UTF-8");
        VERIFY_FAILS(linesOf(""), "empty file");
        VERIFY_FAILS(linesOf("<!DOCTYPE html>\n<html>"), "HTML page");
        VERIFY_FAILS(linesOf("version https://git-lfs.github.com/spec/v1\n"), "Git LFS");
        VERIFY_FAILS(linesOf(std::string(5 << 20, 'a')), "the limit is 4.0 MiB");
    }

    void refusesUnequalCountsWithBoth() {
        VERIFY_FAILS(compareLines({"a\nb\nc\n"}, "a\nb\n"), "A: it has 3 lines, and ref has 2 lines");
        VERIFY_FAILS(compareLines({"a\nb\n"}, "a\nb\n\n"), "remove those at the end of ref");
    }

    void tablesGiveTheCleanResultHoweverTheyWereSaved_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("content");
        QTest::newRow("plain") << "a.csv" << "id,candidate,reference\n1,\"a, b\",c\n2,d,e\n";
        QTest::newRow("semicolons") << "a.csv" << "Reference;Prediction\r\nc;a, b\r\n;\r\ne;d\r\n";
        QTest::newRow("title") << "a.CSV" << "Run 3, final\n\nhyp,ref,\n\"a, b\",c,\n\nd,e,\n";
        QTest::newRow("spaces") << "a.csv" << "candidate, reference\n\"a, b\", \"c\"\nd, \"e\"";
        QTest::newRow("tabs") << "a.tsv" << "source\thypothesis\ttarget\nx\ta, b\tc\ny\td\te\n";
        QTest::newRow("tabs as .txt") << "a.txt" << "candidate\treference\na, b\tc\nd\te\n";
        QTest::newRow("jsonl")
            << "a.jsonl"
            << "{\"candidate\":\"a, "
               "b\",\"references\":[\"c\"]}\r\n\r\n{\"references\":\"e\",\"candidate\":\"d\"}";
        QTest::newRow("jsonl as .txt")
            << "a.txt" << "{\"Pred\":\"a, b\",\"Label\":\"c\"}\n{\"Pred\":\"d\",\"Label\":\"e\"}\n";
        QTest::newRow("piped") << "standard input" << "hyp;ref\na, b;c\nd;e\n";
        QTest::newRow("columns") << "a.json"
                                 << "{\"predictions\":[\"a, b\",\"d\"],\"references\":[[\"c\"],[\"e\"]]}";
        QTest::newRow("wrapped")
            << "a.json" << "{\"results\":[{\"hyp\":\"a, b\",\"ref\":\"c\"},{\"hyp\":\"d\",\"ref\":\"e\"}]}";
        QTest::newRow("array")
            << "a.json" << "[\n{\"output\":\"a, b\",\"gold\":\"c\"},\n{\"output\":\"d\",\"gold\":\"e\"}]";
    }

    void tablesGiveTheCleanResultHoweverTheyWereSaved() {
        QFETCH(const QString, name);
        QFETCH(const QString, content);
        QCOMPARE(pairsOf(name.toStdString(), content.toStdString()), "a, b|d = c|e");
    }

    void quotationMarksInTabsAreTextUnlessTheFileQuotes() {
        QCOMPARE(pairsOf("a.tsv", "hyp\tref\n\"Go,\" he said.\t\"Go\nnow\"\tb\n"),
                 "\"Go,\" he said.|now\" = \"Go|b");
        QCOMPARE(pairsOf("a.tsv", "hyp\tref\n\"Go\"\tb\n"), "\"Go\" = b");
        QCOMPARE(pairsOf("a.tsv", "hyp\tref\n\"\"\"Go,\"\" he said.\"\tb\n"), "\"Go,\" he said. = b");
        QCOMPARE(pairsOf("a.tsv", "hyp\tref\n\"two\nlines\"\tb\n"), "two\nlines = b");
    }

    void columnsAreChosenByNameOrNumber() {
        QCOMPARE(pairsOf("a.csv", "de,mine,theirs\nx,a,b\n", {{"Mine"}, {"3"}}), "a = b");
        QCOMPARE(pairsOf("a.csv", "x;a;b\ny;c;d\n", {{"2"}, {"3"}}), "a|c = b|d");
        QCOMPARE(pairsOf("a.csv", "x,y\na,b\n", {{"1"}, {"2"}, true}), "a = b");
        QCOMPARE(pairsOf("a.jsonl", "{\"out\":{\"en\":\"a\"},\"en\":\"b\"}", {{"out.en"}, {"en"}}), "a = b");
        const Corpus several =
            assembleCorpus(std::array{textNamed("a.csv", "pred_a,pred_b,ref1,ref2\na,b,c,\n")}, {});
        QCOMPARE(qt(several.systems.at(1).name), "pred_b");
        QVERIFY(!several.references.at(1).segments->has(0));
    }

    void refusesWhatItWouldHaveToGuess() {
        VERIFY_FAILS(pairsOf("a.csv", "prediction,output,label\na,b,c\n"), "Choose with --column");
        VERIFY_FAILS(pairsOf("a.csv", "hyp,ref\na,b\nwell, then,c\n"),
                     "line 3 has 3 cells, and the header has 2");
        VERIFY_FAILS(pairsOf("a.csv", "hyp,ref\n\"a,b\nc,d\n"), "in line 2, a quotation mark opens");
        VERIFY_FAILS(pairsOf("a.csv", "hyp,ref\n\"a\" b,c\n"), "text follows");
        VERIFY_FAILS(pairsOf("a.csv", "hyp,ref\na,b\n", {{"mine"}}), "no column \"mine\"");
        VERIFY_FAILS(pairsOf("a.csv", "hyp,ref\n"), "no segments");
        VERIFY_FAILS(pairsOf("a.txt", "a\n"), "--ref");
        VERIFY_FAILS(pairsOf("a.jsonl", "{\"text\":\"a\",\"n\":1}"), "both the candidate and the reference");
        VERIFY_FAILS(pairsOf("a.jsonl", "{\"hyp\":\"a\",\"ref\":\"b\"}\n{\"hyp\":null,\"ref\":\"b\"}"),
                     "line 2 has no text in \"hyp\"");
        VERIFY_FAILS(pairsOf("a.jsonl", "{\"hyp\":\"a\",\"ref\":[]}"), "record 1 has no text in \"ref\"");
        VERIFY_FAILS(pairsOf("a.jsonl", "{\"hyp\":[\"a\",\"b\"],\"ref\":\"b\"}"), "holds lists");
        VERIFY_FAILS(pairsOf("a.jsonl", "{\"hyp\":\"a\",\"ref\":\"b\"}\n{\"hyp\":"),
                     "line 2 is not valid JSON");
    }

    void warnsOfWhatMayBeMisread() {
        const auto warningOn = [](const char* name, const char* content) {
            return assembleCorpus(std::array{textNamed(name, content)}, {}).warnings.at(0);
        };
        VERIFY_CONTAINS(warningOn("a.csv", "hyp,hyp_tuned,ref\na b,c d,e f\n"), "hyp_tuned");
        VERIFY_CONTAINS(warningOn("a.csv", "hyp,summary,label\na,b,1\n"), "holds numbers");
        VERIFY_CONTAINS(warningOn("a.jsonl", "{\"hyp\":\"a\",\"ref\":[\"a\",\"b\",\"c\"]}"), "join them");

        QCOMPARE(pairsOf("a.tsv", "a\tb\nGoal\tTarget\n", {{"1"}, {"2"}}), "a|Goal = b|Target");
    }

    void filesThatCarryReferencesMustAgree() {
        const std::array files{textNamed("a.csv", "hyp,ref\na,x\nb,y\n"),
                               textNamed("b.csv", "hyp,ref\nb,y\na,x\n")};
        QCOMPARE(joined(*assembleCorpus(files, {}).systems[1].segments), "a|b");
        VERIFY_FAILS(assembleCorpus(std::array{files[0], textNamed("b.csv", "hyp,ref\na,x\nb,z\n")}, {}),
                     "b.csv: its references differ");
    }

    void filesOfOneNameAreToldApartByTheirFolders() {
        const Corpus corpus =
            assembleCorpus(std::array{textNamed("/x/1/out.txt", "a"), textNamed("/x/2/out.txt", "b")},
                           std::array{textNamed("/x/ref.txt", "c")});
        QCOMPARE(qt(corpus.systems[1].name + ' ' + corpus.references[0].name), "2/out.txt ref.txt");
    }
};

LOUPE_TEST(TextInputTest);
#include "input_test.moc"
