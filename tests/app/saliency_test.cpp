#include "core/checkpoint/formats/npy.h"
#include "tests/app/program.h"
#include "tests/support/checkpoints/arrays.h"
#include "tests/support/testing.h"

#include <QImage>

using namespace loupe;
using namespace loupe::test;

class SaliencyTest : public QObject {
    Q_OBJECT

private slots:
    void anArrayGivesCaptumsMapAndTheFixedFields() {
        const Scratch scratch;
        const auto expected = arraysIn(fixture("resnets/basic.pth.expected"));
        const Path input = scratch.write("input.npy", encodeNpy(expected.at("input")));
        const Json result = runProgram({"saliency", fixture("resnets/basic.pth"), input, "--raw",
                                        scratch / "raw.npy", "-o", scratch / "map.png", "--json"})
                                .json();

        QCOMPARE(result["image"], input.string());
        QCOMPARE(result["method"], "grad-cam");
        QCOMPARE(result["layer"], "layer4");
        QCOMPARE(result["target"], result["predictions"][0]["index"]);
        QVERIFY(result["seconds"] > 0 && result["predictions"][0]["probability"] > 0 &&
                result["warnings"].empty());
        VERIFY_CONTAINS(result["assumptions"].dump(), "stem-stride=2");
        VERIFY_BELOW(relativeError(result["logits"], expected.at("logits").values), 1e-5);
        const FloatArray raw = arraysIn(scratch / "raw.npy").at("");
        QCOMPARE(raw.shape, expected.at("grad-cam").shape);
        VERIFY_BELOW(relativeError(raw.values, expected.at("grad-cam").values), 1e-4);
        QVERIFY(!QImage(qt(scratch / "map.png")).isNull());
    }

    void optionsOverrideTheGuesses() {
        const Scratch scratch;
        const Json result = runProgram({"saliency", fixture("resnets/basic.pth"), "--mean", "0.5", "0.4",
                                        "0.3", sample("cat.png"), "--resize", "48x64", "--labels",
                                        scratch.write("labels.txt", "a\nb\nc\nd\ne\n"), "--target", "D",
                                        "--method", "Gradient", "--raw", scratch / "raw.npy", "--json"})
                                .json();
        QCOMPARE(result["target"], 3);
        QCOMPARE(result["settings"]["mean"], Json({{"value", "0.5,0.4,0.3"}, {"source", "user"}}));
        QCOMPARE(arraysIn(scratch / "raw.npy").at("").shape, Shape({1, 3, 48, 64}));
    }

    void oneBadPictureDoesNotStopAFolder() {
        const Scratch scratch;
        scratch.write("in/a.png", contentOf(sample("shapes.png")));
        scratch.write("in/b.png", "not a picture at all");
        scratch.write("in/more/a.png", contentOf(sample("cat.png")));
        const Outcome outcome =
            runProgram({"saliency", sample("shapes"), scratch / "in", "-o", scratch / "out", "--json"});
        VERIFY_REFUSED(outcome, "b.png: this is not a picture");
        QCOMPARE(outcome.jsonLines().size(), 2);
        QVERIFY(isFile(scratch / "out/a.png") && isFile(scratch / "out/more/a.png"));
    }

    void badModelsAreNamedForWhatTheyAre() {
        const Scratch scratch;
        const auto explainWith = [&](const std::string& content) {
            return runProgram({"saliency", scratch.write("model.pth", content), sample("cat.png")});
        };
        VERIFY_REFUSED(explainWith(""), "model.pth: this is an empty file");
        VERIFY_REFUSED(explainWith("<!DOCTYPE html><html></html>"), "HTML page");
        VERIFY_REFUSED(explainWith("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
        VERIFY_REFUSED(explainWith(contentOf(fixture("resnets/basic.pth")).substr(0, 20'000)), "truncated");
        VERIFY_REFUSED(explainWith(contentOf(fixture("checkpoints/views.pt"))), "unknown architecture");
    }

    void anInputIsNeverOverwritten() {
        const Scratch scratch;
        const Path photo = scratch.write("photo.png", contentOf(sample("shapes.png")));
        VERIFY_REFUSED(runProgram({"saliency", sample("shapes"), photo, "-o", scratch / ""}),
                       "did not write");
        VERIFY_REFUSED(runProgram({"saliency", sample("shapes"), photo, "-o", photo}), "one of the inputs");
        QCOMPARE(contentOf(photo), contentOf(sample("shapes.png")));
    }

    void shardsCoverAFolderHoweverTheyAreCounted() {
        const Scratch scratch;
        for (const char* name : {"set/star/a.png", "set/star/b.png", "set/ring/c.png"}) {
            scratch.write(name, contentOf(sample("shapes.png")));
        }
        const auto imagesOf = [&](const char* shard) {
            QStringList names;
            for (const Json& line :
                 runProgram({"saliency", sample("shapes"), scratch / "set", "--shard", shard, "--json"})
                     .jsonLines()) {
                names << qt(Path(line["image"].get<std::string>()).filename());
            }
            return names.join(' ');
        };
        QCOMPARE(imagesOf("0/2"), "c.png b.png");
        QCOMPARE(imagesOf("1/2"), "a.png");
        QCOMPARE(imagesOf("2/2"), "c.png b.png");
        const Outcome whole = runProgram({"saliency", sample("shapes"), scratch / "set"});
        VERIFY_CONTAINS(whole.err, "Image 3 of 3");
        VERIFY_CONTAINS(whole.out, "By the names of their folders: Top-1 33.3%, top-5 100.0% on 3 pictures.");
        VERIFY_REFUSED(runProgram({"saliency", sample("shapes"), scratch / "set", "--shard", "3/2"}),
                       "no shard");
    }

    void torchScriptWarnsAndItsMapIsTested() {
        const Scratch scratch;
        const auto expected = arraysIn(fixture("exported/net.expected"));
        const Path input = scratch.write("input.npy", encodeNpy(expected.at("input")));
        const Json result =
            runProgram({"saliency", fixture("exported/net-scripted.pt"), input, "--faithfulness", "--json"})
                .json();
        VERIFY_CONTAINS(result["warnings"].dump(), "TorchScript");
        VERIFY_BELOW(
            relativeError(result["faithfulness"]["deletion"]["curve"], expected.at("deletion").values), 1e-3);
        QCOMPARE(result["faithfulness"]["findings"].size(), 5);
    }

    void layersAreListedEvenWhereScoresAreNaN() {
        const Json listed =
            runProgram({"saliency", fixture("exported/net-nan.pt2"), sample("cat.png"), "--layers", "--json"})
                .json();
        QVERIFY(listed["first_non_finite"] == "conv");
        VERIFY_REFUSED(runProgram({"saliency", fixture("checkpoints/resumable.pt"), sample("cat.png")}),
                       "\nmodel.load_state_dict(");
    }
};

LOUPE_TEST(SaliencyTest);
#include "saliency_test.moc"
