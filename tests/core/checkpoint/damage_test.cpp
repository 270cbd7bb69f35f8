#include "core/checkpoint/checkpoint.h"
#include "tests/support/testing.h"

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

void addIntactFiles() {
    QTest::addColumn<int>("unused");
    for (const auto* name :
         {"training_zip_2.pt", "training_legacy_2.pt", "training_legacy_4.pt", "deflated.pt", "encoded.pt",
          "dtypes.safetensors", "fortran.npy", "../formats/arrays.npz", "../formats/exported.pt2",
          "../formats/linear.t7", "../formats/tensors_4.pkl", "../formats/paddle_variables/fc.w_0",
          "../frameworks/layouts.h5", "../frameworks/model.keras", "../frameworks/state.msgpack",
          "../frameworks/plain.joblib"}) {
        QTest::newRow(name) << 0;
    }
}

} // namespace

class DamageTest : public QObject {
    Q_OBJECT

private slots:
    void everyTruncationIsCalledOne_data() { addIntactFiles(); }
    void everyTruncationIsCalledOne() {
        const Scratch scratch;
        const std::string whole = contentOf(fixture("checkpoints") / QTest::currentDataTag());
        for (std::size_t size = 1; size < whole.size(); size += size < 40 ? 1 : 1 + whole.size() / 60) {
            const Path cut = scratch.write("cut", whole.substr(0, size));
            VERIFY_FAILS(openCheckpoint(cut),
                         size < 22 ? "cut: " : "cut: the file is truncated"); // so few may show no format
        }
    }

    void changedBytesGiveTensorsOrAnError_data() { addIntactFiles(); }
    void changedBytesGiveTensorsOrAnError() {
        const Scratch scratch;
        const std::string whole = contentOf(fixture("checkpoints") / QTest::currentDataTag());
        std::mt19937 random(5);
        int refused = 0;
        for (int round = 0; round < 150; ++round) {
            std::string changed = whole;
            changed[random() % changed.size()] = static_cast<char>(random());
            const Path path = scratch.write("changed", changed);
            const std::string error = errorOf([&] { surveyCheckpoint(openCheckpoint(path), true); });
            QVERIFY2(error == "(no error)" || error.starts_with(path.string()), error.c_str());
            refused += error == "(no error)" ? 0 : 1;
        }
        QVERIFY(refused > 0);
    }

    void safetensorsHeadersAreChecked() {
        const Scratch scratch;
        const auto open = [&](const std::string& header) {
            const std::uint64_t size = header.size();
            return openCheckpoint(scratch.write("a", std::string(reinterpret_cast<const char*>(&size), 8) +
                                                         header + "12345678"));
        };
        VERIFY_FAILS(open(R"({"a":{"dtype":"F32","shape":[3],"data_offsets":[0,8]}})"), "wrong for float32");
        VERIFY_FAILS(open(R"({"a":{"dtype":"F32","shape":[1],"data_offsets":[-4,0]}})"),
                     "impossible offsets");
        VERIFY_FAILS(open(R"({"a":{"dtype":"U8","shape":[8],"data_offsets":[0,8]},
                          "b":{"dtype":"U8","shape":[1],"data_offsets":[7,8]}})"),
                     "overlaps");
        VERIFY_CONTAINS(open(R"({"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})").warnings.at(0),
                        "4 bytes after");
    }

    void otherFilesAndFoldersAreNamed() {
        const Scratch scratch;
        VERIFY_FAILS(openCheckpoint(sample("cat.png")), "not a checkpoint in a known format");
        VERIFY_FAILS(openCheckpoint(scratch / ""), "holds no checkpoint");
        scratch.write("a.pt", contentOf(fixture("checkpoints/views.pt")));
        scratch.write("b.pt", contentOf(fixture("checkpoints/views.pt")));
        VERIFY_FAILS(openCheckpoint(scratch / ""), "holds 2 checkpoints");
    }
};

LOUPE_TEST(DamageTest);
#include "damage_test.moc"
