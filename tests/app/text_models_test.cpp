#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/tensor/in_memory.h"
#include "tests/app/program.h"
#include "tests/support/hub/downloads.h"

#include <fmt/ranges.h>

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

const Json& recordedOfTextModels() {
    static const Json kRecorded = readJsonFile(fixture("text_models/expected.json"));
    return kRecorded;
}

const Json& recordedOfThisModel() {
    return recordedOfTextModels()["models"][QTest::currentDataTag()];
}

std::string recordedTexts() {
    return fmt::format("{}\n",
                       fmt::join(recordedOfTextModels()["texts"].get<std::vector<std::string>>(), "\n"));
}

void addTextModelsWith(const char* field) {
    QTest::addColumn<int>("unused");
    for (const auto& [name, recorded] : recordedOfTextModels()["models"].items()) {
        if (recorded.contains(field)) {
            QTest::newRow(name.c_str()) << 0;
        }
    }
}

Json idsInLines(const Outcome& outcome) {
    Json ids = Json::array();
    for (const Json& line : outcome.jsonLines()) {
        ids.push_back(line["ids"]);
    }
    return ids;
}

/// A copy of a tiny model, with other settings.
Path withConfig(const Scratch& scratch, const std::string& name, const Json& changes) {
    using enum std::filesystem::copy_options;
    std::filesystem::copy(fixture("text_models") / name, scratch / name, overwrite_existing | recursive);
    Json config = readJsonFile(scratch / name / "config.json");
    config.merge_patch(changes);
    return scratch.write(name + "/config.json", config.dump()).parent_path();
}

} // namespace

#define REQUIRE_THIS_MODEL(folder)                                                                           \
    const std::string modelName = QTest::currentDataTag();                                                   \
    REQUIRE_FOLDER(folder, modelName.starts_with("hf:")                                                      \
                               ? downloaded(modelName.substr(3), downloadFailure, true)                      \
                               : fixture("text_models") / modelName)

class TextModelsTest : public QObject {
    Q_OBJECT

private slots:
    void attributionEqualsCaptum_data() { addTextModelsWith("explained"); }
    void attributionEqualsCaptum() {
        REQUIRE_THIS_MODEL(model);
        const Json& expected = recordedOfThisModel()["explained"];
        const Scratch scratch;
        std::vector<std::string> command{"attribute",
                                         model,
                                         "-",
                                         "--json",
                                         "--layers",
                                         "--steps",
                                         recordedOfTextModels()["steps"].dump(),
                                         "--attention",
                                         scratch / "heads.npy"};
        if (modelName.ends_with("-tags") || modelName.ends_with("-masks")) {
            command.insert(command.end(), {"--token", "2"});
        }
        command.emplace_back("--method");
        Json found;
        for (const char* method : {"integrated-gradients", "input-x-gradient", "occlusion"}) {
            command.emplace_back(method);
            const Outcome outcome = runProgram(command, recordedOfTextModels()["texts"][0]);
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
            command.pop_back();
            found = outcome.json();
            QCOMPARE(qt(found["ids"].dump()), qt(expected["ids"].dump()));
            QCOMPARE(found["target"], expected["target"]);
            VERIFY_BELOW(relativeError(found["attributions"], expected[method]), 2e-3);
        }
        std::vector<float> logits;
        for (const Json& prediction : found["predictions"]) {
            logits.push_back(prediction["logit"]);
        }
        VERIFY_BELOW(relativeError(logits, expected["top_logits"]), 2e-5);
        VERIFY_BELOW(relativeError({found["layers"].back()["target"]["logit"]}, {logits.front()}), 1e-4);
        if (expected.contains("first_layer")) {
            QCOMPARE(found["layers"][0]["predictions"][0]["index"], expected["first_layer"]["likeliest"]);
            VERIFY_BELOW(
                relativeError({found["layers"][0]["target"]["logit"]}, {expected["first_layer"]["logit"]}),
                1e-3);
        }
        const FloatArray attention =
            readFloats(*openCheckpoint(scratch / "heads.npy").tensors.front().tensor);
        QCOMPARE(attention.shape, expected["attention_shape"].get<Shape>());
        VERIFY_BELOW(relativeError(attention.values, expected["attention"], 37 * attention.shape[0]), 1e-4);
    }

    void logProbabilitiesAreExplainedAsByCaptum() {
        const Json& expected = recordedOfTextModels()["models"]["llama"]["explained"]["of_log_probability"];
        for (const char* method : {"input-x-gradient", "occlusion"}) {
            const Outcome outcome = runProgram({"attribute", fixture("text_models/llama"), "-", "--json",
                                                "--of", "log-probability", "--method", method},
                                               recordedOfTextModels()["texts"][0]);
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
            const Json found = outcome.json();
            VERIFY_BELOW(relativeError(found["attributions"], expected[method]), 2e-3);
            VERIFY_BELOW(std::abs(std::exp(found["score"].get<double>()) -
                                  found["predictions"][0]["probability"].get<double>()),
                         1e-6);
        }
    }

