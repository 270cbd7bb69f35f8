#include "core/checkpoint/convert.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/state_dict.h"
#include "core/checkpoint/survey.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

Checkpoint users(const Path& name) {
    return openCheckpoint(fixture("user_checkpoints") / name);
}

QStringList tensorNamesIn(const Path& file) {
    QStringList names;
    for (const NamedTensor& named : openCheckpoint(file).tensors) {
        names << qt(named.name);
    }
    names.sort();
    return names;
}

QStringList findingsOf(const Checkpoint& checkpoint) {
    const std::vector<TensorSurvey> surveys = surveyCheckpoint(checkpoint, true);
    QStringList found;
    for (const Finding& finding : allFindings(checkpoint, surveys, checkRestOf(checkpoint))) {
        found << qt(fmt::format("{} {}", finding.id, finding.subject())).trimmed();
    }
    return found;
}

std::map<std::string, std::string> settingsOf(const Checkpoint& checkpoint) {
    std::vector<std::string> warnings;
    std::map<std::string, std::string> values;
    for (const Setting& setting : allSettings(checkpoint, warnings)) {
        values[setting.name] = setting.value;
    }
    return values;
}

QString joinedWarnings(const Written& written) {
    return qt(fmt::format("{}", fmt::join(written.warnings, "\n")));
}

/// With one bit changed in the first place where the file has these bytes.
Path withFlippedBit(const Scratch& scratch, const Path& source, const std::string& bytes) {
    std::string content = contentOf(source);
    content.at(content.find(bytes)) ^= 1;
    return scratch.write(source.filename(), content);
}

std::string bytesOf(const NamedTensor& named) {
    std::string bytes(named.tensor->byteCount(), '\0');
    readBox(*named.tensor, Box::whole(named.tensor->shape), reinterpret_cast<std::byte*>(bytes.data()));
    return bytes;
}

} // namespace

class UserCheckpointsTest : public QObject {
    Q_OBJECT

private slots:
    void healthyFilesPassTheCheck() {
        for (const char* name : {"lightning_0.ckpt", "lightning_1.ckpt", "checkpoint-2", "no_checksums.pt",
                                 "fp8.safetensors", "everywhere.onnx"}) {
            QCOMPARE(findingsOf(users(name)), QStringList());
        }
    }

    void aFoldersOtherFilesAreChecked() {
        QCOMPARE(findingsOf(users("checkpoint-4")), QStringList{"nan optimizer.pt: state/1/exp_avg_sq"});
        const Scratch scratch;
        std::filesystem::copy(fixture("user_checkpoints/checkpoint-2"), scratch / "run");
        std::filesystem::resize_file(scratch / "run/optimizer.pt", 1000);
        QCOMPARE(findingsOf(openCheckpoint(scratch / "run")), QStringList{"unreadable optimizer.pt"});
    }

    void aWrongChecksumIsFoundAndStopsEveryUseOfTheValues() {
        const Scratch scratch;
        const Checkpoint sound = users("fusion.pt");
        const Path path = withFlippedBit(scratch, sound.path, bytesOf(sound.tensors.front()));
        QCOMPARE(findingsOf(openCheckpoint(path)), QStringList{"checksum sar_encoder/weight"});
        VERIFY_FAILS(surveyCheckpoint(openCheckpoint(path), false), "checksum");
        VERIFY_FAILS(diffCheckpoints(sound, openCheckpoint(path), {}), "checksum");
        VERIFY_FAILS(convertCheckpoint(openCheckpoint(path), scratch / "out.pt", {}), "checksum");
        QVERIFY(!isFile(scratch / "out.pt"));

        const Checkpoint renamed = openCheckpoint(withFlippedBit(scratch, sound.path, "sar_encoder"));
        VERIFY_CONTAINS(findingsOf(renamed).join(' '), "checksum");
        VERIFY_FAILS(readNumbers(*renamed.tensors.back().tensor), "data.pkl");
    }

