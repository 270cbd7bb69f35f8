#include "core/base/text.h"
#include "tests/app/program.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/stand_in_python.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

Outcome explainWithModule(const StandInPython& python, const std::string& expression,
                          std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"saliency", fixture("pickled/refused-part.pt"), sample("cat.png"), "--json",
                               "--module", python.source().string() + expression});
    return runProgramUnder(
        {"env", "-u", "VIRTUAL_ENV", "-u", "CONDA_PREFIX", "XDG_CACHE_HOME=" + python.cache().string()},
        more);
}

Json visionCase(const std::string& id) {
    const Json cases = readJsonFile(corpus("cases/vision/cases.json"));
    return *std::ranges::find(cases, id, [](const Json& each) { return each["id"].get<std::string>(); });
}

Json runVisionCase(const std::string& id) {
    const std::string command = visionCase(id)["command"];
    std::vector<std::string> arguments;
    for (const std::string_view word : split(std::string_view(command).substr(command.find(' ') + 1), " ")) {
        const Path file = corpus("cases/vision") / word;
        arguments.emplace_back(isFile(file) ? file.string() : word);
    }
    arguments.emplace_back("--json");
    return runProgram(arguments).json();
}

} // namespace

class SaliencyModelsTest : public QObject {
    Q_OBJECT

private slots:
    void theUsersPythonRunsOnceUntilItsFileChanges() {
        const StandInPython python;
        const Json first = explainWithModule(python, ":Net(4)").json();
        QCOMPARE(first["architecture"], "Net");
        QCOMPARE(first["input_shape"], Json({1, 3, 24, 32}));
        QCOMPARE(first["settings"]["script"]["source"], "guess");
        QCOMPARE(Json::parse(python.requests().at(0).toStdString())["module"][1], "Net(4)");
        QCOMPARE(explainWithModule(python, ":Net(4)").json()["logits"], first["logits"]);
        QCOMPARE(python.requests().size(), 1);
        python.editSource();
        QCOMPARE(explainWithModule(python, ":Net(4)").status, 0);
        QCOMPARE(python.requests().size(), 2);
    }

    void pythonsOwnErrorIsShown() {
        const StandInPython python;
        const Outcome broken = explainWithModule(python, ":Broken()");
        VERIFY_REFUSED(broken, "NameError: name Broken is not defined");
        VERIFY_CONTAINS(broken.err, "File model.py, line 3");
        QVERIFY(std::filesystem::is_empty(python.cache() / "tensorloupe/exports"));
        VERIFY_REFUSED(explainWithModule(python, ""), "The file has Net(classes), Block()");
        VERIFY_REFUSED(explainWithModule(python, ":Net(4)", {"--python", "/bin/false"}),
                       "ended before the model was exported");
        VERIFY_REFUSED(explainWithModule(python, ":Net(4)", {"--python", "no-such-python"}),
                       "there is no such Python");
    }

    void boxesAreInThePicturesOwnPixels() {
        // The cat's 451 × 300 pixels lie at 64 × 43 in the letterbox, 10 from its top.
        const std::string model = fixture("tasks/yolo-v8.onnx");
        const Json result = runProgram({"saliency", model, sample("cat.png"), "--box", "0", "--json"}).json();
        QCOMPARE(result["task"], "detection");
        QCOMPARE(result["settings"]["labels"]["source"], "config");
        for (const Json& detection : result["detections"]) {
            const std::vector<double> box = detection["box"];
            QVERIFY(box[0] >= 0 && box[1] >= 0 && box[2] <= 451 && box[3] <= 300);
            const bool isWhole = box[0] > 0 && box[2] < 451; // the model's are 24 to 40 pixels wide
            QVERIFY(!isWhole || (box[2] - box[0] > 24.0 * 451 / 64 && box[2] - box[0] < 40.0 * 451 / 64));
        }
        VERIFY_CONTAINS(
            runProgram({"saliency", model, sample("cat.png"), "--method", "rise", "--samples", "4"}).out,
            "D-RISE for");
    }

    void aSecondPictureMakesTheTaskEmbedding() {
        const Json result = runProgram({"saliency", sample("shapes"), sample("cat.png"), "--like",
                                        sample("cat.png"), "--json"})
                                .json();
        QCOMPARE(result["task"], "embedding");
        VERIFY_BELOW(std::abs(result["score"].get<double>() - 1), 1e-6);
        VERIFY_CONTAINS(result["warnings"].dump(), "both pictures have the same embedding");
        VERIFY_REFUSED(runProgram({"saliency", fixture("tasks/embedding.pt2"), sample("cat.png")}),
                       "--like IMAGE");
    }

    void aPerceptronGetsItsGradientByDefault() {
        QCOMPARE(runProgram({"saliency", fixture("pickled/perceptron.pt"), sample("cat.png"), "--json"})
                     .json()["method"],
                 "gradient");
    }

    void aRawMapHasTheShapeOfTheModelsInput() {
        const Scratch scratch;
        QCOMPARE(runProgram({"saliency", fixture("onnx/net-channels-last.onnx"), sample("cat.png"),
                             "--method", "gradient", "--raw", scratch / "map.npy"})
                     .status,
                 0);
        QVERIFY((arraysIn(scratch / "map.npy").at("").shape == Shape{1, 24, 32, 3}));
    }

    void usersModelsGiveTheirLibrariesNumbers() {
        REQUIRE_CORPUS();
        for (const char* id : {"onnx-resnet", "onnx-small", "sequential", "sequential-flattened"}) {
            QVERIFY2(relativeError(runVisionCase(id)["logits"], visionCase(id)["logits"]) < 1e-3, id);
        }
        for (const char* id : {"two-outputs", "embedding", "segmentation"}) {
            QVERIFY2(
                std::abs(runVisionCase(id)["score"].get<double>() / visionCase(id)["score"].get<double>() -
                         1) < 1e-4,
                id);
        }
        QCOMPARE(runVisionCase("scripted-size")["input_shape"][2],
                 visionCase("scripted-size")["sizes_that_fit"][0]);
        QCOMPARE(runVisionCase("scripted-flat")["input_shape"], visionCase("scripted-flat")["input_shape"]);
    }
};

LOUPE_TEST(SaliencyModelsTest);
#include "saliency_models_test.moc"
