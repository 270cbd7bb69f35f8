#include "core/protocol/engine_process.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/processes.h"
#include "tests/support/testing.h"

#include <unistd.h>

#include <csignal>
#include <future>
#include <random>
#include <set>

using namespace loupe;
using namespace loupe::test;

namespace {

FloatArray noisyInput(std::int64_t side = 64) {
    FloatArray input{{1, 3, side, side}, std::vector<float>(3 * side * side)};
    std::mt19937 random(1);
    std::ranges::generate(input.values, [&] { return std::normal_distribution<float>()(random); });
    return input;
}

SaliencyOptions endless() {
    return {.method = "smoothgrad", .samples = 1'000'000};
}

} // namespace

class EngineProcessTest : public QObject {
    Q_OBJECT

private slots:
    void aDeathNamesItsCauseAndTheNextCallStartsAnother() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {Device::Cpu});
        const Explanation before = explain(model, noisyInput(), {});
        for (const auto& [signal, cause] :
             {std::pair{SIGSEGV, "segmentation fault"}, {SIGKILL, "too little memory"}}) {
            const int sent = signal;
            const Progress killing({}, [sent](const Progress::Step& step) {
                if (step.total > 0 && step.done == 0) {
                    signalEngine(sent);
                }
            });
            VERIFY_FAILS(explain(model, noisyInput(), endless(), killing), cause);
            QCOMPARE(explain(model, noisyInput(), {}).raw.values, before.raw.values);
        }
    }

    void aDeathBetweenCallsFailsTheNextOnce() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {Device::Cpu});
        const std::shared_ptr<EngineProcess> engine = runningEngine();
        signalEngine(SIGKILL);
        QTRY_VERIFY(engine->hasEnded());
        VERIFY_FAILS(predict(model, noisyInput()), "was killed");
        QCOMPARE(predict(model, noisyInput()).size(), model.labels.size());
    }

    void aCancelledCallLeavesTheEngineRunning() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {Device::Cpu});
        const pid_t engine = engineOf(::getpid());
        QVERIFY(engine > 0);
        std::stop_source stop;
        const Progress cancelling(stop.get_token(), [&](const Progress::Step& step) {
            if (step.done > 0) {
                stop.request_stop();
            }
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, explain(model, noisyInput(), endless(), cancelling));
        QCOMPARE(explain(model, noisyInput(), {}).logits.size(), model.labels.size());
        QCOMPARE(engineOf(::getpid()), engine);
    }

    /// A suspended engine stands for one in an operator that never returns. The input is more than a socket
    /// holds.
    void anEngineThatDoesNotStopIsReplacedUnderTheOtherCalls() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {Device::Cpu});
        const std::vector<double> expected = predict(model, noisyInput());
        const pid_t stuck = engineOf(::getpid());
        QVERIFY(stuck > 0);
        signalEngine(SIGSTOP);
        std::stop_source stop;
        auto cancelled = std::async(std::launch::async, [&] {
            return predict(model, noisyInput(512), Progress(stop.get_token(), {}));
        });
        auto other = std::async(std::launch::async, [&] { return predict(model, noisyInput()); });
        QCOMPARE(cancelled.wait_for(std::chrono::milliseconds(500)), std::future_status::timeout);
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, cancelled.get());
        QCOMPARE(other.get(), expected);
        QVERIFY(!isAlive(stuck));
    }

    void weightsThatChangedAreNotLoadedUnderTheOldName() {
        const Scratch scratch;
        std::filesystem::copy(sample("shapes"), scratch / "model");
        const SaliencyModel model = loadSaliencyModel(scratch / "model", {Device::Cpu});
        const std::vector<double> expected = predict(model, noisyInput());
        scratch.write("model/model.safetensors", "rewritten");
        QCOMPARE(predict(model, noisyInput()), expected);
        stopEngine();
        VERIFY_FAILS(predict(model, noisyInput()),
                     "model.safetensors: it has changed since the model was loaded");
    }

    void callsFromManyThreadsGetTheirOwnAnswers() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {Device::Cpu});
        std::vector<std::future<Explanation>> calls;
        for (std::size_t call = 0; call < 24; ++call) {
            calls.push_back(std::async(std::launch::async, [&model, call] {
                return explain(model, noisyInput(), {.target = std::to_string(call % model.labels.size())});
            }));
        }
        for (std::size_t call = 0; call < calls.size(); ++call) {
            QCOMPARE(calls[call].get().target.label, model.labels[call % model.labels.size()]);
        }
    }
};

LOUPE_TEST(EngineProcessTest);
#include "engine_process_test.moc"
