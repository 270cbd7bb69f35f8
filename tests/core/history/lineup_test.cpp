#include "tests/core/history/made_runs.h"
#include "tests/support/checkpoints/made_checkpoints.h"

using namespace loupe;
using namespace loupe::test;

namespace {

using StepList = std::vector<std::int64_t>;

void saveUnder(const Scratch& scratch, const std::vector<std::string>& names,
               const char* layer = "fc.weight") {
    for (unsigned seed = 0; const std::string& name : names) {
        writeArrays(scratch, name, {{layer, noise({4, 4}, ++seed)}});
    }
}

void cutInHalf(const Path& file) {
    std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
}

void makeOld(const Path& folder) {
    const auto yesterday = std::filesystem::file_time_type::clock::now() - std::chrono::days(1);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        std::filesystem::last_write_time(entry, yesterday);
    }
}

} // namespace

class LineupTest : public QObject {
    Q_OBJECT

private slots:
    void namesTellTheSteps_data() {
        QTest::addColumn<QString>("unit");
        QTest::newRow("resnet18_9.pt resnet18_10.pt") << "step";
        QTest::newRow("9_resnet18.pt 10_resnet18.pt") << "step";
        QTest::newRow("epoch=0-step=9-val_loss=0.71.ckpt epoch=1-step=10-val_loss=0.55.ckpt") << "step";
        QTest::newRow("weights.09-0.71.pth weights.10-0.55.pth") << "step";
        QTest::newRow("Epoch_9_acc_88.pt Epoch_10_acc_7.pt") << "epoch";
        QTest::newRow("epoch9/net.pt epoch10/net.pt") << "epoch";
        QTest::newRow("checkpoint-9/model.safetensors checkpoint-10/model.safetensors") << "step";
    }
    void namesTellTheSteps() {
        QFETCH(QString, unit);
        const Scratch scratch;
        const auto names = split(QTest::currentDataTag(), " ");
        saveUnder(scratch, {names.begin(), names.end()});
        const History history = historyOf({scratch / ""});
        QCOMPARE(stepsIn(history), (StepList{9, 10}));
        QCOMPARE(qt(history.lineup.unit), unit);
    }

    void otherSavesAreSetAsideByName() {
        const Scratch scratch;
        saveUnder(scratch, {"model_1.pt", "model_2.pt", "model_3.pt", "ema_2.pt", "ema_4.pt", "best.pt"});
        saveUnder(scratch, {"critic_1.pt", "critic_2.pt"}, "judge.weight");
        const History history = historyOf({scratch / ""});
        QCOMPARE(stepsIn(history), (StepList{1, 2, 3}));
        const std::string remarks = fmt::format("{}", fmt::join(remarksOn(history), "\n"));
        VERIFY_CONTAINS(remarks, "critic_2.pt is left out: it is of another network");
        VERIFY_CONTAINS(remarks, "ema_2.pt is left out");
        VERIFY_CONTAINS(remarks, "ema_4.pt is left out");
        VERIFY_CONTAINS(remarks, "best.pt is left out");
        VERIFY_FAILS(historyOf({scratch / "model_1.pt", scratch / "model_2.pt", scratch / "critic_1.pt"}),
                     "critic_1.pt: it is of another network");
    }

    void numbersInTheModelsOwnNameAreNoStep() {
        const Scratch scratch;
        saveUnder(scratch,
                  {"gpt2/checkpoint-25/model.safetensors", "gpt2/model.safetensors", "exp1/resnet18_5.pt",
                   "exp1/resnet18_10.pt", "exp1/resnet18_best.pt", "exp1/last.pt"});
        QCOMPARE(stepsIn(historyOf({scratch / "gpt2"})), StepList{25});
        QCOMPARE(stepsIn(historyOf({scratch / "exp1"})), (StepList{5, 10}));
    }

    void aRunMayResumeFromAnEarlierCheckpoint() {
        const Scratch scratch;
        saveUnder(scratch, {"version_0/step=10.pt", "version_0/step=20.pt", "version_0/step=25.pt",
                            "version_1/step=30.pt", "version_1/step=40.pt"});
        scratch.write("version_0/metrics.csv", "step,loss\n0,3\n19,2\n24,9\n");
        scratch.write("version_1/metrics.csv", "step,loss\n20,1.5\n39,1\n");
        const History history = historyOf({scratch / ""});
        QCOMPARE(stepsIn(history), (StepList{10, 20, 30, 40}));
        VERIFY_CONTAINS(remarksOn(history).at(0),
                        "step=25.pt is left out: the run was resumed from before it");
        QCOMPARE(history.curves->at("loss").values, (std::vector{3.0, 2.0, 1.5, 1.0}));
    }

    void kerasNamesCountEpochsFromOneAndItsLogFromZero() {
        const Scratch scratch;
        for (const auto* name : {"cp-01.weights.h5", "cp-02.weights.h5"}) {
            scratch.write(name, contentOf(fixture("frameworks/small.weights.h5")));
        }
        scratch.write("training.log", "epoch,loss\n0,2\n1,1\n");
        const History history = historyOf({scratch / ""});
        QCOMPARE(qt(history.lineup.unit), "epoch");
        QCOMPARE(history.marksOn(history.curves->at("loss")), (std::vector{0.0, 1.0}));
    }

