#include "tests/app/program.h"
#include "tests/support/mock_hub.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class InspectTest : public QObject {
    Q_OBJECT

private slots:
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