    void aChecksumIsSummedFromReadsInAnyOrder() {
        std::mt19937 random(15);
        const auto state = std::make_shared<ArchiveState>();
        for (int round = 0; round < 200; ++round) {
            const bool isSound = round % 2 == 0;
            // The check value that the CRC-32 standard gives for these digits.
            const CheckedMember member("a", ByteRange::inMemory("123456789"),
                                       isSound ? 0xCBF43926 : 0xCBF43927, state);
            for (std::string seen(9, '-'); seen != "123456789";) {
                QVERIFY(member.fault().empty());
                const std::size_t offset = random() % 9;
                member.read(offset, &seen[offset], 1 + random() % std::min<std::size_t>(4, 9 - offset));
            }
            QCOMPARE(member.fault().empty(), isSound);
        }
    }

    void weightsRankAboveEverythingElse() {
        const Diff diff = diffCheckpoints(users("lightning_0.ckpt"), users("lightning_1.ckpt"), {});
        std::vector<TensorRole> roles;
        for (const Change& change : std::span(diff.changes).first(diff.count(Change::Kind::Changed))) {
            roles.push_back(change.role);
        }
        QVERIFY(std::ranges::is_sorted(roles));
        QCOMPARE(std::ranges::count(roles, TensorRole::Weight),
                 6); // three layers, each with a weight and a bias
        QCOMPARE(std::ranges::count(roles, TensorRole::RunningStatistic), 2);
        QCOMPARE(std::ranges::count(roles, TensorRole::Counter), 1);
    }

    void wholeSettingsAreCompared() {
        QStringList rows;
        for (const auto& [name, a, b, source] :
             diffCheckpoints(users("settings_1.pt"), users("settings_2.pt"), {}).settings) {
            rows << qt(fmt::format("{}|{}|{}", name, a.value(), b.value())).replace("xxxxxxxxxx", "");
        }
        QCOMPARE(rows, QStringList({"args/hub_token|(hidden)|(hidden)", "epoch|1|2",
                                    "classes|item 15 of 20: class 15|item 15 of 20: class 15s", "notes|…1|…2",
                                    "blob|1 byte, from byte 0: \\x01|1 byte, from byte 0: \\x02"}));
        const Scratch scratch;
        for (const char* side : {"a", "b"}) {
            scratch.write(Path(side) / "model.safetensors",
                          contentOf(fixture("user_checkpoints/fp8.safetensors")));
            scratch.write(Path(side) / "config.json",
                          fmt::format(R"({{"same": 1, "rope": {{"type": "{}"}}}})", side));
        }
        const Diff diff = diffCheckpoints(openCheckpoint(scratch / "a"), openCheckpoint(scratch / "b"), {});
        QCOMPARE(diff.settings.size(), 1);
        QCOMPARE(qt(diff.settings[0].source + ' ' + diff.settings[0].name), "config.json rope/type");
    }

    void whatHasNoDistanceIsStillNotEqual() {
        for (const auto& [a, b] :
             {std::pair("gptq_1.safetensors", "gptq_2.safetensors"), {"dates_01.npz", "dates_02.npz"}}) {
            QCOMPARE(diffCheckpoints(users(a), users(b), {}).count(Change::Kind::NotCompared), 1);
            QVERIFY(diffCheckpoints(users(a), users(a), {}).isEqual());
        }
    }

    void anyBoxOfAScaledTensorEqualsThatPartOfTheWhole() {
        std::mt19937 random(8);
        for (const auto& [name, tensor] : users("fp8.safetensors").tensors) {
            const std::vector<double> whole = readNumbers(*tensor);
            for (int round = 0; round < 30; ++round) {
                Box box = Box::whole(tensor->shape);
                for (std::size_t axis = 0; axis < box.size.size(); ++axis) {
                    box.start[axis] = random() % tensor->shape[axis];
                    box.size[axis] = 1 + random() % (tensor->shape[axis] - box.start[axis]);
                }
                std::vector<double> expected;
                forEachRunInBox(tensor->shape, box, [&](std::int64_t first, std::int64_t count) {
                    expected.insert(expected.end(), whole.begin() + first, whole.begin() + first + count);
                });
                NumberReader<double> reader;
                QVERIFY(std::ranges::equal(reader.read(*tensor, box), expected));
            }
        }
    }

