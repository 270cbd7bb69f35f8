#include "core/engine/architectures/text/text_graphs.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/target.h"
#include "tests/support/testing.h"

namespace loupe::test {

namespace {

Graph tinyBert(ModelFolder::Use use = ModelFolder::Use::Running) {
    const Progress progress;
    ModelFolder folder({fixture("language/bert")}, Device::Cpu, progress, use);
    return writeForward(folder, *makeFamily(folder));
}

NamedValues bertInputs() {
    return paddedInputs({{2, 17, 23, 3}}, false, at::kCPU);
}

} // namespace

class TextGraphTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void inputsAreGivenByNameAndAccountedFor() {
        const Graph graph = tinyBert();
        NamedValues inputs = bertInputs();
        QCOMPARE(interpretNamed(graph, inputs).at(kLogits).size(1), 4);
        inputs["token_type_ids"] = inputs.at("ids");
        VERIFY_FAILS(interpretNamed(graph, inputs), "no input named \"token_type_ids\"");
        inputs.erase("ids_mask");
        VERIFY_FAILS(interpretNamed(graph, inputs), "input \"ids_mask\" was not given");
    }

    void ourOwnKernelKeepsTheLogitsAndTheLayers() {
        const Graph graph = tinyBert(ModelFolder::Use::Drawing);
        const Graph packed = tinyBert();
        QVERIFY(
            std::ranges::none_of(packed.nodes, [](const Node& node) { return node.calls("aten::linear"); }));
        QCOMPARE(findLayer(packed.layers, "layer.0.attention.self.query").name,
                 "bert.encoder.layer.0.attention.self.query");
        QVERIFY(interpretNamed(packed, bertInputs())
                    .at(kLogits)
                    .allclose(interpretNamed(graph, bertInputs()).at(kLogits), 1e-4, 1e-5));
    }

    /// The tap, the target and the passes are those of the vision models.
    void aTagsGradientAtTheEmbeddingsEqualsFiniteDifferences() {
        const Graph graph = tinyBert();
        const Target target{.index = 1, .step = 2};
        const Slot embeddings = findLayer(graph.layers, "bert.embeddings").output;
        const Graph tapped = withTap(graph, embeddings);
        const NamedValues inputs = bertInputs();
        std::map<Slot, at::Tensor> given{{graph.inputs[0].slot, inputs.at("ids")},
                                         {graph.inputs[1].slot, inputs.at("ids_mask")}};
        const std::vector<at::Tensor> outputs = interpretFrom(tapped, given);
        const at::Tensor logits = target.logitsIn(tapped, outputs);
        logits.backward(target.seedFor(logits, target.indexOn(at::kCPU)));
        const at::Tensor& value = outputs[tapped.placeOfOutput(kTap)];

        Graph rest = graph;
        std::erase_if(rest.nodes, [&](const Node& node) { return node.results.front() == embeddings; });
        const at::Tensor direction = value.grad().div(value.grad().norm());
        const auto scoreAt = [&](double distance) {
            given[embeddings] = value.detach().add(direction, distance);
            return target.scoresIn(target.logitsIn(rest, interpretFrom(rest, given))).item<double>();
        };
        constexpr double kStep = 1e-2;
        const double slope = (scoreAt(kStep) - scoreAt(-kStep)) / (2 * kStep);
        VERIFY_BELOW(std::abs((slope / value.grad().norm().item<double>()) - 1), 1e-2);
    }

    void aDecodersStateIsItsInputsAndOutputs() {
        const Progress progress;
        ModelFolder folder({fixture("language/t5")}, Device::Cpu, progress);
        const Decoder decoder = writeDecoder(folder, *makeFamily(folder));
        TokenRows rows{{5, 6, 7, 1}, {8, 1}};
        DecoderState state = decoder.begin(rows, {});
        const at::Tensor logits = decoder.advance(state, rows, {});
        const at::Tensor keys = state.at("layers/1/self/keys");
        QCOMPARE(state.size() + 2, decoder.step.inputs.size());

        selectRows(state, {1, 1, 0});
        QVERIFY(state.at("layers/1/self/keys")[2].equal(keys[0]));
        const at::Tensor next = decoder.advance(state, {{9}, {9}, {9}}, {});
        QCOMPARE(next.size(1), logits.size(1));
        QVERIFY(next[0].allclose(next[1]) && !next[0].allclose(next[2]));
        QCOMPARE(state.at("layers/1/self/keys").sizes().vec(), (Shape{3, 3, 2, 4}));
    }
};

LOUPE_TEST(TextGraphTest);

} // namespace loupe::test

#include "text_graph_test.moc"
