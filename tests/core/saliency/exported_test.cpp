#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <array>
#include <cmath>

using namespace loupe;
using namespace loupe::test;

namespace {

SaliencyModel exported(const std::string& name, const Overrides& overrides = {}) {
    return loadSaliencyModel(fixture("exported/" + name),
                             {.device = Device::Cpu, .overrides = overrides, .mayRunScript = true});
}

QString layerNamesOf(const std::string& name) {
    QStringList names;
    for (const LayerStatistics& layer :
         surveyLayers(exported(name), arraysIn(fixture("exported/net.expected")).at("input")).layers) {
        names << qt(layer.name);
    }
    return names.join(' ');
}

} // namespace

class ExportedTest : public QObject {
    Q_OBJECT

    std::stop_source m_stop;
    std::map<std::string, FloatArray> m_net = arraysIn(fixture("exported/net.expected"));

private slots:
    void everyMethodMatchesItsPeerInEveryForm_data() {
        QTest::addColumn<int>("unused");
        for (const char* name : {"net.pt2", "net-traced.pt", "net-scripted.pt", "net-any-size.pt2",
                                 "net-batch-4.pt2", "net-decomposed.pt2", "net-softmax.pt2", "net-dict.pt2",
                                 "net-training.pt2", "net-training.pt"}) {
            QTest::newRow(name) << 0;
        }
    }
    void everyMethodMatchesItsPeerInEveryForm() {
        const SaliencyModel model = exported(QTest::currentDataTag());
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
        VERIFY_BELOW(relativeError(explain(model, m_net.at("input"), {.layer = "last"}).raw.values,
                                   m_net.at("before-relu").values),
                     1e-4);
    }

    void transformersMatchPyTorchInEveryForm_data() {
        QTest::addColumn<QString>("family");
        for (const char* family : {"vit", "swin"}) {
            for (const char* form : {".pt2", "-traced.pt", "-scripted.pt"}) {
                QTest::addRow("%s%s", family, form) << family;
            }
        }
    }
    void transformersMatchPyTorchInEveryForm() {
        QFETCH(const QString, family);
        const SaliencyModel model = exported(QTest::currentDataTag());
        const auto expected = arraysIn(fixture("exported/" + family.toStdString() + ".expected"));
        for (const auto& [id, map] : expected) {
            if (id != "input" && id != "logits") {
                const Explanation result =
                    explain(model, expected.at("input"), {.method = id, .window = 16, .stride = 8});
                VERIFY_BELOW(relativeError(result.logits, expected.at("logits").values), 1e-5);
                QVERIFY2(relativeError(result.raw.values, map.values) < 1e-4, id.c_str());
            }
        }
        if (family == "swin") {
            QVERIFY((explain(model, expected.at("input"), {.layer = "features.1.1"}).raw.shape ==
                     Shape{1, 1, 8, 8}));
            VERIFY_FAILS(explain(model, expected.at("input"), {.method = "rollout"}), "in windows");
        }
    }

    void aGreyOblongModelWithOneSigmoidGivesItsLogit() {
        const SaliencyModel model = exported("grey.pt2");
        const auto expected = arraysIn(fixture("exported/grey.expected"));
        const Explanation result = explain(model, expected.at("input"), {.method = "gradient"});
        VERIFY_BELOW(relativeError(result.logits, expected.at("logits").values), 1e-5);
        VERIFY_BELOW(relativeError(result.raw.values, expected.at("gradient").values), 1e-5);
        VERIFY_CONTAINS(model.warnings.at(0), "ends in a sigmoid");
        QVERIFY((model.recipe.crop == PixelSize{28, 20}));
    }

    void layersHaveTheirModulesNamesOrElseTheirOperators() {
        QCOMPARE(layerNamesOf("net-traced.pt"), "stem.0 stem.1 stem act@1 conv last act drop fc");
        QCOMPARE(layerNamesOf("net.pt2"), layerNamesOf("net-scripted.pt"));
        const Explanation frozen = explain(exported("net-frozen.pt"), m_net.at("input"), {});
        QCOMPARE(qt(frozen.layer), "relu_2");
        VERIFY_BELOW(relativeError(frozen.raw.values, m_net.at("grad-cam").values), 1e-4);
    }

