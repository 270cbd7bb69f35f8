#include "core/base/json.h"
#include "core/io/saliency_input.h"
#include "core/saliency/explain.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

void compareMethods(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                    const std::map<std::string, FloatArray>& expected, std::size_t every, double tolerance) {
    for (const Method& method : methodTable()) {
        const Explanation result = explain(model, input, {.method = std::string(method.id), .layer = layer});
        const std::vector<float>& map = expected.at(std::string(method.id)).values;
        VERIFY_BELOW(relativeError(result.logits, expected.at("logits").values), 1e-5);
        VERIFY_BELOW(relativeError(result.raw.values, map, method.usesLayer ? 1 : every), tolerance);
    }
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

    void theCifarResNetMatchesItsReferences() {
        REQUIRE_CORPUS();
        const Path folder = corpus("saliency");
        const SaliencyModel model =
            loadSaliencyModel(folder / "models/cifar10-resnet20/resnet20-12fca82f.th", {Device::Cpu});
        const FloatArray input =
            readSaliencyInput(folder / "preprocess/cat-32.png", model.recipe).input.values;
        const auto reference = [&](const std::string& name) {
            return arraysIn(folder / "reference/cifar10-resnet20" / (name + ".npy")).at("");
        };
        VERIFY_BELOW(relativeError(input.values, reference("input").values), 1e-6);

        std::map<std::string, FloatArray> expected{{"logits", reference("logits")}};
        for (const Method& method : methodTable()) {
            expected[std::string(method.id)] = reference(std::string(method.id));
        }
        compareMethods(model, input, "", expected, 1, 1e-5);
        const Explanation earlier = explain(model, input, {.layer = "module.layer2"});
        VERIFY_BELOW(relativeError(earlier.raw.values, reference("grad-cam-layer2").values), 1e-5);
        QCOMPARE(qt(earlier.target.label), "cat");
    }
};

LOUPE_TEST(ReferenceTest);
#include "reference_test.moc"
