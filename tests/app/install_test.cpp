#include "tests/app/program.h"
#include "tests/support/testing.h"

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

    void aBrokenFirstDownloadIsMadeAgain() {
        // Like micromamba, it fills the prefix that follows "create -y -q -p".
        const Path tool = m_scratch.write(
            "tools/micromamba",
            "#!/bin/sh\nmkdir -p \"$5\"; [ -z \"$BREAKS\" ] && ln -s \"$SOURCE/lib\" \"$5/lib\"\n");
        std::filesystem::permissions(tool, std::filesystem::perms::owner_all);
        const auto start = [&](const std::string& setting) {
            return runCommand({"env", "-u", "TENSORLOUPE_LIBTORCH",
                               "PATH=" + tool.parent_path().string() + ":/usr/bin:/bin",
                               "XDG_CACHE_HOME=" + (m_scratch / "new cache").string(),
                               std::string("SOURCE=") + TENSORLOUPE_LIBTORCH_DIR, setting,
                               prefix() / "bin/tensorloupe", "saliency", sample("shapes"),
                               sample("shapes.png"), "--json"});
        };
        VERIFY_REFUSED(start("BREAKS=1"), "LibTorch could not be installed");
        const Outcome first = start("BREAKS=");
        VERIFY_CONTAINS(first.err, "needs LibTorch");
        QCOMPARE(first.json()["method"], "grad-cam");
        QCOMPARE(start("BREAKS=1").err, "");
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
    Path prefix() const { return m_scratch / "my 程序"; }

    Scratch m_scratch;
};

LOUPE_TEST(InstallTest);
#include "install_test.moc"
