#include "core/base/json.h"
#include "core/jobs/model/model_job.h"
#include "core/network/weights_outline.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_models.h"

#include <set>

using namespace loupe;
using namespace loupe::test;

namespace {

std::string inNetworks(const Path& name) {
    return fixture("networks" / name);
}

ModelResult ranModel(ModelRequest request) {
    request.modelOptions.device = Device::Cpu;
    request.modelOptions.mayRunScript = true;
    ModelResult result = run(request, {}, {});
    if (result.failure) {
        throw Error(*result.failure);
    }
    return result;
}

Json describedModel(const ModelRequest& request) {
    return Json::parse(jsonText(jsonOf(ranModel(request))));
}

Json compared(const Path& model, const Path& other) {
    return describedModel(
        {.model = inNetworks(model), .input = inNetworks("input.npy"), .against = inNetworks(other)});
}

Json entryNamed(const Json& list, const std::string& name) {
    const auto found =
        std::ranges::find(list, name, [](const Json& entry) { return entry["name"].get<std::string>(); });
    return found == list.end() ? throw Error("there is no " + name) : *found;
}

QString layersOf(const Json& nodes) {
    QStringList layers;
    std::ranges::for_each(nodes, [&](const Json& node) { layers << qt(node["layer"].get<std::string>()); });
    return layers.join(' ');
}

} // namespace

class ModelJobTest : public QObject {
    Q_OBJECT

private slots:
    void countsArePyTorchs() {
        for (const auto& [file, counts] : m_expected["counts"].items()) {
            const bool takesAnySize = file == "networks/residual.pth";
            const Json result = describedModel(
                {.model = fixture(file), .inputShape = takesAnySize ? Shape{1, 3, 32, 32} : Shape()});
            for (const auto& [key, count] : counts.items()) {
                std::int64_t sum = 0;
                std::ranges::for_each(result["layers"], [&, name = key](const Json& layer) {
                    sum += layer[name].get<std::int64_t>();
                });
                QVERIFY2(result[key] == count && sum == count,
                         fmt::format("{}: {} {}", file, key, result[key].dump()).c_str());
            }
        }
    }

    void layersHaveTheShapesAndValuesOfHooks_data() {
        QTest::addColumn<QString>("file");
        for (const char* file : {"residual.pth", "residual.pt2", "residual-unfolded.onnx"}) {
            QTest::newRow(file) << file;
        }
    }
    void layersHaveTheShapesAndValuesOfHooks() {
        QFETCH(const QString, file);
        const Json layers =
            describedModel({inNetworks(file.toStdString()), inNetworks("input.npy")})["layers"];
        for (const auto& [name, wanted] : m_expected["layers"].items()) {
            if (file.endsWith("onnx") &&
                name.ends_with(".relu")) { // the exporter numbers the calls of a module
                continue;
            }
            const Json layer = entryNamed(layers, name);
            for (const char* key : {"output_shape", "total_parameters", "total_macs", "dead_units"}) {
                QVERIFY2(layer[key] == wanted[key], (name + ' ' + key).c_str());
            }
            for (const char* key : {"rms", "gradient_rms"}) {
                VERIFY_BELOW(std::abs(layer[key].get<double>() / wanted[key].get<double>() - 1), 1e-4);
            }
        }
        QVERIFY(entryNamed(layers, "layer1.0.conv2")["rms"] > 0);
    }

    void everyKindOfModelAccountsForItsWeights() {
        for (const auto& [path, overrides] : modelsOfEveryKind()) {
            const ModelResult result = ranModel({.model = path, .modelOptions = {.overrides = overrides}});
            const Outline& outline = result.network->outline;
            QVERIFY2(result.network->hasGraph() && result.network->counts().macs > 0, path.c_str());
            QVERIFY2(std::ranges::count(tensorsOfWeights(outline, *result.model->checkpoint), -1) == 0,
                     path.c_str());
            if (path.parent_path().filename() != "exported") {
                QCOMPARE(result.network->counts().parameters, result.model->vision->classifier.parameters);
            }
            std::set<Slot> written{outline.inputs.at(0).slot};
            for (const Outline::Node& node : outline.nodes) {
                QVERIFY(std::ranges::all_of(node.inputs, [&](Slot slot) { return written.contains(slot); }));
                written.insert(node.outputs.begin(), node.outputs.end());
            }
        }
    }

