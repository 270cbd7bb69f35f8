#include "core/base/json.h"
#include "core/network/network.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/onnx_outline.h"
#include "core/network/onnx/shape_inference.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

OnnxGraph sortedGraph(const Path& name) {
    OnnxGraph graph = readOnnxModel(fixture(name)).graph;
    sortOnnxNodes(graph);
    return graph;
}

Network onnxNetwork(const Path& name, const Shape& input = {}) {
    return networkOf(outlineOfOnnx(sortedGraph(name), input));
}

} // namespace

class OnnxOutlineTest : public QObject {
    Q_OBJECT

private slots:
    void shapesAreThoseOfOnnxRuntime() {
        const Json expected = readJsonFile(fixture("networks/onnx-shapes.json"));
        QStringList faults;
        for (const auto& [file, shapes] : expected.items()) {
            OnnxGraph graph = sortedGraph(file);
            graph.described.clear();
            OnnxShapes inferred = inferOnnxShapes(graph, onnxInputShapes(graph, {}), {});
            for (const auto& [name, shape] : shapes.items()) {
                if (inferred.values[name].shape != shape.get<Shape>()) {
                    faults << qt(file) + ' ' + qt(name);
                }
            }
        }
        QVERIFY(expected.size() > 10);
        QCOMPARE(faults.mid(0, 20).join(", "), "");
    }

    void arithmeticOnShapesIsHidden() {
        const OnnxGraph graph = sortedGraph("onnx/vit-14.onnx");
        const Outline outline = outlineOfOnnx(graph, {});
        for (const char* op : {"Shape", "Constant"}) {
            QVERIFY(std::ranges::count(graph.nodes, op, &OnnxNode::type) > 0);
            QCOMPARE(std::ranges::count(outline.nodes, op, &Outline::Node::op), 0);
        }
        QCOMPARE(std::ranges::count(outline.nodes, "MatMul", &Outline::Node::op),
                 std::ranges::count(graph.nodes, "MatMul", &OnnxNode::type));
    }

    void anUnknownOperatorHasTheShapeThatIsStated() {
        const Network network = onnxNetwork("networks/own-operator.onnx", {5, 4});
        QCOMPARE(network.outline.nodes.at(0).op, "com.example.Widen");
        QCOMPARE(*network.outline.shapeOf(network.outline.nodes[0].outputs[0]), Shape({5, 6}));
        QCOMPARE(*network.outline.shapeOf(network.outline.outputs[0].slot), Shape({5, 2}));
        QCOMPARE(network.batch, 5);
        QVERIFY(network.counts() == Counts({12, 6L * 2}));
    }

    void withoutItNothingIsMadeUp() {
        const Network network = onnxNetwork("networks/own-operator-unstated.onnx");
        QVERIFY(network.outline.shapeOf(network.outline.outputs[0].slot) == nullptr);
        QVERIFY(!network.counts().hasAllMacs);
        QVERIFY(!onnxNetwork("networks/misfit.onnx").counts().hasAllMacs);
    }

    void aWeightSetsTheSizeThatAnInputLeavesOpen() {
        OnnxGraph graph = sortedGraph("networks/misfit.onnx"); // whose weight is 6 × 2
        graph.inputs.at(0).shape = {0, 0};
        QVERIFY(onnxInputShapes(graph, {}).at(0) == Shape({1, 6}));
        QCOMPARE(networkOf(outlineOfOnnx(graph, {})).counts().macs, 6 * 2);
    }

    void nodesMayComeInAnyOrder() {
        const Outline outline = onnxNetwork("networks/unsorted.onnx").outline;
        QCOMPARE(outline.nodes.at(0).op, "Neg");
        QCOMPARE(outline.nodes.at(1).inputs, outline.nodes[0].outputs);
    }

    void aBrokenGraphNamesItsNode() {
        VERIFY_FAILS(sortedGraph("networks/cycle.onnx"), "cycle: the node \"to_a\"");
        VERIFY_FAILS(sortedGraph("networks/dangling.onnx"), "the node \"to_y\" reads \"lost\"");
        VERIFY_FAILS(onnxNetwork("networks/own-operator.onnx", {1, 5}), "has the shape [any, 4]");
    }
};

LOUPE_TEST(OnnxOutlineTest);
#include "onnx_outline_test.moc"
