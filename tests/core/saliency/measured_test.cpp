#include "core/image/qt/picture_file.h"
#include "core/jobs/saliency/saliency_job.h"
#include "core/jobs/saliency/saliency_loading.h"
#include "core/saliency/recipe_summary.h"
#include "tests/support/hub/downloads.h"
#include "tests/support/testing.h"

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

Picture catPhoto() {
    return readPicture(sample("cat.png"), false).picture;
}

/// Each looks like a wrong normalisation of an ordinary photo.
std::map<std::string, Picture> oddPictures() {
    std::mt19937 random(2);
    const std::map<std::string, std::function<int(int sample, std::size_t pixel)>> changes{
        {"as it is", [](int sample, std::size_t) { return sample; }},
        {"dark", [](int sample, std::size_t) { return sample / 6; }},
        {"flat", [](int sample, std::size_t) { return 77 + 2 * sample / 5; }},
        {"faded", [](int sample, std::size_t) { return 200 + sample / 5; }},
        {"hard", [](int sample, std::size_t) { return std::clamp(4 * sample - 330, 0, 255); }},
        {"black and white", [](int sample, std::size_t) { return sample > 110 ? 255 : 0; }},
        {"stripes", [](int, std::size_t pixel) { return pixel / 4000 % 2 == 0 ? 255 : 0; }},
        {"noise", [&](int, std::size_t) { return static_cast<int>(random() % 256); }},
        {"blank", [](int, std::size_t) { return 255; }}};
    std::map<std::string, Picture> pictures;
    for (const auto& [name, change] : changes) {
        Picture& picture = pictures[name] = catPhoto();
        for (std::size_t place = 0; place < picture.samples.size(); ++place) {
            picture.samples[place] = change(picture.samples[place], place / Picture::kChannels);
        }
    }
    return pictures;
}

SaliencyRequest requestOfWeights(const Path& weights, const Overrides& overrides = {}) {
    return {.model = weights, .modelOptions = {.device = Device::Cpu, .overrides = overrides}};
}

std::shared_ptr<const SaliencyModel> measuredOn(const Picture& picture, const SaliencyRequest& request) {
    return withMeasuredGuesses(loadRequested(request, {}), request, picture, {});
}

const Assumption& assumptionNamed(const SaliencyModel& model, const char* name) {
    return *std::ranges::find(model.assumptions, name, &Assumption::name);
}

void verifyNeverOverruled(const SaliencyRequest& request) {
    const auto loaded = loadRequested(request, {});
    for (const auto& [name, picture] : oddPictures()) {
        QVERIFY2(withMeasuredGuesses(loaded, request, picture, {})->overruled.empty(), name.c_str());
    }
}

} // namespace

class MeasuredTest : public QObject {
    Q_OBJECT

private slots:
    void theConventionOfTrainingIsFound_data() {
        QTest::addColumn<QString>("words");
        QTest::newRow("imagenet") << "ImageNet's normalisation";
        QTest::newRow("halves") << "samples from -1 to 1";
        QTest::newRow("unit") << "samples from 0 to 1";
        QTest::newRow("bytes") << "samples from 0 to 255";
    }
    void theConventionOfTrainingIsFound() {
        QFETCH(const QString, words);
        const Path weights = fixture("fitted") / (std::string(QTest::currentDataTag()) + ".safetensors");
        const auto model = measuredOn(catPhoto(), requestOfWeights(weights));
        QCOMPARE(qt(summariseRecipe(model->recipe)), "224 × 224 from the centre, " + words);
        QCOMPARE(assumptionNamed(*model, "std").source, Source::Measured);
        QVERIFY(model->warnings.empty());
    }

    void aSmallSizeIsFoundButCannotHideAFault() {
        const auto sideFor = [](const char* name) {
            return measuredOn(catPhoto(), requestOfWeights(fixture("fitted") / name))
                ->recipe.crop.value()
                .width;
        };
        QCOMPARE(sideFor("small.safetensors"), 32);
        QCOMPARE(sideFor("late-fault.safetensors"), 224);
    }

    void aRightConventionSurvivesOddPictures() {
        verifyNeverOverruled(requestOfWeights(fixture("fitted/imagenet.safetensors")));
    }

    void aPictureThatCannotDecideNamesTheRival() {
        const auto model =
            measuredOn(oddPictures().at("flat"), requestOfWeights(fixture("fitted/halves.safetensors")));
        QVERIFY(model->overruled.empty());
        QCOMPARE(qt(model->fit.value().rival), "samples from -1 to 1");
    }

    void aPublishedModelSurvivesOddPictures() {
        REQUIRE_DOWNLOAD(folder, "timm/resnet18.a1_in1k");
        const SaliencyRequest request = requestOfWeights(folder, {{"config", "ignore"}});
        verifyNeverOverruled(request);
        const auto model = measuredOn(catPhoto(), request);
        QCOMPARE(assumptionNamed(*model, "mean").source, Source::Measured);
        QCOMPARE(model->fit.value().verdict, Fit::Verdict::Good);
    }

    void itIsSaidWhenNothingFits() {
        const auto model =
            measuredOn(catPhoto(), requestOfWeights(fixture("fitted/nothing-usual.safetensors")));
        QVERIFY(model->overruled.empty());
        QCOMPARE(assumptionNamed(*model, "mean").source, Source::Guess);
        VERIFY_CONTAINS(model->warnings.at(0), "Nothing that was tried fits");
    }

    void whatTheUserOrAConfigStatesIsLeftAlone() {
        const auto chosen =
            measuredOn(catPhoto(), requestOfWeights(fixture("fitted/bytes.safetensors"), {{"std", "1"}}));
        QCOMPARE(chosen->recipe.deviation.front(), 1);
        QCOMPARE(chosen->fit.value().verdict, Fit::Verdict::Bad);
        QVERIFY(!prepare({.model = sample("shapes"), .images = {sample("cat.png")}}, {}, {}).model->fit);
    }

    void theCheckpointsOfOneRunShareItsName() {
        for (const auto& [first, second] :
             {std::pair("/a/epoch=3-step=400.ckpt", "/a/last.ckpt"),
              {"/a/unet_e12_loss0.31.pth", "/a/unet_best.pth"},
              {"/a/checkpoint-5/model.safetensors", "/a/checkpoint-10/model.safetensors"}}) {
            QCOMPARE(runOf(first), runOf(second));
        }
        for (const auto& [first, second] : {std::pair("/a/resnet18.pth", "/a/resnet50.pth"),
                                            {"/a/1/model.pt", "/a/2/model.pt"},
                                            {"/a/best.pt", "/a/best.onnx"}}) {
            QVERIFY(runOf(first) != runOf(second));
        }
    }
};

LOUPE_TEST(MeasuredTest);
#include "measured_test.moc"
