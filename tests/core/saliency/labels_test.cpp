#include "core/saliency/setup/label_file.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class LabelsTest : public QObject {
    Q_OBJECT

private slots:
    void everyUsualFormGivesTheSameNames_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("lines") << "cat\nsea lion\ndog\n";
        QTest::newRow("Windows") << "\uFEFFcat\r\nsea lion\r\n\r\ndog";
        QTest::newRow("one line") << "cat; sea lion; dog";
        QTest::newRow("header") << "Label\ncat\nsea lion\ndog\n";
        QTest::newRow("table with a title") << "My classes;\n;\nid;name\n2;dog\n0;cat\n1;\"sea lion\"\n";
        QTest::newRow("more columns") << "id,name,count\n0.0,cat,7\n1.0,sea lion,8\n2.0,dog,9";
        QTest::newRow("from one") << "1: cat\n2: sea lion\n3: dog";
        QTest::newRow("index last") << "cat\t0\nsea lion\t1\ndog\t2";
        QTest::newRow("JSON list") << R"(["cat", "sea lion", "dog"])";
        QTest::newRow("id2label") << R"({"id2label": {"2": "dog", "0": "cat", "1": "sea lion"}})";
        QTest::newRow("class_to_idx") << R"({"dog": 2, "cat": 0, "sea lion": 1})";
    }
    void everyUsualFormGivesTheSameNames() {
        QFETCH(QString, text);
        const Scratch scratch;
        QCOMPARE(readLabelFile(scratch.write("labels", text.toStdString()), 3),
                 Labels({"cat", "sea lion", "dog"}));
    }

    void gapsInTheIndicesAreRefused() {
        const Scratch scratch;
        VERIFY_FAILS(readLabelFile(scratch.write("labels", "0,a\n1,b\n3,c"), 3), "no label has the index 2");
    }

    void classesAreFoundByIndexNameOrSynonym() {
        const Labels labels{"tabby, tabby cat", "crane", "sea lion", "crane"};
        QCOMPARE(findClass(labels, "2"), 2);
        QCOMPARE(findClass(labels, "Sea_Lion"), 2);
        QCOMPARE(findClass(labels, "tabby cat"), 0);
        VERIFY_FAILS(findClass(labels, "crane"), "1 or 3");
        VERIFY_FAILS(findClass(labels, "4"), "from 0 to 3");
        VERIFY_FAILS(findClass(labels, "sea loin"), "Did you mean \"sea lion\"");
    }
};

LOUPE_TEST(LabelsTest);
#include "labels_test.moc"
