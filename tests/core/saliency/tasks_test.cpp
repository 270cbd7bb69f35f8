#include "core/image/resample.h"
#include "core/saliency/preprocess.h"
#include "core/saliency/saliency_model.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

using Arrays = std::map<std::string, FloatArray>;

constexpr std::size_t kSide = 64;

SaliencyModel taskModel(const std::string& name, const Overrides& overrides = {}) {
    return loadSaliencyModel(fixture("tasks/" + name), {.device = Device::Cpu, .overrides = overrides});
}

/// As the expected maps are stored.
std::vector<float> everyFourthRow(const FloatArray& map) {
    std::vector<float> values;
    for (std::size_t place = 0; place < map.values.size(); ++place) {
        if (place / kSide % 4 == 0) {
            values.push_back(map.values[place]);
        }
    }
    return values;
}

std::vector<float> tableOf(const Found& found) {
    std::vector<float> table;
    for (const auto& [prediction, anchor, box] : found.detections) {
        for (const double number : {static_cast<double>(prediction.index), prediction.probability, box.left,
                                    box.top, box.right, box.bottom}) {
            table.push_back(static_cast<float>(number));
        }
    }
    return table;
}

} // namespace

class TasksTest : public QObject {
    Q_OBJECT

    Arrays m_inputs = arraysIn(fixture("tasks/inputs.expected"));
    FloatArray m_input = m_inputs.at("input");

    void compareMaps(const SaliencyModel& model, SaliencyOptions options, const Arrays& expected,
                     const std::string& prefix = {}) {
        options.window = options.stride = 16;
        for (const char* method : {"gradient", "occlusion"}) {
            options.method = method;
            const Explanation result = explain(model, m_input, options);
            VERIFY_BELOW(
                relativeError({static_cast<float>(result.score)}, expected.at(prefix + "score").values),
                1e-4);
            VERIFY_BELOW(relativeError(everyFourthRow(result.raw), expected.at(prefix + method).values),
                         1e-3);
        }
    }

private slots:
    void aSegmenterIsExplainedInARegionOrWhereItsClassWins() {
        const Arrays expected = arraysIn(fixture("tasks/segmenter.expected"));
        for (const char* name : {"segmenter.pt2", "segmenter-argmax.onnx"}) {
            const SaliencyModel model = taskModel(name);
            QCOMPARE(model.classifier.task, Task::Segmentation);
            const SaliencyOptions inRegion{.target = "2", .region = PixelRect{5, 20, {11, 30}}};
            compareMaps(model, inRegion, expected, "region-");
            compareMaps(model, {.target = "1"}, expected);
            VERIFY_BELOW(relativeError(explain(model, m_input, inRegion).raw.values,
                                       expected.at("region-grad-cam").values),
                         1e-4);
            const std::vector<double> shares = predict(model, m_input);
            VERIFY_BELOW(relativeError({shares.begin(), shares.end()}, expected.at("shares").values), 1e-3);
        }
    }

    void anEmbeddingIsExplainedByItsCosine() {
        const SaliencyModel model = taskModel("embedding.pt2");
        QCOMPARE(model.classifier.task, Task::Embedding);
        compareMaps(model, {.like = embed(model, m_inputs.at("other"))},
                    arraysIn(fixture("tasks/embedding.expected")));
        VERIFY_FAILS(explain(model, m_input, {}), "--like IMAGE");
        QCOMPARE(taskModel("embedding.pt2", {{"task", "classes"}}).labels.size(), 7);
    }

