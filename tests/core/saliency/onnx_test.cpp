#include "core/saliency/preprocess.h"
#include "core/saliency/saliency_model.h"
#include "core/tensor/in_memory.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

SaliencyModel onnxModel(const Path& name, const Overrides& overrides = {}) {
    return loadSaliencyModel(fixture("onnx") / name, {.device = Device::Cpu, .overrides = overrides});
}

QString namesOfLayers(const SaliencyModel& model) {
    QStringList names;
    for (const Layer& layer : model.layers) {
        names << qt(layer.name);
    }
    return names.join(' ');
}

} // namespace

class OnnxTest : public QObject {
    Q_OBJECT

    std::map<std::string, FloatArray> m_net = arraysIn(fixture("exported/net.expected"));
    std::map<std::string, FloatArray> m_operators = arraysIn(fixture("onnx/operators.expected"));

private slots:
    void everyMethodMatchesItsPeerOnThePyTorchModel_data() {
        QTest::addColumn<int>("unused");
        for (const char* form :
             {"9", "any-batch", "batch-4", "dynamo", "softmax", "channels-last", "two-outputs", "external"}) {
            QTest::addRow("net-%s.onnx", form) << 0;
        }
    }
    void everyMethodMatchesItsPeerOnThePyTorchModel() {
        const SaliencyModel model = onnxModel(QTest::currentDataTag());
        for (const Method& method : methodTable()) {
            const std::string id(method.id);
            if (!method.followsAttention()) {
                const Explanation result =
                    explain(model, m_net.at("input"),
                            {.method = id, .steps = 21, .window = 7, .stride = 4, .samples = 40, .seed = 7});
                VERIFY_BELOW(relativeError(result.logits, m_net.at("logits").values), 1e-5);
                QVERIFY2(relativeError(result.raw.values, m_net.at(id).values) < 1e-4, id.c_str());
            }
        }
    }

    void aTransformerHasItsRolloutAndItsUsualLayer() {
        const auto expected = arraysIn(fixture("exported/vit.expected"));
        for (const char* name : {"vit-14.onnx", "vit-dynamo.onnx"}) {
            const SaliencyModel model = onnxModel(name);
            for (const std::string id :
                 {"gradient", "grad-cam", "rollout", "attention-relevance", "legrad", "occlusion"}) {
                const Explanation result =
                    explain(model, expected.at("input"), {.method = id, .window = 16, .stride = 8});
                QVERIFY2(relativeError(result.raw.values, expected.at(id).values) < 1e-4,
                         (name + id).c_str());
            }
        }
    }

    void operatorsGiveWhatOnnxRuntimeGives_data() {
        QTest::addColumn<int>("unused");
        for (const auto& [name, values] : m_operators) {
            if (name != "input") {
                QTest::newRow(name.c_str()) << 0;
            }
        }
    }
    void operatorsGiveWhatOnnxRuntimeGives() {
        const std::string name = QTest::currentDataTag();
        const SaliencyModel model = onnxModel("operators/" + name + ".onnx", {{"task", "regression"}});
        VERIFY_BELOW(relativeError(explain(model, m_operators.at("input"), {.method = "gradient"}).logits,
                                   m_operators.at(name).values),
                     1e-5);
    }

    void layersHaveTheirModulesNames() {
        // The exporters fold the norm into the convolution before it.
        VERIFY_CONTAINS(namesOfLayers(onnxModel("net-9.onnx")), "stem.0 stem act ");
        for (const char* name : {"net-9.onnx", "net-dynamo.onnx"}) {
            VERIFY_BELOW(
                relativeError(explain(onnxModel(name), m_net.at("input"), {.layer = "last"}).raw.values,
                              m_net.at("before-relu").values),
                1e-4);
        }
    }

