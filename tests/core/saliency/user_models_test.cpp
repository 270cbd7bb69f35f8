#include "core/base/json.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <cmath>

using namespace loupe;
using namespace loupe::test;

namespace {

SaliencyModel userModel(const Path& path, const Overrides& overrides = {}) {
    return loadSaliencyModel(fixture("user_models") / path,
                             {.device = Device::Cpu, .overrides = overrides, .mayRunScript = true});
}

FloatArray photoFor(const SaliencyModel& model) {
    return readSaliencyInput(fixture("pictures/plain.png"), model.recipe).input.values;
}

Assumption assumptionOf(const SaliencyModel& model, const std::string& name) {
    const auto found = std::ranges::find(model.assumptions, name, &Assumption::name);
    return found == model.assumptions.end() ? Assumption() : *found;
}

/// A copy of a model's folder, with one of its configs changed.
Path withChangedConfig(const Scratch& scratch, const char* model, const char* file, const Json& changes) {
    std::filesystem::remove_all(scratch / model);
    std::filesystem::copy(fixture("user_models") / model, scratch / model);
    Json config = readJsonFile(scratch / model / file);
    config.merge_patch(changes);
    return scratch.write(Path(model) / file, config.dump()).parent_path();
}

} // namespace

class UserModelsTest : public QObject {
    Q_OBJECT

private slots:
    void eachGivesPyTorchsAnswerOrIsRefused_data() {
        QTest::addColumn<QString>("description");
        for (const Json& each : readJsonFile(fixture("user_models/cases.json"))) {
            QTest::newRow(
                (each["model"].get<std::string>() + (each.contains("assume") ? ", told" : "")).c_str())
                << qt(each.dump());
        }
    }

    void eachGivesPyTorchsAnswerOrIsRefused() {
        QFETCH(QString, description);
        const Json each = Json::parse(description.toStdString());
        const auto load = [&] {
            return userModel(each["model"].get<std::string>(), each.value("assume", Overrides()));
        };
        if (each.contains("refused")) {
            VERIFY_FAILS(load(), each["refused"].get<std::string>());
            QVERIFY(!isFile("written-on-load.pt"));
            return;
        }
        const SaliencyModel model = load();
        const FloatArray input =
            each["input"] == "photo" ? photoFor(model) : arraysIn(fixture("user_models/array.npy")).at("");
        VERIFY_BELOW(relativeError(explain(model, input, {.method = "gradient"}).logits, each["logits"]),
                     1e-4);
        QCOMPARE(qt(assumptionOf(model, "task").value), qt(each.value("task", "classes")));
        QVERIFY(!each.contains("labels") || model.labels == each["labels"].get<Labels>());
    }

    void aFrozenBackboneStillHasAMap() {
        const FloatArray input = arraysIn(fixture("user_models/array.npy")).at("");
        VERIFY_BELOW(
            relativeError(explain(userModel("frozen-trunk.pt2"), input, {.method = "gradient"}).raw.values,
                          arraysIn(fixture("user_models/frozen-trunk.npy")).at("").values),
            1e-4);
    }

    void masksThatMayOverlapAreEachWhereTheirLogitIsPositive() {
        const std::vector<float> logits = arraysIn(fixture("user_models/masks.npy")).at("").values;
        const std::span first = std::span(logits).first(logits.size() / 2);
        double sum = 0;
        double pixels = 0;
        for (const float logit : first) {
            sum += std::max(logit, 0.0F);
            pixels += logit > 0 ? 1 : 0;
        }
        const SaliencyModel model = userModel("masks.pt", {{"pixel-classes", "several"}});
        const FloatArray input = arraysIn(fixture("user_models/array.npy")).at("");
        const Explanation result = explain(model, input, {.method = "gradient", .target = "0"});
        VERIFY_BELOW(std::abs(result.score / sum - 1), 1e-5);
        QCOMPARE(std::ranges::count(result.found.classOfPixel, 0), std::lround(pixels));
        QCOMPARE(predict(model, input).at(0), pixels / static_cast<double>(first.size()));
        QCOMPARE(result.found.background, Found::kNoClass);
        VERIFY_FAILS(userModel("masks.pt", {{"task", "multi-label"}}), "pixel-classes=several");
    }

    void theCodeAroundANetworkIsAListedGuess() {
        VERIFY_CONTAINS(assumptionOf(userModel("normalising.pth"), "wrapper").reason, "around \"net\"");
        QCOMPARE(assumptionOf(userModel("args.pth"), "wrapper").value, "");
    }

    void aSoftmaxIsAListedGuess() {
        const Assumption task = assumptionOf(userModel("args.pth"), "task");
        QCOMPARE(task.source, Source::Guess);
        VERIFY_CONTAINS(task.reason, "softmax");
        QCOMPARE(assumptionOf(userModel("args.pth"), "mean").source, Source::Config);
    }

    void eachLabelHasASigmoidOfItsOwn() {
        const SaliencyModel model = userModel("multi_label");
        const Explanation result = explain(model, photoFor(model), {});
        QCOMPARE(result.predictions.size(), 3);
        for (const Prediction& each : result.predictions) {
            VERIFY_BELOW(std::abs(each.probability - 1 / (1 + std::exp(-double{result.logits[each.index]}))),
                         1e-9);
        }
    }