    void aDetectorsBoxesAreListedAndExplained_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("detector");
        QTest::newRow("yolo-v5") << "yolo-v5.onnx" << "yolov5";
        QTest::newRow("yolo-v8") << "yolo-v8.onnx" << "yolov8";
        QTest::newRow("yolo-end-to-end") << "yolo-end-to-end.onnx" << "yolo-end-to-end";
        QTest::newRow("detr") << "detr.pt2" << "detr";
    }
    void aDetectorsBoxesAreListedAndExplained() {
        QFETCH(const QString, file);
        QFETCH(const QString, detector);
        const Arrays expected =
            arraysIn(fixture("tasks/" + std::string(QTest::currentDataTag()) + ".expected"));
        const SaliencyModel model = taskModel(file.toStdString());
        QCOMPARE(qt(nameOf(model.classifier.detector)), detector);
        QCOMPARE(model.labels.size(), 3);

        const Explanation cam = explain(model, m_input, {.method = "hirescam", .box = 1});
        VERIFY_BELOW(relativeError(tableOf(cam.found), expected.at("detections").values), 1e-5);
        QVERIFY(std::abs(cam.target.probability - expected.at("detections").values.at(7)) < 1e-5);
        QVERIFY2(!cam.layer.starts_with("head"), cam.layer.c_str());
        compareMaps(model, {.box = 1}, expected);
        const Explanation rise =
            explain(model, m_input, {.method = "rise", .box = 1, .samples = 20, .seed = 7});
        VERIFY_BELOW(relativeError(everyFourthRow(rise.raw), expected.at("rise").values), 1e-4);
    }

    void rtDetrIsReadFromBeforeItsOutputsAreJoined() {
        const Arrays expected = arraysIn(fixture("tasks/rt-detr.expected"));
        for (const char* name : {"rt-detr.onnx", "rt-detr-best.onnx"}) {
            const SaliencyModel model = taskModel(name);
            const Explanation gradient = explain(model, m_input, {.method = "gradient", .box = 1});
            VERIFY_BELOW(relativeError(tableOf(gradient.found), expected.at("detections").values), 1e-5);
            VERIFY_BELOW(relativeError(everyFourthRow(gradient.raw), expected.at("gradient").values), 1e-4);
            const Explanation rise =
                explain(model, m_input, {.method = "rise", .box = 1, .samples = 20, .seed = 7});
            VERIFY_BELOW(relativeError(everyFourthRow(rise.raw), expected.at("rise").values), 1e-4);
            VERIFY_FAILS(explain(model, m_input, {.method = "occlusion"}), "ranks its queries anew");
            QVERIFY(
                !testFaithfulness(model, m_input, {.method = "gradient", .box = 1}, gradient).completeness);
        }
    }

    void yolosResizeEqualsOpenCvs() {
        const Arrays expected = arraysIn(fixture("tasks/opencv.expected"));
        Picture picture({31, 23});
        std::ranges::copy(expected.at("picture").values, picture.samples.begin());
        for (const auto& [name, size] : {std::pair("smaller", PixelSize{13, 9}), {"larger", {40, 37}}}) {
            const Picture resized = resample(picture, size, {.size = size}, "opencv-linear");
            QVERIFY2(std::ranges::equal(resized.samples, expected.at(name).values), name);
        }
    }

    void aCamLooksAtTheLevelOfItsBox() {
        const SaliencyModel model = taskModel("yolo-end-to-end.onnx");
        const std::vector<Detection> detections = explain(model, m_input, {}).found.detections;
        for (std::int64_t box = 0; box < std::ssize(detections); ++box) {
            const std::int64_t anchor = detections[box].anchor; // of 8 × 8, 4 × 4 and 2 × 2
            const char* level = anchor < 64 ? "levels.0" : (anchor < 80 ? "levels.1" : "levels.2");
            QCOMPARE(qt(explain(model, m_input, {.box = box}).layer), level);
        }
    }

    void ultralyticsMetadataGivesTheNamesAndTheLetterbox() {
        const SaliencyModel model = taskModel("yolo-v8.onnx");
        QVERIFY((model.labels == Labels{"cat", "men's shoe", "a, b"}));
        Picture white({128, 62});
        std::ranges::fill(white.samples, 255);
        const ModelInput input = preprocess(white, model.recipe);
        QVERIFY((input.photoRect == PixelRect{0, 16, {64, 31}}));
        QCOMPARE(input.values.values.front(), 114.0F / 255);
        QCOMPARE(input.values.values[16 * kSide], 1);
    }

    void detrsSizeIsBoundedAsInTransformers() {
        // From DetrImageProcessor, as width by height.
        const Recipe recipe = taskModel("detr.pt2", {{"resize", "800-1333"}}).recipe;
        QVERIFY((preprocess(Picture({451, 300}), recipe).seen.size == PixelSize{1202, 800}));
        QVERIFY((preprocess(Picture({300, 700}), recipe).seen.size == PixelSize{571, 1333}));
    }

    void trustFollowsEveryTask() {
        for (const auto& [name, task] : {std::pair("segmenter.pt2", "segmentation"),
                                         {"embedding.pt2", "embedding"},
                                         {"yolo-v8.onnx", "detection"},
                                         {"embedding.pt2", "regression"}}) {
            const SaliencyModel model = taskModel(name, {{"task", task}});
            SaliencyOptions options{.method = "occlusion", .window = 8, .stride = 8};
            if (model.classifier.task == Task::Embedding) {
                options.like = embed(model, m_inputs.at("other"));
            }
            const Explanation map = explain(model, m_input, options);
            const Faithfulness tested = testFaithfulness(model, m_input, options, map);
            // Both curves pass through the picture itself, and covering what raises the score lowers it.
            VERIFY_BELOW(std::abs(tested.deletion.byMap.front() - tested.insertion.byMap.back()), 1e-4);
            QVERIFY2(tested.deletion.byMap[1] < tested.deletion.atRandom[1], task);
            if (!givesValues(model.classifier.task)) {
                VERIFY_BELOW(std::abs(tested.deletion.byMap.front() - map.target.probability), 1e-4);
            }
            VERIFY_BELOW(tested.completeness.value().relativeGap(), 0.05);
        }
    }

    void anOptionOfAnotherTaskIsRefused() {
        const SaliencyModel segmenter = taskModel("segmenter.pt2");
        VERIFY_FAILS(explain(segmenter, m_input, {.box = 0}), "--box is for detection");
        VERIFY_FAILS(explain(segmenter, m_input, {.region = PixelRect{60, 0, {5, 5}}}),
                     "passes the edge of the input");
        VERIFY_FAILS(explain(taskModel("detr.pt2"), m_input, {.box = 99}), "there is no box 99");
        VERIFY_FAILS(taskModel("segmenter.pt2", {{"task", "detection"}}), "neither YOLO's nor DETR's");
        VERIFY_FAILS(taskModel("embedding.pt2", {{"task", "segmentation"}}), "is not scores for each pixel");
        VERIFY_FAILS(parseRegion("1,2,0,4"), "is no region");
    }
};

LOUPE_TEST(TasksTest);
#include "tasks_test.moc"
