#include "core/base/output_file.h"
#include "core/hub/hub.h"
#include "core/hub/hub_name.h"
#include "tests/support/hub/mock_hub.h"
#include "tests/support/testing.h"

#include <QDir>
#include <QDirIterator>

#include <optional>

using namespace loupe;
using namespace loupe::test;

class HubTest : public QObject {
    Q_OBJECT

    Path fetch(const Progress& progress = {}) { return locateModel("hf:org/model", progress, m_warnings); }

    std::optional<MockHub> m_hub;
    std::vector<std::string> m_warnings;

private slots:
    void init() {
        m_hub.emplace().files = {{"model.safetensors", std::string(5000, 'w')}, {"config.json", "{}"}};
        m_warnings.clear();
    }
    void cleanup() { m_hub.reset(); }

    void aModelLandsInTheStandardLayout() {
        std::uint64_t received = 0;
        const Path folder = fetch({{}, [&](const Progress::Step& step) { received = step.done; }});
        QCOMPARE(folder, m_hub->repository() / "snapshots" / MockHub::kCommit);
        QCOMPARE(contentOf(folder / "model.safetensors"), m_hub->files["model.safetensors"]);
        // As "git hash-object" gives it for "{}".
        QCOMPARE(qt(std::filesystem::read_symlink(folder / "config.json")),
                 "../../blobs/9e26dfeeb6e641a33dae4961196235bdb965b21b");
        QCOMPARE(qt(contentOf(m_hub->repository() / "refs/main")), MockHub::kCommit);
        QCOMPARE(received, 5000);

        fetch();
        QCOMPARE(m_hub->storageRequests.size(), 1);
    }

