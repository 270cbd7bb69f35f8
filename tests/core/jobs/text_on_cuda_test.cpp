#include "core/generation/text_model.h"
#include "core/saliency/saliency_model.h"
#include "core/tagging/tagger.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

constexpr double kTolerance = 2e-3;

/// Of two lengths, so that one is padded.
std::vector<Prompt> promptsOf(const TextModel& model) {
    return model.promptsFor(
        {{.text = "the cat sat", .line = 1}, {.text = "we went to paris in may", .line = 2}}, std::nullopt);
}

/// Each token's id and log-probability.
std::vector<float> figuresOfWriting(const TextModel& model, const GenerationOptions& options) {
    std::vector<float> figures;
    for (const Generated& answer : model.generate(promptsOf(model), options)) {
        for (const GeneratedToken& token : answer.tokens) {
            figures.push_back(static_cast<float>(token.id));
            figures.push_back(token.logProbability);
        }
    }
    return figures;
}

std::vector<float> lossesOf(const TextModel& model, const std::vector<TokenId>& ids) {
    const LossRow row{.ids = ids, .kept = std::vector<std::uint8_t>(ids.size(), 1), .targets = ids};
    return model.losses({row}).front();
}

void addModels(std::initializer_list<const char*> names) {
    QTest::addColumn<int>("unused");
    for (const char* name : names) {
        QTest::newRow(name) << 0;
    }
}

} // namespace

/// The CPU's figures are the reference here, since other tests hold them to transformers'.
class TextOnCudaTest : public QObject {
    Q_OBJECT

private slots:
    /// It must not start CUDA, so that a text model is the first to.
    void init() {
        if (!loadSaliencyModel(sample("shapes"), {.device = Device::Cpu}).isCudaAvailable) {
            QSKIP("there is no GPU");
        }
    }

    void writesAsTheCpu_data() {
        addModels({"language/gpt2", "language/t5", "text_models/bart", "text_models/gemma2",
                   "text_models/gemma3", "text_models/llama", "text_models/mistral", "text_models/qwen3"});
    }

    void writesAsTheCpu() {
        const TextModelSource source{fixture(QTest::currentDataTag())};
        const TextModel cuda(source, Device::Cuda);
        const TextModel cpu(source, Device::Cpu);
        for (const GenerationOptions& options : {GenerationOptions{.maxTokens = 6, .beams = 1},
                                                 {.maxTokens = 6, .beams = 3},
                                                 {.maxTokens = 6, .usesCache = false}}) {
            const std::vector<float> expected = figuresOfWriting(cpu, options);
            const std::vector<float> actual = figuresOfWriting(cuda, options);
            QCOMPARE(actual.size(), expected.size());
            for (std::size_t place = 0; place < actual.size(); ++place) {
                VERIFY_BELOW(std::abs(actual[place] - expected[place]), kTolerance);
            }
        }
    }

    void explainsAsTheCpu_data() {
        addModels({"language/t5", "text_models/bert-classes", "text_models/distilbert-classes",
                   "text_models/llama", "text_models/xlmr-classes"});
    }

    void explainsAsTheCpu() {
        const TextModelSource source{fixture(QTest::currentDataTag())};
        const TextModel cuda(source, Device::Cuda);
        const TextModel cpu(source, Device::Cpu);
        const Decision decision{.prompt = promptsOf(cpu).back()};
        for (const TokenMethod method :
             {TokenMethod::IntegratedGradients, TokenMethod::InputTimesGradient, TokenMethod::Occlusion}) {
            const TokenMethodOptions options{.method = method, .steps = 4};
            VERIFY_BELOW(relativeError(cuda.attribute(decision, options).attributions,
                                       cpu.attribute(decision, options).attributions),
                         kTolerance);
        }
        VERIFY_BELOW(relativeError(cuda.attention(decision, {}).values, cpu.attention(decision, {}).values),
                     kTolerance);
    }

    void anAdaptedModelHasTheCpusLosses() {
        const TextModelSource source{fixture("text_models/llama"), fixture("text_models/llama-lora")};
        const TextModel cuda(source, Device::Cuda);
        const TextModel cpu(source, Device::Cpu);
        const std::vector<TokenId> ids = Decision{.prompt = promptsOf(cpu).back()}.tokens();
        VERIFY_BELOW(relativeError(lossesOf(cuda, ids), lossesOf(cpu, ids)), kTolerance);
    }

    void tagsAsTheCpu_data() { addModels({"language/bert-crf", "text_models/roberta-tags", "tagging/lac"}); }

    void tagsAsTheCpu() {
        const auto emissionsOn = [](Device device) {
            const std::vector<std::string_view> lines{"the cat sat", "今天 we went to paris"};
            Assumptions assumptions;
            const Tagger tagger = openTagger({fixture(QTest::currentDataTag())}, device);
            return runTagger(tagger, lines, false, assumptions).emissions;
        };
        VERIFY_BELOW(relativeError(emissionsOn(Device::Cuda), emissionsOn(Device::Cpu)), kTolerance);
    }
};

LOUPE_TEST(TextOnCudaTest);
#include "text_on_cuda_test.moc"
