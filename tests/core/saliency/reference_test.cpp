#include "core/base/json.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/hub/downloads.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

void compareMethods(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                    const std::map<std::string, FloatArray>& expected, std::size_t every, double tolerance) {
    for (const char* id : {"grad-cam", "gradient", "guided-backprop"}) {
        const Method& method = findMethod(id);
        const Explanation result = explain(model, input, {.method = id, .layer = layer});
        const std::vector<float>& map = expected.at(id).values;
        VERIFY_BELOW(relativeError(result.logits, expected.at("logits").values), 1e-5);
        VERIFY_BELOW(relativeError(result.raw.values, map, method.usesLayer ? 1 : every), tolerance);
    }
}

double errorOnCase(const SaliencyModel& model, const Json& each) {
    const auto array = [&](const char* key) {
        return arraysIn(corpus("saliency") / each[key].get<std::string>()).at("");
    };
    const Json& given = each["options"];
    const bool isLogits = each["method"] == "logits";
    const SaliencyOptions options{.method = isLogits ? "gradient" : each["method"].get<std::string>(),
                                  .target = each["target"].dump(),
                                  .layer = given.value("layer", ""),
                                  .steps = given.value("steps", 1),
                                  .window = given.value("window", Shape(2))[1],
                                  .stride = given.value("stride", Shape(2))[1]};
    const Explanation result = explain(model, array("input"), options);
    return relativeError(isLogits ? result.logits : result.raw.values, array("reference").values);
}

} // namespace

class ReferenceTest : public QObject {
    Q_OBJECT

private slots:
    void tinyResNetsMatchCaptum_data() {
        QTest::addColumn<QString>("description");
        for (const Json& each : readJsonFile(fixture("resnets/cases.json"))) {
            QTest::newRow(each["model"].get<std::string>().c_str()) << qt(each.dump());
        }
    }
    void tinyResNetsMatchCaptum() {
        QFETCH(QString, description);
        const Json each = Json::parse(description.toStdString());
        const Path path = fixture("resnets") / each["model"].get<std::string>();
        const auto expected = arraysIn(path.string() + ".expected");
        const SaliencyModel model = loadSaliencyModel(path, {Device::Cpu, each["assume"].get<Overrides>()});
        compareMethods(model, expected.at("input"), each["layer"], expected, 7, 1e-4);
    }

    void publishedModelsMatchCaptumFromThePhoto_data() {
        QTest::addColumn<QString>("label");
        QTest::newRow("timm/resnet18.a1_in1k") << "cat";
        QTest::newRow("microsoft/resnet-50") << "cat";
    }
    void publishedModelsMatchCaptumFromThePhoto() {
        QFETCH(QString, label);
        const Path name = QTest::currentDataTag();
        REQUIRE_DOWNLOAD(folder, name);
        const SaliencyModel model = loadSaliencyModel(folder, {Device::Cpu});
        const FloatArray input = readSaliencyInput(sample("cat.png"), model.recipe).input.values;
        // On another processor a sum can round the other way and flip a ReLU, which moves a gradient.
        compareMethods(model, input, "",
                       arraysIn(fixture("resnets") / (name.filename().string() + ".expected")), 29, 1e-2);
        VERIFY_CONTAINS(explain(model, input, {}).target.label, label);
    }

    void everyFamilyMatchesPyTorchAtItsDefaultLayer_data() {
        QTest::addColumn<QString>("description");
        for (const Json& each : readJsonFile(fixture("families/cases.json"))) {
            QTest::newRow(each["model"].get<std::string>().c_str()) << qt(each.dump());
        }
    }
    void everyFamilyMatchesPyTorchAtItsDefaultLayer() {
        QFETCH(QString, description);
        const Json each = Json::parse(description.toStdString());
        const Path folder = fixture("families") / each["model"].get<std::string>();
        const auto expected = arraysIn(folder / "expected");
        const SaliencyModel model = loadSaliencyModel(folder, {Device::Cpu, each["assume"].get<Overrides>()});
        const Explanation cam = explain(model, expected.at("input"), {});
        VERIFY_BELOW(relativeError(cam.logits, expected.at("logits").values), 1e-4);
        QCOMPARE(qt(cam.layer), qt(each["layer"].get<std::string>()));
        QVERIFY(cam.raw.shape == expected.at("grad-cam").shape);
        VERIFY_BELOW(relativeError(cam.raw.values, expected.at("grad-cam").values), 1e-3);
        VERIFY_BELOW(relativeError(explain(model, expected.at("input"), {.method = "gradient"}).raw.values,
                                   expected.at("gradient").values, 7),
                     1e-2);
        QVERIFY(explain(model, expected.at("input"), {.method = "integrated-gradients", .steps = 3})
                    .completeness); // in a batch
    }

    void aPublishedViTMatchesTransformersFromThePhoto() {
        REQUIRE_DOWNLOAD(folder, "google/vit-base-patch16-224");
        const SaliencyModel model = loadSaliencyModel(folder, {Device::Cpu});
        const auto expected = arraysIn(fixture("families/vit-base-patch16-224.expected"));
        const FloatArray input = readSaliencyInput(sample("cat.png"), model.recipe).input.values;
        const Explanation cam = explain(model, input, {});
        VERIFY_CONTAINS(cam.target.label, "cat");
        VERIFY_BELOW(relativeError(cam.logits, expected.at("logits").values), 1e-4);
        VERIFY_BELOW(relativeError(cam.raw.values, expected.at("grad-cam").values), 1e-3);
    }

    void everyCaseOfTheCorpusHoldsForEveryFile() {
        REQUIRE_CORPUS();
        const Path folder = corpus("saliency");
        const Json all = readJsonFile(folder / "expected.json");
        for (const Json& described : all["models"]) {
            for (const auto& file : described["files"].items()) {
                if (file.key().ends_with("cifar_torchvision.pt")) {
                    VERIFY_FAILS(loadSaliencyModel(folder / file.key(), {}), "unknown architecture");
                    continue;
                }
                const SaliencyModel model =
                    loadSaliencyModel(folder / file.key(), {.device = Device::Cpu, .mayRunScript = true});
                const Shape guessedSize =
                    readSaliencyInput(folder / "photos/cat.png", model.recipe).input.values.shape;
                QVERIFY2((guessedSize == Shape{1, 3, 32, 32}), file.key().c_str());
                for (const Json& each : all["cases"]) {
                    QVERIFY2(each["model"] != described["name"] || errorOnCase(model, each) < 1e-4,
                             (file.key() + each.dump()).c_str());
                }
            }
        }
    }
};

LOUPE_TEST(ReferenceTest);
#include "reference_test.moc"
