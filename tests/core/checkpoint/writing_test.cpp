#include "core/base/json.h"
#include "core/checkpoint/convert.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/extract.h"
#include "core/checkpoint/settings.h"
#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <fmt/ranges.h>

using namespace loupe;
using namespace loupe::test;

class WritingTest : public QObject {
    Q_OBJECT

private slots:
    void everyFixtureKeepsItsNamesTypesAndValues() {
        const Scratch scratch;
        for (const auto* folder : {"checkpoints", "formats"}) {
            const Json files = readJsonFile(fixture(folder) / "expected.json");
            for (const auto& [name, expected] : files.items()) {
                const Checkpoint source = openCheckpoint(fixture(folder) / name);
                for (const auto* output : {"out.pt", "out.safetensors"}) {
                    convertCheckpoint(source, scratch / output, {});
                    const Checkpoint written = openCheckpoint(scratch / output);
                    const bool isTorch = written.format == "torch-zip";
                    for (const Change& change : diffCheckpoints(source, written, {0}).changes) {
                        const bool mayChange = name == "blocks.gguf" || (!isTorch && name == "encoded.pt");
                        QVERIFY2(change.kind == Change::Kind::Same ||
                                     (!isTorch && change.a.tensor->isPlaceholder()),
                                 (name + change.name()).c_str());
                        QVERIFY2(mayChange || change.a.tensor->typeName() == change.b.tensor->typeName(),
                                 name.c_str());
                    }
                }
            }
        }
    }

    void aPtFileKeepsTheNestingAndNamesOnlySafeSymbols() {
        const Scratch scratch;
        for (const auto* name : {"calls_system.pt", "module_zip.pt", "training_legacy_2.pt"}) {
            convertCheckpoint(openCheckpoint(fixture("checkpoints") / name), scratch / "out.pt", {});
            const Checkpoint written = openCheckpoint(scratch / "out.pt");
            for (const Value& value : written.arena->all()) {
                if (value.kind == Value::Kind::Symbol) {
                    QVERIFY2(value.text().starts_with("torch.") || value.text() == "collections.OrderedDict",
                             value.text().c_str());
                }
            }
        }
        const Checkpoint training = openCheckpoint(scratch / "out.pt");
        QCOMPARE(training.root->at("args").at("lr").real(), 0.001);
        QCOMPARE(training.root->at("optimizer").at("state").entries.at(0).key->kind, Value::Kind::Integer);
    }

    void whatResumingNeedsSurvives() {
        const Scratch scratch;
        const Checkpoint run = openCheckpoint(fixture("checkpoints/resumable.pt"));
        convertCheckpoint(run, scratch / "whole.pt", {});
        const Checkpoint whole = openCheckpoint(scratch / "whole.pt");
        QStringList settings;
        for (const Setting& setting : ownSettings(whole)) {
            settings << qt(setting.name + '=' + setting.value);
        }
        VERIFY_CONTAINS(settings.join(';'),
                        "milestones/3=1;milestones/5=1;data=/data/x;device=cuda:1;started=2020-02-03 "
                        "04:05:06;classes=[cat, 猫猫]");
        QCOMPARE(whole.root->at("seed").wideInteger->bytes().readAll(), std::string(8, '\xFF') + '\0');
        QCOMPARE(whole.root->at("dtype").kind, Value::Kind::Symbol);

        VERIFY_CONTAINS(convertCheckpoint(run, scratch / "bare.pt", {true, "", "module."}).warnings.at(0),
                        "not the tensors under \"classifier/\"");
        const Checkpoint bare = openCheckpoint(scratch / "bare.pt");
        QCOMPARE(bare.root->dictState->at("_metadata").at("1.0").at("version").integer(), 2); // BatchNorm's
        QCOMPARE(bare.root->at("packed").kind, Value::Kind::Tuple);
        averageCheckpoints({bare, bare}, {}, scratch / "mean.pt");
        QVERIFY(openCheckpoint(scratch / "mean.pt").root->dictState != nullptr);

        convertCheckpoint(run, scratch / "other.pt", {true, "^classifier/"});
        QCOMPARE(qt(openCheckpoint(scratch / "other.pt").tensors.at(0).name), "w");
    }

