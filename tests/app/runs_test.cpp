#include "core/base/json.h"
#include "core/base/text.h"
#include "tests/app/program.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

Outcome runInRuns(const std::string& command, const Scratch& scratch) {
    std::vector<std::string> arguments;
    for (const std::string_view word : split(std::string_view(command).substr(command.find(' ') + 1), " ")) {
        const Path file = word.starts_with("out.") ? scratch / word : corpus("cases/runs") / word;
        arguments.emplace_back(std::filesystem::exists(file) || word.starts_with("out.") ? file.string()
                                                                                         : word);
    }
    return runProgram(arguments);
}

/// The references have six digits. Objects may have more than is expected of them.
bool agreesWith(const Json& actual, const Json& expected) {
    if (expected.is_number() && actual.is_number()) {
        return std::abs(actual.get<double>() - expected.get<double>()) <=
               2e-5 * std::abs(expected.get<double>());
    }
    if (expected.is_array()) {
        return std::ranges::equal(actual, expected, agreesWith);
    }
    if (expected.is_object()) {
        return std::ranges::all_of(expected.items(), [&](const auto& item) {
            return agreesWith(member(actual, item.key().c_str()), item.value());
        });
    }
    return actual == expected;
}

/// The result under the names that the references use.
Json asReference(Json result, const Json& reference) {
    result["loss"] = member(member(result, "scalars"), "loss");
    for (const Json& checkpoint : Json(member(result, "checkpoints"))) {
        result["steps"].push_back(checkpoint["step"]);
    }
    for (const Json& change : Json(member(result, "changed"))) {
        result["relative_l2"][change["name"].get<std::string>()] = change["relative_l2"];
    }
    for (const Json& wanted : member(reference, "some_tensors")) {
        const Json found = *std::ranges::find(result["tensors"], wanted["name"],
                                              [](const Json& tensor) { return tensor["name"]; });
        result["some_tensors"].push_back(found);
    }
    return result;
}

} // namespace

class RunsTest : public QObject {
    Q_OBJECT

private slots:
    void theCorpusCasesGiveTheirReferences() {
        REQUIRE_CORPUS();
        const Scratch scratch;
        for (const Json& each : readJsonFile(corpus("cases/runs/cases.json"))) {
            const std::string id = each["id"];
            if (!isOneOf(id.substr(0, id.find('-')), "history diff adapter inspect")) {
                continue;
            }
            const Outcome outcome = runInRuns(each["command"], scratch);
            Json result = asReference(outcome.json(), each["reference"]);
            result["exit"] = outcome.status;
            QVERIFY2(agreesWith(result, each["reference"]), id.c_str());
        }
        QCOMPARE(
            runInRuns("tensorloupe convert lora-run/checkpoint-12 --base base -o out.safetensors", scratch)
                .status,
            0);
        QCOMPARE(runInRuns("tensorloupe diff merged out.safetensors --tolerance 1e-6", scratch).status, 0);
    }

    void onlyAnErrorFailsTheCheck() {
        QCOMPARE(runProgram({"history", fixture("runs/overflow")}).status, 0);
        QCOMPARE(runProgram({"history", fixture("runs/jump"), "--check"}).status, 0);
        const Outcome outcome = runProgram({"history", fixture("runs/overflow"), "--check", "--json"});
        QCOMPARE(outcome.status, 1);
        const Json result = outcome.json();
        QVERIFY(agreesWith(result["findings"][0], {{"id", "nan"}, {"severity", "error"}, {"step", 30}}));
        QVERIFY(result["tensors"][0]["norm"][1].is_number() && result["tensors"][0]["norm"][2].is_null());
        QVERIFY(result["tensors"][0]["change"][0].is_null());
    }

    void theTerminalFoldsAFrozenLayer() {
        VERIFY_CONTAINS(runProgram({"history", fixture("runs/trainer-frozen")}).out,
                        "frozen in bert.encoder.layer.0.* (16 tensors)");
        VERIFY_REFUSED(runProgram({"history", fixture("runs/jump"), "-o", "out.pdf"}), ".html or a .csv");
    }

    void anEmbeddingsRowsGoByTheirTokens() {
        const Scratch scratch;
        writeArrays(scratch, "a/model.safetensors", {{"wte.weight", {{4, 1}, {1, 1, 1, 1}}}});
        writeArrays(scratch, "b/model.safetensors", {{"wte.weight", {{5, 1}, {1, 1.5, 4, 1, 0}}}});
        scratch.write("b/vocab.txt", "[UNK]\nthe\ncat\nsat\n[NEW]\n");
        const Json resized =
            runProgram({"diff", scratch / "a", scratch / "b", "--json"}).json()["resized"][0];
        QVERIFY2(agreesWith(resized, Json::parse(R"({"rows": [4, 5], "unshared": [{"token": "[NEW]"}],
            "moved_most": [{"row": 2, "token": "cat", "distance": 3}, {"token": "the", "distance": 0.5}]})")),
                 resized.dump().c_str());
    }

    void anAdapterIsMergedAndThenFound() {
        const Scratch scratch;
        const std::string base = fixture("adapters/llama.safetensors");
        const std::string adapter = fixture("adapters/dora");
        QCOMPARE(runProgram({"convert", adapter, "--base", base, "-o", scratch / "merged.pt"}).status, 0);
        VERIFY_CONTAINS(runProgram({"diff", base, scratch / "merged.pt", "--adapter", adapter}).out,
                        "merged, once");
        QCOMPARE(runProgram({"average", adapter, adapter, "--base", base, "-o", scratch / "mean.pt"}).status,
                 0);
        QCOMPARE(runProgram({"diff", scratch / "mean.pt", scratch / "merged.pt"}).status, 0);
        VERIFY_REFUSED(runProgram({"convert", base, "--base", base, "-o", scratch / "no.pt"}),
                       "not an adapter");
    }
};

LOUPE_TEST(RunsTest);
#include "runs_test.moc"