    void anArrayHasTheModelsOwnLayout() {
        const Recipe recipe = onnxModel("net-channels-last.onnx").recipe;
        std::vector<float> values(24UL * 32 * 3);
        values[(5 * 32 + 7) * 3 + 2] = 1; // row 5, column 7, blue
        const FloatArray input =
            preprocessedInput(*tensorOf(DType::Float32, {1, 24, 32, 3}, values), recipe).values;
        QVERIFY((input.shape == Shape{1, 3, 24, 32}));
        QCOMPARE(input.values[(2 * 24 + 5) * 32 + 7], 1);
        QVERIFY(recipe.layout.toOwn(input).values == values);
        VERIFY_FAILS(preprocessedInput(*tensorOf(DType::Float32, {1, 3, 24, 32}, values), recipe),
                     "takes floats of shape [1, height, width, 3]");
    }

    void aModelOfBytesGetsSamplesUpTo255() {
        const SaliencyModel model = onnxModel("net-bytes.onnx");
        Picture white({32, 24});
        std::ranges::fill(white.samples, 255);
        VERIFY_BELOW(std::abs(preprocess(white, model.recipe).values.values.front() - 255), 1e-3);
        FloatArray bytes = m_net.at("input");
        std::ranges::for_each(bytes.values, [](float& value) { value *= 255; });
        VERIFY_BELOW(relativeError(explain(model, bytes, {}).logits, m_net.at("logits").values), 1e-5);
    }

    void coloursMayBeReversed() {
        FloatArray reversed = m_net.at("input");
        const auto area = std::ssize(reversed.values) / 3;
        std::swap_ranges(reversed.values.begin(), reversed.values.begin() + area,
                         reversed.values.end() - area);
        VERIFY_BELOW(
            relativeError(explain(onnxModel("net-9.onnx", {{"colours", "BGR"}}), reversed, {}).logits,
                          m_net.at("logits").values),
            1e-5);
    }

    void anOutputIsChosenByNameOrIndex() {
        for (const char* chosen : {"means", "0"}) {
            QCOMPARE(onnxModel("net-two-outputs.onnx", {{"output", chosen}}).classifier.outputs, 3);
        }
        VERIFY_FAILS(onnxModel("net-two-outputs.onnx", {{"output", "2"}}),
                     "It has means [1, 3], logits [1, 4]");
    }

    void whatCannotRunIsNamed() {
        VERIFY_FAILS(
            onnxModel("refused-operator.onnx"),
            "the node \"Hardmax_0\" uses the operator \"Hardmax\" of opset 13, which is unsupported");
        VERIFY_FAILS(onnxModel("refused-attribute.onnx"), "with the attribute \"leak\"");
        VERIFY_FAILS(onnxModel("refused-quantised.onnx"), "before it was quantised");
        VERIFY_FAILS(onnxModel("refused-opset.onnx"), "it is of opset 6");
    }

    void shapesCannotTakeMemoryPastTheLimit() {
        VERIFY_FAILS(onnxModel("refused-tiling.onnx"), "past the limit of 4.0 GiB");
        VERIFY_FAILS(onnxModel("refused-expansion.onnx"), "past the limit of 4.0 GiB");
        VERIFY_FAILS(onnxModel("refused-input.onnx"), "past the limit of 2048 × 2048 pixels");
        VERIFY_FAILS(onnxModel("fuzzed/many-values.onnx"), "past the limit of 2,000,000");
    }

    /// `scripts/fuzz onnx` goes on with this for longer.
    void aDamagedFileNeverEndsTheEngine() {
        const Scratch scratch;
        std::mt19937 random(5);
        std::vector<Path> seeds{std::filesystem::directory_iterator(fixture("onnx/operators")), {}};
        std::ranges::sort(seeds);
        int refused = 0;
        for (std::size_t round = 0; round < 600; ++round) {
            std::string bytes = contentOf(seeds[round % seeds.size()]);
            bytes[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? random() : random() % 8);
            try {
                const SaliencyModel model =
                    onnxModel(scratch.write("damaged.onnx", bytes), {{"task", "regression"}});
                explain(model, m_operators.at("input"), {.method = "gradient"});
            } catch (const Error& error) {
                QVERIFY2(error.kind() != Error::Kind::EngineStopped, qPrintable(QString::number(round)));
                ++refused;
            }
        }
        QVERIFY(refused > 100 && refused < 600);
    }
};

LOUPE_TEST(OnnxTest);
#include "onnx_test.moc"
