#include "core/base/json.h"
#include "core/checkpoint/state_dict.h"
#include "core/generation/text_model.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/walk.h"
#include "tests/support/hub/downloads.h"
#include "tests/support/testing.h"

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

std::vector<TokenId> idsOf(const Generated& result) {
    std::vector<TokenId> ids;
    std::ranges::transform(result.tokens, std::back_inserter(ids), &GeneratedToken::id);
    return ids;
}

std::vector<Generated> writtenBy(const TextModel& generator, const std::vector<std::string>& lines,
                                 const GenerationOptions& options) {
    std::vector<PromptText> texts;
    for (const std::string& line : lines) {
        texts.push_back({.text = line, .line = texts.size() + 1});
    }
    return generator.generate(generator.promptsFor(texts, options), options);
}

TextModel generatorAt(const Path& folder) {
    TextModel model({folder}, Device::Cpu);
    model.requireGeneration();
    return model;
}

Path changedModel(const Scratch& scratch, const Json& changes) {
    std::filesystem::copy(fixture("language/gpt2"), scratch / "model",
                          std::filesystem::copy_options::overwrite_existing |
                              std::filesystem::copy_options::recursive);
    Json config = readJsonFile(fixture("language/gpt2/config.json"));
    config.merge_patch(changes);
    return scratch.write("model/config.json", config.dump()).parent_path();
}

} // namespace

class GeneratorTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTransformers_data() {
        QTest::addColumn<int>("unused");
        const Json expected = readJsonFile(fixture("language/expected.json"));
        for (const auto& [name, cases] : expected["generators"].items()) {
            QTest::newRow(name.c_str()) << 0;
        }
    }

    /// transformers took each prompt alone, and we take them as one padded batch.
    void equalsTransformers() {
        const std::string name = QTest::currentDataTag();
        REQUIRE_LANGUAGE_MODEL(folder, name);
        const Json expected = readJsonFile(fixture("language/expected.json"));
        const TextModel generator = generatorAt(folder);
        for (const Json& each : expected["generators"][name]) {
            const std::vector<Generated> results =
                writtenBy(generator, expected["prompts"],
                          {.maxTokens = 14, .beams = each["beams"], .prefix = each["prefix"]});
            for (std::size_t index = 0; const Json& theirs : each["results"]) {
                const Generated& ours = results[index++];
                QCOMPARE(idsOf(ours), theirs["ids"].get<std::vector<TokenId>>());
                QCOMPARE(qt(ours.text), qt(theirs.at("text").get<std::string>()));
                for (std::size_t step = 0; step < ours.tokens.size(); ++step) {
                    VERIFY_BELOW(
                        std::abs(ours.tokens[step].logProbability - theirs["log_probs"][step].get<float>()),
                        1e-3);
                }
            }
        }
    }

    void theGenerationConfigIsApplied_data() {
        QTest::addColumn<QString>("description");
        for (const Json& each : readJsonFile(fixture("side_files/generation.json"))) {
            Json settings = each["config"];
            settings.erase("eos_token_id");
            QTest::newRow((each["model"].get<std::string>() + settings.dump()).c_str()) << qt(each.dump());
        }
    }

    void theGenerationConfigIsApplied() {
        QFETCH(QString, description);
        const Json each = Json::parse(description.toStdString());
        const Scratch scratch;
        std::filesystem::copy(fixture("language") / each["model"].get<std::string>(), scratch / "model");
        scratch.write("model/generation_config.json", each["config"].dump());
        Json ids;
        for (const Generated& result : writtenBy(generatorAt(scratch / "model"), each["prompts"], {})) {
            ids.push_back(idsOf(result));
        }
        QCOMPARE(qt(ids.dump()), qt(each["ids"].dump()));
    }

    void whatIsNotBuiltIsRefusedByName() {
        const Scratch scratch;
        const Path model = changedModel(scratch, Json::object());
        const auto openWith = [&](const Json& settings) {
            scratch.write("model/generation_config.json", settings.dump());
            return generatorAt(model);
        };
        VERIFY_FAILS(openWith({{"stop_strings", {"."}}}), "sets stop_strings");
        VERIFY_FAILS(openWith({{"num_beam_groups", 2}}), "sets num_beam_groups to 2");
        VERIFY_FAILS(openWith({{"a_future_rule", 0.5}}), "sets a_future_rule to 0.5");
        VERIFY_FAILS(openWith({{"suppress_tokens", {330}}}), "ids of the model's tokens");
        VERIFY_FAILS(writtenBy(openWith({{"max_length", 2}}), {"a b c"}, {}), "max_length of 2");
        QCOMPARE(writtenBy(openWith({{"max_length", 2}}), {"a b c"}, {.maxTokens = 3}).front().tokens.size(),
                 3);
        for (const char* file : {"adapter_config.json", "adapter_model.safetensors"}) {
            std::filesystem::copy(fixture("user_checkpoints/checkpoint-2") / file, model / file);
        }
        VERIFY_FAILS(openWith(Json::object()), "a PEFT adapter");
        VERIFY_FAILS(generatorAt(fixture("user_checkpoints/checkpoint-2")), "--adapter");
    }

    void neitherTheCacheNorTheBatchChangesAnything() {
        std::mt19937 random(6);
        for (const char* name : {"gpt2", "t5", "t5-gated"}) {
            const TextModel generator = generatorAt(fixture("language") / name);
            for (const std::int64_t beams : {1, 2, 5}) {
                std::vector<std::string> lines(5);
                for (std::size_t letters = 0; letters < 50; ++letters) {
                    lines[1 + (random() % 4)] += "abcdehorst "[random() % 11];
                }
                const std::vector<Generated> batch =
                    writtenBy(generator, lines, {.maxTokens = 10, .beams = beams});
                const std::vector<Generated> uncached =
                    writtenBy(generator, lines, {.maxTokens = 10, .beams = beams, .usesCache = false});
                QVERIFY(batch[0].tokens.empty() && batch[0].text.empty());
                for (std::size_t index = 0; index < lines.size(); ++index) {
                    QCOMPARE(idsOf(uncached[index]), idsOf(batch[index]));
                    QCOMPARE(
                        idsOf(
                            writtenBy(generator, {lines[index]}, {.maxTokens = 10, .beams = beams}).front()),
                        idsOf(batch[index]));
                }
            }
        }
    }

    void theStateIsATreeThatGrows() {
        const TextModel generator = generatorAt(fixture("language/t5"));
        const std::vector<NamedTensor> tensors =
            generator.stateAfter({5, 6, 7, 1}, std::vector(2, GeneratedToken{{9}}));

        QCOMPARE(findTensor(tensors, "layers/1/self/keys").tensor->shape, (Shape{1, 3, 3, 4}));
        QCOMPARE(findTensor(tensors, "layers/1/cross/values").tensor->shape, (Shape{1, 3, 4, 4}));
    }

    void badInputNamesTheCause() {
        const Scratch scratch;
        VERIFY_FAILS(generatorAt(changedModel(scratch, {{"model_type", "mamba"}})),
                     "These text models are: bert, roberta,");
        VERIFY_FAILS(generatorAt(changedModel(scratch, {{"n_embd", 32}})),
                     "is [330, 16], and [330, 32] was expected");
        VERIFY_FAILS(generatorAt(changedModel(scratch, {{"n_layer", 1}})),
                     "no layer of its gpt2 uses \"transformer.h.1.");
        const TextModel generator = generatorAt(changedModel(scratch, Json::object()));
        VERIFY_FAILS(writtenBy(generator, {"a", std::string(70, '#')}, {}),
                     "line 2 has 70 tokens, past the model's limit of 63");
        QVERIFY(writtenBy(generator, {"a", std::string(62, '#')}, {}).back().tokens.size() <= 2);
        std::filesystem::remove(scratch / "model/tokenizer.json");
        VERIFY_FAILS(generatorAt(scratch / "model"), "no tokenizer.json");
    }
};

LOUPE_TEST(GeneratorTest);
#include "generator_test.moc"
