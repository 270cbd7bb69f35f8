#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace loupe;
using namespace loupe::test;

class ExplainTest : public QObject {
    Q_OBJECT

private slots:
    void theSampleLooksAtTheShapeThatItIsAskedAbout() {
        const SaliencyModel model = loadSaliencyModel(sample("shapes"), {});
        const FloatArray input = readSaliencyInput(sample("shapes.png"), model.recipe).input.values;
        const auto peakColumn = [&](const char* target) {
            const Heat heat = explain(model, input, {.target = target}).heat;
            return (std::ranges::max_element(heat.values) - heat.values.begin()) % heat.size.width /
                   double(heat.size.width);
        };
        QVERIFY(peakColumn("star") < 0.5);
        QVERIFY(peakColumn("ring") > 0.5);
    }

    void oneLogitSeparatesTwoClasses() {
        const SaliencyModel model = loadSaliencyModel(fixture("resnets/single_logit.pth"), {});
        const FloatArray input = arraysIn(fixture("resnets/basic.pth.expected")).at("input");
        const Explanation yes = explain(model, input, {.method = "gradient", .target = "1"});
        Explanation no = explain(model, input, {.method = "gradient", .target = "0"});
        VERIFY_BELOW(std::abs(yes.target.probability - 1 / (1 + std::exp(-yes.logits.at(0)))), 1e-6);
        std::ranges::transform(no.raw.values, no.raw.values.begin(), std::negate());
        QCOMPARE(no.raw.values, yes.raw.values);
    }

    void wrongOptionsSayWhatThereIs() {
        const SaliencyModel model = loadSaliencyModel(fixture("resnets/basic.pth"), {});
        const FloatArray input = arraysIn(fixture("resnets/basic.pth.expected")).at("input");
        VERIFY_FAILS(explain(model, input, {.layer = "layr4"}), "Did you mean \"layer4\"");
        VERIFY_FAILS(explain(model, input, {.layer = "fc"}), "no rows and columns");
        VERIFY_FAILS(explain(model, input, {.method = "cam"}), "grad-cam");
    }

    void cancellingStopsTheWork() {
        const SaliencyModel model = loadSaliencyModel(fixture("resnets/basic.pth"), {});
        const FloatArray input = arraysIn(fixture("resnets/basic.pth.expected")).at("input");
        std::stop_source stop;
        const Progress progress(stop.get_token(), [&](const Progress::Step&) { stop.request_stop(); });
        QVERIFY_THROWS_EXCEPTION(Cancelled, explain(model, input, {}, progress));
    }

    void aRelativeMapMayBeAllNegative() {
        const Heat heat = heatOf({{1, 1, 1, 2}, {-4, -3}}, HeatKind::Relative);
        QCOMPARE(heat.values, std::vector<float>({-4, -3}));
        QVERIFY(heat.bottom == -4 && heat.top == -3 && !heat.isBlank());
    }

    void aGradientIsDrawnAsItsLargestMagnitudeOverChannels() {
        QCOMPARE(heatOf({{1, 3, 1, 2}, {1, 0, -4, 2, 3, -0.5F}}, HeatKind::Pixels).values,
                 std::vector<float>({4, 2}));
    }
};

LOUPE_TEST(ExplainTest);
#include "explain_test.moc"