    void aWholeModuleGivesTheKeysOfItsStateDict() {
        const Scratch scratch;
        convertCheckpoint(openCheckpoint(fixture("checkpoints/shared_module.pt")), scratch / "out.pt",
                          {.weightsOnly = true});
        QStringList keys;
        for (const NamedTensor& named : openCheckpoint(scratch / "out.pt").tensors) {
            keys << qt(named.name);
        }
        QCOMPARE(keys.join(' '), qt(contentOf(fixture("checkpoints/shared_module.keys"))));
    }

    void optionsSelectRenameAndCast() {
        const Scratch scratch;
        const Checkpoint source = openCheckpoint(fixture("resnets/wrapped.pth"));
        const auto converted = [&](const ConvertOptions& options) {
            convertCheckpoint(source, scratch / "out.pt", options);
            QStringList names;
            for (const auto& [name, tensor] : openCheckpoint(scratch / "out.pt").tensors) {
                names << qt(name) + ' ' + qt(tensor->typeName());
            }
            return names.join(", ");
        };
        QCOMPARE(converted({true, "fc.b", "module._orig_mod"}), "fc.bias float16");
        QCOMPARE(converted({false, "^module.*fc.b", "module."}), "state_dict/_orig_mod.fc.bias float16");
        QCOMPARE(converted({false, "^ema/bn1.(bias|num)", "ema/", DType::BFloat16}),
                 "bn1.bias bfloat16, bn1.num_batches_tracked int64");
        VERIFY_FAILS(converted({.select = "nothing"}), "no tensor's name matches");
        VERIFY_FAILS(convertCheckpoint(source, scratch / "out.onnx", {}), ".safetensors or .pt");
    }

    void lossesAreReportedAndAFailureLeavesNothing() {
        const Scratch scratch;
        const Checkpoint source = openCheckpoint(
            writeArrays(scratch, "in.safetensors", {{"w", {{2}, {1e6F, 0.1F}}}, {"module.w", noise({2})}}));
        VERIFY_FAILS(convertCheckpoint(source, scratch / "out.pt", {.stripPrefix = "module."}),
                     "two tensors would be named \"w\"");
        VERIFY_FAILS(convertCheckpoint(source, source.path, {}), "one of the inputs");
        std::stop_source stop;
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, convertCheckpoint(source, scratch / "out.pt", {},
                                         {stop.get_token(), [&](const auto&) { stop.request_stop(); }}));
        QCOMPARE(scratch.entries(), QStringList("in.safetensors"));

