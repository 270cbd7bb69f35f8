#include "core/image/resample.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"
#include "core/saliency/setup/model_config.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

Recipe recipeOf(const Overrides& overrides, const ModelConfig& config = {}) {
    Assumptions assumptions(overrides);
    return chooseRecipe({}, config, "weights.pt", assumptions);
}

} // namespace

class PreprocessTest : public QObject {
    Q_OBJECT

private slots:
    void configsGiveWhatTheirLibrariesDo() {
        const Picture photo = readPicture(fixture("pictures/plain.png")).picture;
        const auto expected = arraysIn(fixture("pictures/recipes.expected"));
        const Json cases = readJsonFile(fixture("pictures/recipes.json"));
        for (std::size_t index = 0; index < cases.size(); ++index) {
            const Recipe recipe =
                recipeOf({}, makeModelConfig(cases[index]["config"], cases[index]["preprocessor"]));
            const double error = relativeError(preprocess(photo, recipe).values.values,
                                               expected.at(std::to_string(index)).values);
            QVERIFY2(error < 1e-6, cases[index].dump().c_str());
        }
    }

    void quotedNumbersInAConfigAreNotPassedOver() {
        const Picture photo = readPicture(fixture("pictures/plain.png")).picture;
        const auto seenWith = [&](const Json& share) {
            const Json data{{"input_size", {3, 16, 16}}, {"crop_pct", share}};
            return preprocess(photo, recipeOf({}, makeModelConfig({{"pretrained_cfg", data}}, {})))
                .seen.samples;
        };
        QVERIFY(seenWith("0.5") == seenWith(0.5));
        QVERIFY(seenWith("0.5") != seenWith(nullptr));
        VERIFY_FAILS(seenWith("n/a"), "sets crop_pct to \"n/a\", where a number belongs");
    }

    void realPhotosMatchPillowBitForBit() {
        REQUIRE_CORPUS();
        const Picture photo = readPicture(corpus("saliency/photos/cat.png")).picture;
        const std::map<std::string, Overrides> recipes{
            {"cat-short256-bilinear-crop224.png", {}},
            {"cat-short235-bicubic-crop224.png", {{"resize", "235"}, {"interpolation", "bicubic"}}},
            {"cat-squash224-bilinear.png", {{"resize", "224x224"}}},
            {"cat-32.png", {{"resize", "34"}, {"crop", "32"}, {"interpolation", "bicubic"}}}};
        for (const auto& [name, overrides] : recipes) {
            const Picture expected = readPicture(corpus("saliency/preprocess") / name).picture;
            QVERIFY2(preprocess(photo, recipeOf(overrides)).seen.samples == expected.samples, name.c_str());
        }
    }

    void resizingAPartEqualsCroppingTheWhole() {
        const Picture photo = readPicture(fixture("pictures/plain.png")).picture;
        std::mt19937 random(6);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        for (const std::string& filter : interpolationNames()) {
            for (int round = 0; round < 20; ++round) {
                const PixelSize size{1 + below(90), 1 + below(90)};
                const PixelRect pixel{below(size.width), below(size.height), {1, 1}};
                const Picture whole = resample(photo, size, {.size = size}, filter);
                QVERIFY(std::equal(whole.pixel(pixel.left, pixel.top), whole.pixel(pixel.left, pixel.top) + 3,
                                   resample(photo, size, pixel, filter).pixel(0, 0)));
            }
        }
    }

    void senselessSettingsAreRefused() {
        VERIFY_FAILS(recipeOf({{"mean", "123.7,116.3,103.5"}}), "divide it by 255");
        VERIFY_FAILS(recipeOf({{"std", "0"}}), "positive");
        VERIFY_FAILS(recipeOf({{"mean", "0.5,0.5"}}), "3 channels");
        VERIFY_FAILS(recipeOf({{"resize", "big"}}), "short side");
        VERIFY_FAILS(preprocess(Picture({9, 9}), recipeOf({{"resize", "9000"}, {"crop", "none"}})),
                     "the limit is");
        VERIFY_FAILS(readSaliencyInput(fixture("checkpoints/fortran.npy"), recipeOf({})),
                     "[1, 3, height, width]");
    }
};

LOUPE_TEST(PreprocessTest);
#include "preprocess_test.moc"
