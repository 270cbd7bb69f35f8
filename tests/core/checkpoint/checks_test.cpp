#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/hub/downloads.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class ChecksTest : public QObject {
    Q_OBJECT

private slots:
    void eachFaultIsFoundAtItsPlaceAndNothingElseIs() {
        const auto with = [](const Shape& shape, std::int64_t first, std::int64_t step, std::int64_t count,
                             float value) {
            FloatArray array = noise(shape);
            for (std::int64_t at = 0; at < count; ++at) {
                array.values[first + at * step] = value;
            }
            return array;
        };
        const Scratch scratch;
        const Checkpoint checkpoint =
            openCheckpoint(writeArrays(scratch, "a",
                                       {{"a.nan", with({6, 8}, 19, 1, 2, NAN)},
                                        {"b.inf", with({6}, 5, 1, 1, -INFINITY)},
                                        {"c.running_var", {{3}, {1, -0.5F, 2}}},
                                        {"d.large", {{2}, {60'000, -70'000}}},
                                        {"e.weight", with({6, 8}, 0, 1, 48, 0.5F)},
                                        {"f.row", with({6, 8, 3, 3}, 144, 1, 72, 0)},
                                        {"g.column", with({6, 8}, 5, 8, 6, 0)},
                                        {"h.outlier", with({40, 30}, 7, 30, 40, 200)},
                                        {"fine.weight", noise({40, 30, 3})},
                                        {"fine.bias", {{3}, {0, 0, 0}}},
                                        {"fine.norm.weight", {{3}, {1, 1, 1}}},
                                        {"fine.embedding.weight", with({6, 8}, 0, 1, 8, 0)},
                                        {"fine.empty", {{0, 4}, {}}},
                                        {"optimizer/state/0/step", {{}, {100'000}}}}));
        QStringList found;
        for (const Finding& finding : allFindings(checkpoint, surveyCheckpoint(checkpoint, true))) {
            found << qt(fmt::format("{} {} {}", finding.id, finding.tensor,
                                    finding.index ? formatShape(*finding.index) : "-"));
        }
        QCOMPARE(found, QStringList({"nan a.nan [2, 3]", "inf b.inf [5]",
                                     "negative-variance c.running_var [1]", "float16-overflow d.large [1]",
                                     "constant e.weight -", "dead-channels f.row [2, 0, 0, 0]",
                                     "dead-channels g.column [0, 5]", "outlier-channels h.outlier [0, 7]"}));
    }

    void publishedModelsDoNotDrownInFindings_data() {
        QTest::addColumn<int>("unused");
        QTest::newRow("timm/resnet18.a1_in1k") << 0;
        QTest::newRow("microsoft/resnet-50") << 0;
    }
    void publishedModelsDoNotDrownInFindings() {
        REQUIRE_DOWNLOAD(folder, QTest::currentDataTag());
        const Checkpoint checkpoint = openCheckpoint(folder);
        const std::vector<Finding> findings = allFindings(checkpoint, surveyCheckpoint(checkpoint, true));
        QVERIFY(std::ranges::none_of(findings, &Finding::isError));
        QVERIFY(findings.size() * 50 <= checkpoint.tensors.size());
    }

    void settingsComeFromTheFileAndFromConfigsBesideIt() {
        const Scratch scratch;
        scratch.write("config.json", "\xEF\xBB\xBF{\"depths\": [2, 3], \"head\": {\"size\": 8}}");
        scratch.write("args.yaml", "model:\r\n  - name: dim\r\n    val: 128\r\n    meaning: "
                                   "width\r\ntrain:\r\n  lr: {val: 1e-3, meaning: rate}\r\n");
        scratch.write("opt.yaml", "a: 1\rb: 2\r");
        scratch.write("a.yml", "a: [");
        std::vector<std::string> warnings;
        QStringList rows;
        for (const auto& [source, name, value, meaning] : allSettings(
                 openCheckpoint(scratch.write("a.pt", contentOf(fixture("checkpoints/training_zip_2.pt")))),
                 warnings)) {
            rows << qt(fmt::format("{}|{}|{}|{}", source, name, value, meaning));
        }
        for (const auto* row : {"|epoch|7|", "|args/lr|0.001|", "|optimizer/betas|(0.9, 0.999)|",
                                "config.json|depths|[2, 3]|", "config.json|head/size|8|", "opt.yaml|b|2|",
                                "args.yaml|model/dim|128|width", "args.yaml|train/lr|1e-3|rate"}) {
            QVERIFY2(rows.contains(row), qPrintable(rows.join('\n')));
        }
        VERIFY_CONTAINS(warnings.at(0), "a.yml is not shown: it is not valid YAML");

        const std::vector<Setting> gguf = ownSettings(openCheckpoint(fixture("formats/blocks.gguf")));
        QCOMPARE(qt(gguf.at(1).value), "1e-05");
        VERIFY_CONTAINS(gguf.at(2).value, "11, … 40 in all]");
    }
};

LOUPE_TEST(ChecksTest);
#include "checks_test.moc"
