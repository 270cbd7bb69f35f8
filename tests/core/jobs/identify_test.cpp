#include "core/checkpoint/formats/npy.h"
#include "core/jobs/identify.h"
#include "tests/support/testing.h"

#include <sys/stat.h>

using namespace loupe;
using namespace loupe::test;

class IdentifyTest : public QObject {
    Q_OBJECT

private slots:
    void theContentShowsTheJob() {
        const Scratch scratch;
        const Path lines = scratch.write("in.txt", "The ferry left\n");
        const auto jobOf = [](const std::vector<std::string>& sources) {
            return identify(sources, {}, {}).job;
        };
        QCOMPARE(jobOf({sample("batch/batch.pt")}), "batch");
        QCOMPARE(jobOf({lines, sample("batch/vocab.txt")}), "batch");
        QCOMPARE(jobOf({sample("names.pt")}), "tagging");
        QCOMPARE(jobOf({scratch.write("a.conll", "a B-X B-X\n")}), "tagging");
        QCOMPARE(jobOf({fixture("language/bert"), lines}), "tagging");
        QCOMPARE(jobOf({fixture("language/t5"), lines}), "text");
        QCOMPARE(jobOf({"hf:org/model", lines}), "");
        QCOMPARE(jobOf({sample("shapes")}), "");
    }

    void anArrayIsAnInputOnlyBesideAModel() {
        const Scratch scratch;
        const std::vector<std::string> array{scratch.write("x.npy", encodeNpy({{2}, {1, 2}}))};
        QCOMPARE(identify(array, {}, {}).checkpoints, array);
        QCOMPARE(identify(array, {.hasModel = true}, {}).pictures, array);
        QCOMPARE(identify({array.front(), sample("shapes")}, {}, {}).pictures, array);
    }

    void aModelsLooseFilesAreOneModel() {
        const Identified files = identify(
            {sample("shapes/config.json"), sample("shapes/./model.safetensors"), sample("shapes.png")}, {},
            {});
        QCOMPARE(files.checkpoints, std::vector<std::string>{sample("shapes/model.safetensors")});
        QCOMPARE(files.pictures, std::vector<std::string>{sample("shapes.png")});
    }

    void theReferenceComesFirstOnlyWhereTheOrderIsChance() {
        const std::vector<std::string> texts{sample("text/fluent.txt"), sample("text/reference.txt")};
        QCOMPARE(identify(texts, {}, {}).texts, texts);
        QCOMPARE(identify(texts, {.isOrderChance = true}, {}).texts.front(), texts.back());
    }

    void aPipeIsNotRead() {
        const Scratch scratch;
        QCOMPARE(::mkfifo((scratch / "pipe.txt").c_str(), 0600), 0);
        QCOMPARE(identify({scratch / "pipe.txt"}, {}, {}).texts.size(), 1);
    }
};

LOUPE_TEST(IdentifyTest);
#include "identify_test.moc"
