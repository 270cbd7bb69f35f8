#include "core/base/text.h"
#include "core/checkpoint/formats/npy.h"
#include "tests/app/program.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/shape_folders.h"

#include <fmt/format.h>

#include <QImage>
#include <QTransform>

using namespace loupe;
using namespace loupe::test;

namespace {

constexpr int kStar = 3;
constexpr int kCross = 4;
constexpr int kRing = 5;

Outcome runOnShortcut(const char* image, std::vector<std::string> more) {
    const Path cases = corpus("cases/vision");
    more.insert(more.begin(), {"saliency", cases / "shortcut.ckpt", cases / image, "--resize", "96x96",
                               "--crop", "none", "--json"});
    return runProgram(more);
}

Outcome runOnShapes(std::vector<std::string> more) {
    more.insert(more.begin(), {"saliency", sample("shapes")});
    return runProgram(more);
}

std::vector<std::string> writeShards(const Scratch& scratch, const Path& folder, int count) {
    std::vector<std::string> files;
    for (int shard = 1; shard <= count; ++shard) {
        const Outcome outcome =
            runOnShapes({folder, "--json", "--shard", fmt::format("{}/{}", shard, count)});
        files.push_back(scratch.write(fmt::format("shard-{}.jsonl", shard), outcome.out.toStdString()));
    }
    return files;
}

Outcome summaryOf(std::vector<std::string> files) {
    files.insert(files.end(), {"--summary", "--json"});
    return runOnShapes(files);
}

} // namespace

class SaliencyFolderTest : public QObject {
    Q_OBJECT

private slots:
    void thePlantedTagIsTheFirstHotSpot() {
        REQUIRE_CORPUS();
        const Json summary = runOnShortcut("validation", {"--summary"}).json();
        QCOMPARE(summary["count"], 30);
        QCOMPARE(summary["top1"], 0.8);
        QCOMPARE(summary["confusion"], Json::parse("[[6, 4, 0], [2, 8, 0], [0, 0, 10]]"));
        QCOMPARE(summary["hot_spots"].size(), 1);
        const Json& spot = summary["hot_spots"][0];
        QVERIFY(spot["index"] == 1 && spot["drop"] > 0.7);
        // The tag is at [1, 1, 11, 15].
        QVERIFY(spot["box"][0] <= 1 && spot["box"][1] <= 1 && spot["box"][2] >= 11 && spot["box"][3] >= 15);
        QVERIFY(spot["box"][2] <= 24 && spot["box"][3] <= 24);
    }

    void aGuessedCropThatCutsOffTheTagGivesWayToTheWholePicture() {
        REQUIRE_CORPUS();
        const Json summary = runProgram({"saliency", corpus("cases/vision/shortcut.ckpt"),
                                         corpus("cases/vision/validation"), "--summary", "--json"})
                                 .json();
        QCOMPARE(summary["settings"]["resize"], Json({{"value", "96x96"}, {"source", "measured"}}));
        QCOMPARE(summary["top1"], 0.8);
    }

    void picturesOfOneSmallSizeAreTakenAtThatSize() {
        const Scratch scratch;
        const QImage small =
            QImage(qt(sample("shapes.png"))).scaled(96, 96, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        const Path folder = writeShapeFolders(scratch, {{"3", 4}, {"5", 4}});
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
            QVERIFY(entry.is_directory() || small.save(qt(entry.path())));
        }
        const Json summary = runOnShapes({folder, "--assume", "config=ignore", "--summary", "--json"}).json();
        QCOMPARE(qt(summary["settings"]["resize"]["value"].dump()),
                 R"("96x96")"); // which the ignored config states
    }

    void onlyAMapThatFindsTheTagIsEndorsedOrRankedFirst() {
        REQUIRE_CORPUS();
        const auto verdictOn = [](const std::string& method) {
            return runOnShortcut("tagged.png", {"--faithfulness", "--method", method})
                .json()["faithfulness"]["findings"][0]["trust"];
        };
        QCOMPARE(verdictOn("grad-cam"), "bad");
        QCOMPARE(verdictOn("occlusion"), "good");
        const Json ranking = runOnShortcut("tagged.png", {"--rank-methods", "--method", "grad-cam,occlusion"})
                                 .json()["ranking"];
        QCOMPARE(ranking.size(), 2);
        QCOMPARE(ranking[0]["method"], "occlusion");
        QVERIFY(ranking[0]["deletion_auc"] < 0.05 && ranking[1]["deletion_auc"] > 0.4);
    }

