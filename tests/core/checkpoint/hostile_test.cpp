#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "core/checkpoint/writers/zip_writer.h"
#include "tests/fuzz/exercise.h"
#include "tests/support/testing.h"

#include <cstring>

using namespace loupe;
using namespace loupe::test;

class HostileTest : public QObject {
    Q_OBJECT

private slots:
    void namedFilesStayInTheFolder() {
        const Scratch scratch;
        const Path outside =
            scratch.write("outside.safetensors", contentOf(fixture("checkpoints/dtypes.safetensors")));
        const auto openWith = [&](const std::string& shard) {
            return openCheckpoint(scratch.write("model/model.safetensors.index.json",
                                                "{\"weight_map\": {\"int8\": \"" + shard + "\"}}"));
        };
        VERIFY_FAILS(openWith("../outside.safetensors"), "outside its folder");
        VERIFY_FAILS(openWith(outside), "outside its folder");
        std::filesystem::create_symlink(outside, scratch / "model/link");
        std::filesystem::create_directory_symlink(scratch / "", scratch / "model/up");
        VERIFY_FAILS(openWith("link"), "outside its folder");
        VERIFY_FAILS(openWith("up/outside.safetensors"), "outside its folder");
        VERIFY_FAILS(openWith("gone"), "\"gone\", which is missing");
        VERIFY_FAILS(openWith("model.safetensors.index.json"), "index.json: ");

        std::string onnx = contentOf(fixture("formats/external.onnx"));
        VERIFY_FAILS(
            openCheckpoint(scratch.write("model/a.onnx", onnx.replace(onnx.find("external.data"), 3, "../"))),
            "outside its folder");
    }

    void theHuggingFaceCachesLinksWork() {
        const Scratch scratch;
        const Path snapshot = scratch / "models--org--name/snapshots/abc";
        std::filesystem::create_directories(snapshot);
        for (int blob = 0;
             const auto& entry : std::filesystem::directory_iterator(fixture("formats/safetensors_shards"))) {
            const Path name = "blobs/" + std::to_string(++blob);
            scratch.write("models--org--name" / name, contentOf(entry.path()));
            std::filesystem::create_symlink("../.." / name, snapshot / entry.path().filename());
        }
        QCOMPARE(openCheckpoint(snapshot).tensors.size(), 3);
    }

    void oneRankOfADistributedCheckpointIsNotTakenForTheWhole() {
        VERIFY_FAILS(openCheckpoint(fixture("formats/distributed/__0_0.distcp")), "Open the folder");
    }

    void aCompressionBombIsRefusedUnread() {
        const Scratch scratch;
        for (const auto& [member, claimed] :
             {std::pair("a/data.pkl", 1U << 28U), std::pair("a.npy", 0xF0000000U)}) {
            OutputFile file(scratch / "bomb");
            ZipWriter zip(file);
            zip.add(member, std::string(claimed / 1000, '\0'));
            zip.finish();
            file.commit();
            std::string bytes = contentOf(scratch / "bomb");
            const std::size_t directory = bytes.rfind("PK\x01\x02");
            bytes[8] = bytes[directory + 10] = 8; // deflated, to the size that is claimed
            std::memcpy(&bytes[22], &claimed, 4);
            std::memcpy(&bytes[directory + 24], &claimed, 4);
            VERIFY_FAILS(openCheckpoint(scratch.write("bomb", bytes)), "compression bomb");
        }
    }

    void deepNestingEndsWithAMessage() {
        const Scratch scratch;
        VERIFY_FAILS(openCheckpoint(scratch.write("a", "\x80\x02N" + std::string(200'000, '\x85') + ".")),
                     "nest deeper");
        std::string tables;
        for (std::int32_t index = 1; index < 100'000; ++index) {
            const std::array<std::int32_t, 3> table{3, index, 1};
            tables.append(reinterpret_cast<const char*>(table.data()), sizeof table);
        }
        VERIFY_FAILS(openCheckpoint(scratch.write("b", tables)), "nest deeper");
    }

    void containersThatRepeatEachOtherEndWithAMessage() {
        ValueArena arena;
        const Value* inner =
            &arena.addTensor(StoredTensor::dense(DType::UInt8, {1}, ByteRange::inMemory("x")));
        for (int level = 0; level < 40; ++level) {
            Value& outer = arena.add(Value::Kind::List);
            outer.entries = {{nullptr, inner}, {nullptr, inner}};
            inner = &outer;
        }
        VERIFY_FAILS(listTensors(*inner), "repeat each other");
    }

    void aYamlOfAliasesEndsWithAWarning() {
        const Scratch scratch;
        std::string laughs = "a0: &a0 [x, x]\n";
        for (int level = 1; level < 40; ++level) {
            laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
        }
        scratch.write("args.yaml", laughs);
        scratch.write("opt.yaml", "&a [*a]");
        std::vector<std::string> warnings;
        allSettings(openCheckpoint(scratch.write("a.npy", contentOf(fixture("checkpoints/fortran.npy")))),
                    warnings);
        QCOMPARE(warnings.size(), 2);
        VERIFY_CONTAINS(warnings[0], "aliases repeat");
    }

    void callsThatRunCodeAreFindings() {
        const Scratch scratch;
        const Finding found = findUnsafeCalls(openCheckpoint(fixture("checkpoints/calls_system.pt"))).at(0);
        QCOMPARE(qt(found.tensor), "payload");
        VERIFY_CONTAINS(found.message, "posix.system(touch created-by-pickle), which is os.system");
        // In the text protocol, and with its result thrown away.
        VERIFY_CONTAINS(
            findUnsafeCalls(openCheckpoint(scratch.write("a", "cos\nsystem\n(S'echo \\x41'\ntR0}.")))
                .at(0)
                .message,
            "os.system(echo A)");
        QVERIFY(findUnsafeCalls(openCheckpoint(fixture("checkpoints/module_zip.pt"))).empty());
    }

    void theFuzzersSeedsAndFindsEndCleanly() {
        const Scratch scratch;
        int opened = 0;
        for (const auto* folder : {"checkpoints", "formats", "fuzzed"}) {
            std::error_code noFinds;
            for (const auto& entry : std::filesystem::directory_iterator(fixture(folder), noFinds)) {
                const std::string error = errorOf([&] { exerciseReaders(entry.path(), scratch / ""); });
                QVERIFY2(error == "(no error)" || error.starts_with(entry.path().string()), error.c_str());
                opened += error == "(no error)" ? 1 : 0;
            }
        }
        QVERIFY(opened > 25);
    }
};

LOUPE_TEST(HostileTest);
#include "hostile_test.moc"
