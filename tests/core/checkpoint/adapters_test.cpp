#include "core/base/json.h"
#include "core/checkpoint/adapters/merge_verdict.h"
#include "core/checkpoint/adapters/merging.h"
#include "core/checkpoint/convert.h"
#include "core/checkpoint/layer_grid.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

Checkpoint adapterFile(const std::string& name) {
    return openCheckpoint(fixture("adapters") / name);
}

Checkpoint mergedWith(const std::string& base, const Path& adapter,
                      Rounding rounding = Rounding::ToBaseType) {
    return withAdapter(adapterFile(base + ".safetensors"), readAdapter(openCheckpoint(adapter)), rounding)
        .checkpoint;
}

Path adapterWithSettings(const Scratch& scratch, const std::string& name, const Json& changes) {
    Json config = readJsonFile(fixture("adapters") / name / "adapter_config.json");
    config.update(changes);
    scratch.write("adapter_config.json", config.dump());
    return scratch.write("adapter_model.safetensors",
                         contentOf(fixture("adapters") / name / "adapter_model.safetensors"));
}

MergeVerdict verdictOn(const std::string& base, const Checkpoint& tuned, const std::string& adapter) {
    return mergeVerdictOf(adapterFile(base + ".safetensors"), tuned, readAdapter(adapterFile(adapter)), {});
}

} // namespace

class AdaptersTest : public QObject {
    Q_OBJECT

private slots:
    void mergingEqualsPeft_data() {
        QTest::addColumn<QString>("base");
        const Json bases = readJsonFile(fixture("adapters/bases.json"));
        for (const auto& [name, base] : bases.items()) {
            QTest::newRow(name.c_str()) << qt(base.get<std::string>());
        }
    }
    void mergingEqualsPeft() {
        QFETCH(QString, base);
        const Scratch scratch;
        const std::string name = QTest::currentDataTag();
        convertCheckpoint(mergedWith(base.toStdString(), fixture("adapters") / name),
                          scratch / "out.safetensors", {});
        const Diff diff = diffCheckpoints(adapterFile(name + ".expected"),
                                          openCheckpoint(scratch / "out.safetensors"), {5e-7});
        QVERIFY2(diff.isEqual(), (diff.changes.front().name() + ' ' + summaryOf(diff)).c_str());
        QVERIFY(diff.warnings.empty()); // the types are the base's
    }

    void aPartOfAMergedWeightIsThatOfTheWhole() {
        const Checkpoint merged = mergedWith("gpt2", fixture("adapters/transposed-dora"));
        const Box box{{2, 5}, {3, 11}};
        NumberReader<float> ours;
        NumberReader<float> theirs;
        QVERIFY(std::ranges::equal(
            ours.read(*findTensor(merged.tensors, "c_attn.weight").tensor, box),
            theirs.read(*findTensor(adapterFile("transposed-dora.expected").tensors, "c_attn.weight").tensor,
                        box),
            [](float a, float b) { return std::abs(a - b) < 1e-6; }));
    }

    void theFirstPatternInTheFileWins() {
        const Scratch scratch;
        const Path adapter = adapterWithSettings(scratch, "plain", {{"alpha_pattern", "PATTERNS"}});
        std::string config = contentOf(scratch / "adapter_config.json");
        scratch.write("adapter_config.json",
                      config.replace(config.find("\"PATTERNS\""), 10, R"({"q_proj": 6, ".*": 2})"));
        for (const LowRankUpdate& update : readAdapter(openCheckpoint(adapter)).updates) {
            QCOMPARE(update.scale, update.module.ends_with("q_proj") ? 3.0 : 1.0); // the rank is 2
        }
    }