    void aBatchGivesEachPictureItsOwnMap() {
        const Scratch scratch;
        const QImage picture(qt(sample("shapes.png")));
        std::filesystem::create_directory(scratch / "in");
        for (int index = 0; index < 19; ++index) {
            picture.transformed(QTransform().rotate(19 * index))
                .save(qt(scratch / fmt::format("in/{:02}.png", index)));
        }
        scratch.write("in/07.png", "no picture");
        const Outcome batched = runOnShapes({scratch / "in", "--raw", scratch / "raw", "--json"});
        VERIFY_REFUSED(batched, "07.png: this is not a picture");
        QCOMPARE(batched.jsonLines().size(), 18);
        for (const Json& line : batched.jsonLines()) {
            const Json alone = runOnShapes({line["image"], "--raw", scratch / "alone.npy", "--json"}).json();
            QCOMPARE(line["target"], alone["target"]);
            VERIFY_BELOW(relativeError(arraysIn(line["raw"].get<std::string>()).at("").values,
                                       arraysIn(scratch / "alone.npy").at("").values),
                         1e-3);
        }
    }

    void aSecondModelsFlipsAreListedAndReported() {
        const Scratch scratch;
        const Path folder = writeShapeFolders(scratch, {{"ring", 2}, {"cross", 1}, {"<b>star", 1}});
        const Path biased = writeBiasedShapesModel(scratch, kCross);
        const Json summary = runOnShapes({folder, "--summary", "--against", biased, "--json", "--report",
                                          scratch / "r.html", "--report", scratch / "r.csv"})
                                 .json();
        QVERIFY(summary["count"] == 4 && summary["without_class"] == 1);
        QCOMPARE(summary["top1"], 2.0 / 3);
        QCOMPARE(summary["confusion"][kCross][kRing], 1);
        QCOMPARE(summary["against"]["confusion"][kRing][kCross], 2);
        QCOMPARE(summary["flipped"].size(), 4);
        QCOMPARE(
            summary["flipped"][0],
            Json({{"image", folder / "ring/0.png"}, {"from", kRing}, {"to", kCross}, {"true_class", kRing}}));
        const std::string page = contentOf(scratch / "r.html");
        VERIFY_CONTAINS(page, "4 predictions flipped: 1 became right and 2 wrong");
        QVERIFY(contains(page, "data:image/jpeg") && !contains(page, "<b>star"));
        QVERIFY(qt(contentOf(scratch / "r.csv")).split('\n').at(1).contains("cross/0.png,ring,"));
        VERIFY_REFUSED(runOnShapes({folder, "--against", fixture("resnets/basic.pth")}),
                       "two models of the same classes");
        Json config = readJsonFile(biased / "config.json");
        config["label_names"] = {"ant", "bee", "cow", "dog", "elk", "fox"};
        scratch.write("biased/config.json", config.dump());
        VERIFY_REFUSED(runOnShapes({folder, "--against", biased}),
                       "none of its classes is the first model's");
    }

