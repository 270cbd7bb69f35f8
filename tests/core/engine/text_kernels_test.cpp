#include "core/engine/architectures/text/text_graphs.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/staged_gradient.h"
#include "core/engine/kernels/stored_product.h"
#include "core/generation/token_evidence.h"
#include "tests/support/testing.h"

#include <ATen/ATen.h>

#include <random>

namespace loupe::test {

class TextKernelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void storedProductsEqualATensInEveryTypeAndRegister() {
        using enum StoredProduct::Registers;
        at::manual_seed(1);
        std::mt19937 random(1);
        const auto upTo = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
        for (int trial = 0; trial < 60; ++trial) {
            const at::Tensor input =
                at::randn({upTo(trial % 5 == 0 ? 140 : 9), upTo(trial % 3 == 0 ? 2500 : 70)});
            const at::Tensor bias = at::randn({upTo(40)});
            for (const auto& [type, scalar] : {std::pair{StoredType::Float32, at::kFloat},
                                               {StoredType::BFloat16, at::kBFloat16},
                                               {StoredType::Float16, at::kHalf}}) {
                const at::Tensor weights = at::randn({bias.size(0), input.size(1)}).to(scalar);
                const at::Tensor expected = at::linear(input, weights.to(at::kFloat), bias);
                for (const auto registers : {Widest, Narrow, Portable}) {
                    const at::Tensor out = at::empty_like(expected);
                    multiplyStored({input.const_data_ptr<float>(), weights.const_data_ptr(), type,
                                    bias.const_data_ptr<float>(), out.data_ptr<float>(), input.size(0),
                                    input.size(1), bias.size(0), registers},
                                   0, bias.size(0));
                    QVERIFY(out.allclose(expected, 1e-4, 1e-3));
                }
            }
        }
    }

    /// In BART the encoder's output crosses every later cut.
    void cuttingAGraphKeepsItsGradients() {
        const Progress progress;
        ModelFolder folder({fixture("text_models/bart")}, Device::Cpu, progress);
        TextNetwork network = writeTextNetwork(folder, *makeFamily(folder));
        const NamedValues tokens = paddedInputs({{5, 6, 7, 8}}, false, at::kCPU);
        std::map<Slot, at::Tensor> given;
        for (const auto& [name, slot] : network.body.inputs) {
            given[slot] = tokens.at(name.ends_with("mask") ? "ids_mask" : "ids");
        }
        std::vector<Slot> strengths;
        std::set<Slot> cuts;
        for (const TextLandmarks::Stack& stack : network.landmarks.stacks) {
            given[strengths.emplace_back(network.body.newSlot())] = at::ones({1, 4, 1});
            insertAfter(network.body, stack.words, "aten::mul.Tensor", {strengths.back()});
            cuts.insert(stack.blocks.begin(), stack.blocks.end());
        }
        const auto score = [](const at::Tensor& hidden) { return hidden[0][3][1]; };
        const std::vector<at::Tensor> whole = stagedGradients(network.body, given, strengths, {}, score, {});
        const std::vector<at::Tensor> staged =
            stagedGradients(network.body, given, strengths, cuts, score, {});
        QVERIFY(whole[0].norm().item<float>() > 0 && staged[0].allclose(whole[0]) &&
                staged[1].allclose(whole[1]));
    }

    /// The prompts are fed apart and in parts, and the cache then outgrows its room.
    void aLongPromptGivesTheLogitsOfOnePass() {
        for (const char* name : {"text_models/gemma2", "text_models/llama"}) {
            const Progress progress;
            ModelFolder folder({fixture(name)}, Device::Cpu, progress);
            const std::unique_ptr<Family> family = makeFamily(folder);
            const Graph forward = writeForward(folder, *family);
            const Decoder decoder = writeDecoder(folder, *family);
            TokenRows rows{{}, {9, 4}};
            std::generate_n(std::back_inserter(rows[0]), 600,
                            [random = std::mt19937(2)]() mutable { return random() % 300; });
            DecoderState state = decoder.begin(rows, {});
            decoder.advance(state, rows, {});
            at::Tensor logits;
            for (TokenId id = 0; id < 40; ++id) {
                logits = decoder.advance(state, {{id}, {id}}, {});
                rows[0].push_back(id);
                rows[1].push_back(id);
            }
            for (std::int64_t row = 0; row < 2; ++row) {
                const at::Tensor alone =
                    interpretNamed(forward, paddedInputs({rows[row]}, false, at::kCPU)).at(kLogits);
                QVERIFY(logits[row].allclose(alone[0][-1], 1e-3, 1e-4));
            }
        }
    }

    void aRankingMustBeatChanceInBothTests() {
        const std::vector<double> falling{1, 0.75, 0.5, 0.25, 0};
        const std::vector<double> rising(falling.rbegin(), falling.rend());
        TokenTrust trust{{0, 1, 2, 3, 4}, {{1, 0, 0, 0, 0}, {10, falling}}, {{0, 1, 1, 1, 1}, {10, rising}}};
        QCOMPARE(trust.verdict(), TokenTrust::Verdict::Passes);
        trust.insertion.byAttribution = rising;
        QCOMPARE(trust.verdict(), TokenTrust::Verdict::Mixed);
        trust.deletion.atRandom[0] = trust.deletion.atRandom[1] = trust.deletion.byAttribution;
        QCOMPARE(trust.verdict(), TokenTrust::Verdict::Fails);
        trust.counts = {0, 1};
        QCOMPARE(trust.verdict(), TokenTrust::Verdict::TooShort);
    }
};

LOUPE_TEST(TextKernelsTest);

} // namespace loupe::test

#include "text_kernels_test.moc"