    void pairsAreNotReadAsOneText() {
        const std::vector<std::string> command{"attribute", fixture("text_models/roberta-lora"), "-"};
        VERIFY_REFUSED(runProgram(command, "It left\tThe ferry is gone\n"), "each line has a tab");
        VERIFY_REFUSED(runProgram(command, R"({"text": "It left", "text_pair": "It is gone"})"),
                       "a pair of texts");
        VERIFY_REFUSED(runProgram(command, R"({"premise": "It left", "hypothesis": "It is gone"})"),
                       "a pair of texts");
        QCOMPARE(runProgram(command, R"({"sentence": "It left"})").out, runProgram(command, "It left").out);
    }

    void generationEqualsTransformers_data() { addTextModelsWith("generated"); }
    void generationEqualsTransformers() {
        REQUIRE_THIS_MODEL(model);
        for (const auto& [kind, ids] : recordedOfThisModel()["generated"].items()) {
            const Outcome outcome = runProgram({"generate", model, "-", "--json", "--max-tokens", "12",
                                                kind == "chat" ? "--chat" : "--beams=" + kind},
                                               recordedTexts());
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
            QCOMPARE(qt(idsInLines(outcome).dump()), qt(ids.dump()));
        }
    }

    void lossEqualsTransformers_data() { addTextModelsWith("loss"); }
    void lossEqualsTransformers() {
        REQUIRE_THIS_MODEL(model);
        const Path batch =
            fixture("text_models/batches") / (Path(modelName).filename().string() + ".safetensors");
        const Outcome outcome = runProgram({"batch", "check", batch, "--model", model, "--json"});
        QVERIFY2(outcome.status != 2, qPrintable(outcome.err));
        VERIFY_BELOW(relativeError({outcome.json()["loss"]}, {recordedOfThisModel()["loss"]}), 2e-5);
    }

    void leftPaddingAndPackingHaveTheirLosses() {
        for (const auto& [name, expected] : recordedOfTextModels()["batches"].items()) {
            const Json found =
                runProgram({"batch", "check", fixture("text_models/batches") / (name + ".safetensors"),
                            "--model", fixture("text_models/llama"), "--json"})
                    .json();
            VERIFY_BELOW(relativeError({found["loss"]}, {expected["loss"]}), 2e-5);
            for (std::size_t row = 0; row < expected["token_losses"].size(); ++row) {
                std::vector<float> losses;
                for (const Json& loss : found["token_losses"][row]) {
                    losses.push_back(loss.is_null() ? 0 : loss.get<float>());
                }
                QVERIFY(found["token_losses"][row][0].is_null());
                VERIFY_BELOW(relativeError({losses.begin() + 1, losses.end()}, expected["token_losses"][row]),
                             2e-5);
            }
        }
    }

    /// The gold tags are one model's own, so that it scores 1 and the other does not.
    void taggersAreScoredOnGoldWords() {
        const Scratch scratch;
        const Json& words = recordedOfTextModels()["words"];
        for (const auto& [own, other] :
             {std::pair{"roberta-tags", "distilbert-tags"}, {"distilbert-tags", "roberta-tags"}}) {
            std::string gold;
            for (std::size_t row = 0; row < words.size(); ++row) {
                gold += Json{{"tokens", words[row]},
                             {"ner_tags", recordedOfTextModels()["models"][own]["tags"][row]}}
                            .dump() +
                        '\n';
            }
            const Outcome outcome = runProgram({"tag", "score", scratch.write("gold.jsonl", gold), "--model",
                                                fixture("text_models") / own, "--model",
                                                fixture("text_models") / other, "--json"});
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
            const std::vector<Json> systems = outcome.jsonLines();
            QCOMPARE(systems[0]["accuracy"], 1.0);
            QVERIFY(systems[1]["accuracy"] < 1.0 && !systems[1]["differing"].empty());
        }
    }

    void chatRecordsAndAnAdapterByItsFlag() {
        std::string records;
        for (const Json& text : recordedOfTextModels()["texts"]) {
            const Json messages{{{"role", "user"}, {"content", text}},
                                {{"role", "assistant"}, {"content", "Unseen"}}};
            records += Json{{"messages", messages}}.dump() + "\r\n";
        }
        const Outcome outcome =
            runProgram({"generate", fixture("text_models/llama"), "-", "--adapter",
                        fixture("text_models/llama-lora"), "--max-tokens", "12", "--json"},
                       records);
        QCOMPARE(idsInLines(outcome), recordedOfTextModels()["models"]["llama-lora"]["generated"]["chat"]);
        VERIFY_CONTAINS(outcome.err, "2 records end with an answer");
        VERIFY_REFUSED(runProgram({"generate", fixture("language/gpt2"), "-"}, records), "no chat template");
    }