    void scalesGoWithTheirCodesOrIntoTheValues() {
        const Scratch scratch;
        const Checkpoint scaled = users("fp8.safetensors");
        QCOMPARE(convertCheckpoint(scaled, scratch / "kept.pt", {.select = "^blocks"}).tensorCount, 2);
        QCOMPARE(qt(openCheckpoint(scratch / "kept.pt").tensors.at(0).tensor->quantisation), "fp8");
        QCOMPARE(
            convertCheckpoint(scaled, scratch / "wide.safetensors", {.dtype = DType::Float32}).tensorCount,
            5);
        averageCheckpoints({scaled, scaled}, {}, scratch / "mean.safetensors");
        for (const char* name : {"wide.safetensors", "mean.safetensors"}) {
            QVERIFY(diffCheckpoints(scaled, openCheckpoint(scratch / name), {}).isEqual());
        }
    }

    void onlyWeightsAreAveragedOrCast() {
        const Scratch scratch;
        const auto average = [&](const char* a, const char* b) {
            return averageCheckpoints({users(a), users(b)}, {}, scratch / "out.pt");
        };
        VERIFY_FAILS(average("gptq_1.safetensors", "gptq_2.safetensors"),
                     "\"fc.qweight\" holds quantised codes");
        const Scratch inputs;
        const auto withFactor = [&](unsigned seed) {
            return openCheckpoint(
                writeArrays(inputs, std::to_string(seed), {{"fc.lora_A.weight", noise({2, 2}, seed)}}));
        };
        VERIFY_FAILS(averageCheckpoints({withFactor(1), withFactor(2)}, {}, scratch / "out.pt"),
                     "is a factor of an adapter");
        VERIFY_FAILS(average("tables_1.pt", "tables_2.pt"), "\"order\" holds indices");
        VERIFY_FAILS(average("sharded.pt", "sharded.pt"), "one rank's part");
        VERIFY_FAILS(convertCheckpoint(users("sharded.pt"), scratch / "out.pt", {}),
                     "of a distributed tensor of shape [4, 3]");
        VERIFY_FAILS(
            convertCheckpoint(users("gptq_1.safetensors"), scratch / "out.pt", {.dtype = DType::BFloat16}),
            "cannot be cast");
        QVERIFY(scratch.entries().isEmpty());
        average("equal_tables_1.pt", "equal_tables_2.pt");
        const auto mean = arraysIn(scratch / "out.pt");
        QCOMPARE(mean.at("w").values, std::vector(2, 1.5F));
        QCOMPARE(mean.at("same").values, (std::vector<float>{0, 1, 2}));
        QCOMPARE(mean.at("steps").values, std::vector{15.0F});
    }

    void onlyOneNetworkWithOneSetOfClassesIsAveraged() {
        const Scratch scratch;
        const auto average = [&](const std::string& name) {
            return averageCheckpoints({users(name + "_1.pt"), users(name + "_2.pt")}, {}, scratch / "out.pt");
        };
        VERIFY_FAILS(average("rivals"),
                     "under \"discriminator/\", and the first checkpoint's under \"generator/\"");
        VERIFY_FAILS(average("relabelled"), "its classes are not the first checkpoint's");
        VERIFY_FAILS(average("pruned"), "\"weight_mask\" holds indices or a mask");
        VERIFY_FAILS(average("zero_point"), "\"zero_point\" holds indices");
        QVERIFY(scratch.entries().isEmpty());
    }

