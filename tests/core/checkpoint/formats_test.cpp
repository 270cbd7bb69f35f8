#include "core/base/json.h"
#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/formats/npy.h"
#include "core/tensor/read_tensor.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <array>
#include <cmath>

using namespace loupe;
using namespace loupe::test;

namespace {

void addFilesOf(const Path& folder) {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("expectation");
    const Json all = readJsonFile(folder / "expected.json");
    for (const auto& [name, expected] : all.items()) {
        QTest::newRow(name.c_str()) << qt(folder / name) << qt(expected.dump());
    }
}

void compareValues(const StoredTensor& tensor, const Json& expected) {
    double sum = 0;
    double orderSum = 0;
    double magnitude = 0;
    const std::vector<float> values = readFloats(tensor).values;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const double value = std::isfinite(values[index]) ? values[index] : 0;
        sum += value;
        orderSum += value * static_cast<double>(index % 11 + 1);
        magnitude += std::abs(value);
    }
    const double tolerance = 1e-6 * magnitude + 1e-12;
    QVERIFY2(std::abs(sum - expected["sum"].get<double>()) <= tolerance, expected.dump().c_str());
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
            compareValues(*found->tensor, tensor);
        }
    }
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void fixturesHoldWhatTheirWritersSay_data() { addFilesOf(fixture("checkpoints")); }
    void fixturesHoldWhatTheirWritersSay() { compareWithExpected(); }

    void corpusFilesHoldWhatTheirReadersSay_data() {
        REQUIRE_CORPUS();
        addFilesOf(corpus("checkpoints"));
    }
    void corpusFilesHoldWhatTheirReadersSay() { compareWithExpected(); }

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
