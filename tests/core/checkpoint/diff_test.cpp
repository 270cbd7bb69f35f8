#include "core/checkpoint/diff.h"
#include "core/checkpoint/name_matching.h"
#include "core/checkpoint/state_dict.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

std::vector<NamedTensor> tensorsNamed(const QString& names) {
    std::vector<NamedTensor> tensors;
    for (const QString& name : names.split(' ')) {
        tensors.push_back({name.toStdString(), tensorOf(noise({2}))});
    }
    return tensors;
}

} // namespace

class DiffTest : public QObject {
    Q_OBJECT

private slots:
    void changesAreRankedAndTheRestSorted() {
        const Scratch scratch;
        const FloatArray pair{{2}, {3, 4}};
        const Checkpoint a = openCheckpoint(writeArrays(scratch, "a",
                                                        {{"same", pair},
                                                         {"close", pair},
                                                         {"little", pair},
                                                         {"much", pair},
                                                         {"nan", pair},
                                                         {"shape", pair},
                                                         {"old", pair}}));
        const Checkpoint b = openCheckpoint(writeArrays(scratch, "b",
                                                        {{"same", pair},
                                                         {"close", {{2}, {3.000001F, 4}}},
                                                         {"little", {{2}, {3, 4.5F}}},
                                                         {"much", {{2}, {-3, -4}}},
                                                         {"nan", {{2}, {3, NAN}}},
                                                         {"shape", {{1, 2}, {3, 4}}},
                                                         {"new", pair}}));
        const Diff diff = diffCheckpoints(a, b, {1e-5});
        QStringList order;
        std::ranges::transform(diff.changes, std::back_inserter(order),
                               [](const Change& change) { return qt(change.name()); });
        QCOMPARE(order, QStringList({"nan", "much", "little", "shape", "old", "new", "close", "same"}));
        QCOMPARE(qt(summaryOf(diff)), "3 changed, 1 of another shape, 1 only in A, 1 only in B, 2 equal.");
        QCOMPARE(diff.changes[2].distance.relativeL2(), 0.1);
        QCOMPARE(diffCheckpoints(a, b, {}).count(Change::Kind::Changed), 4);
        QVERIFY(diffCheckpoints(b, b, {0}).isEqual());
    }

    void oneModelIsEqualAcrossFormats() {
        const auto equal = [](const char* a, const char* b) {
            return diffCheckpoints(openCheckpoint(fixture(a)), openCheckpoint(fixture(b)), {0}).isEqual();
        };
        QVERIFY(equal("formats/scripted.pt", "formats/exported.pt2"));
        QVERIFY(equal("formats/blocks.gguf", "formats/blocks.expected"));
        QVERIFY(equal("checkpoints/encoded.pt", "checkpoints/encoded.pt"));
        QVERIFY(equal("formats/torch_shards", "formats/safetensors_shards"));
    }

    void namesMatchAcrossPrefixes_data() {
        QTest::addColumn<QString>("a");
        QTest::addColumn<QString>("b");
        QTest::addColumn<QString>("pairs");
        QTest::newRow("wrapped") << "state_dict/module.c.w state_dict/module.c.b" << "c.b c.w" << "0-1 1-0";
        QTest::newRow("compiled") << "enc._orig_mod.w dec.w" << "dec.w enc.w" << "0-1 1-0";
        QTest::newRow("a backbone") << "l.0.w l.1.w" << "bert.l.0.w bert.l.1.w head.w" << "0-0 1-1";
        QTest::newRow("not the EMA") << "x.w y.w" << "ema/x.w ema/y.w model/x.w model/y.w" << "0-2 1-3";
        QTest::newRow("equal optimizers")
            << "optimizer/0 optimizer/1 optimizer/2 model/module.w"
            << "optimizer/0 optimizer/1 optimizer/2 model/w" << "0-0 1-1 2-2 3-3";
        QTest::newRow("a new head") << "a.w b.w c.w fc.w fc.b" << "a.w b.w c.w head.w head.b"
                                    << "0-0 1-1 2-2";
        QTest::newRow("unrelated") << "a.w" << "b.w" << "";
    }
    void namesMatchAcrossPrefixes() {
        QFETCH(QString, a);
        QFETCH(QString, b);
        QStringList found;
        for (const auto& [inA, inB] : matchNames(tensorsNamed(a), tensorsNamed(b)).pairs) {
            found << QString("%1-%2").arg(inA).arg(inB);
        }
        QTEST(found.join(' '), "pairs");
    }

    void aTieBetweenNetworksIsPointedOut() {
        QVERIFY(matchNames(tensorsNamed("a.w a.b"), tensorsNamed("D/a.w D/a.b G/a.w G/a.b")).isAmbiguous);
        QVERIFY(!matchNames(tensorsNamed("a.w a.b"), tensorsNamed("ema/a.w ema/a.b model/a.w model/a.b"))
                     .isAmbiguous);
    }

    void theStateDictIsFound_data() {
        QTest::addColumn<QString>("names");
        QTest::addColumn<QString>("keys");
        QTest::newRow("bare") << "a.w opt.w" << "a.w opt.w";
        QTest::newRow("Lightning")
            << "state_dict/a.w optimizer_states/0/state/0/exp_avg hyper_parameters/model/b.w" << "a.w";
        QTest::newRow("beside a loss and an EMA") << "loss model_ema/b.w model/a.w" << "a.w";
        QTest::newRow("unnamed") << "generator/a.w optim/state/0/x" << "a.w";
        QTest::newRow("two networks") << "run/actor/a.w run/critic/a.w run/optim/x" << "actor/a.w critic/a.w";
    }
    void theStateDictIsFound() {
        QFETCH(QString, names);
        QStringList keys;
        for (const NamedTensor& named : findStateDict(tensorsNamed(names)).tensors) {
            keys << qt(named.name);
        }
        QTEST(keys.join(' '), "keys");
    }
};

LOUPE_TEST(DiffTest);
#include "diff_test.moc"