    void aNegativeValueIsExplainedWithItsOwnSign() {
        const SaliencyModel model = userModel("regression");
        const FloatArray input = photoFor(model);
        const Explanation value = explain(model, input, {.method = "gradient"});
        QVERIFY(value.score < 0 && value.score == value.logits.at(0) && value.predictions.size() == 1);
        // As two classes, the same output speaks for class 1.
        const Explanation asClass = explain(userModel("regression", {{"task", "classes"}}), input,
                                            {.method = "gradient", .target = "1"});
        QCOMPARE(value.raw.values, asClass.raw.values);
    }

    void anOutputOfUnitLengthIsAnEmbedding() {
        QCOMPARE(userModel("embedding.pt").classifier.task, Task::Embedding);
    }

    void theUserOverrulesTheSavedModules() {
        const FloatArray input = arraysIn(fixture("user_models/array.npy")).at("");
        const auto logitsWith = [&](const Overrides& overrides) {
            return explain(userModel("changed.pt", overrides), input, {}).logits;
        };
        QVERIFY(relativeError(logitsWith({{"activation", "relu"}}), logitsWith({})) > 1e-3);
    }

    void aKeyThatIsNotBuiltIsNamed() {
        const Scratch scratch;
        const auto withProcessor = [&](const Json& changes) {
            return userModel(withChangedConfig(scratch, "multi_label", "processor_config.json",
                                               {{"image_processor", changes}}));
        };
        VERIFY_FAILS(withProcessor({{"do_flip_channel_order", true}}), "sets do_flip_channel_order to true");
        VERIFY_FAILS(withProcessor({{"size", {{"longest_edge", 64}}}}), "sets longest_edge to 64");
        VERIFY_FAILS(withProcessor({{"image_processor_type", "LevitImageProcessor"}}),
                     "processor of \"Levit\"");
        const auto withConfig = [&](const char* model, const Json& changes) {
            return userModel(withChangedConfig(scratch, model, "config.json", changes));
        };
        VERIFY_FAILS(withConfig("vit_relu", {{"model_args", {{"a_future_switch", true}}}}),
                     "sets a_future_switch to true");
        VERIFY_FAILS(withConfig("vit_relu", {{"pretrained_cfg", {{"crop_mode", "random"}}}}),
                     "sets crop_mode");
        VERIFY_FAILS(withConfig("multi_label", {{"model_type", "regnet"}}), "calls it \"regnet\"");
        scratch.write("multi_label/config.json", "{");
        VERIFY_FAILS(userModel(scratch / "multi_label"), "config=ignore");
        QCOMPARE(userModel(scratch / "multi_label", {{"config", "ignore"}}).classifier.outputs, 3);
    }

    void timmsLookalikesAreRefused() {
        const Scratch scratch;
        std::filesystem::copy(fixture("families/timm_tf_efficientnet"), scratch / "model");
        for (const char* name : {"efficientnet_em", "mobilenetv3_rw", "efficientnet_el_pruned",
                                 "my_efficientnet_b0", "resnet18"}) {
            Json config = readJsonFile(scratch / "model/config.json");
            config["architecture"] = name;
            VERIFY_FAILS(userModel(scratch.write("model/config.json", config.dump()).parent_path()),
                         std::string("calls it \"") + name);
        }
    }

    void theRecipeLeavesAFolderToItsLibrary() {
        const Scratch scratch;
        std::filesystem::copy(fixture("families/timm_tf_efficientnet"), scratch / "model");
        const Json config{{"architecture", "efficientnet_em"},
                          {"pretrained_cfg", {{"input_size", {3, 240, 200}}}}};
        try {
            userModel(scratch.write("model/config.json", config.dump()).parent_path());
            QFAIL("it was built");
        } catch (const Error& error) {
            VERIFY_CONTAINS(error.snippet(), "timm.create_model(\"local-dir:" + (scratch / "model").string());
            VERIFY_CONTAINS(error.snippet(), "torch.zeros(1, 3, 240, 200)");
        }
    }

    void theRecipeLoadsAWholeModuleAsOne() {
        try {
            userModel("doubling.pt");
            QFAIL("it was built");
        } catch (const Error& error) {
            VERIFY_CONTAINS(error.snippet(), "weights_only=False)\nmodel = saved\n");
        }
    }

    void aMapThatMissesWhatDecidesIsNotEndorsed() {
        REQUIRE_CORPUS();
        const SaliencyModel model = userModel(corpus("cases/vision/shortcut.ckpt"), {{"resize", "96x96"}});
        const FloatArray input =
            readSaliencyInput(corpus("cases/vision/tagged.png"), model.recipe).input.values;
        const auto verdictOn = [&](const SaliencyOptions& options) {
            return testFaithfulness(model, input, options, explain(model, input, options))
                .findings()
                .front()
                .trust;
        };
        QVERIFY(verdictOn({.method = "grad-cam"}) != Trust::Good);
        QCOMPARE(verdictOn({.method = "occlusion"}), Trust::Good);
    }
};

LOUPE_TEST(UserModelsTest);
#include "user_models_test.moc"
