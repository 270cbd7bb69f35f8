#include "core/base/json.h"
#include "core/checkpoint/convert.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"
#include "tests/support/testing.h"

#include <cstring>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

Box randomBoxIn(const Shape& shape, std::mt19937& random) {
    Box box;
    for (const std::int64_t length : shape) {
        box.start.push_back(static_cast<std::int64_t>(random() % length));
        box.size.push_back(1 + static_cast<std::int64_t>(random() % (length - box.start.back())));
    }
    return box;
}

void compareAnyPart(const StoredTensor& tensor, const StoredTensor& expected, double tolerance = 1e-6) {
    QCOMPARE(tensor.shape, expected.shape);
    VERIFY_BELOW(relativeError(readFloats(tensor).values, readFloats(expected).values), tolerance);
    std::mt19937 random(1);
    NumberReader<float> ours;
    NumberReader<float> theirs;
    for (int round = 0; round < 30; ++round) {
        const Box box = randomBoxIn(tensor.shape, random);
        QVERIFY(std::ranges::equal(ours.read(tensor, box), theirs.read(expected, box), [&](float a, float b) {
            return std::abs(a - b) <= tolerance * std::abs(b);
        }));
    }
}

/// The names in a safetensors file's header, which no reader has joined.
QStringList storedKeysOf(const Path& file) {
    const std::string bytes = contentOf(file);
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    const Json header = Json::parse(bytes.substr(sizeof length, length));
    QStringList keys;
    for (const auto& [key, about] : header.items()) {
        keys << (key == "__metadata__"
                     ? QStringList()
                     : QStringList{qt(key + about["dtype"].dump() + about["shape"].dump())});
    }
    return keys;
}

} // namespace

class QuantisedTest : public QObject {
    Q_OBJECT

private slots:
    void weightsDecodeAsInTheirLibrary_data() {
        QTest::addColumn<QString>("scheme");
        const std::map<std::string, std::string> folders{
            {"gptq", "gptq2 gptq3 gptq4 gptq8 gptq-alone gptq-v2 gptq-v2-alone"},
            {"awq", "awq"},
            {"bitsandbytes", "nf4 nf4-nested fp4-in-bfloat16 int8"},
            {"mxfp4", "mxfp4 mxfp4-original"},
            {"compressed-tensors", "w4a16 w4a16_asym w8a16 w8a8 nvfp4a16 mxfp4a16"}};
        for (const auto& [scheme, names] : folders) {
            for (const std::string_view name : split(names, " ")) {
                QTest::newRow(std::string(name).c_str()) << qt(scheme);
            }
        }
    }
    void weightsDecodeAsInTheirLibrary() {
        QFETCH(QString, scheme);
        const Path folder = fixture("quantised") / QTest::currentDataTag();
        const Checkpoint checkpoint = openCheckpoint(folder);
        const NamedTensor expected = openCheckpoint(folder.string() + ".expected").tensors.at(0);
        QCOMPARE(checkpoint.tensors.size(), 1U);
        QCOMPARE(qt(checkpoint.tensors[0].name), qt(expected.name));
        QCOMPARE(qt(checkpoint.tensors[0].tensor->quantisation), scheme);
        QVERIFY(!checkpoint.tensors[0].tensor->holdsCodes);
        const bool isRoundedThere = folder.filename() == "nvfp4a16"; // to bfloat16
        compareAnyPart(*checkpoint.tensors[0].tensor, *expected.tensor, isRoundedThere ? 0x1p-7 : 1e-6);
    }

    void convertingKeepsThePartsUnlessItCasts_data() { weightsDecodeAsInTheirLibrary_data(); }
    void convertingKeepsThePartsUnlessItCasts() {
        const Scratch scratch;
        const Checkpoint checkpoint = openCheckpoint(fixture("quantised") / QTest::currentDataTag());
        convertCheckpoint(checkpoint, scratch / "same.safetensors", {});
        QCOMPARE(storedKeysOf(scratch / "same.safetensors"), storedKeysOf(checkpoint.path));
        convertCheckpoint(checkpoint, scratch / "plain.safetensors", {.dtype = DType::Float32});
        QCOMPARE(storedKeysOf(scratch / "plain.safetensors").size(), 1);
        QVERIFY(diffCheckpoints(checkpoint, openCheckpoint(scratch / "plain.safetensors"), {}).isEqual());
    }

    void gpt2sWeightsAreTurnedBack() {
        const Diff diff = diffCheckpoints(openCheckpoint(fixture("quantised/gpt2")),
                                          openCheckpoint(fixture("quantised/gpt2-nf4")), {});
        QCOMPARE(diff.count(Change::Kind::Changed), 4);
        QCOMPARE(diff.count(Change::Kind::Mismatched), 0);
        VERIFY_BELOW(diff.changes.front().distance.relativeL2(), 0.15); // NF4 loses about a tenth
    }

    void otherLayoutsStayCodes() {
        const Scratch scratch;
        const Path weights =
            scratch.write("model.safetensors", contentOf(fixture("quantised/awq/model.safetensors")));
        scratch.write("config.json",
                      R"({"quantization_config": {"quant_method": "awq", "version": "gemv"}})");
        QVERIFY(findTensor(openCheckpoint(weights).tensors, "qweight").tensor->holdsCodes);
    }

    void ggufLatticesDecodeAsInGgml() {
        const Checkpoint expected = openCheckpoint(fixture("quantised/blocks.expected"));
        const Checkpoint checkpoint = openCheckpoint(fixture("quantised/blocks.gguf"));
        QCOMPARE(checkpoint.tensors.size(), 12U);
        for (const auto& [name, tensor] : checkpoint.tensors) {
            compareAnyPart(*tensor, *findTensor(expected.tensors, name).tensor);
        }
    }

    void aGgufEqualsItsSource() {
        for (const std::string name : {"llama", "qwen2", "gemma2"}) {
            const Checkpoint source = openCheckpoint(fixture("quantised/" + name + ".safetensors"));
            const Checkpoint gguf = openCheckpoint(fixture("quantised/" + name + ".gguf"));
            const Diff diff = diffCheckpoints(source, gguf, {});
            QCOMPARE(diff.count(Change::Kind::Same), std::ssize(source.tensors));
            QVERIFY(diff.isEqual());
            const Diff back = diffCheckpoints(gguf, source, {});
            QVERIFY(back.isEqual());
            QCOMPARE(qt(back.changes.front().name()), "token_embd.weight");
        }
    }

    void anUnknownArchitectureIsNotPaired() {
        const Scratch scratch;
        std::string bytes = contentOf(fixture("quantised/llama.gguf"));
        bytes.replace(bytes.find("llama"), 5, "other");
        const Diff diff = diffCheckpoints(openCheckpoint(fixture("quantised/llama.safetensors")),
                                          openCheckpoint(scratch.write("a.gguf", bytes)), {});
        QCOMPARE(diff.count(Change::Kind::Same) + diff.count(Change::Kind::Changed), 0);
        VERIFY_CONTAINS(diff.warnings.at(0), "\"other\"");
    }
};

LOUPE_TEST(QuantisedTest);
#include "quantised_test.moc"
