#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

#include <QObject>
#include <QRegularExpression>

using namespace loupe;
using namespace loupe::test;

class InstallTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        QCOMPARE(runCommand({"cmake", "--install", TENSORLOUPE_BUILD_DIR, "--prefix", prefix()}).status, 0);
    }

    void itHoldsTheDesktopsFilesAndNoLibTorch() {
        for (const char* name :
             {"applications/tensorloupe.desktop", "icons/hicolor/scalable/apps/tensorloupe.svg",
              "mime/packages/tensorloupe.xml", "metainfo/org.tensorloupe.tensorloupe.metainfo.xml",
              "doc/tensorloupe/copyright"}) {
            QVERIFY2(isFile(prefix() / "share" / name), name);
        }
        for (const auto& entry : std::filesystem::recursive_directory_iterator(prefix())) {
            QVERIFY2(!qt(entry.path().filename()).contains(QRegularExpression("torch.*\\.so|mkl")),
                     entry.path().c_str());
        }
        VERIFY_CONTAINS(contentOf(prefix() / "share/man/man1/tensorloupe.1"), ".SS tensorloupe tag decode");
    }

    void whatRunsNoModelNeverFetchesLibTorch() {
        const Path reference = sample("text/reference.txt");
        for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
                 {"--version"},
                 {"inspect", sample("shapes"), "--stats", "--check"},
                 {"diff", sample("shapes"), sample("shapes")},
                 {"convert", sample("shapes"), "--dtype", "fp16", "-o", m_scratch / "half.pt"},
                 {"batch", "check", fixture("batches/causal.pt")},
                 {"batch", "build", reference},
                 {"tag", "decode", sample("names.pt")},
                 {"compare", reference, "--ref", reference},
                 {sample("shapes"), "--screenshot", m_scratch / "shot.png"}}) {
            const Outcome outcome = runCommand(installed("unused cache", "BREAKS=1", arguments));
            QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
        }
        QVERIFY(!isFolder(m_scratch / "unused cache/tensorloupe"));
    }

    void onATerminalTheFirstModelAsks() {
        const auto answering = [&](const std::string& answer) {
            const std::vector<std::string> words =
                installed("asked cache", "BREAKS=", {"saliency", sample("shapes"), sample("shapes.png")});
            return runCommand({"script", "-qec", fmt::format("'{}'", fmt::join(words, "' '")), "/dev/null"},
                              answer);
        };
        const Outcome refused = answering("n\n");
        VERIFY_CONTAINS(refused.out, "260 MB to download");
        VERIFY_CONTAINS(refused.out, "LibTorch was not downloaded");
        QCOMPARE(refused.status, 2);
        QVERIFY(!isFolder(m_scratch / "asked cache/tensorloupe"));
        VERIFY_CONTAINS(answering("y\n").out, "Grad-CAM for");
    }

    void aBrokenFirstDownloadIsMadeAgain() {
        const auto start = [&](const std::string& setting) {
            return runCommand(installed("new cache", setting,
                                        {"saliency", sample("shapes"), sample("shapes.png"), "--json"}));
        };
        VERIFY_REFUSED(start("BREAKS=1"), "LibTorch could not be installed. Check the network");
        const Outcome first = start("BREAKS=");
        VERIFY_CONTAINS(first.err, "needs LibTorch");
        QCOMPARE(first.json()["method"], "grad-cam");
        QCOMPARE(start("BREAKS=1").err, "");
    }

    void libTorchCanBeFetchedBeforehand() {
        QCOMPARE(runCommand(installed("early cache", "BREAKS=", {"--fetch-libtorch"})).status, 0);
        QCOMPARE(runCommand(installed("early cache", "BREAKS=1",
                                      {"saliency", sample("shapes"), sample("shapes.png")}))
                     .status,
                 0);
    }

    void anotherVersionOfLibTorchIsRefused() {
        m_scratch.write("old/lib/libtorch_cpu.so", "");
        m_scratch.write("old/include/torch/headeronly/version.h", R"(#define TORCH_VERSION "2.9.0")");
        VERIFY_REFUSED(
            runCommand({"env", "TENSORLOUPE_LIBTORCH=" + (m_scratch / "old").string(),
                        prefix() / "bin/tensorloupe", "saliency", sample("shapes"), sample("shapes.png")}),
            "another version");
    }

    void theShellCompletesSubcommandsOptionsAndChoices() {
        const auto offered = [&](const std::string& typed) {
            return runCommand({"bash", "-c",
                               "source \"$0\"; COMP_WORDS=(tensorloupe " + typed +
                                   "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tensorloupe; echo "
                                   "\"${COMPREPLY[*]}\"",
                               prefix() / "share/bash-completion/completions/tensorloupe"})
                .out.trimmed();
        };
        QCOMPARE(offered("co"), "convert compare");
        QCOMPARE(offered("tag ''"), "decode run score");
        QCOMPARE(offered("tag score a.conll --str"), "--strict");
        QCOMPARE(offered("saliency m.pt --device c"), "cpu cuda");
        QCOMPARE(offered("saliency m.pt --method occ"), "occlusion");
        QCOMPARE(offered("inspect ''"), ""); // which leaves files to the shell
    }

private:
    /// A command for the installed program, with a cache of its own and a stand-in for micromamba.
    std::vector<std::string> installed(const std::string& cache, const std::string& setting,
                                       const std::vector<std::string>& arguments) const {
        // Like micromamba, it fills the prefix that follows "create -y -q -p".
        const Path tool = m_scratch.write(
            "tools/micromamba",
            "#!/bin/sh\nmkdir -p \"$5\"; [ -z \"$BREAKS\" ] && ln -s \"$SOURCE/lib\" \"$5/lib\"\n");
        std::filesystem::permissions(tool, std::filesystem::perms::owner_all);
        std::vector<std::string> command{"env",
                                         "-u",
                                         "TENSORLOUPE_LIBTORCH",
                                         "PATH=" + tool.parent_path().string() + ":/usr/bin:/bin",
                                         "XDG_CACHE_HOME=" + (m_scratch / cache).string(),
                                         std::string("SOURCE=") + TENSORLOUPE_LIBTORCH_DIR,
                                         setting,
                                         prefix() / "bin/tensorloupe"};
        command.insert(command.end(), arguments.begin(), arguments.end());
        return command;
    }

    Path prefix() const { return m_scratch / "my 程序"; }

    Scratch m_scratch;
};

LOUPE_TEST(InstallTest);
#include "install_test.moc"