    void aFolderWithASecondNetworkIsNeverTakenForItsFirst() {
        const Scratch scratch;
        const Arrays sound{{"weight", {{1, 2}, {1, 2}}}};
        scratch.write("run/2_Dense/config.json", "{}");
        for (const char* name : {"model", "model.fp16", "optimizer", "ema", "checkpoint"}) {
            std::filesystem::rename(writeArrays(scratch, "made", sound),
                                    scratch / "run" / (name + std::string(".safetensors")));
        }
        std::filesystem::rename(writeArrays(scratch, "made", {{"logits", {{1, 2}, {1, 2}}}}),
                                scratch / "run/outputs.safetensors");
        QVERIFY(
            diffCheckpoints(openCheckpoint(scratch / "run"), openCheckpoint(scratch / "run"), {}).isEqual());
        std::filesystem::rename(writeArrays(scratch, "made", sound), scratch / "run/model_1.safetensors");
        std::filesystem::rename(writeArrays(scratch, "made", {{"weight", {{1, 2}, {1, NAN}}}}),
                                scratch / "run/2_Dense/model.safetensors");
        const Checkpoint folder = openCheckpoint(scratch / "run");
        const std::string others = R"(weights in "2_Dense/model.safetensors" and "model_1.safetensors")";
        VERIFY_CONTAINS(folder.warnings.at(0), others);
        VERIFY_FAILS(diffCheckpoints(folder, folder, {}), others);
        VERIFY_FAILS(convertCheckpoint(folder, scratch / "out.pt", {}), others);
        VERIFY_CONTAINS(findingsOf(folder).join('\n'), "nan 2_Dense/model.safetensors");
    }

    void whatCannotBeWrittenWholeIsRefused() {
        const Scratch scratch;
        VERIFY_FAILS(convertCheckpoint(users("block_sparse.pt"), scratch / "out.pt", {}), "sparse in blocks");
        QVERIFY(!diffCheckpoints(users("block_sparse.pt"), users("block_sparse.pt"), {}).isEqual());
        VERIFY_FAILS(
            convertCheckpoint(users("attributes_only.pt"), scratch / "out.pt", {.weightsOnly = true}),
            "its state dict is empty");
        const Path shard = scratch / "model-00001-of-00002.safetensors";
        convertCheckpoint(openCheckpoint(writeArrays(scratch, "wide", {{"fc.weight", {{1, 2}, {1, 448}}}})),
                          shard, {.dtype = DType::Float8E4M3});
        VERIFY_FAILS(convertCheckpoint(openCheckpoint(shard), scratch / "out.pt", {.dtype = DType::Float32}),
                     "cannot be cast");
    }

    void aValueThatACastClipsIsCounted() {
        const Scratch scratch;
        const Checkpoint wide =
            openCheckpoint(writeArrays(scratch, "wide", {{"w", {{4}, {1000, -600, 440, 17}}}}));
        VERIFY_CONTAINS(
            joinedWarnings(convertCheckpoint(wide, scratch / "out.pt", {.dtype = DType::Float8E4M3})),
            "2 values were too large");
    }

    void aCredentialInAListOrAPairIsNeitherShownNorWritten() {
        const Scratch scratch;
        for (const auto& [name, value] : settingsOf(users("job.pt"))) {
            QVERIFY2(!qt(name + value).contains("madeUp"), name.c_str());
        }
        const Written written = convertCheckpoint(users("job.pt"), scratch / "out.safetensors", {});
        QVERIFY(!qt(contentOf(scratch / "out.safetensors")).contains("madeUp"));
        VERIFY_CONTAINS(joinedWarnings(written), "cannot hold them: \"job/blob\"");
        VERIFY_CONTAINS(settingsOf(openCheckpoint(scratch / "out.safetensors")).at("job"), "\"rate\":0.5");
    }

    void aCausalMaskIsNoFault() { QCOMPARE(findingsOf(users("masked.pt")), QStringList()); }

    void mxScalesAreWrittenBackAsTheyCame() {
        const Scratch scratch;
        convertCheckpoint(users("mxfp8.safetensors"), scratch / "out.safetensors", {});
        VERIFY_CONTAINS(contentOf(scratch / "out.safetensors"), "\"U8\"");
        QVERIFY(diffCheckpoints(users("mxfp8.safetensors"), openCheckpoint(scratch / "out.safetensors"), {})
                    .isEqual());
    }

