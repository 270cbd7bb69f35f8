#include "core/network/captions.h"
#include "core/network/einsum.h"
#include "tests/core/network/made_outlines.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

using namespace loupe;
using namespace loupe::test;

namespace {

QString labelsIn(const Network& network, int group) {
    QStringList labels;
    for (const int part : network.parts[group].children) {
        labels << qt(captionOf(network, part).title);
    }
    return labels.join(' ');
}

} // namespace

class PartsTest : public QObject {
    Q_OBJECT

private slots:
    void theLayersAddUpToTheTotals() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            const Network network = networkOf(randomOutline(random));
            Counts wanted;
            for (const Outline::Weight& weight : network.outline.weights) {
                wanted += {.parameters = weight.shape[0], .macs = weight.shape[0]};
            }
            Counts ofRows;
            std::ranges::for_each(network.layers, [&](const LayerRow& row) { ofRows += row.own; });
            QVERIFY(ofRows == wanted && network.counts() == wanted);
            for (const Part& part : network.parts) {
                Counts ofChildren;
                std::ranges::for_each(part.children,
                                      [&](int child) { ofChildren += network.parts[child].counts; });
                QVERIFY(!part.isGroup() || ofChildren == part.counts);
            }
        }
    }

    void blocksFoldOnlyWhereTheyAreAlikeAndInARow() {
        OutlineWriter writer;
        Slot value = writer.input();
        for (int block = 0; block < 12; ++block) {
            value = writer.residualBlock(fmt::format("blocks.{}", block), value, block == 0 ? 8 : 16);
        }
        const Slot left = writer.residualBlock("heads.0", value);
        const Network network = networkOf(writer.finish({left, writer.residualBlock("heads.1", value)}));
        QCOMPARE(labelsIn(network, network.partOfLayer("blocks")), "blocks.0 blocks.1–11");
        QCOMPARE(labelsIn(network, network.partOfLayer("heads")), "heads.0 heads.1");
    }

    void aModuleThatIsCalledTwiceIsThereTwice() {
        OutlineWriter writer;
        Slot value = writer.input();
        for (const char* module : {"pool", "pool", "fc", "pool"}) {
            value = writer.returns(module, writer.call("Relu", module, {value}));
        }
        const Network network = networkOf(writer.finish({value}));
        QStringList names;
        std::ranges::for_each(network.layers, [&](const LayerRow& row) { names << qt(row.name); });
        QCOMPARE(names.join(' '), "pool@1 pool@2 fc pool");
    }

    void modulesWhoseNodesTakeTurnsStayWhole() {
        OutlineWriter writer;
        const Slot input = writer.input();
        const Slot left = writer.call("Neg", "left", {input});
        const Slot right = writer.call("Abs", "right", {input});
        const Slot leftEnd = writer.call("Exp", "left", {left});
        const Network network = networkOf(writer.finish({leftEnd, writer.call("Log", "right", {right})}));
        QCOMPARE(labelsIn(network, Network::kRoot), "in0 left right out0 out1");
    }

    void aSearchFindsNamesOperatorsAndShapes() {
        OutlineWriter writer;
        const Slot first = writer.residualBlock("encoder", writer.input());
        const Network network = networkOf(writer.finish({writer.residualBlock("decoder", first, 8)}));
        QCOMPARE(findParts(network, "ENCODER"), std::vector{network.partOfLayer("encoder")});
        QCOMPARE(findParts(network, "relu").size(), 2);
        QCOMPARE(findParts(network, "1x4").size(), 6);
        QVERIFY(findParts(network, "").empty());
    }

    void countsAreShortened() {
        QCOMPARE(shortCount(999), "999");
        QCOMPARE(shortCount(999'600), "1 M");
        QCOMPARE(shortCount(25'557'032), "25.6 M");
        QCOMPARE(shortMacs({.macs = 1500, .hasAllMacs = false}), "≥ 1.5 K");
    }

    void anEinsumCountsItsSums() {
        const Einsum scores = einsumOf("...qd, ...kd -> ...qk", {{2, 3, 5, 7}, {2, 3, 11, 7}}).value();
        QCOMPARE(scores.shape, Shape({2, 3, 5, 11}));
        QCOMPARE(scores.macs, 2 * 3 * 5 * 11 * 7);
        QCOMPARE(einsumOf("ij,jk,kl", {{2, 3}, {3, 5}, {5, 7}})->macs, 2 * 3 * 5 + 2 * 5 * 7);
        QCOMPARE(einsumOf("i,j->ij", {{2}, {3}})->macs, 0);
        QVERIFY(!einsumOf("ij,jk->iz", {{2, 3}, {3, 5}}));
    }
};

LOUPE_TEST(PartsTest);
#include "parts_test.moc"
