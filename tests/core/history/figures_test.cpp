#include "core/base/json.h"
#include "core/checkpoint/optimizer/slot_names.h"
#include "core/history/distributions.h"
#include "tests/core/history/made_runs.h"
#include "tests/support/checkpoints/made_checkpoints.h"

#include <numeric>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

bool isNear(double actual, const Json& expected) {
    return expected.is_null()
               ? std::isnan(actual)
               : std::abs(actual - expected.get<double>()) <= 1e-6 * std::abs(expected.get<double>());
}

void compareCourse(const History& history, const std::string& name, const Json& expected) {
    const auto course = std::ranges::find(history.tensors, name, &TensorCourse::name);
    QVERIFY2(course != history.tensors.end(), name.c_str());
    for (std::size_t place = 0; place < course->figures.size(); ++place) {
        const TensorFigures& figures = course->figures[place];
        QVERIFY2(isNear(figures.norm, expected["norm"][place]), name.c_str());
        QVERIFY2(isNear(figures.change, expected["change"][place]), name.c_str());
        QVERIFY2(isNear(figures.gradientRms, expected["gradient_rms"][place]), name.c_str());
    }
}

} // namespace

class FiguresTest : public QObject {
    Q_OBJECT

private slots:
    void runsGiveWhatTheirLiveModelsHad_data() {
        QTest::addColumn<QString>("expectation");
        const Json all = readJsonFile(fixture("runs/expected.json"));
        for (const auto& [name, expected] : all.items()) {
            QTest::newRow(name.c_str()) << qt(expected.dump());
        }
    }
    void runsGiveWhatTheirLiveModelsHad() {
        QFETCH(QString, expectation);
        const Json expected = Json::parse(expectation.toStdString());
        for (int opening = 0; opening < 2; ++opening) { // the second is from the cache
            const History history = historyOf({fixture("runs") / QTest::currentDataTag()});
            QCOMPARE(stepsIn(history), expected["steps"].get<std::vector<std::int64_t>>());
            QCOMPARE(history.warnings, std::vector<std::string>());
            for (const auto& [name, course] : expected["tensors"].items()) {
                compareCourse(history, name, course);
            }
            for (const auto& [name, points] : expected["scalars"].items()) {
                const Curve& curve = history.curves->at(name);
                QCOMPARE(curve.steps.size(), points.size());
                for (std::size_t place = 0; place < points.size(); ++place) {
                    QVERIFY2(curve.steps[place] == points[place][0] &&
                                 isNear(curve.values[place], points[place][1]),
                             name.c_str());
                }
            }
        }
    }

    void healthyRunsAreQuiet() {
        for (const auto* name :
             {"trainer", "trainer-lora", "lightning-csv", "lightning-events", "accelerate", "uneven"}) {
            QCOMPARE(findingsOf(historyOf({fixture("runs") / name})), QStringList());
        }
    }

    void mishapsAreFoundWhereTheyHappened() {
        QCOMPARE(findingsOf(historyOf({fixture("runs/jump")})), QStringList{"jump 40 3.weight"});
        QCOMPARE(findingsOf(historyOf({fixture("runs/reset")})), QStringList{"optimizer-reset 30"});
        const History overflow = historyOf({fixture("runs/overflow")});
        QVERIFY(findingsOf(overflow).contains("nan 30 5.weight"));
        QVERIFY(std::ranges::all_of(overflow.findings,
                                    [](const RunFinding& one) { return one.isError && one.step == 30; }));
        const QStringList frozen = findingsOf(historyOf({fixture("runs/trainer-frozen")}));
        QCOMPARE(frozen.size(), 16); // the parameters of one layer of BERT
        QCOMPARE(frozen.filter("frozen 8 bert.encoder.layer.0.").size(), 16);
    }

    void aDivergenceNamesItsStepAndTheLayerThatMovedMost() {
        const Scratch scratch;
        for (int step = 1; step <= 4; ++step) {
            const auto weightAt = [step](float last) {
                return FloatArray{{4, 4},
                                  std::vector(16, step < 4 ? 1 + (0.01F * static_cast<float>(step)) : last)};
            };
            writeArrays(scratch, fmt::format("step_{}0.safetensors", step),
                        {{"a.weight", weightAt(2)}, {"b.weight", weightAt(90)}});
        }
        scratch.write("metrics.csv", "step,loss,kl_loss\n5,2,0.001\n10,1,0.001\n15,1,0.001\n20,9,0.001\n25,1,"
                                     "0.001\n30,80,1\n35,900,1\n40,1e9,1\n");
        QCOMPARE(findingsOf(historyOf({scratch / ""})),
                 (QStringList{"loss-exploded 35", "jump 40 b.weight", "jump 40 a.weight"}));
    }

