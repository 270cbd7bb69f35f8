#include "tests/app/program.h"

#include <QImage>
#include <QXmlStreamReader>

using namespace loupe;
using namespace loupe::test;

namespace {

std::string networkFile(const char* name) {
    return fixture("networks") / name;
}

/// Empty if it is not well formed.
QStringList textsInSvg(const Path& path) {
    QStringList texts;
    QXmlStreamReader svg(qt(contentOf(path)));
    while (!svg.atEnd()) {
        if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text") {
            texts << svg.readElementText();
        }
    }
    return svg.hasError() ? QStringList() : texts;
}

} // namespace

class ModelCommandTest : public QObject {
    Q_OBJECT

private slots:
    void printsATable() {
        const Outcome outcome = runProgram({"model", networkFile("residual.pt2")});
        VERIFY_CONTAINS(outcome.out.simplified(), "conv1 Conv 7×7, stride 2 1×4×16×16 588 150,528");
        VERIFY_CONTAINS(outcome.out.simplified(), "layer1 × 3 1×4×8×8");
    }

    void theCorpusCase() {
        REQUIRE_CORPUS();
        const Json result =
            runProgram({"model", corpus("cases/vision/small-classifier.onnx"), "--json"}).json();
        QVERIFY(result["parameters"] == 4617 && result["macs"] == 101'700);
        QCOMPARE(result["inputs"][0]["shape"].dump(), "[1,3,32,32]");
        QCOMPARE(result["outputs"][0]["shape"].dump(), "[1,5]");
    }

    void onnxAndPlainWeightsNeedNoEngine() {
        const Scratch scratch;
        std::filesystem::copy_file(TENSORLOUPE_PROGRAM, scratch / "tensorloupe");
        for (const char* file : {"own-operator.onnx", "residual.onnx", "tokens.pth"}) {
            const Outcome outcome = runCommand(
                {scratch / "tensorloupe", "model", networkFile(file), "--json", "-o", scratch / "out.svg"});
            QVERIFY2(outcome.status == 0 && outcome.json()["parameters"] > 0, qPrintable(outcome.err));
        }
    }

    void drawsInThreeFormats() {
        const Scratch scratch;
        for (const char* name : {"a.svg", "a.PDF", "a.png"}) {
            QCOMPARE(
                runProgram({"model", networkFile("residual.onnx"), "--colour", "macs", "-o", scratch / name})
                    .status,
                0);
        }
        const QStringList texts = textsInSvg(scratch / "a.svg");
        QVERIFY(texts.contains("Conv 7×7, stride 2") && texts.contains("1×4×16×16") &&
                texts.contains("Multiply-adds"));
        QVERIFY(contentOf(scratch / "a.PDF").starts_with("%PDF") &&
                contentOf(scratch / "a.PDF").find("/FontFile") != std::string::npos);
        QVERIFY(QImage(qt(scratch / "a.png")).height() > 1000);
    }

    void aNameStaysTextInTheDrawing() {
        const Scratch scratch;
        const QByteArray renamed = QByteArray::fromStdString(contentOf(networkFile("residual.onnx")))
                                       .replace("/layer2/", "/<b>&\x01\"/");
        runProgram({"model", scratch.write("odd.onnx", renamed.toStdString()), "--depth", "0", "-o",
                    scratch / "odd.svg"});
        QVERIFY(textsInSvg(scratch / "odd.svg").contains("<b>&\\x01\""));
    }

    void aDifferenceSetsTheStatusOnlyWithCheck() {
        const std::vector<std::string> changed{"model", networkFile("residual.pth"), "--against",
                                               networkFile("scaled.onnx")};
        const Outcome outcome = runProgram(changed);
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.out, "The first layer that differs is \"layer1.1.bn2\"");
        VERIFY_CONTAINS(outcome.out, "It may begin in \"layer1.1.conv2\"");
        QCOMPARE(runProgram({changed[0], changed[1], changed[2], changed[3], "--check"}).status, 1);
        QCOMPARE(
            runProgram({changed[0], changed[1], changed[2], networkFile("residual.onnx"), "--check"}).status,
            0);
    }

    void checkRunsTheModelWithoutAnInput() {
        QCOMPARE(runProgram({"model", networkFile("nan.pth"), "--check"}).status, 1);
        QCOMPARE(runProgram({"model", networkFile("residual.onnx"), "--check"}).status, 0);
    }

    /// Its layer4 was given a stride of 1 before it was pickled.
    void aPickledModuleIsDrawnWithItsOwnStrides() {
        const Json result = runProgram({"model", fixture("user_models/changed.pt"), "--json"}).json();
        std::map<std::string, Json> sides;
        for (const Json& node : result["nodes"]) {
            sides[node["layer"]] = node["shape"].back();
        }
        QCOMPARE(sides.at("layer4.0.conv1"), sides.at("layer3.0.conv2"));
    }

    void badInputIsRefused() {
        const Scratch scratch;
        const std::string model = networkFile("residual.onnx");
        VERIFY_REFUSED(runProgram({"model", networkFile("cycle.onnx")}),
                       "cycle.onnx: its graph has a cycle: the node \"to_a\"");
        VERIFY_REFUSED(runProgram({"model", networkFile("dangling.onnx")}),
                       "the node \"to_y\" reads \"lost\"");
        VERIFY_REFUSED(runProgram({"model", model, "-o", scratch / "a.jpg"}), ".svg, .pdf or .png");
        VERIFY_REFUSED(runProgram({"model", model, "--open", "layer9"}), "no module named \"layer9\"");
        VERIFY_REFUSED(runProgram({"model", model, "--input-shape", "big"}), "is no shape");
        VERIFY_REFUSED(runProgram({"model", model, "--colour", "difference"}), "--against");
        VERIFY_REFUSED(runProgram({"model", model, "--against", networkFile("own-operator.onnx")}),
                       "com.example.Widen");
        const Path picture = scratch.write("cat.png", contentOf(sample("cat.png")));
        QCOMPARE(runProgram({"model", model, picture, "-o", picture}).status, 2);
        QCOMPARE(contentOf(picture), contentOf(sample("cat.png")));
    }
};

LOUPE_TEST(ModelCommandTest);
#include "model_test.moc"