    void everyExportOfOneModelCountsTheSame() {
        for (const auto& [first, others] : std::map<Path, std::vector<Path>>{
                 {"exported/net.pt2",
                  {"exported/net-traced.pt", "exported/net-decomposed.pt2", "exported/net-batch-4.pt2",
                   "onnx/net-9.onnx", "onnx/net-batch-4.onnx"}},
                 {"exported/vit.pt2",
                  {"exported/vit-traced.pt", "onnx/vit-14.onnx", "onnx/vit-dynamo.onnx"}}}) {
            const Json wanted = describedModel({fixture(first)});
            for (const Path& other : others) {
                QVERIFY2(describedModel({fixture(other)})["macs"] == wanted["macs"], other.c_str());
            }
        }
    }

    void aPickleOfOneAxisIsDrawn() {
        // ConvTranspose1d(2, 3, 4, stride=2, padding=1) spreads each of 2 × 8 values over 3 × 4.
        const Json result = describedModel({.model = inNetworks("upsampler.pt"), .inputShape = {1, 2, 8}});
        QVERIFY(result["macs"] == 2 * 8 * 3 * 4);
        QVERIFY(entryNamed(result["layers"], "0")["output_shape"] == Json({1, 3, 16}));
    }

    void aFaithfulExportAgrees() {
        for (const auto& [first, second] : std::initializer_list<std::pair<Path, Path>>{
                 {"networks/residual.pth", "networks/residual.onnx"},
                 {"networks/residual.pth", "networks/residual-dynamo.onnx"},
                 {"networks/residual.pth", "networks/residual-batch-4.onnx"},
                 {"networks/residual.pt2", "networks/residual-unfolded.onnx"},
                 {"networks/unet.pt2", "networks/unet.onnx"},
                 {"networks/tokens.pt2", "networks/tokens.onnx"},
                 {"exported/net.pt2", "onnx/net-channels-last.onnx"},
                 {"exported/net.pt2", "exported/net-frozen.pt"},
                 {"exported/vit.pt2", "onnx/vit-14.onnx"},
                 {"language/t5", "language/t5"}}) {
            for (const auto& [model, other] : {std::pair(first, second), std::pair(second, first)}) {
                const Json result = describedModel({.model = fixture(model), .against = fixture(other)});
                const std::string found = model.string() + result["first_difference"].dump() +
                                          result["added"].dump() + result["removed"].dump();
                QVERIFY2(result["agrees"] == true && result["added"].empty() && result["removed"].empty(),
                         found.c_str());
                QVERIFY(result["paired_layers"].size() >= 3);
            }
        }
    }

    void theFirstDifferenceIsWhereTheChangeWasMade() {
        QVERIFY(compared("residual.pth", "scaled.pth")["first_difference"] == "layer1.1.conv2");
        QVERIFY(compared("scaled.onnx", "residual.pth")["first_difference"] == "layer1.1.conv2");
        QVERIFY(compared("residual.pth", "other-pool.onnx")["first_difference"] == "maxpool");
        QVERIFY(compared("residual.pth", "other-head.onnx")["first_difference"] == "fc");
        QVERIFY(compared("residual.pth", "nan.pth")["first_difference"] == "layer2.0.bn1");
        // The export has folded the convolution into the norm after it.
        for (const char* other : {"scaled.onnx", "scaled-nameless.onnx"}) {
            const Json result = compared("residual.pth", other);
            QVERIFY(result["first_difference"] == "layer1.1.bn2" && result["added"].empty() &&
                    result["removed"].empty());
            const double difference = entryNamed(result["paired_layers"], "layer1.1.bn2")["difference"];
            VERIFY_BELOW(std::abs(difference / m_expected["scaled_difference"].get<double>() - 1), 1e-3);
        }
    }

    /// Each of these would pass unseen on a careless input, or where values pair by equality alone.
    void aMadeUpInputHidesNoChange() {
        const auto firstDifference = [](const char* model, const char* other) {
            return qt(
                describedModel({.model = inNetworks(model), .against = inNetworks(other)})["first_difference"]
                    .get<std::string>());
        };
        QCOMPARE(firstDifference("pair.pt2", "pair-inputs.pt2"), "first");
        QCOMPARE(firstDifference("pair-traced.pt", "pair-attention.pt2"), "attention");
        QCOMPARE(firstDifference("pair.pt2", "pair-shortcut.pt2"), "block");
        QCOMPARE(firstDifference("pair-shortcut.pt2", "pair.pt2"), "block");
        QCOMPARE(firstDifference("pair.pt2", "pair-heads.pt2"), "left");
        QCOMPARE(firstDifference("tokens.pt2", "tokens-rare.pt2"), "words");
        VERIFY_FAILS(firstDifference("logarithm.pt2", "other-logarithm.pt2"), "both models give NaN");
    }

