#include "core/checkpoint/convert.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

Path lookalike(const char* name) {
    return fixture("lookalikes") / name;
}

SaliencyModel lookalikeModel(const char* name) {
    return loadSaliencyModel(lookalike(name), {.device = Device::Cpu});
}

} // namespace

/// Files that look like a usual kind, and mean something else.
class LookalikesTest : public QObject {
    Q_OBJECT

private slots:
    void aSegmentersProbabilitiesAreNotTakenForLogits() {
        const auto expected = arraysIn(lookalike("segmenters.expected"));
        const FloatArray& input = expected.at("input");
        const auto scoreInCorner = [&](const SaliencyModel& model) {
            const SaliencyOptions options{
                .method = "gradient", .target = "1", .region = PixelRect{0, 0, {8, 8}}};
            return std::vector{static_cast<float>(explain(model, input, options).score)};
        };
        for (const char* name : {"masks.pt2", "masks.onnx"}) {
            const SaliencyModel model = lookalikeModel(name);
            const std::vector<double> shares = predict(model, input);
            VERIFY_BELOW(relativeError({shares.begin(), shares.end()}, expected.at("shares").values), 1e-3);
            VERIFY_BELOW(relativeError(scoreInCorner(model), expected.at("masks-score").values), 1e-4);
        }
        VERIFY_BELOW(
            relativeError(scoreInCorner(lookalikeModel("classes.pt2")), expected.at("classes-score").values),
            1e-4);
    }

    void classesThatCountFromOneLeaveZeroToTheBackground() {
        QCOMPARE(lookalikeModel("background.pth").labels, (Labels{"class 0", "cat", "dog"}));
    }

    void aResizeAfterACropIsRefused() {
        VERIFY_FAILS(lookalikeModel("crop-then-resize.pth"), "resizes after it crops");
    }

    void headsOfOtherClassesAreNotAveraged() {
        const Scratch scratch;
        VERIFY_FAILS(
            averageCheckpoints({openCheckpoint(lookalike("pets.pt")), openCheckpoint(lookalike("wild.pt"))},
                               {}, scratch / "mean.pt"),
            "its classes are not the first checkpoint's");
    }
};

LOUPE_TEST(LookalikesTest);
#include "lookalikes_test.moc"