    void olderConfigsMeanTheSame() {
        const Scratch scratch;
        Json scaling = readJsonFile(fixture("text_models/llama/config.json"))["rope_parameters"];
        scaling.erase("rope_theta");
        const Json older{
            {"llama",
             {{"rope_parameters", nullptr}, {"rope_theta", 50}, {"rope_scaling", scaling}, {"best_f1", 0.9}}},
            {"qwen2", {{"layer_types", nullptr}, {"rope_parameters", nullptr}}},
            {"gemma2", {{"layer_types", nullptr}, {"hidden_act", "gelu"}}},
            {"smollm3", {{"layer_types", nullptr}, {"no_rope_layers", nullptr}}},
            {"gemma3",
             {{"layer_types", nullptr},
              {"sliding_window_pattern", 2},
              {"rope_parameters", nullptr},
              {"rope_scaling", {{"rope_type", "linear"}, {"factor", 8}}},
              {"rope_local_base_freq", 10'000}}}};
        for (const auto& [name, changes] : older.items()) {
            const Outcome outcome = runProgram(
                {"attribute", withConfig(scratch, name, changes), "-", "--method", "occlusion", "--json"},
                recordedOfTextModels()["texts"][0]);
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
            VERIFY_BELOW(relativeError(outcome.json()["attributions"],
                                       recordedOfTextModels()["models"][name]["explained"]["occlusion"]),
                         1e-3);
            QCOMPARE(outcome.err.contains("best_f1"), name == "llama");
        }
    }

    void whatWouldChangeTheResultStopsTheJob() {
        const Scratch scratch;
        const auto runWith = [&](const char* name, const Json& changes) {
            return runProgram({"attribute", withConfig(scratch, name, changes), "-"}, "a b");
        };
        VERIFY_REFUSED(runWith("llama", {{"model_type", "phi3"}}), "qwen2, qwen3, gemma2");
        VERIFY_REFUSED(runWith("llama", {{"rope_parameters", {{"rope_type", "longrope"}}}}),
                       "rope_type to \"longrope\"");
        VERIFY_REFUSED(runWith("llama", {{"partial_rotary_factor", 0.5}}), "partial_rotary_factor to 0.5");
        VERIFY_REFUSED(runWith("llama", {{"residual_multiplier", 0.2}}), "residual_multiplier to 0.2");
        VERIFY_REFUSED(runWith("llama", {{"auto_map", {{"AutoModel", "own.Model"}}}}), "auto_map");
        VERIFY_REFUSED(runWith("llama", {{"attention_bias", true}}), "q_proj.bias\" is missing");
        VERIFY_REFUSED(runWith("llama-biased", {{"mlp_bias", false}}), "down_proj.bias");
        VERIFY_REFUSED(runWith("gemma3", {{"use_bidirectional_attention", true}}),
                       "use_bidirectional_attention");
        VERIFY_REFUSED(runWith("bert-classes", {{"position_embedding_type", "relative_key"}}),
                       "position_embedding_type");
        VERIFY_REFUSED(runWith("bert-classes", {{"architectures", {"BertForQuestionAnswering"}}}),
                       "BertForQuestionAnswering");
        VERIFY_REFUSED(runWith("bart", {{"normalize_before", true}}), "normalize_before");
    }

    /// Its file is sparse, and so takes no room.
    void aModelThatCannotFitIsRefusedWithItsSize() {
        const Scratch scratch;
        const Path model = withConfig(scratch, "llama", Json::object());
        constexpr std::uint64_t kBytes = 3ULL << 40;
        const std::string header =
            Json{{"model.embed_tokens.weight",
                  {{"dtype", "BF16"}, {"shape", {3 << 19, 1 << 20}}, {"data_offsets", {0, kBytes}}}}}
                .dump();
        const std::uint64_t size = header.size();
        const Path weights =
            scratch.write("llama/model.safetensors",
                          std::string(reinterpret_cast<const char*>(&size), sizeof size) + header);
        std::filesystem::resize_file(weights, sizeof size + size + kBytes);
        VERIFY_REFUSED(runProgram({"generate", model, "-"}, "a"), "the model needs 3");
    }

    void targetsGoByNameAndRankingsAreTested() {
        const Path classifier = fixture("text_models/bert-classes");
        const Json found = runProgram({"attribute", classifier, "-", "--target", "FAIR", "--method",
                                       "occlusion", "--test", "--json"},
                                      "\n" + recordedTexts())
                               .jsonLines()
                               .front();
        QCOMPARE(found["target"], 1);
        QCOMPARE(found["line"], 2);
        QCOMPARE(found["score"], found["logits"][1]);
        const Json& test = found["test"];
        QCOMPARE(test["deletion"].front(), test["insertion"].back());
        QCOMPARE(test["deletion"].back(), test["insertion"].front());
        QCOMPARE(test["counts"].back(), found["ids"].size() - 2);
        VERIFY_REFUSED(runProgram({"attribute", classifier, "-", "--target", "great"}, "a"),
                       "\"bad\", \"fair\"");
        VERIFY_REFUSED(runProgram({"attribute", classifier, "-", "--target", "3"}, "a"), "from 0 to 2");
        VERIFY_REFUSED(runProgram({"attribute", fixture("text_models/roberta-tags"), "-"}, "a"), "--token");
        VERIFY_REFUSED(runProgram({"generate", classifier, "-"}, "a"), "Run it with attribute");
    }
};

LOUPE_TEST(TextModelsTest);
#include "text_models_test.moc"