    void addedAndRemovedLayersAreNamed() {
        QCOMPARE(layersOf(compared("residual.pth", "no-norm.onnx")["removed"]), "bn1");
        QCOMPARE(layersOf(compared("residual.pth", "no-relu.onnx")["removed"]), "relu");
        QCOMPARE(layersOf(compared("no-relu.onnx", "residual.pth")["added"]), "relu");
        const Json longer = compared("residual.pth", "extra-layer.onnx");
        QCOMPARE(layersOf(longer["added"]), "layer1.3");
        QVERIFY(longer["first_difference"] == "layer1" && longer["removed"].empty());
        const Json squashed = compared("residual.pth", "softmax.onnx");
        QVERIFY(squashed["agrees"] == false && squashed["added"].at(0)["op"] == "Softmax");
    }

    void nanIsTracedToWhereItBegins() {
        const ModelResult broken = ranModel({inNetworks("nan.pth"), sample("cat.png")});
        VERIFY_CONTAINS(nonFiniteFindingOf(broken), "layer2.0.bn1.running_var");
        QVERIFY(broken.warnings().empty());
        QVERIFY(describedModel({inNetworks("nan.pth"), sample("cat.png")})["first_non_finite"] ==
                "layer2.0.bn1");
        QVERIFY(
            describedModel({inNetworks("residual.pth"), sample("cat.png")})["first_non_finite"].is_null());
    }

    void aMaskIsNoLargeActivation() {
        const ModelResult result = ranModel({.model = fixture("language/gpt2"), .tint = Tint::Activations});
        for (const ValueFigures& value : result.evidence.values->values) {
            QVERIFY(!(value.rms > 1e3));
        }
    }

    void modelsOfDifferentKindsAreToldSo() {
        VERIFY_FAILS(ranModel({.model = inNetworks("residual.pth"), .against = fixture("language/gpt2")}),
                     "pictures and the other tokens");
        VERIFY_CONTAINS(
            verdictOn(ranModel({.model = inNetworks("residual.onnx"), .against = inNetworks("unet.onnx")})),
            "different networks");
    }

    void aTextIsTokenised() {
        const Scratch scratch;
        const auto inputOf = [&](const char* text) {
            return ranModel({fixture("language/gpt2"), scratch.write("text.txt", text)})
                .feed->forModel.values;
        };
        QVERIFY(inputOf("the cat\nsat").size() > 2);
        QCOMPARE(inputOf("\xEF\xBB\xBFthe cat\r\nsat\r\n"), inputOf("the cat\nsat"));
        VERIFY_FAILS(inputOf(" \n"), "holds no text");
    }

    void weightsAloneAreNotPassedOffAsRun() {
        const Json result = describedModel({inNetworks("tokens.pth")});
        QVERIFY(result["macs"].is_null() && result["nodes"].empty());
        VERIFY_FAILS(compared("residual.pth", "tokens.pth"), "tokens.pth: these weights do not tell");
        VERIFY_FAILS(describedModel({inNetworks("tokens.pth"), sample("cat.png")}),
                     "these weights do not tell");
        VERIFY_FAILS(describedModel({inNetworks("tokens.onnx"), sample("cat.png")}), "not one picture");
        VERIFY_FAILS(describedModel({.model = inNetworks("residual.pt2"), .inputShape = {1, 3, 64, 64}}),
                     "takes [1, 3, 32, 32]");
    }

    void theChangeOfWeightsIsThatOfTheScale() {
        const ModelResult result = ranModel({.model = inNetworks("residual.pth"),
                                             .against = inNetworks("scaled.pth"),
                                             .tint = Tint::WeightChange});
        const std::vector<double> changes = figuresOf(Tint::WeightChange, *result.network, result.evidence);
        VERIFY_BELOW(std::abs(changes[result.network->partOfLayer("layer1.1.conv2")] - 0.02), 1e-6);
        QCOMPARE(changes[result.network->partOfLayer("layer1.1.conv1")], 0.0);
    }

private:
    Json m_expected = readJsonFile(fixture("networks/expected.json"));
};

LOUPE_TEST(ModelJobTest);
#include "model_test.moc"
