#include "tests/app/program.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/hub/mock_hub.h"
#include "tests/support/testing.h"

#include <cmath>

using namespace loupe;
using namespace loupe::test;

class InspectTest : public QObject {
    Q_OBJECT

private slots:
    void aPickleInsideAPickleIsAFinding() {
        const Outcome outcome = runProgram({"inspect", fixture("lookalikes/hidden-pickle.pt"), "--check"});
        VERIFY_CONTAINS(outcome.out, "torch.storage._load_from_bytes");
        QCOMPARE(outcome.status, 1);
    }

    void jsonHasTheFixedFields() {
        const Json listing =
            runProgram({"inspect", fixture("checkpoints/module_zip.pt"), "--json", "--filter", "/0[.]"})
                .json();
        QCOMPARE(listing["format"], "torch-zip");
        QCOMPARE(listing["tensor_count"], 2);
        QCOMPARE(listing["element_count"], 3 * 2 * 3 * 3 + 3);
        QCOMPARE(listing["tensors"][0],
                 Json::parse(R"({"name": "net/0.weight", "dtype": "float32", "shape": [3, 2, 3, 3]})"));
    }

    void statsAndFindingsHaveTheFixedFields() {
        const Scratch scratch;
        const Path path = writeArrays(scratch, "a", {{"w", {{5}, {0, -4, 1, NAN, INFINITY}}}});
        const Outcome checked = runProgram({"inspect", path, "--stats", "--check", "--json"});
        QCOMPARE(checked.status, 1);
        QCOMPARE(checked.json()["tensors"][0], Json({{"name", "w"},
                                                     {"dtype", "float32"},
                                                     {"shape", {5}},
                                                     {"sum", -3},
                                                     {"min", -4},
                                                     {"max", 1},
                                                     {"mean", -1},
                                                     {"std", std::sqrt(7.0)},
                                                     {"abs_max", 4},
                                                     {"nan_count", 1},
                                                     {"inf_count", 1},
                                                     {"zero_count", 1}}));
        const Json finding = checked.json()["findings"][0];
        QVERIFY(finding["id"] == "nan" && finding["tensor"] == "w" && finding["index"] == Json{3});
        QCOMPARE(runProgram({"inspect", path, "--stats"}).status, 0);
        QCOMPARE(runProgram({"inspect", sample("shapes"), "--check"}).status, 0);
    }

    void anUnsafePickleIsPointedOutEvenWithoutACheck() {
        const Outcome listed = runProgram({"inspect", fixture("checkpoints/calls_system.pt")});
        VERIFY_CONTAINS(listed.err, "os.system");
        QCOMPARE(listed.status, 0);
        QCOMPARE(runProgram({"inspect", fixture("checkpoints/calls_system.pt"), "--check"}).status, 1);
    }

    void aHundredThousandTensorsAreMeasured() {
        const Scratch scratch;
        Arrays arrays;
        for (int index = 0; index < 100'000; ++index) {
            arrays[fmt::format("layers.{}.w", index)] = {{1}, {static_cast<float>(index)}};
        }
        const Json listing =
            runProgram({"inspect", writeArrays(scratch, "a", arrays), "--stats", "--json"}).json();
        QCOMPARE(listing["tensors"].back()["sum"], 99'999);
    }

    void namesCannotDriveTheTerminal() {
        const Scratch scratch;
        const std::string header =
            Json{{"\x1b[2J", {{"dtype", "U8"}, {"shape", {1}}, {"data_offsets", {0, 1}}}}}.dump();
        const Path path = scratch.write("a", char(header.size()) + std::string(7, '\0') + header + "x");
        VERIFY_CONTAINS(runProgram({"inspect", path}).out, "\\x1b[2J  uint8  [1]");
    }

    void aHubModelIsFetchedFirst() {
        MockHub hub;
        hub.files = {{"model.safetensors", contentOf(fixture("checkpoints/dtypes.safetensors"))}};
        const Outcome outcome = runProgram({"inspect", "hf:org/model", "--json"});
        VERIFY_CONTAINS(outcome.err, "Downloading model.safetensors");
        QCOMPARE(outcome.json()["tensor_count"], 15);
    }
};

LOUPE_TEST(InspectTest);
#include "inspect_test.moc"
