#include "core/checkpoint/convert.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

Path copyOfFrameworkFiles(const Scratch& scratch, const Path& name) {
    std::filesystem::copy(fixture("frameworks") / name, scratch / name,
                          std::filesystem::copy_options::recursive);
    return scratch / name;
}

} // namespace

class FrameworksTest : public QObject {
    Q_OBJECT

private slots:
    void hdf5NeverReadsOtherFilesOrLoadsPlugins() {
        const Checkpoint checkpoint = openCheckpoint(fixture("frameworks/refused-outside.h5"));
        const auto why = [&](const char* name) {
            return whyUnreadable(*findTensor(checkpoint.tensors, name).tensor);
        };
        QCOMPARE(qt(why("own")), "");
        VERIFY_CONTAINS(why("link"), "external link");
        VERIFY_CONTAINS(why("stored"), "in other files");
        VERIFY_CONTAINS(why("virtual"), "in other files");
        VERIFY_CONTAINS(why("plugin"), "filter 32000");
        QCOMPARE(checkpoint.files.size(), 1U);
        const Scratch scratch;
        VERIFY_FAILS(convertCheckpoint(checkpoint, scratch / "out.pt", {}), "\"link\" cannot be read");
    }

    void hdf5AttributesAreSettings() {
        QCOMPARE(qt(openCheckpoint(fixture("frameworks/layouts.h5")).metadata->at("epoch").text()), "7");
        VERIFY_CONTAINS(openCheckpoint(fixture("frameworks/legacy.h5")).metadata->at("model_config").text(),
                        "Sequential");
    }

    void partsOfChunkedDatasetsAreRead() {
        const Checkpoint checkpoint = openCheckpoint(fixture("frameworks/layouts.h5"));
        const Box box{{2, 1}, {4, 3}};
        NumberReader<double> plain;
        NumberReader<double> packed;
        QVERIFY(std::ranges::equal(plain.read(*findTensor(checkpoint.tensors, "big_endian").tensor, box),
                                   packed.read(*findTensor(checkpoint.tensors, "packed").tensor, box)));
    }

    void theModelIsToldFromItsOptimizer_data() {
        QTest::addColumn<int>("weights");
        QTest::newRow("legacy.h5") << 8;
        QTest::newRow("model.keras") << 8;
        QTest::newRow("of-keras") << 8;
        QTest::newRow("state.msgpack") << 4;
    }
    void theModelIsToldFromItsOptimizer() {
        QFETCH(int, weights);
        const Checkpoint checkpoint = openCheckpoint(fixture("frameworks") / QTest::currentDataTag());
        QCOMPARE(std::ssize(findStateDict(checkpoint.tensors, checkpoint.root).tensors), weights);
    }

    void tensorFlowNamesItsMissingPart() {
        const Scratch scratch;
        VERIFY_FAILS(openCheckpoint(copyOfFrameworkFiles(scratch, "ckpt-1.index")),
                     "\"ckpt-1.data-00000-of-00001\", which is not beside it");
        VERIFY_FAILS(openCheckpoint(fixture("frameworks/ckpt-1.data-00000-of-00001")), "Open the .index");
        std::string index = contentOf(fixture("frameworks/ckpt-1.index"));
        index[40] ^= 1;
        VERIFY_FAILS(openCheckpoint(scratch.write("ckpt-1.index", index)), "checksum");
    }

    void compressedJoblibIsCheckedToItsEnd() {
        const Scratch scratch;
        for (const std::string name : {"zlib", "gzip", "lz4", "xz", "lzma", "bz2"}) {
            const std::string whole = contentOf(fixture("frameworks/" + name + ".joblib"));
            VERIFY_FAILS(openCheckpoint(scratch.write("cut", whole.substr(0, whole.size() - 3))),
                         "truncated");
        }
        std::string bytes = contentOf(fixture("frameworks/zlib.joblib"));
        bytes.back() ^= 1;
        VERIFY_FAILS(openCheckpoint(scratch.write("changed", bytes)), "damaged");
    }

    void zeroGathersTheOptimizerToo() {
        for (const auto* folder : {"frameworks/zero2", "frameworks/zero3/global_step3"}) {
            const Checkpoint checkpoint = openCheckpoint(fixture(folder));
            for (const auto& [name, expected] : arraysIn(fixture("frameworks/zero-optimizer.expected"))) {
                VERIFY_BELOW(relativeError(readFloats(*findTensor(checkpoint.tensors, name).tensor).values,
                                           expected.values),
                             1e-3);
            }
        }
    }

    void zeroRefusesMissingRanksAndOtherSplits() {
        const Scratch scratch;
        const Path step = copyOfFrameworkFiles(scratch, "zero2") / "global_step3";
        std::filesystem::rename(step / "zero_pp_rank_1_mp_rank_00_optim_states.pt", step / "aside");
        VERIFY_FAILS(openCheckpoint(step), "saved by 3 ranks, and has the optimizer's files of 2");
        std::filesystem::rename(step / "aside", step / "mp_rank_01_model_states.pt");
        VERIFY_FAILS(openCheckpoint(step), "\"mp_rank_01_model_states.pt\" shows");
    }
};

LOUPE_TEST(FrameworksTest);
#include "frameworks_test.moc"
