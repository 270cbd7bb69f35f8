#include "tests/app/program.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <QImage>

using namespace loupe;
using namespace loupe::test;

class OperationsTest : public QObject {
    Q_OBJECT

private slots:
    void diffHasTheFixedFieldsAndExitStatus() {
        const Scratch scratch;
        const Path a =
            writeArrays(scratch, "a", {{"w", {{2}, {3, 4}}}, {"s", noise({1})}, {"old", noise({1})}});
        const Path b =
            writeArrays(scratch, "b",
                        {{"module.w", {{2}, {0, 4}}}, {"module.s", noise({2})}, {"module.new", noise({1})}});
        const Outcome outcome = runProgram({"diff", a, b, "--json"});
        const Json diff = outcome.json();
        QCOMPARE(outcome.status, 1);
        QCOMPARE(Json({diff["equal"], diff["only_in_a"], diff["only_in_b"], diff["mismatched"]}),
                 Json({false, {"old"}, {"module.new"}, {"s"}}));
        QCOMPARE(diff["prefixes"], Json({{"a", ""}, {"b", "module."}}));
        const Json& changed = diff["changed"][0];
        QCOMPARE(Json({changed["name"], changed["max_abs"], changed["relative_l2"], changed["cosine"]}),
                 Json({"w", 3, 0.6, 0.8}));
        QCOMPARE(runProgram({"diff", a, a}).status, 0);
        VERIFY_REFUSED(runProgram({"diff", a, b, "--tolerance", "-1"}), "--tolerance");
    }

    void bareWeightsStillRunAndAverageToThemselves() {
        const Scratch scratch;
        const Path weights = scratch / "w.safetensors";
        QCOMPARE(runProgram({"convert", fixture("resnets/wrapped.pth"), "-o", weights, "--weights-only",
                             "--strip-prefix", "module._orig_mod.", "--dtype", "FP32"})
                     .status,
                 0);
        QVERIFY(arraysIn(weights).contains("conv1.weight"));
        QCOMPARE(runProgram({"average", weights, fixture("resnets/wrapped.pth"), "--weights", "1,3", "-o",
                             scratch / "mean.pt", "--json"})
                     .json()["format"],
                 "torch-zip");
        QCOMPARE(runProgram({"diff", weights, scratch / "mean.pt", "--tolerance", "0"}).status, 0);
        QCOMPARE(runProgram({"saliency", scratch / "mean.pt", sample("cat.png")}).status, 0);
        VERIFY_REFUSED(runProgram({"convert", weights, "-o", scratch / "a.pt", "--dtype", "int8"}),
                       "not a floating-point type");
        VERIFY_REFUSED(runProgram({"average", weights, weights, "-o", weights}), "one of the inputs");
    }

    void extractWritesEachFormat() {
        const Scratch scratch;
        const Path source = writeArrays(scratch, "a", {{"net.w", {{2, 1, 2}, {-1, 1, NAN, 0}}}});
        for (const auto* output : {"w.npy", "w.csv", "w.png"}) {
            QCOMPARE(runProgram({"extract", source, "w", "-o", scratch / output}).status, 0);
        }
        QCOMPARE(arraysIn(scratch / "w.npy").at("").shape, Shape({2, 1, 2}));
        QCOMPARE(qt(contentOf(scratch / "w.csv")), "-1,1\nnan,0\n");
        const QImage picture(qt(scratch / "w.png"));
        QVERIFY(qBlue(picture.pixel(0, 0)) > qRed(picture.pixel(0, 0)) &&
                qRed(picture.pixel(127, 0)) > qBlue(picture.pixel(127, 0)));
        QCOMPARE(picture.pixelColor(0, 127).name(), "#ff2bd6");
        VERIFY_REFUSED(runProgram({"extract", source, "net.v", "-o", scratch / "v.npy"}),
                       "Did you mean \"net.w\"");
        VERIFY_REFUSED(runProgram({"extract", source, "w", "-o", scratch / "v.png", "--slice", "2,:,:"}),
                       "not a plane");
    }
};

LOUPE_TEST(OperationsTest);
#include "operations_test.moc"