    void whatIsNotAppliedIsRefusedByName() {
        const Scratch scratch;
        const Json settings{{"init_lora_weights", "pissa"},
                            {"layer_replication", {{0, 1}}},
                            {"target_parameters", {"experts.up"}},
                            {"use_qalora", true},
                            {"peft_type", "IA3"},
                            {"alora_invocation_tokens", {3}},
                            {"of_a_later_version", 1}};
        for (const auto& [key, value] : settings.items()) {
            const Path adapter = adapterWithSettings(scratch, "plain", {{key, value}});
            VERIFY_FAILS(readAdapter(openCheckpoint(adapter)), key);
        }
        VERIFY_FAILS(readAdapter(openCheckpoint(adapterWithSettings(scratch, "plain", {{"r", 8}}))),
                     "has rank 2, and the config says 8");
        VERIFY_FAILS(readAdapter(openCheckpoint(adapterWithSettings(scratch, "dora", {{"use_dora", false}}))),
                     "use_dora is not set");
        std::filesystem::remove(scratch / "adapter_config.json");
        VERIFY_FAILS(readAdapter(openCheckpoint(scratch / "adapter_model.safetensors")),
                     "no adapter_config.json");
    }

    void aMisfitNamesTheModule() {
        VERIFY_FAILS(mergedWith("gpt2", fixture("adapters/plain")),
                     "no module \"model.layers.0.self_attn.q_proj\"");
        const Scratch scratch;
        Arrays wider = arraysIn(fixture("adapters/llama.safetensors"));
        wider["model.layers.1.self_attn.v_proj.weight"] = noise({4, 8});
        VERIFY_FAILS(withAdapter(openCheckpoint(writeArrays(scratch, "wider", wider)),
                                 readAdapter(adapterFile("plain")), Rounding::None),
                     "the update of \"model.layers.1.self_attn.v_proj\" has the shape [8, 8], and the base's "
                     "weight [4, 8]");
    }

    void mergesAreCounted() {
        for (const auto& [adapter, base] : std::map<std::string, std::string>{
                 {"plain", "llama"}, {"dora", "llama"}, {"faint", "llama-bfloat16"}}) {
            QCOMPARE(qt(verdictOn(base, adapterFile(base + ".safetensors"), adapter).verdict), "not-merged");
            QCOMPARE(qt(verdictOn(base, adapterFile(adapter + ".expected"), adapter).verdict), "merged");
            if (adapter != "faint") { // rounding swallows most of a second merge as well
                QCOMPARE(qt(verdictOn(base, adapterFile(adapter + "-twice.expected"), adapter).verdict),
                         "merged-twice");
            }
        }
        VERIFY_BELOW(std::abs(verdictOn("llama", adapterFile("plain-twice.expected"), "plain").share - 2),
                     1e-5);
        QCOMPARE(qt(verdictOn("llama", adapterFile("more-tokens.expected"), "more-tokens").verdict),
                 "merged");
    }

    void aMergeThatLostItsHeadSaysSo() {
        const Scratch scratch;
        QVERIFY(
            !contains(verdictOn("bert", adapterFile("new-head.expected"), "new-head").explanation, "lacks"));
        Arrays headless = arraysIn(fixture("adapters/new-head.expected"));
        headless.erase("classifier.weight");
        VERIFY_CONTAINS(
            verdictOn("bert", openCheckpoint(writeArrays(scratch, "headless", headless)), "new-head")
                .explanation,
            "lacks the adapter's \"classifier.weight\"");
    }

    void halfAMergeIsNoMerge() {
        const Scratch scratch;
        const MergeVerdict halved = verdictOn(
            "llama", mergedWith("llama", adapterWithSettings(scratch, "plain", {{"lora_alpha", 2}})),
            "plain");
        QCOMPARE(qt(halved.verdict), "other");
        VERIFY_BELOW(std::abs(halved.share - 0.5), 1e-5);

        Arrays partly = arraysIn(fixture("adapters/rslora.expected"));
        const std::string skipped = "model.layers.1.self_attn.k_proj.weight";
        partly[skipped] = arraysIn(fixture("adapters/llama.safetensors")).at(skipped);
        const MergeVerdict verdict =
            verdictOn("llama", openCheckpoint(writeArrays(scratch, "partly", partly)), "rslora");
        QCOMPARE(qt(verdict.verdict), "other");
        VERIFY_CONTAINS(verdict.explanation, skipped);
    }

