#include "core/saliency/preprocess.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

SaliencyModel pickled(const std::string& name, const Overrides& overrides = {}) {
    return loadSaliencyModel(
        fixture("pickled/" + name),
        {.device = Device::Cpu, .overrides = overrides, .mayRunScript = name.starts_with("side")});
}

} // namespace

class PickledTest : public QObject {
    Q_OBJECT

private slots:
    void standardModulesRunAsInPyTorch_data() {
        QTest::addColumn<QString>("expected");
        QTest::newRow("many-layers.pt") << "many-layers";
        QTest::newRow("residual.pt") << "residual";
        QTest::newRow("residual-in-checkpoint.pt") << "residual";
    }
    void standardModulesRunAsInPyTorch() {
        QFETCH(const QString, expected);
        const auto arrays = arraysIn(fixture("pickled/" + expected.toStdString() + ".expected"));
        const Explanation result =
            explain(pickled(QTest::currentDataTag()), arrays.at("input"), {.method = "gradient"});
        VERIFY_BELOW(relativeError(result.logits, arrays.at("logits").values), 1e-5);
        VERIFY_BELOW(relativeError(result.raw.values, arrays.at("gradient").values), 1e-4);
    }

    void layersAreNamedAsInTheStateDict() {
        const FloatArray input = arraysIn(fixture("pickled/residual.expected")).at("input");
        QCOMPARE(qt(explain(pickled("residual.pt"), input, {}).layer), "1");
        QVERIFY((explain(pickled("residual.pt"), input, {.layer = "1.1.downsample.0"}).raw.shape ==
                 Shape{1, 1, 9, 11}));
    }

    void aPerceptronIsFedAFlattenedPicture() {
        const auto arrays = arraysIn(fixture("pickled/perceptron.expected"));
        const SaliencyModel model = pickled("perceptron.pt");
        QVERIFY((model.recipe.crop == PixelSize{6, 6}));
        const FloatArray picture{{1, 3, 6, 6}, arrays.at("input").values};
        const FloatArray map = model.recipe.layout.toOwn(explain(model, picture, {.method = "gradient"}).raw);
        QVERIFY((map.shape == Shape{1, 108}));
        VERIFY_BELOW(relativeError(map.values, arrays.at("gradient").values), 1e-5);

        const SaliencyModel byPixel = pickled("perceptron.pt", {{"flatten", "by-pixel"}});
        const FloatArray same = byPixel.recipe.layout.toPicture(picture.values, picture.shape);
        QCOMPARE(same.values[36], picture.values[1]); // the first pixel's green
        VERIFY_BELOW(
            relativeError(explain(byPixel, same, {.method = "gradient"}).logits, arrays.at("logits").values),
            1e-5);
    }

    void theSizeFollowsFromTheFirstLinearLayer() {
        QVERIFY((pickled("side-70.pt").recipe.crop == PixelSize{70, 70}));
        const SaliencyModel grey = pickled("flattens-itself.pt");
        QVERIFY((grey.recipe.crop == PixelSize{10, 10}));
        QCOMPARE(grey.classifier.channels, 1);
    }

    void aLengthThatIsNoSquareNeedsItsSides() {
        const Picture photo({40, 40});
        VERIFY_FAILS(preprocess(photo, pickled("oblong.pt").recipe),
                     "35 numbers, which no square picture has");
        const SaliencyModel model = pickled("oblong.pt", {{"crop", "5x7"}});
        const FloatArray input = preprocess(photo, model.recipe).values;
        QVERIFY((explain(model, input, {.method = "gradient"}).raw.shape == Shape{1, 1, 5, 7}));
    }

    void whatThePickleDoesNotTellIsRefused() {
        VERIFY_FAILS(pickled("refused-class.pt"), "its module \"1\" is a Softshrink");
        VERIFY_FAILS(pickled("refused-hook.pt"), "is a Linear with a hook");
        VERIFY_FAILS(pickled("refused-part.pt"), "unknown architecture");
    }
};

LOUPE_TEST(PickledTest);
#include "pickled_test.moc"
