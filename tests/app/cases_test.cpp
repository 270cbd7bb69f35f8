#include "core/base/json.h"
#include "core/base/text.h"
#include "tests/app/program.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

void listCasesIn(const char* subject) {
    QTest::addColumn<QString>("text");
    if (corpus().empty()) {
        QTest::newRow("none") << QString();
        return;
    }
    for (const Json& each : readJsonFile(corpus("cases") / subject / "cases.json")) {
        QTest::newRow(each["id"].get<std::string>().c_str()) << qt(each.dump());
    }
}

Outcome runCase(const char* subject, const Json& each) {
    const std::string command = each["command"];
    std::vector<std::string> arguments;
    for (const std::string_view word : split(std::string_view(command).substr(command.find(' ') + 1), " ")) {
        const Path file = corpus("cases") / subject / word;
        arguments.emplace_back(isFile(file) ? file.string() : word);
    }
    if (arguments.back().starts_with("hf:")) { // these faults show without a vocabulary too
        arguments.resize(arguments.size() - 2);
    }
    arguments.emplace_back("--json");
    return runProgram(arguments);
}

/// The largest gap between a figure, or one for each result, and what the results have at `place`.
double gapAt(const char* place, const Json& expected, const std::vector<Json>& results) {
    double gap = 0;
    for (std::size_t index = 0; index < expected.size(); ++index) {
        const Json& result = results.at(index).contains("scores") ? results[index]["scores"] : results[index];
        const Json& wanted = expected.is_array() ? expected[index] : expected;
        gap = std::max(gap,
                       std::abs(result.at(Json::json_pointer(place)).get<double>() - wanted.get<double>()));
    }
    return gap;
}

void checkFigures(const char* subject, const QString& text) {
    const Json each = Json::parse(text.toStdString());
    const Outcome outcome = runCase(subject, each);
    QCOMPARE(outcome.status, each.value("exit", 0));
    for (const auto& [key, place] : {std::pair{"segments", "/segments"},
                                     {"bleu", "/bleu/score"},
                                     {"rougeLsum", "/rouge/rougeLsum/f"},
                                     {"sentences", "/sentences"},
                                     {"accuracy", "/accuracy"},
                                     {"p", "/micro/p"},
                                     {"r", "/micro/r"},
                                     {"f", "/micro/f"}}) {
        QVERIFY2(gapAt(place, member(each, key), outcome.jsonLines()) < 1e-9, key);
    }
}

} // namespace

class EvaluationCasesTest : public QObject {
    Q_OBJECT

private slots:
    void batches_data() { listCasesIn("batches"); }
    void batches() {
        REQUIRE_CORPUS();
        QFETCH(const QString, text);
        const Json each = Json::parse(text.toStdString());
        const Json result = runCase("batches", each).json();
        const bool takesCautions = each.contains("faults_or_cautions");
        const Json& wanted = member(each, takesCautions ? "faults_or_cautions" : "faults");
        const std::string found =
            member(result, "faults").dump() + (takesCautions ? result["cautions"].dump() : "");
        const auto isFound = [&](const Json& id) { return contains(found, id.dump()); };
        QVERIFY2(wanted.empty() ? member(result, "faults").empty() : std::ranges::any_of(wanted, isFound),
                 found.c_str());
        for (const char* key : {"lengths", "labels"}) {
            QVERIFY2(!each.contains(key) || each[key] == result[key], key);
        }
    }

    void texts_data() { listCasesIn("text"); }
    void texts() {
        REQUIRE_CORPUS();
        QFETCH(const QString, text);
        checkFigures("text", text);
    }

    void tags_data() { listCasesIn("tagging"); }
    void tags() {
        REQUIRE_CORPUS();
        QFETCH(const QString, text);
        checkFigures("tagging", text);
    }
};

LOUPE_TEST(EvaluationCasesTest);
#include "cases_test.moc"