    void aMeansConfigNamesTheModulesThatItHas() {
        const Scratch scratch;
        const auto adapterOn = [&](const std::string& module) {
            const Json config{
                {"peft_type", "LORA"}, {"r", 1}, {"lora_alpha", 1}, {"target_modules", {module}}};
            scratch.write(module + "/adapter_config.json", config.dump());
            const std::string name = "base_model.model." + module;
            return writeArrays(
                       scratch, module + "/adapter_model.safetensors",
                       {{name + ".lora_A.weight", noise({1, 4})}, {name + ".lora_B.weight", noise({4, 1})}})
                .parent_path();
        };
        averageCheckpoints({openCheckpoint(adapterOn("q")), openCheckpoint(adapterOn("k"))}, {0, 1},
                           scratch / "adapter_model.safetensors");
        QCOMPARE(qt(readJsonFile(scratch / "adapter_config.json")["target_modules"].dump()), R"(["k"])");
    }

    void adaptersAreAveragedAsUpdates() {
        const Scratch scratch;
        averageCheckpoints({adapterFile("plain"), adapterFile("other-rank"), adapterFile("rslora")},
                           {1, 2, 5}, scratch / "adapter_model.safetensors");
        const auto plain = arraysIn(fixture("adapters/plain.expected"));
        const auto otherRank = arraysIn(fixture("adapters/other-rank.expected"));
        const auto stabilised = arraysIn(fixture("adapters/rslora.expected"));
        for (const auto& [name, tensor] :
             mergedWith("llama", scratch / "adapter_model.safetensors").tensors) {
            const std::vector<float> values = readFloats(*tensor).values;
            for (std::size_t at = 0; at < values.size(); ++at) {
                const double mean = (plain.at(name).values[at] + 2.0 * otherRank.at(name).values[at] +
                                     5.0 * stabilised.at(name).values[at]) /
                                    8;
                VERIFY_BELOW(std::abs(values[at] - mean), 1e-6);
            }
        }
        VERIFY_FAILS(averageCheckpoints({adapterFile("plain"), adapterFile("rslora")}, {},
                                        scratch / "other.safetensors"),
                     "another adapter's adapter_config.json");
        VERIFY_FAILS(averageCheckpoints({adapterFile("dora"), adapterFile("plain")}, {},
                                        scratch / "other.safetensors"),
                     "--base");
    }

    void aResizedEmbeddingIsComparedOnItsSharedRows() {
        const Scratch scratch;
        const Diff diff = diffCheckpoints(
            openCheckpoint(
                writeArrays(scratch, "a", {{"wte.weight", {{2, 1}, {3, 4}}}, {"fc.weight", noise({2, 1})}})),
            openCheckpoint(writeArrays(scratch, "b",
                                       {{"wte.weight", {{3, 1}, {3, 5, 99}}}, {"fc.weight", noise({3, 1})}})),
            {});
        QCOMPARE(diff.count(Change::Kind::Mismatched), 2);
        for (const Change& change : diff.changes) {
            QCOMPARE(change.sharedRows, change.name() == "wte.weight" ? 2 : 0);
            QCOMPARE(change.distance.relativeL2(), change.name() == "wte.weight" ? 0.2 : 0);
        }
    }

    void theGridHasAModuleInEachRow() {
        const Diff diff =
            diffCheckpoints(adapterFile("llama.safetensors"), adapterFile("plain.expected"), {});
        const LayerGrid grid = layerGridOf(diff);
        QCOMPARE(grid.layerCount, 2);
        QCOMPARE(qt(fmt::format("{}", fmt::join(std::span(grid.modules).first(7), " "))),
                 "self_attn.q_proj self_attn.k_proj self_attn.v_proj self_attn.o_proj mlp.gate_proj "
                 "mlp.up_proj mlp.down_proj");
        QCOMPARE(qt(diff.changes[grid.at(2, 1)].name()), "model.layers.1.self_attn.v_proj.weight");
        QVERIFY(
            layerGridOf(diffCheckpoints(adapterFile("conv.safetensors"), adapterFile("kernels.expected"), {}))
                .modules.empty());
    }
};

LOUPE_TEST(AdaptersTest);
#include "adapters_test.moc"