        VERIFY_CONTAINS(
            convertCheckpoint(source, scratch / "out.pt", {.dtype = DType::Float16}).warnings.at(0),
            "1 value was too large for float16");
        QCOMPARE(arraysIn(scratch / "out.pt").at("w").values.back(),
                 1638.0F / 16384); // the float16 nearest to 0.1
    }

    void anAverageWeighsEachFileAcrossPrefixes() {
        const Scratch scratch;
        const auto saved = [&](const char* name, const Arrays& arrays) {
            return openCheckpoint(writeArrays(scratch, name, arrays));
        };
        const Checkpoint first = saved("a", {{"model/w", {{2}, {0, 8}}}, {"optimizer/w", noise({2})}});
        const Checkpoint second = saved("b", {{"module.w", {{2}, {4, 0}}}});
        averageCheckpoints({first, second}, {1, 3}, scratch / "mean.pt");
        const auto mean = arraysIn(scratch / "mean.pt");
        QCOMPARE(mean.size(), 1);
        QCOMPARE(mean.at("w").values, std::vector<float>({3, 2}));

        VERIFY_CONTAINS(
            averageCheckpoints({first, saved("n", {{"w", {{2}, {NAN, 0}}}})}, {}, scratch / "mean.pt")
                .warnings.at(0),
            "1 NaN");
        VERIFY_FAILS(averageCheckpoints({first, saved("c", {{"w", noise({3})}})}, {}, scratch / "mean.pt"),
                     "c: \"w\" has the shape [3]");
        VERIFY_FAILS(averageCheckpoints({first, saved("d", {{"v", noise({2})}})}, {}, scratch / "mean.pt"),
                     "d: it lacks \"w\"");
        VERIFY_FAILS(averageCheckpoints({first, second}, {1}, scratch / "mean.pt"),
                     "is 1 weight for 2 checkpoints");
    }

    void aFileAveragedWithItselfIsUnchangedInEveryType() {
        const Scratch scratch;
        const Checkpoint source = openCheckpoint(fixture("checkpoints/dtypes.safetensors"));
        averageCheckpoints({source, source, source}, {0.1, 0.2, 0.7}, scratch / "mean.safetensors");
        const Diff diff = diffCheckpoints(source, openCheckpoint(scratch / "mean.safetensors"), {1e-14});
        QVERIFY(diff.isEqual() && diff.warnings.empty());
    }

    void aTensorIsExtractedExactly() {
        const Scratch scratch;
        writeValuesCsv(tensorOf({{2, 2}, {0.1F, -3, NAN, 1e-8F}}), scratch / "a.csv");
        QCOMPARE(qt(contentOf(scratch / "a.csv")), "0.1,-3\nnan,1e-08\n");
        for (const auto& [name, tensor] : openCheckpoint(fixture("checkpoints/views.pt")).tensors) {
            writeNpy(tensor, scratch / "a.npy");
            const SharedTensor read = openCheckpoint(scratch / "a.npy").root->tensor();
            QCOMPARE(read->dtype, traits(tensor->dtype).numpy.empty() ? DType::Float32 : tensor->dtype);
            QCOMPARE(readNumbers(*read), readNumbers(*tensor));
        }
    }

    void aPrefixIsStrippedOnlyAsAWholeWord() {
        const Scratch scratch;
        const Path source =
            writeArrays(scratch, "in", {{"encoder.w", noise({2})}, {"encoder_norm.w", noise({2})}});
        convertCheckpoint(openCheckpoint(source), scratch / "out.safetensors", {.stripPrefix = "encoder"});
        const Arrays written = arraysIn(scratch / "out.safetensors");
        QVERIFY(written.contains("w") && written.contains("encoder_norm.w"));
    }

    void keysOfBytesKeepTheirNamesAndTheirKind() {
        const Scratch scratch;
        // pickle.dumps({b"data": numpy.ones(1, "u1"), b"name": 2}, 3), without its memo
        const Path source = scratch.write(
            "in.pkl",
            QByteArray::fromHex(
                "80037d28430464617461636e756d70792e5f636f72652e6d756c746961727261790a5f7265636f6e7374727563"
                "740a636e756d70790a6e6461727261790a4b00854301628752284b014b0185636e756d70790a64747970650a58"
                "02000000753189888752284b0358010000007c4e4e4e4affffffff4affffffff4b00746289430101746243046e"
                "616d654b02752e")
                .toStdString());
        convertCheckpoint(openCheckpoint(source), scratch / "out.pt", {});
        const Checkpoint written = openCheckpoint(scratch / "out.pt");
        QCOMPARE(qt(written.root->nameOf(0) + written.root->nameOf(1)), "dataname");
        QCOMPARE(written.root->entries.at(1).key->kind, Value::Kind::Bytes);
    }

    void aCastSaysThatItMadeTensorsDense() {
        const Scratch scratch;
        const auto result = convertCheckpoint(openCheckpoint(fixture("checkpoints/encoded.pt")),
                                              scratch / "out.pt", {.dtype = DType::Float16});
        VERIFY_CONTAINS(fmt::format("{}", fmt::join(result.warnings, " ")), "dense and dequantized");
    }

    void whatIsMadeOfUnreadableValuesIsNoPlaceholder() {
        const auto unreadable = std::make_shared<const StoredTensor>(StoredTensor{
            .dtype = DType::Float32, .shape = {256}, .encoding = NoValues{"its blocks are not read"}});
        QVERIFY(!castTo(DType::Float16, unreadable)->isPlaceholder());
    }
};

LOUPE_TEST(WritingTest);
#include "writing_test.moc"
