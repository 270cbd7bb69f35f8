#include "core/engine/attribution/explain.h"
#include "core/engine/attribution/patch_runner.h"
#include "core/engine/attribution/vision_model.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/kernels/intra_op.h"
#include "core/engine/kernels/winograd.h"
#include "tests/support/tiny_models.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/randn.h>

#include <QObject>

#include <random>

namespace loupe::test {

namespace {

double errorOfTensor(const at::Tensor& actual, const at::Tensor& expected) {
    return relativeError(toFloatArray(actual).values, toFloatArray(expected).values);
}

/// The scores, and a gradient that weighs every one of them differently.
std::pair<at::Tensor, at::Tensor> scoresAndGradient(const Graph& graph, const at::Tensor& input) {
    const at::Tensor leaf = input.detach().requires_grad_();
    const at::Tensor scores = interpret(graph, leaf).front();
    scores.mul(at::randn(scores.sizes(), at::detail::createCPUGenerator(1))).sum().backward();
    return {scores.detach(), leaf.grad()};
}

/// Two convolutions of random geometry, with a shortcut around the second, and a pooling.
Graph randomNetwork(std::mt19937& random, const at::Generator& numbers, const at::Tensor& input) {
    const auto upTo = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
    Graph graph;
    const auto add = [&](const char* op, std::vector<Argument> arguments) {
        return graph.nodes.emplace_back(makeNode(graph, op, std::move(arguments), op)).results.front();
    };
    const std::int64_t width = upTo(70);
    const Slot first =
        add("aten::relu", {add("aten::conv2d", {graph.addInput(kPixels),
                                                at::randn({width, input.size(1), upTo(4), upTo(4)}, numbers),
                                                at::randn({width}, numbers), Shape{upTo(3), upTo(2)},
                                                Shape{upTo(3) - 1, upTo(2) - 1}, Shape{upTo(2), upTo(2)}})});
    const std::int64_t groups = random() % 3 == 0 ? width : 1;
    const Slot second = add("aten::conv2d", {first, at::randn({width, width / groups, 3, 3}, numbers),
                                             c10::IValue(), Shape{1, 1}, Shape{1, 1}, Shape{1, 1}, groups});
    const Slot sum = add("aten::relu", {add("aten::add.Tensor", {second, first})});
    const Slot scores =
        add("aten::flatten.using_ints", {add(random() % 2 == 0 ? "aten::max_pool2d" : "aten::avg_pool2d",
                                             {sum, Shape{3, 3}, Shape{2, 2}, Shape{1, 1}}),
                                         1});
    graph.outputs = {{kLogits, scores}};
    graph.shapes[graph.input()] = input.sizes().vec();
    interpret(graph, input, {}, [&](const Node&, Slot slot, const at::Tensor& value) {
        graph.shapes[slot] = value.sizes().vec();
    });
    return graph;
}

/// The largest error of the passes, one after another, and of the patches.
double errorOfPasses(const Graph& plain, const at::Tensor& input, std::mt19937& random) {
    const Graph folded = withFoldedNorms(plain);
    const Graph packed = withChannelsLast(withFusedLayers(withClassTokenAlone(folded)));
    const auto [scores, gradient] = scoresAndGradient(plain, input);
    double worst = 0;
    for (const Graph& variant : {folded, withClassTokenAlone(plain), withChannelsLast(folded), packed}) {
        const auto [ownScores, ownGradient] = scoresAndGradient(variant, input);
        worst = std::max({worst, errorOfTensor(ownScores, scores), errorOfTensor(ownGradient, gradient)});
    }
    const PatchRunner patches(packed, input.narrow(0, 0, 1), {});
    for (const Cell corner : {Cell{0, 0}, Cell{input.size(2) - 3, input.size(3) - 2},
                              Cell{static_cast<std::int64_t>(random() % (input.size(2) - 3)), 5}}) {
        const at::Tensor covered = input.narrow(0, 0, 1).clone();
        covered.narrow(2, corner.row, 3).narrow(3, corner.column, 2).zero_();
        worst = std::max(worst, errorOfTensor(patches.scoresWithout({{corner, {3, 2}}}),
                                              interpret(plain, covered).front()));
    }
    return worst;
}

} // namespace

class SpeedPassesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theKernelEqualsAPlainProduct() {
        std::mt19937 random(1);
        const at::Generator numbers = at::detail::createCPUGenerator(1);
        for (int round = 0; round < 40; ++round) {
            const auto upTo = [&](std::int64_t most) {
                return 1 + static_cast<std::int64_t>(random() % most);
            };
            const std::int64_t parts = upTo(4);
            const at::Tensor weights = at::randn({parts * upTo(200), upTo(140)}, numbers);
            const auto registers =
                round % 2 == 0 ? PackedMatrix::Registers::Narrow : PackedMatrix::Registers::Wide;
            const PackedMatrix packed(weights.const_data_ptr<float>(), weights.size(0), weights.size(1),
                                      weights.size(1), 1, parts, registers);
            for (const auto& [matrix, plain] :
                 {std::pair(packed, weights), std::pair(packed.transposed(), weights.t())}) {
                const at::Tensor rows = at::randn({upTo(20), plain.size(0)}, numbers);
                std::vector<const float*> sources;
                for (std::int64_t at = 0; at < rows.numel(); at += rows.size(1) / matrix.parts()) {
                    sources.push_back(rows.const_data_ptr<float>() + at);
                }
                const float* product = matrix.multiply(sources);
                const at::Tensor padded = toTensor(
                    {{rows.size(0), matrix.pitch()}, {product, product + (rows.size(0) * matrix.pitch())}});
                VERIFY_BELOW(errorOfTensor(padded.narrow(1, 0, matrix.width()), rows.matmul(plain)), 1e-5);
            }
        }
    }

