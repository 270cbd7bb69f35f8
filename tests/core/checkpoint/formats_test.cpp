#include "core/base/inflate.h"
#include "core/base/json.h"
#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/formats/npy.h"
#include "core/tensor/measure.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

void addFilesOf(const std::vector<Path>& folders) {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("expectation");
    for (const Path& folder : folders) {
        const Json all = readJsonFile(folder / "expected.json");
        for (const auto& [name, expected] : all.items()) {
            QTest::newRow(name.c_str()) << qt(folder / name) << qt(expected.dump());
        }
    }
}

void compareStatistics(const SharedTensor& tensor, const Json& expected, double tolerance) {
    const Statistics found = statisticsOf(tensor);
    const std::map<std::string, double> figures{{"sum", found.sum},        {"sum_imag", found.imaginarySum},
                                                {"abs_max", found.absMax}, {"min", found.min},
                                                {"max", found.max},        {"std", found.deviation()}};
    for (const auto& [name, figure] : figures) {
        QVERIFY2(!expected.contains(name) || std::abs(figure - expected[name].get<double>()) <= tolerance,
                 (name + expected.dump()).c_str());
    }
    QCOMPARE(Shape({found.nanCount, found.infCount}),
             Shape({expected.value("nan_count", 0), expected.value("inf_count", 0)}));
}

void compareValues(const SharedTensor& tensor, const Json& expected) {
    double orderSum = 0;
    double magnitude = 0;
    NumberReader<double> reader;
    const auto values = reader.readReal(*tensor, Box::whole(tensor->shape));
    for (std::size_t index = 0; index < values.size(); ++index) {
        const double value = std::isfinite(values[index]) ? values[index] : 0;
        orderSum += value * static_cast<double>(index % 11 + 1);
        magnitude += std::abs(value);
    }
    const double tolerance = 1e-9 * magnitude + 1e-300;
    compareStatistics(tensor, expected, tolerance);
    QVERIFY2(std::abs(orderSum - expected["order_sum"].get<double>()) <= 11 * tolerance,
             expected.dump().c_str());
}

void compareWithExpected() {
    QFETCH(QString, path);
    QFETCH(QString, expectation);
    const Json expected = Json::parse(expectation.toStdString());
    const Checkpoint checkpoint = openCheckpoint(path.toStdString());
    QCOMPARE(qt(checkpoint.format), qt(expected["format"].get<std::string>()));
    QCOMPARE(checkpoint.tensors.size(), expected["tensor_count"].get<std::size_t>());
    if (expected.contains("element_count")) {
        QCOMPARE(totalsOf(checkpoint.tensors).elements, expected["element_count"].get<std::int64_t>());
    }
    for (const Json& tensor : expected["tensors"]) {
        const auto found =
            std::ranges::find(checkpoint.tensors, tensor["name"].get<std::string>(), &NamedTensor::name);
        QVERIFY2(found != checkpoint.tensors.end(), tensor.dump().c_str());
        QCOMPARE(qt(found->tensor->typeName()), qt(tensor["dtype"].get<std::string>()));
        QCOMPARE(found->tensor->shape, tensor["shape"].get<Shape>());
        if (!member(tensor, "sum").is_null()) {
            compareValues(found->tensor, tensor);
        }
    }
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void fixturesHoldWhatTheirWritersSay_data() {
        addFilesOf(
            {fixture("checkpoints"), fixture("formats"), fixture("user_checkpoints"), fixture("frameworks")});
    }
    void fixturesHoldWhatTheirWritersSay() { compareWithExpected(); }

    void corpusFilesHoldWhatTheirReadersSay_data() {
        REQUIRE_CORPUS();
        addFilesOf({corpus("checkpoints")});
    }
    void corpusFilesHoldWhatTheirReadersSay() { compareWithExpected(); }

    void ggufBlocksDecodeAsInTheGgufPackageFromAnyColumn() {
        const auto expected = arraysIn(fixture("formats/blocks.expected"));
        for (const auto& [name, tensor] : openCheckpoint(fixture("formats/blocks.gguf")).tensors) {
            const std::vector<float>& values = expected.at(name).values;
            const std::int64_t across = tensor->shape[1];
            NumberReader<float> reader;
            QVERIFY2(std::ranges::equal(reader.read(*tensor, Box::whole(tensor->shape)), values),
                     name.c_str());
            QVERIFY2(std::ranges::equal(reader.read(*tensor, {{1, across / 3}, {1, across / 2}}),
                                        std::span(values).subspan(across + across / 3, across / 2)),
                     name.c_str());
        }
    }

    void aTorchSaveOverFourGibibytesOpens() {
        const Scratch scratch;
        const Path path = scratch.write("large.pt", contentOf(fixture("formats/large.head")));
        std::filesystem::resize_file(path, 1ULL << 32U); // a hole, which takes no room
        std::ofstream(path, std::ios::binary | std::ios::app) << contentOf(fixture("formats/large.tail"));
        const Checkpoint checkpoint = openCheckpoint(path);
        QCOMPARE(checkpoint.tensors.at(0).tensor->elementCount(), (1LL << 32U) + 64);
        QCOMPARE(readNumbers(*checkpoint.tensors.at(1).tensor), std::vector<double>({1.5, -2}));
    }

    void aDeflatedMemberReadsInAnyOrder() {
        std::string plain(10 << 20, ' ');
        std::ranges::generate(plain, [at = 0U]() mutable { return static_cast<char>(++at / 1000 * 31); });
        const QByteArray zlib = qCompress(QByteArray::fromStdString(plain), 1);
        const ByteRange range = inflated(ByteRange::inMemory(zlib.mid(6).toStdString()),
                                         plain.size()); // without Qt's and zlib's headers
        std::mt19937 random(12);
        for (int round = 0; round < 30; ++round) {
            const std::size_t at = random() % (plain.size() - 500'000);
            QVERIFY(range.from(at).head(500'000) == plain.substr(at, 500'000));
        }
    }

    void settingsAreKeptBesideTheTensors() {
        const Checkpoint checkpoint = openCheckpoint(fixture("checkpoints/training_legacy_2.pt"));
        QCOMPARE(checkpoint.root->at("epoch").integer(), 7);
        QCOMPARE(checkpoint.root->at("loss").real(), 0.25);
        QCOMPARE(qt(checkpoint.root->at("args").at("name").text()), "run é");
        QCOMPARE(qt(describe(checkpoint.root->at("optimizer").at("betas"))), "(0.9, 0.999)");
    }

    void aPickledCallIsOnlyData() {
        const Checkpoint checkpoint = openCheckpoint(fixture("checkpoints/calls_system.pt"));
        QCOMPARE(qt(checkpoint.root->at("payload").text()), "posix.system");
        QVERIFY(!isFile("created-by-pickle"));
    }

    void theContentDecidesTheFormat() {
        const Scratch scratch;
        const Path misnamed =
            scratch.write("weights.pt", contentOf(fixture("checkpoints/dtypes.safetensors")));
        QCOMPARE(qt(openCheckpoint(misnamed).format), "safetensors");
        QCOMPARE(openCheckpoint(scratch / "").path, misnamed);
    }

    void writtenArraysReadBack() {
        const Scratch scratch;
        const FloatArray array{{3, 1}, {1.5F, -2, 0}};
        const FloatArray read = arraysIn(scratch.write("a.npy", encodeNpy(array))).at("");
        QCOMPARE(read.shape, array.shape);
        QCOMPARE(read.values, array.values);
    }
};

LOUPE_TEST(FormatsTest);
#include "formats_test.moc"