    void whatCannotBeExplainedIsNamed() {
        VERIFY_FAILS(exported("refused-maps.pt2", {{"task", "classes"}}), "is not class scores");
        VERIFY_FAILS(exported("refused-operator.pt2"),
                     "the layer \"0\" uses the unsupported operator \"torch.ops.fixture.twice.default\"");
        VERIFY_FAILS(exported("refused-assignment.pt2"), "in place through a view");
        VERIFY_FAILS(exported("refused-file.pt"), "unsupported operator \"aten::from_file\"");
        VERIFY_FAILS(exported("refused-branch.pt"), "steer the model");
        VERIFY_FAILS(loadSaliencyModel(fixture("exported/net-traced.pt"), {}),
                     "a TorchScript file is a program");
        VERIFY_CONTAINS(exported("net-training.pt2").warnings.at(0), "training mode");

        const SaliencyModel model = exported("net.pt2");
        const FloatArray tiny{{1, 3, 4, 4}, std::vector<float>(48)};
        VERIFY_FAILS(explain(model, tiny, {}), "the input is 4 × 4 pixels, but the model takes 32 × 24");
        VERIFY_FAILS(explain(exported("net-scripted.pt"), tiny, {}),
                     "4 × 4 pixels, and the layer \"last\" cannot run");
        VERIFY_FAILS(explain(model, m_net.at("input"), {.method = "rollout"}), "this model has none");
        VERIFY_FAILS(explain(model, m_net.at("input"), {.layer = "lest"}), "Did you mean \"last\"");
        VERIFY_FAILS(explain(model, m_net.at("input"), {.layer = "fc"}), "no rows and columns");
        VERIFY_FAILS(explain(model, m_net.at("input"), {.method = "occlusion", .window = 4, .stride = 5}),
                     "never be covered");
    }

    void aSlowMethodShowsItsMapSoFarAndStops() {
        double share = 0;
        const auto look = [&](const Explanation& partial) {
            share = partial.heat.top > 0 ? partial.share : -1;
            m_stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, explain(exported("net.pt2"), m_net.at("input"),
                                                    {.method = "rise"}, {m_stop.get_token(), {}}, look));
        QVERIFY(share > 0 && share < 0.1);
    }

    void halfPrecisionMovesTheScoresALittle() {
        const double error = relativeError(
            explain(exported("net.pt2"), m_net.at("input"), {.precision = Precision::BFloat16}).logits,
            m_net.at("logits").values);
        QVERIFY(error > 1e-5 && error < 0.05);
    }

    void activationsAreTheLayersOwnOutputs() {
        const SaliencyModel model = exported("net-scripted.pt");
        const std::vector<float>& stem = m_net.at("stem").values; // before the ReLU that overwrites it
        VERIFY_BELOW(relativeError(featureMaps(model, m_net.at("input"), "stem").values, stem), 1e-5);
        const LayerSurvey survey = surveyLayers(model, m_net.at("input"));
        VERIFY_BELOW(std::abs(survey.layers.at(2).statistics.least() - std::ranges::min(stem)), 1e-5);
        const auto negative = std::ranges::count_if(stem, [](float value) { return value < 0; });
        QCOMPARE(survey.layers.at(3).statistics.zeroShare(),
                 static_cast<double>(negative) / static_cast<double>(stem.size()));
        QVERIFY(survey.firstNonFinite.empty());
    }

    void theCurvesAreThoseOfThePaper() {
        const SaliencyModel model = exported("net.pt2");
        const Faithfulness tested =
            testFaithfulness(model, m_net.at("input"), {}, explain(model, m_net.at("input"), {}));
        VERIFY_BELOW(relativeError({tested.deletion.byMap.begin(), tested.deletion.byMap.end()},
                                   m_net.at("deletion").values),
                     1e-3);
        VERIFY_BELOW(relativeError({tested.insertion.byMap.begin(), tested.insertion.byMap.end()},
                                   m_net.at("insertion").values),
                     1e-3);
        QCOMPARE(qt(tested.randomised.front().fromLayer + ' ' + tested.randomised.back().fromLayer),
                 "fc stem.0");
        VERIFY_BELOW(tested.completeness.value().relativeGap(), 0.05);
        QCOMPARE(ProbabilityCurve::areaUnder({1, 0.5, 0.5}), 0.625);
        // Ranks 1, 2.5, 2.5, 4 against 1, 3, 2, 4.
        QCOMPARE(rankCorrelation(std::array{1.F, 5.F, 5.F, 9.F}, std::array{0.F, 2.F, 1.F, 3.F}),
                 std::sqrt(0.9));
    }
};

LOUPE_TEST(ExportedTest);
#include "exported_test.moc"
