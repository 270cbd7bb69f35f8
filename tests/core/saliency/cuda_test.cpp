#include "core/saliency/saliency_model.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_models.h"

#include <QObject>

#include <future>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

FloatArray noiseFor(const SaliencyModel& model, unsigned seed) {
    std::mt19937 random(seed);
    FloatArray input{smallInputFor(model.classifier)};
    input.values.resize(elementCount(input.shape));
    std::ranges::generate(input.values, [&] { return std::normal_distribution<float>()(random); });
    return input;
}

/// Of the scores and the map. Where the CPU refuses a method, so must CUDA.
double differenceBetween(const SaliencyModel& cuda, const SaliencyModel& cpu, const SaliencyOptions& options,
                         unsigned seed) {
    const FloatArray input = noiseFor(cpu, seed);
    Explanation expected;
    Explanation actual;
    if (errorOf([&] { expected = explain(cpu, input, options); }) !=
        errorOf([&] { actual = explain(cuda, input, options); })) {
        qWarning("%s", errorOf([&] { explain(cuda, input, options); }).c_str());
        return INFINITY;
    }
    return std::max(relativeError(actual.raw.values, expected.raw.values),
                    relativeError(actual.logits, expected.logits));
}

} // namespace

class CudaTest : public QObject {
    Q_OBJECT

private slots:
    /// Skipping in initTestCase() would make Qt skip every later class too.
    void init() {
        if (!loadSaliencyModel(sample("shapes"), {}).isCudaAvailable) {
            QSKIP("there is no GPU");
        }
    }

    void mapsEqualTheCpus_data() {
        QTest::addColumn<Path>("path");
        for (const auto& [path, overrides] : modelsOfEveryKind()) {
            QTest::newRow(path.filename().c_str()) << path;
        }
    }

    /// The first run is plain, the second is captured, and the third replays on another input and class.
    void mapsEqualTheCpus() {
        QFETCH(const Path, path);
        const auto load = [&](Device device) {
            return loadSaliencyModel(
                path, {.device = device, .overrides = modelsOfEveryKind().at(path), .mayRunScript = true});
        };
        const SaliencyModel cpu = load(Device::Cpu);
        const SaliencyModel cuda = load(Device::Cuda);
        for (const Method& method : methodTable()) {
            for (unsigned round = 0; round < 3; ++round) {
                // Each device draws its own noise.
                const SaliencyOptions options{.method = std::string(method.id),
                                              .target = round == 2 ? "1" : "",
                                              .steps = 6,
                                              .window = 12,
                                              .samples = 9,
                                              .noise = 0};
                const double difference = differenceBetween(cuda, cpu, options, round);
                QVERIFY2(difference < 5e-3,
                         qPrintable(qt(method.id) + QString(", run %1: %2").arg(round).arg(difference)));
            }
        }
    }

    /// Not against the CPU: among so many inputs, one lies on a ReLU's kink, where rounding moves the map by
    /// 1%.
    void threadsShareAModel() {
        const SaliencyModel cuda = loadSaliencyModel(sample("shapes"), {.device = Device::Cuda});
        const auto mapOf = [&](unsigned job) {
            const SaliencyOptions options{.method = std::string(methodTable()[job % 5].id), .steps = 6};
            return explain(cuda, noiseFor(cuda, job), options).raw.values;
        };
        std::vector<std::future<std::vector<float>>> together;
        for (unsigned job = 0; job < 60; ++job) {
            together.push_back(std::async(std::launch::async, mapOf, job));
        }
        std::ranges::for_each(together, &std::future<std::vector<float>>::wait);
        for (unsigned job = 0; job < together.size(); ++job) {
            VERIFY_BELOW(relativeError(together[job].get(), mapOf(job)), 5e-3);
        }
    }

    /// Both test one map, since its last bits decide the order of pixels that tie.
    void trustAndLayersEqualTheCpus() {
        const SaliencyModel cpu = loadSaliencyModel(sample("shapes"), {.device = Device::Cpu});
        const FloatArray input = noiseFor(cpu, 1);
        const Explanation map = explain(cpu, input, {});
        std::vector<std::vector<float>> figures;
        for (const Device device : {Device::Cpu, Device::Cuda}) {
            const SaliencyModel model = loadSaliencyModel(sample("shapes"), {.device = device});
            const Faithfulness trust = testFaithfulness(model, input, {}, map);
            figures.emplace_back(trust.deletion.byMap.begin(), trust.deletion.byMap.end());
            for (const LayerStatistics& layer : surveyLayers(model, input, {}).layers) {
                figures.back().push_back(static_cast<float>(layer.statistics.mean()));
            }
        }
        VERIFY_BELOW(relativeError(figures[1], figures[0]), 1e-3);
    }
};

LOUPE_TEST(CudaTest);
#include "cuda_test.moc"
