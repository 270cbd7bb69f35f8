#include "core/jobs/model/model_job.h"
#include "core/jobs/workspace/stored_options.h"
#include "core/jobs/workspace/workspace.h"
#include "tests/support/testing.h"

#include <fmt/format.h>

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

std::string workspaceWith(const std::string& documents) {
    return fmt::format(R"({{"format": "tensorloupe workspace", "version": 1, "documents": [{}]}})",
                       documents);
}

} // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

private slots:
    void pathsAreRelativeAndFollowTheFolder() {
        const Scratch scratch;
        const Path model = scratch.write("project/runs/a.pt", "x");
        writeWorkspace(scratch / "project/work.loupe",
                       {{.page = "model",
                         .files = {{"model", {model}}, {"against", {"hf:org/name"}}},
                         .mayDownload = true}});
        QCOMPARE(qt(readJsonFile(scratch / "project/work.loupe")["documents"].dump()),
                 R"([{"files":{"against":["hf:org/name"],"model":["runs/a.pt"]},"page":"model"}])");
        std::filesystem::rename(scratch / "project", scratch / "moved");
        const Document read = readWorkspace(scratch / "moved/work.loupe").at(0);
        QCOMPARE(qt(read.filesAs("model").at(0)), qt(scratch / "moved/runs/a.pt"));
    }

    void anyFileIsFoundAgainThroughAnyLink() {
        const Scratch scratch;
        const std::vector<Path> folders{"", "a", "a/b", "c", "link", "link/b", "c/up", "c/up/b"};
        std::filesystem::create_directories(scratch / "a/b");
        std::filesystem::create_directories(scratch / "c");
        std::filesystem::create_directory_symlink(scratch / "a", scratch / "link");
        std::filesystem::create_directory_symlink("../a", scratch / "c/up");
        for (unsigned seed = 0; seed < 100; ++seed) {
            std::mt19937 random(seed);
            const Path file =
                scratch.write(folders[random() % folders.size()] / (seed % 2 == 0 ? "hf:x" : "猫 1.pt"), "x");
            const Path workspace = scratch / folders[random() % folders.size()] / "w.loupe";
            writeWorkspace(workspace, {{.page = "model", .files = {{"model", {file}}}}});
            for (const Path& way : {workspace, std::filesystem::canonical(workspace)}) {
                QVERIFY(std::filesystem::equivalent(readWorkspace(way).at(0).filesAs("model").at(0), file));
            }
        }
    }

    void aFileCannotAgreeToItsOwnDownload() {
        const Scratch scratch;
        const Document read =
            readWorkspace(
                scratch.write(
                    "w.loupe",
                    workspaceWith(
                        R"({"page": "batch", "may-download": true, "options": {"vocab": ["hf:a/b"]}})")))
                .at(0);
        QVERIFY(!read.mayDownload);
        QCOMPARE(read.hubNames(), std::vector<std::string>{"hf:a/b"});
    }

    void whatIsNotUnderstoodIsNamed_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        const auto row = [](const std::string& text, const char* cause) {
            QTest::newRow(cause) << qt(text) << cause;
        };
        row("{", "not valid JSON");
        row("[]", "no workspace");
        row(R"({"format": "tensorloupe workspace", "version": 2})", "version 2");
        row(workspaceWith(""), "no documents");
        row(workspaceWith("3"), "document 1 is not an object");
        row(workspaceWith(R"({"page": "model", "file": {}})"), "unknown key");
        row(workspaceWith(R"({"page": 3})"), "number, not string");
        row(workspaceWith(R"({"page": "model", "files": {"model": [1]}})"), "not a path");
        row(workspaceWith(R"({"files": {"model": "a"}})"), "names no page");
        row(workspaceWith(R"({"files": {"given": "a"}, "options": {"mean": 1}})"), "take no other");
        row(workspaceWith(QByteArray("{},").repeated(64).toStdString() + "{}"), "the limit is 64");
    }

    void whatIsNotUnderstoodIsNamed() {
        QFETCH(const QString, text);
        QFETCH(const QString, cause);
        const Scratch scratch;
        VERIFY_FAILS(readWorkspace(scratch.write("bad.loupe", text.toStdString())), cause);
        VERIFY_FAILS(readWorkspace(scratch / "bad.loupe"), "bad.loupe");
    }

    void aDocumentGivesNoCodeOrOutputToARequest() {
        const ModelRequest request{.model = "/m.pt",
                                   .modelOptions = {.overrides = {{"crop", "32"}},
                                                    .module = "/net.py:Net(3)",
                                                    .python = "/bin/python"},
                                   .output = "x.svg"};
        Document document = documentOf(kModel.bindOptions, request);
        QCOMPARE(qt(document.options.dump()), R"json({"crop":"32","module":"Net(3)"})json");
        QCOMPARE(qt(moduleOf(document)), "/net.py:Net(3)");
        QVERIFY(requestIn(document, kModel.bindOptions).modelOptions ==
                (ModelOptions{.overrides = {{"crop", "32"}}}));
        for (const char* name : {"python", "output", "corp"}) {
            VERIFY_FAILS(requestIn({.options = {{name, "x"}}}, kModel.bindOptions), name);
        }
        VERIFY_FAILS(requestIn({.options = {{"input", "-"}}}, kModel.bindOptions), "standard input");
        VERIFY_FAILS(requestIn({.options = {{"depth", {1, 2}}}}, kModel.bindOptions), "one value");
    }

    void findingOneFileFindsItsNeighbours() {
        const Scratch scratch;
        const Path model = scratch.write("new/run/best.pt", "x");
        const Path picture = scratch.write("new/val/cat.png", "x");
        Document document{
            .files = {{"model", {"/old/run/last.pt"}}, {"image", {"/old/val/cat.png", "/old/val/gone.png"}}}};
        document.relocate("/old/run/last.pt", model);
        QCOMPARE(document.filesAs("model"), std::vector<std::string>{model});
        QCOMPARE(document.filesAs("image"), (std::vector<std::string>{picture, "/old/val/gone.png"}));
    }
};

LOUPE_TEST(WorkspaceTest);
#include "workspace_test.moc"
