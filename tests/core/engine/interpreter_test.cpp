#include "core/engine/graph/interpreter.h"
#include "tests/support/testing.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

namespace loupe::test {

class InterpreterTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aNormBeforeTokensPassesItsGradientOnInPlace() {
        Graph graph;
        const Slot pixels = graph.addInput(kPixels);
        const c10::IValue none;
        graph.nodes.push_back(makeNode(
            graph, "aten::batch_norm",
            {pixels, none, none, at::zeros({4}), at::full({4}, 3.0), false, 0.0, 1.0, false}, "norm"));
        graph.outputs = {{kLogits, graph.nodes.back().results.front()}};

        const at::Tensor input = at::zeros({1, 4, 3, 3}).requires_grad_();
        const at::Tensor weights = at::arange(36.0).view({1, 9, 4});
        interpret(graph, input).front().flatten(2).transpose(1, 2).mul(weights).sum().backward();
        // The norm divides by the root of 3 + 1.
        QVERIFY(input.grad().allclose(weights.transpose(1, 2).reshape({1, 4, 3, 3}).div(2)));
    }
};

LOUPE_TEST(InterpreterTest);

} // namespace loupe::test

#include "interpreter_test.moc"
