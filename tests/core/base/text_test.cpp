#include "core/base/csv.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <random>

using namespace loupe;
using namespace loupe::test;

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void controlCharactersBecomeVisible() {
        QCOMPARE(qt(printable("a\x1b[2J\n\xff 猫")), qt("a\\x1b[2J\\x0a\\xff 猫"));
        QCOMPARE(displayWidth("猫a"), 3);
    }

    void printableTextIsAlwaysUtf8() {
        std::mt19937 random(1);
        for (int round = 0; round < 500; ++round) {
            std::string bytes(random() % 12, ' ');
            std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
            QCOMPARE(firstInvalidUtf8(printable(bytes)), std::string::npos);
        }
    }

    void numbersAreParsedWholeOrNotAtAll() {
        QCOMPARE(parseInteger("-12"), -12);
        QCOMPARE(parseReal("1e-5"), 1e-5);
        QVERIFY(!parseInteger("12px") && !parseInteger("") && !parseInteger("99999999999999999999") &&
                !parseReal("0,5"));
    }

    void countsAndSizesReadWell() {
        QCOMPARE(qt(formatCount(-1234567)), "-1,234,567");
        QCOMPARE(qt(formatCount(1, "class", "classes")), "1 class");
        QCOMPARE(qt(formatBytes(1023)), "1023 B");
        QCOMPARE(qt(formatBytes(3 << 19)), "1.5 MiB");
    }

    void suggestionsPutTheNearestFirst() {
        VERIFY_CONTAINS(suggestNearest("layr4", {"conv1", "layer3", "layer4"}), "mean \"layer4\"");
    }

    void csvKeepsFormulasAsText() {
        QCOMPARE(qt(csvLine({"=1+1", "-2.5", "a,\"b\""})), qt("'=1+1,-2.5,\"a,\"\"b\"\"\"\n"));
    }

    void csvLinesReadBack() {
        std::mt19937 random(2);
        for (int round = 0; round < 300; ++round) {
            CsvRow cells(1 + random() % 4);
            for (std::string& cell : cells) {
                std::generate_n(std::back_inserter(cell), random() % 6,
                                [&] { return "ab,\";"[random() % 5]; });
            }
            QCOMPARE(parseCsvLine(csvLine(cells), ','), cells);
        }
    }

    void filtersMatchAnywhere() {
        QVERIFY(NameFilter(R"(conv\d)").matches("layer1.conv2.weight"));
        QVERIFY(!NameFilter("^conv").matches("layer1.conv2"));
        VERIFY_FAILS(NameFilter("(a"), "not a regular expression");
    }
};

LOUPE_TEST(TextTest);
#include "text_test.moc"