    void randomConvolutionsEqualThePlainInterpreter() {
        std::mt19937 random(2);
        const at::Generator numbers = at::detail::createCPUGenerator(2);
        for (int round = 0; round < 40; ++round) {
            const at::Tensor input = at::randn({3, 1 + (round % 5), 17, 14}, numbers);
            const Graph graph = randomNetwork(random, numbers, input);
            QVERIFY(PatchRunner::helps(withFusedLayers(graph)));
            VERIFY_BELOW(errorOfPasses(graph, input, random), 1e-4);
        }
    }

    void winogradsTilesOfEitherSizeEqualAPlainConvolution() {
        std::mt19937 random(5);
        const at::Generator numbers = at::detail::createCPUGenerator(5);
        const auto upTo = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
        for (int round = 0; round < 30; ++round) {
            const at::Tensor input = at::randn({upTo(3), upTo(70), upTo(30), upTo(30)}, numbers);
            const at::Tensor weights = at::randn({upTo(70), input.size(1), 3, 3}, numbers);
            const at::Tensor actual =
                Winograd(weights, round % 2 == 0 ? 1 : 10'000)
                    .convolve(input.permute({0, 2, 3, 1}).contiguous(), nullptr, nullptr, false);
            VERIFY_BELOW(errorOfTensor(actual.permute({0, 3, 1, 2}), at::conv2d(input, weights, {}, 1, 1)),
                         2e-5);
        }
    }

    void everyFamilyEqualsThePlainInterpreter() {
        std::mt19937 random(3);
        for (const auto& [path, overrides] : modelsOfEveryKind()) {
            const Classifier model =
                loadVisionModel(path, {.device = Device::Cpu, .overrides = overrides, .mayRunScript = true})
                    .classifier;
            const Shape shape = smallInputFor(model);
            const double error = errorOfPasses(*model.graphFor(shape),
                                               at::randn(shape, at::detail::createCPUGenerator(3)), random);
            QVERIFY2(error < 1e-4, qPrintable(qt(path) + QString(" %1").arg(error)));
        }
    }

    void aResNetKeepsNoNormAndNoLooseRelu() {
        const Graph graph = withFusedLayers(withFoldedNorms(
            *loadVisionModel(sample("shapes"), {.device = Device::Cpu}).classifier.graphFor({1, 3, 64, 64})));
        QVERIFY(std::ranges::none_of(graph.nodes, [](const Node& node) {
            return isInferenceNorm(node) || convolutionIn(node) || node.calls("aten::relu") ||
                   node.calls("aten::add");
        }));
    }

    void aKeptPassServesOnlyItsOwnInput() {
        const auto load = [] { return loadVisionModel(sample("shapes"), {.device = Device::Cpu}); };
        const VisionModel used = load();
        for (int round = 0; round < 6; ++round) {
            const FloatArray input =
                toFloatArray(at::randn({1, 3, 64, 64}, at::detail::createCPUGenerator(round / 3)));
            const SaliencyOptions options{.target = std::to_string(round % 3)};
            QCOMPARE(explain(used, input, options).raw.values, explain(load(), input, options).raw.values);
        }
    }

    void blocksCoverEveryIndexOnce() {
        std::mt19937 random(4);
        for (int round = 0; round < 200; ++round) {
            const auto count = static_cast<std::int64_t>(random() % 700);
            const auto unit = 1 + static_cast<std::int64_t>(random() % 7);
            const auto most = unit * (1 + static_cast<std::int64_t>(random() % 20));
            std::vector<int> visits(count);
            shareBlocks(count, unit, most, [&](std::int64_t first, std::int64_t end) {
                const bool isSound = first % unit == 0 && end - first <= most;
                std::for_each(visits.begin() + first, visits.begin() + end,
                              [&](int& seen) { seen += isSound ? 1 : 2; });
            });
            QCOMPARE(visits, std::vector(count, 1));
        }
    }

    void aTransformersLastBlockEndsOnOneToken() {
        const Classifier model =
            loadVisionModel(fixture("families/vit"), {Device::Cpu, {{"heads", "2"}}}).classifier;
        const Shape shape = smallInputFor(model);
        int onOneToken = 0;
        interpret(withClassTokenAlone(*model.graphFor(shape)), at::randn(shape), {},
                  [&](const Node& node, Slot, const at::Tensor& value) {
                      onOneToken +=
                          node.calls("aten::linear") && value.dim() == 3 && value.size(1) == 1 ? 1 : 0;
                  });
        QCOMPARE(onOneToken, 3); // attention's output, and the two of the MLP
    }
};

LOUPE_TEST(SpeedPassesTest);

} // namespace loupe::test

#include "speed_passes_test.moc"