    void foldersNameTheClassesThatAModelOnlyNumbers() {
        const Scratch scratch;
        const Path folder =
            writeShapeFolders(scratch, {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}, {"e", 1}, {"f", 1}});
        const Json line =
            runOnShapes({folder, "--labels", "numbers", "--target", "d", "--json"}).jsonLines().at(0);
        QCOMPARE(line["predictions"][0]["label"], "f");
        QVERIFY(line["target"] == kStar && line["target_label"] == "d");
        VERIFY_CONTAINS(line["warnings"].dump(), "in sorted order");
    }

    void aFigureKeepsThePhotosPixels() {
        const Scratch scratch;
        QImage(qt(sample("shapes.png"))).scaled(900, 900).save(qt(scratch / "large.png"));
        for (const char* name : {"f.png", "f.svg", "f.pdf"}) {
            QCOMPARE(runOnShapes({scratch / "large.png", "--method", "grad-cam,occlusion", "--figure",
                                  scratch / name})
                         .status,
                     0);
        }
        QVERIFY(QImage(qt(scratch / "f.png")).width() > 3 * 900);
        QVERIFY(contentOf(scratch / "f.pdf").starts_with("%PDF") &&
                contains(contentOf(scratch / "f.pdf"), "/Width 900"));
        for (const char* text : {">Grad-CAM<", ">Occlusion<", ">high<", ">against<"}) {
            VERIFY_CONTAINS(contentOf(scratch / "f.svg"), text);
        }
        VERIFY_REFUSED(runOnShapes({scratch / "large.png", "--figure", scratch / "large.png"}),
                       "never overwritten");
    }

    void aChannelsBestPatchIsWhereItsFeatureMapPeaks() {
        const auto expected = arraysIn(fixture("exported/net.expected"));
        const Scratch scratch;
        const FloatArray& stem = expected.at("stem");
        const auto cells =
            std::span(stem.values).subspan(2 * stem.shape[2] * stem.shape[3], stem.shape[2] * stem.shape[3]);
        const auto peak = std::ranges::max_element(cells);
        std::vector<std::string> command{"saliency",
                                         fixture("exported/net.pt2"),
                                         scratch.write("x.npy", encodeNpy(expected.at("input"))),
                                         "--json",
                                         "--layer",
                                         "stem",
                                         "--channel",
                                         "2"};
        const Json patch = runProgram(command).json()["patches"][0];
        VERIFY_BELOW(std::abs(patch["value"].get<double>() - *peak), 1e-4);
        const double x = (static_cast<double>((peak - cells.begin()) % stem.shape[3]) + 0.5) /
                         static_cast<double>(stem.shape[3]);
        QVERIFY(patch["place"][0] < x && patch["place"][2] > x);
        command.back() = "8";
        VERIFY_REFUSED(runProgram(command), "Its channels run from 0 to 7");
    }

    void shardsAddUpToTheWholeAndAGapIsNamed() {
        const Scratch scratch;
        const Path folder = writeShapeFolders(scratch, {{"ring", 6}, {"cross", 3}});
        scratch.write("set/star/broken.png", "no picture");
        const std::vector<std::string> files = writeShards(scratch, folder, 3);
        const Json whole = summaryOf({folder}).json();
        const Json merged = summaryOf(files).json();
        for (const char* key : {"count", "unread", "top1", "confusion", "hot_spots"}) {
            QVERIFY2(whole[key] == merged[key], key);
        }
        QVERIFY(merged["count"] == 9 && merged["unread"] == 1);

        VERIFY_REFUSED(summaryOf({files[0], files[2]}), "shard 2 of 3 is missing");
        VERIFY_REFUSED(summaryOf({files[0], files[1], files[2], files[0]}), "has a result already");
        const std::string lines = contentOf(files[1]);
        VERIFY_REFUSED(
            summaryOf({files[0], scratch.write("cut.jsonl", lines.substr(0, lines.size() - 50)), files[2]}),
            "shard 2 of 3 is cut short");
        VERIFY_REFUSED(summaryOf({files[0], scratch.write("log.jsonl", "Image 1 of 3\n" + lines)}),
                       "log.jsonl, line 1");
        const std::string other =
            runOnShapes({folder, "--json", "--shard", "2/3", "--method", "gradient"}).out.toStdString();
        VERIFY_REFUSED(summaryOf({files[0], scratch.write("other.jsonl", other)}),
                       "it has gradient, and they have grad-cam");
        VERIFY_REFUSED(runProgram({"saliency", writeBiasedShapesModel(scratch, 0), files[0], files[1],
                                   files[2], "--summary"}),
                       "its predictions are not those in the shards");
        const std::string windows = "\xEF\xBB\xBF" + qt(lines).replace("\n", "\r\n\r\n").toStdString();
        QCOMPARE(summaryOf({files[2], scratch.write("windows.jsonl", windows), files[0]}).json()["confusion"],
                 whole["confusion"]);
    }

    void anOptionIsNeverDroppedForAnother() {
        const Path picture = sample("shapes.png");
        VERIFY_REFUSED(runOnShapes({picture, "--method", "grad-cam,rise"}),
                       "several methods are for --figure");
        VERIFY_REFUSED(runOnShapes({picture, "--rank-methods", "--summary"}),
                       "--rank-methods does not go with --summary");
        VERIFY_REFUSED(runOnShapes({picture, "--report", "r.txt"}), "End its name in .html or .csv");
    }
};

LOUPE_TEST(SaliencyFolderTest);
#include "saliency_folder_test.moc"
