#include "core/io/hub.h"
#include "tests/support/mock_hub.h"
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
        m_hub->fault = MockHub::Fault::CutShort;
        VERIFY_FAILS(fetch(), "hf:org/model: the download");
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

    void wrongNamesAreExplained() {
        VERIFY_FAILS(locateModel("hf:org/other", {}, m_warnings), "no such model");
        VERIFY_FAILS(locateModel("hf:../model", {}, m_warnings), "hf:ORG/NAME");
    }
};

LOUPE_TEST(HubTest);
#include "hub_test.moc"