    void aSentenceTransformersLaterLayersComeToo() {
        m_hub->files["modules.json"] = R"([{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Dense"}])";
        m_hub->files["2_Dense/model.safetensors"] = "dense";
        QCOMPARE(qt(contentOf(fetch() / "2_Dense/model.safetensors")), "dense");
    }

    void aShardedModelComesWithItsShardsAndAFileByItsName() {
        m_hub->files = {{"sub/a.gguf", contentOf(fixture("formats/blocks.gguf"))}};
        for (const auto& entry : std::filesystem::directory_iterator(fixture("formats/safetensors_shards"))) {
            m_hub->files[entry.path().filename()] = contentOf(entry.path());
        }
        QCOMPARE(openSource("hf:org/model", {}).tensors.size(), 3);
        QCOMPARE(qt(openSource("hf:org/model/sub/a.gguf", {}).format), "gguf");
    }

    void theTokenGoesToTheHubAlone() {
        qputenv("HF_TOKEN", "made-up");
        fetch();
        VERIFY_CONTAINS(QString(m_hub->requests.front()), "Bearer made-up");
        QVERIFY(!m_hub->storageRequests.front().contains("made-up"));
    }

    void aBrokenDownloadLeavesNoWeights() {
        m_hub->fault = MockHub::Fault::Unavailable;
        VERIFY_FAILS(fetch(), "hf:org/model: the hub is busy");
        QCOMPARE(m_hub->requests.size(), 6); // once, and five times again
        m_hub->fault = MockHub::Fault::WrongContent;
        VERIFY_FAILS(fetch(), "checksum is wrong");
        m_hub->fault = MockHub::Fault::SignInPage;
        VERIFY_FAILS(fetch(), "does not answer like the Hugging Face hub");

        m_hub->fault = MockHub::Fault::Stalls;
        std::stop_source stop;
        const Progress cancelling(stop.get_token(), [&](const Progress::Step& step) {
            if (step.done > 100) {
                stop.request_stop();
            }
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, fetch(cancelling));
        QCOMPARE(QDir(qt(m_hub->repository() / "blobs")).entryList(QDir::Files | QDir::Hidden).size(),
                 1); // the config

        m_hub->fault = MockHub::Fault::None;
        QVERIFY(isFile(fetch() / "model.safetensors"));
    }

    void theCacheStandsInWhenTheHubCannot() {
        qputenv("HF_HUB_OFFLINE", "1");
        VERIFY_FAILS(fetch(), "HF_HUB_OFFLINE");
        QVERIFY(m_hub->requests.isEmpty());
        qputenv("HF_HUB_OFFLINE", "0");
        const Path folder = fetch();
        m_hub->fault = MockHub::Fault::Unavailable;
        QCOMPARE(fetch(), folder);
        VERIFY_CONTAINS(m_warnings.at(0), "cached copy");
    }

    void aBusyHubIsAskedAgain() {
        m_hub->busyAnswers = 3;
        QVERIFY(isFile(fetch() / "model.safetensors"));
    }

    void aCutDownloadGoesOn() {
        m_hub->fault = MockHub::Fault::CutShort;
        for (const bool honoursRange : {true, false}) {
            m_hub->honoursRange = honoursRange;
            std::filesystem::remove_all(m_hub->repository());
            QCOMPARE(contentOf(fetch() / "model.safetensors"), m_hub->files["model.safetensors"]);
            VERIFY_CONTAINS(QString(m_hub->storageRequests.back()), "Range: bytes=4900-");
        }
    }

    void aFileComesWithTheConfigsAndShardsOfItsOwnFolder() {
        m_hub->files = {{"config.json", "{}"},
                        {"sub/config.json", "{\"a\": 1}"},
                        {"sub/model.safetensors", "w"},
                        {"run 1/epoch=3-step=100.ckpt", "w"}};
        QCOMPARE(qt(contentOf(locateModel("hf:org/model/sub/model.safetensors", {}, m_warnings)
                                  .replace_filename("config.json"))),
                 "{\"a\": 1}");
        QVERIFY(isFile(locateModel("hf:org/model/sub", {}, m_warnings) / "model.safetensors"));
        QVERIFY(isFile(locateModel("hf:org/model/run 1/epoch=3-step=100.ckpt", {}, m_warnings)));
        for (const auto& entry : std::filesystem::directory_iterator(fixture("user_checkpoints/split"))) {
            m_hub->files[entry.path().filename()] = contentOf(entry.path());
        }
        QCOMPARE(openSource("hf:org/model/m-00001-of-00003.gguf", {}).tensors.size(), 3);
    }

    void onlyTheHubsOwnWordMarksAFileAsMissing() {
        m_hub->fault = MockHub::Fault::Bare404;
        QVERIFY(!isFile(fetch() / "config.json"));
        m_hub->fault = MockHub::Fault::None;
        QVERIFY(isFile(fetch() / "config.json"));
        QVERIFY(isFile(m_hub->repository() / ".no_exist" / MockHub::kCommit / "preprocessor_config.json"));
    }

    void aGatedModelIsToldFromAWrongRevision() {
        VERIFY_FAILS(locateModel("hf:org/model@v9", {}, m_warnings), "no revision \"v9\"");
        m_hub->fault = MockHub::Fault::Gated;
        VERIFY_FAILS(fetch(), "is gated");
        m_hub->fault = MockHub::Fault::None;
        const Path folder = locateModel("hf:org/model@refs/pr/1", {}, m_warnings);
        QCOMPARE(qt(contentOf(m_hub->repository() / "refs/refs/pr/1")), MockHub::kCommit);
        m_hub->fault = MockHub::Fault::Gated;
        QCOMPARE(locateModel("hf://org/model@refs%2Fpr%2F1", {}, m_warnings), folder);
    }

    void namesAreReadAsHuggingFaceWritesThem() {
        const std::map<std::string, QString> names{{"hf:gpt2", "models gpt2 main "},
                                                   {"hf:a/b/", "models a/b main "},
                                                   {"hf:a/b/c/d.pt@v1", "models a/b v1 c/d.pt"},
                                                   {"hf:a/b@fix/x", "models a/b fix/x "},
                                                   {"hf:a/b/c.pt@refs/pr/2", "models a/b refs/pr/2 c.pt"},
                                                   {"hf://a/b@v1/c/d.pt", "models a/b v1 c/d.pt"},
                                                   {"hf://a/b@refs/pr/2/d.pt", "models a/b refs/pr/2 d.pt"},
                                                   {"hf://models/a/b", "models a/b main "},
                                                   {"hf://datasets/a/b/c.pt", "datasets a/b main c.pt"}};
        for (const auto& [source, expected] : names) {
            const HubName name = parseHubName(source);
            QCOMPARE(qt(name.kind + ' ' + name.repository + ' ' + name.revision + ' ' + name.path), expected);
        }
        for (const char* outside : {"hf:a/b/../c", "hf:a/b@..", "hf:a/b@..%2F..", "hf:a/b//c"}) {
            VERIFY_FAILS(parseHubName(outside), "hf:ORG/NAME");
        }
    }

    void theOlderVariablesCountToo() {
        const Scratch cache;
        qputenv("HUGGINGFACE_HUB_CACHE", (cache / "").c_str());
        qputenv("TRANSFORMERS_OFFLINE", "1");
        VERIFY_FAILS(fetch(), "TRANSFORMERS_OFFLINE");
        qputenv("TRANSFORMERS_OFFLINE", "");
        qputenv("HUGGING_FACE_HUB_TOKEN", "made-up");
        VERIFY_CONTAINS(fetch(), cache / "models--org--model");
        VERIFY_CONTAINS(QString(m_hub->requests.back()), "Bearer made-up");
        qputenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
        fetch();
        QVERIFY(!m_hub->requests.back().contains("Authorization"));
    }

    void noOutputReplacesAFileOfTheCache() {
        VERIFY_FAILS(writeFile(fetch() / "model.safetensors", "x"), "in the Hugging Face cache");
    }

    void wrongNamesAreExplained() {
        VERIFY_FAILS(locateModel("hf:org/other", {}, m_warnings), "no such model");
        VERIFY_FAILS(locateModel("hf:../model", {}, m_warnings), "hf:ORG/NAME");
    }
};

LOUPE_TEST(HubTest);
#include "hub_test.moc"
