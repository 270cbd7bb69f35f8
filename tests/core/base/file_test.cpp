#include "core/base/failed_download.h"
#include "core/base/json.h"
#include "core/base/output_file.h"
#include "tests/support/testing.h"

#include <sys/stat.h>

#include <algorithm>
#include <random>

using namespace loupe;
using namespace loupe::test;

class FileTest : public QObject {
    Q_OBJECT

private slots:
    void rangesRefuseBytesOutsideThem() {
        const ByteRange range = ByteRange::inMemory("0123456789").slice(2, 5);
        QCOMPARE(qt(range.readAll()), "23456");
        VERIFY_FAILS(range.slice(3, 3), "truncated");
        VERIFY_FAILS(range.slice(1, UINT64_MAX), "truncated");
    }

    void bufferedReadsEqualDirectOnes() {
        std::mt19937 random(3);
        std::string bytes(20'000, ' ');
        std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
        ByteReader reader(ByteRange::inMemory(bytes));
        for (int round = 0; round < 300; ++round) {
            if (random() % 3 == 0) {
                reader.seek(random() % bytes.size());
            }
            const std::uint64_t at = reader.position();
            const std::uint64_t count = std::min<std::uint64_t>(random() % 6000, reader.remaining());
            QVERIFY(reader.readString(count) == bytes.substr(at, count));
        }
    }

    void aFileThatShrinksGivesAMessage() {
        const Scratch scratch;
        const ByteRange file = openFile(scratch.write("a", "0123456789"));
        scratch.write("a", "01");
        VERIFY_FAILS(file.readAll(), "changed while it was being read");
    }

    void whatIsNoFileIsNamed() {
        const Scratch scratch;
        ::mkfifo((scratch / "pipe").c_str(), 0600);
        VERIFY_FAILS(openFile(scratch / "pipe"), "a pipe");
        VERIFY_FAILS(openFile(scratch / ""), "a folder");
        VERIFY_FAILS(openFile(scratch / "none"), "none: there is no such file");
    }

    void textLosesItsMarkAndMustBeUtf8() {
        const Scratch scratch;
        QCOMPARE(qt(readTextFile(scratch.write("a", "\xEF\xBB\xBFtext"))), "text");
        VERIFY_FAILS(readTextFile(scratch.write("b", "one\ncaf\xE9")), "line 2 is not UTF-8");
    }

    void failedDownloadsAreNamed() {
        const auto refuse = [](const char* text) { refuseFailedDownload(ByteRange::inMemory(text)); };
        VERIFY_FAILS(refuse(""), "empty file");
        VERIFY_FAILS(refuse("\xEF\xBB\xBF\r\n<!DOCTYPE HTML><p>"), "HTML page");
        VERIFY_FAILS(refuse("version https://git-lfs.github.com/spec/v1\noid sha256:0"), "Git LFS pointer");
        VERIFY_FAILS(refuse("Entry not found"), "server's error message");
        VERIFY_FAILS(refuse(R"({"detail": "Not Found"})"), "server's error message");
        VERIFY_FAILS(refuse(R"({"id2label": {"0": "found", "1": "not found"}})"), "(no error)");
        VERIFY_FAILS(refuse("granted\naccess denied\n"), "(no error)");
        VERIFY_FAILS(refuse("<unk>\ncat\ndog"), "(no error)");
    }

    void deepJsonIsRefused() {
        VERIFY_FAILS(parseJson(std::string(100'000, '[') + std::string(100'000, ']'), "it"), "nests deeper");
        VERIFY_FAILS(parseJson("{", "its header"), "its header is not valid JSON");
    }

    void anUnfinishedOutputLeavesTheOldOne() {
        const Scratch scratch;
        const Path path = scratch.write("out", "old");
        OutputFile(path).write("new");
        QCOMPARE(qt(contentOf(path)), "old");
        QCOMPARE(scratch.entries(), QStringList("out"));
        writeFile(path, "new");
        QCOMPARE(qt(contentOf(path)), "new");
        VERIFY_FAILS(writeFile(scratch / "no/out", ""), "cannot be written");
    }

    void inputsAreKnownUnderAnyName() {
        const Scratch scratch;
        const Path input = scratch.write("in", "x");
        std::filesystem::create_symlink(input, scratch / "soft");
        std::filesystem::create_hard_link(input, scratch / "hard");
        VERIFY_FAILS(refuseToOverwrite({input}, {scratch / "soft"}), "one of the inputs");
        VERIFY_FAILS(refuseToOverwrite({input}, {scratch / "hard"}), "one of the inputs");
        VERIFY_FAILS(refuseToOverwrite({input, scratch / "gone"}, {scratch / "new"}), "(no error)");
    }
};

LOUPE_TEST(FileTest);
#include "file_test.moc"