    void aFolderWithoutItsWeightsIsUnreadable() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "trainer");
        std::filesystem::remove(run / "checkpoint-8/model.safetensors");
        VERIFY_CONTAINS(historyOf({run}).findings.at(0).message,
                        "\"checkpoint-8\" cannot be read: it has no weights");
    }

    void withoutStepsTheGivenOrderCounts() {
        const Scratch scratch;
        saveUnder(scratch, {"start.pt", "middle.pt", "end.pt"});
        const History history = historyOf({scratch / "start.pt", scratch / "middle.pt", scratch / "end.pt"});
        QCOMPARE(qt(history.lineup.checkpoints.at(2).path.filename()), "end.pt");
        VERIFY_CONTAINS(history.warnings.at(0), "in which they were given");
    }

    void aWrapperThatCameOnResumingIsNoOtherNetwork() {
        const Scratch scratch;
        saveUnder(scratch, {"1.pt"});
        saveUnder(scratch, {"2.pt"}, "module.fc.weight");
        const History history = historyOf({scratch / ""});
        QCOMPARE(history.tensors.size(), 1U);
        QCOMPARE(history.tensors[0].figures.at(1).change, 0.0);
    }

    void twoRunsAreNotMixed() {
        const Scratch scratch;
        copyOfRun(scratch, "jump", "all/first");
        copyOfRun(scratch, "reset", "all/second");
        VERIFY_FAILS(historyOf({scratch / "all"}), "more than one run");

        // The second version's checkpoints come later, but its log shows that it began from nothing.
        const Path run = copyOfRun(scratch, "lightning-csv");
        scratch.write("run/lightning_logs/version_1/metrics.csv", "step,train_loss\n0,1\n19,0.5\n");
        VERIFY_FAILS(historyOf({run}), "\"version_0\" and \"version_1\"");
    }

    void aDamagedCheckpointIsMarkedAndTheRestGoOn() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "trainer");
        cutInHalf(run / "checkpoint-8/model.safetensors");
        const History history = historyOf({run});
        QCOMPARE(stepsIn(history), (StepList{4, 8, 12}));
        QCOMPARE(findingsOf(history), QStringList{"unreadable 8"});
        const History without = historyOf({run / "checkpoint-4", run / "checkpoint-12"});
        QCOMPARE(history.tensors.at(0).figures.at(2).change, without.tensors.at(0).figures.at(1).change);
        QVERIFY(history.tensors.at(0).figures.at(2).gradientRms > 0);
    }

    void damageInsideTheValuesIsFoundByTheChecksum() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "uneven");
        std::string bytes = contentOf(run / "model_4.pth");
        bytes[bytes.find("data/0") + 200] ^= 1;
        scratch.write("run/model_4.pth", bytes);
        QCOMPARE(findingsOf(historyOf({run})), QStringList{"unreadable 4"});
    }

    void theLastCheckpointWaitsWhileItIsWritten_data() {
        QTest::addColumn<int>("unused");
        QTest::newRow("model.safetensors") << 0;
        QTest::newRow("optimizer.pt") << 0;
    }
    void theLastCheckpointWaitsWhileItIsWritten() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "trainer");
        cutInHalf(run / "checkpoint-12" / QTest::currentDataTag());
        const History history = historyOf({run});
        QCOMPARE(stepsIn(history), (StepList{4, 8}));
        QCOMPARE(findingsOf(history), QStringList());
        VERIFY_CONTAINS(remarksOn(history).at(1), "checkpoint-12 seems to be still being written");

        makeOld(run);
        QCOMPARE(findingsOf(historyOf({run})).filter("unreadable").size(), 1);
    }

    void linksAreNotCountedTwiceOrFollowedInCircles() {
        const Scratch scratch;
        const Path run = copyOfRun(scratch, "jump");
        std::filesystem::create_symlink("save4.pt", run / "latest.pt");
        std::filesystem::create_directory_symlink(".", run / "again");
        const History history = historyOf({run});
        QCOMPARE(stepsIn(history), (StepList{10, 20, 30, 40}));
        QVERIFY(history.lineup.setAside.empty());
    }

    void aStepOfDeepSpeedHasNamedGradients() {
        const History history = historyOf({fixture("frameworks/zero3")});
        QCOMPARE(stepsIn(history), StepList{3});
        QVERIFY(std::ranges::find(history.tensors, "inner.weight", &TensorCourse::name)
                    ->figures.at(0)
                    .gradientRms > 0);
    }

    void runsAreToldFromModels() {
        for (const auto* run :
             {"runs/trainer", "runs/lightning-csv", "runs/jump", "runs/events", "runs/accelerate"}) {
            QVERIFY2(looksLikeRun(fixture(run)), run);
        }
        for (const auto* model : {"runs/trainer/checkpoint-4", "formats/distributed", "adapters/plain",
                                  "frameworks/saved_model", "user_pictures"}) {
            QVERIFY2(!looksLikeRun(fixture(model)), model);
        }
        const Scratch scratch;
        VERIFY_FAILS(historyOf({scratch / ""}), "neither checkpoints nor logged numbers");
    }
};

LOUPE_TEST(LineupTest);
#include "lineup_test.moc"