    void noNetworkIsLost() {
        const Scratch scratch;
        const auto namesAfter = [&](const char* source, const ConvertOptions& options) {
            convertCheckpoint(users(source), scratch / "out.safetensors", options);
            return tensorNamesIn(scratch / "out.safetensors").filter("weight");
        };
        QCOMPARE(namesAfter("fusion.pt", {.weightsOnly = true}),
                 QStringList({"opt_encoder/weight", "sar_encoder/weight"}));
        QCOMPARE(namesAfter("shared.pt", {}), QStringList({"decoder/weight", "encoder/weight"}));
        QCOMPARE(namesAfter("shared.pt", {.select = "decoder"}), QStringList{"decoder/weight"});
        QCOMPARE(namesAfter("head.pt", {.weightsOnly = true}), QStringList({"head/weight", "model/weight"}));
        QCOMPARE(
            averageCheckpoints({users("fusion.pt"), users("fusion.pt")}, {}, scratch / "mean.pt").tensorCount,
            4);
    }

    void eachSettingIsKeptOrNamed() {
        const Scratch scratch;
        const Written flat = convertCheckpoint(users("settings_1.pt"), scratch / "flat.safetensors", {});
        VERIFY_CONTAINS(joinedWarnings(flat), "cannot hold them: \"blob\"");
        VERIFY_CONTAINS(joinedWarnings(flat), "credentials: \"args/hub_token\"");
        QVERIFY(!qt(contentOf(scratch / "flat.safetensors")).contains("made-up"));
        convertCheckpoint(openCheckpoint(scratch / "flat.safetensors"), scratch / "back.pt", {});
        for (const char* name : {"flat.safetensors", "back.pt"}) {
            const auto kept = settingsOf(openCheckpoint(scratch / name));
            QCOMPARE(qt(kept.at("epoch") + kept.at("size")), "1[3,32]");
            VERIFY_CONTAINS(kept.at("classes"), "\"class 19\"]");
        }
        const Written mean = averageCheckpoints({users("settings_1.pt"), users("settings_2.pt")}, {},
                                                scratch / "mean.safetensors");
        VERIFY_CONTAINS(joinedWarnings(mean), "do not agree on them: \"classes\", \"epoch\" and \"notes\"");
        QCOMPARE(qt(settingsOf(openCheckpoint(scratch / "mean.safetensors")).at("size")), "[3,32]");
    }

    void onlyItsOwnConfigsAreShownAndNoCredential() {
        const Scratch scratch;
        scratch.write("secrets.yaml", "region: north\n");
        scratch.write("db_config.json", R"({"host": "north"})");
        scratch.write("hparams.yaml", "rate: 0.1\nstore: s3://me:made-up@bucket\n");
        const auto shown = settingsOf(
            openCheckpoint(scratch.write("a.ckpt", contentOf(fixture("user_checkpoints/lightning_0.ckpt")))));
        QVERIFY(!shown.contains("region") && !shown.contains("host"));
        QCOMPARE(qt(shown.at("store")), "s3://me:(hidden)@bucket");
        QCOMPARE(qt(shown.at("hyper_parameters/wandb_api_key")), "(hidden)");
    }

    void aSoundFileOfAnotherFormatIsNamed() {
        using namespace std::string_literals;
        const Scratch scratch;
        VERIFY_FAILS(openCheckpoint(scratch.write("saved_model.pb", "\x08\x01\x12\x04\x0a\x02\x2a\x00"s)),
                     "a TensorFlow SavedModel");
        VERIFY_FAILS(openCheckpoint(scratch.write("a.data-00000-of-00001", std::string(64, '\0'))),
                     "a TensorFlow checkpoint");
        VERIFY_FAILS(openCheckpoint(scratch.write("a.tflite", "\x1c\0\0\0TFL3\x14\0\x20\0"s)),
                     "TensorFlow Lite");
        scratch.write("m-00001-of-00003.gguf",
                      contentOf(fixture("user_checkpoints/split/m-00001-of-00003.gguf")));
        VERIFY_FAILS(openCheckpoint(scratch / "m-00001-of-00003.gguf"),
                     "\"m-00002-of-00003.gguf\", which is missing");
    }
};

LOUPE_TEST(UserCheckpointsTest);
#include "user_checkpoints_test.moc"
