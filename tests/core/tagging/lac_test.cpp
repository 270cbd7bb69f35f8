#include "core/tagging/exports.h"
#include "core/tagging/tagger.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QFloat16> // QCOMPARE asks whether a Json converts to one
#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

TaggedText taggedBy(const Tagger& tagger, const std::vector<std::string>& lines) {
    Assumptions assumptions;
    return runTagger(tagger, std::vector<std::string_view>(lines.begin(), lines.end()), false, assumptions);
}

Json namesOf(const TaggedText& tagged, std::span<const TagId> path) {
    Json names = Json::array();
    std::ranges::for_each(path, [&](TagId tag) { names.push_back(tagged.tags[tag].name); });
    return names;
}

Json fieldOfSegments(const TaggedText& tagged, std::int64_t sentence, const char* field) {
    Json values = Json::array();
    for (const auto& segment : segmentsJson(tagged, sentence, tagged.predicted, SpanMode::Words)) {
        values.push_back(segment[field].get<std::string>());
    }
    return values;
}

} // namespace

class LacTest : public QObject {
    Q_OBJECT

private slots:
    void equalsPaddle() {
        const Json expected = readJsonFile(fixture("tagging/lac.json"));
        const TaggedText tagged =
            taggedBy(openTagger({fixture("tagging/lac")}, Device::Cpu), expected["lines"]);
        VERIFY_BELOW(relativeError(tagged.emissions, expected["emissions"]), 1e-5);
        QCOMPARE(namesOf(tagged, tagged.predicted), expected["tags"]);
    }

    void wordsJoinUpToTheInputInAnyBatch() {
        const Tagger tagger = openTagger({fixture("tagging/lac/model_baseline")}, Device::Cpu);
        std::mt19937 random(9);
        std::vector<std::string> lines(900);
        for (std::string& line : lines) {
            for (auto letters = random() % 24; letters-- > 0;) {
                line += std::array{"我", "爱", "北", "京", " ", "x", "😀", "\t"}.at(random() % 8);
            }
        }
        const TaggedText tagged = taggedBy(tagger, lines);
        for (std::int64_t index = 0; index < tagged.size(); index += 9) {
            QCOMPARE(
                fmt::format(
                    "{}",
                    fmt::join(fieldOfSegments(tagged, index, "text").get<std::vector<std::string>>(), "")),
                lines[index]);
            QVERIFY(std::ranges::equal(taggedBy(tagger, {lines[index]}).predicted,
                                       tagged.of(tagged.predicted, index)));
        }
    }

    void aLayerThatWouldBeLeftOutIsRefused() {
        const Scratch scratch;
        std::filesystem::copy(fixture("tagging/lac"), scratch / "lac",
                              std::filesystem::copy_options::recursive);
        scratch.write("lac/model_baseline/gru_4.w_0", contentOf(scratch / "lac/model_baseline/gru_3.w_0"));
        VERIFY_FAILS(openTagger({scratch / "lac"}, Device::Cpu), "no layer of LAC uses \"gru_4.w_0\"");
    }

    void theRealModel() {
        REQUIRE_CORPUS();
        const Json expected = readJsonFile(corpus("tagging/expected.json"));
        const Tagger tagger = openTagger({corpus("tagging/lac")}, Device::Cpu);
        for (const Json& each : expected["lac"]) {
            const TaggedText tagged = taggedBy(tagger, {each["text"]});
            QCOMPARE(namesOf(tagged, tagged.predicted), each["char_tags"]);
            QCOMPARE(fieldOfSegments(tagged, 0, "text"), each["words"]);
            QCOMPARE(fieldOfSegments(tagged, 0, "label"), each["tags"]);
            VERIFY_BELOW(relativeError(tagged.confidence, each["confidence"]), 1e-4);
        }
        for (const Json& each : expected["lac_segmentation"]) {
            TaggedText tagged = taggedBy(tagger, {each["text"]});
            for (std::size_t step = 0; const std::string name : each["char_tags"]) {
                tagged.predicted[step++] =
                    static_cast<TagId>(std::ranges::find(tagger.tagNames, name) - tagger.tagNames.begin());
            }
            QCOMPARE(fieldOfSegments(tagged, 0, "text"), each["words"]);
            QCOMPARE(fieldOfSegments(tagged, 0, "label"), each["tags"]);
        }
    }
};

LOUPE_TEST(LacTest);
#include "lac_test.moc"