    void aDriftAtAnyPaceOfSavingIsNoJump() {
        std::mt19937 random(3);
        for (int round = 0; round < 10; ++round) {
            const Scratch scratch;
            FloatArray weight = noise({8, 8});
            const auto drift = static_cast<float>(round % 2);
            for (unsigned step = 1, next = 1; step < 400; ++step) {
                std::ranges::transform(
                    weight.values, noise({8, 8}, step).values, weight.values.begin(),
                    [&](float value, float push) { return value + 0.01F * (push + drift); });
                if (step == next) {
                    writeArrays(scratch, fmt::format("step_{}.safetensors", step), {{"fc.weight", weight}});
                    next += random() % 2 == 0 ? 1 : 1 + random() % 150;
                }
            }
            QCOMPARE(findingsOf(historyOf({scratch / ""})), QStringList());
        }
    }

    void masksAndBuffersAreNeitherBrokenNorFrozen() {
        const Scratch scratch;
        for (const unsigned step : {1, 2}) {
            writeArrays(scratch, fmt::format("{}.safetensors", step),
                        {{"fc.weight", noise({2}, step)},
                         {"attn.causal", {{2}, {0, -INFINITY}}},
                         {"rotary.inv_freq", noise({2})},
                         {"loss.weight", noise({2})}});
        }
        QCOMPARE(findingsOf(historyOf({scratch / ""})), QStringList());
    }

    void stateThatCannotBeNamedGetsNoName() {
        // With one checkpoint, nothing tells three layers of one shape apart.
        const History history = historyOf({fixture("runs/accelerate/step_5")});
        for (const TensorCourse& course : history.tensors) {
            QVERIFY(std::isnan(course.figures.at(0).gradientRms));
        }
        VERIFY_CONTAINS(history.warnings.at(0), "3 entries");
    }

    void namesThatRestOnOrderAreAnAssumption() {
        VERIFY_CONTAINS(historyOf({fixture("runs/jump/save1.pt")}).assumptions.at(0), "in the model's order");
        QVERIFY(historyOf({fixture("runs/accelerate")}).assumptions.empty());
    }

    void anOptimizerFileIsNamedFromItsFolder() {
        const auto parameters = parametersOfOptimizerTensors(
            openCheckpoint(fixture("runs/trainer/checkpoint-4/optimizer.pt")), {});
        // Trainer lists the decayed weights first, in the model's order.
        QCOMPARE(qt(parameters.at("state/4/exp_avg")), "model.layers.0.self_attn.o_proj.weight");
        QCOMPARE(qt(parameters.at("state/19/exp_avg_sq")), "model.norm.weight");
    }

    void aFilterChoosesTensorsAndChangesNoFigure() {
        const History history = historyOf({fixture("runs/trainer")}, R"(1\.self_attn\.k_)");
        QCOMPARE(history.tensors.size(), 1U);
        const std::string name = "model.layers.1.self_attn.k_proj.weight";
        compareCourse(history, name, readJsonFile(fixture("runs/expected.json"))["trainer"]["tensors"][name]);
        VERIFY_FAILS(historyOf({fixture("runs/trainer")}, "nothing"), "no tensor's name matches");
    }

    void theCacheNoticesAFileThatKeptItsSizeAndTime() {
        const Scratch scratch;
        writeArrays(scratch, "1.safetensors", {{"w", {{2}, {3, 4}}}});
        const Path second = writeArrays(scratch, "2.safetensors", {{"w", {{2}, {3, 4}}}});
        QCOMPARE(historyOf({scratch / ""}).tensors.at(0).figures.at(1).change, 0.0);
        const auto written = std::filesystem::last_write_time(second);
        QTest::qSleep(20); // the file system's clock ticks
        writeArrays(scratch, "2.safetensors", {{"w", {{2}, {3, 5}}}});
        std::filesystem::last_write_time(second, written);
        QCOMPARE(historyOf({scratch / ""}).tensors.at(0).figures.at(1).change, 0.2);
    }

    void curvesComeBeforeAnyTensor() {
        std::vector<std::size_t> measured;
        readHistory(findRunFiles({fixture("runs/trainer")}), "", {}, [&](const History& sofar) {
            QVERIFY(sofar.curves->contains("loss"));
            measured.push_back(sofar.measuredCount);
        });
        QCOMPARE(measured, (std::vector<std::size_t>{0, 0, 1, 2}));
    }

    void histogramsSpanTheRun() {
        const auto histograms =
            histogramsOverTime(historyOf({fixture("runs/uneven")}).lineup.checkpoints, "3.weight", 3);
        QCOMPARE(Shape({histograms.at(0).step, histograms.at(1).step, histograms.at(2).step}),
                 Shape({2, 6, 202}));
        const Histogram& last = histograms.back().histogram;
        QCOMPARE(std::reduce(last.counts.begin(), last.counts.end()) + last.below + last.above, 64);
    }
};

LOUPE_TEST(FiguresTest);
#include "figures_test.moc"
