#include "core/tagging/exports.h"
#include "core/tagging/tagger.h"
#include "tests/support/hub/downloads.h"
#include "tests/support/testing.h"

#include <QFloat16>
#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

TaggedText taggedByBert(const Path& folder, const std::vector<std::string>& lines) {
    Assumptions assumptions;
    return runTagger(openTagger({folder}, Device::Cpu),
                     std::vector<std::string_view>(lines.begin(), lines.end()), false, assumptions);
}

} // namespace

class BertTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTransformers_data() {
        QTest::addColumn<int>("unused");
        QTest::newRow("bert") << 0;
        QTest::newRow("hf:dslim/bert-base-NER") << 0;
    }

    void equalsTransformers() {
        const std::string name = QTest::currentDataTag();
        REQUIRE_LANGUAGE_MODEL(folder, name);
        const Json expected = readJsonFile(fixture("language/expected.json"));
        const TaggedText tagged = taggedByBert(folder, expected["texts"]);
        for (std::int64_t index = 0; const Json& theirs : expected["taggers"][name]) {
            VERIFY_BELOW(relativeError({tagged.emissionsOf(index).begin(), tagged.emissionsOf(index).end()},
                                       theirs["logits"]),
                         1e-4);
            const auto segments = segmentsJson(tagged, index++, tagged.predicted, SpanMode::Lenient);
            QCOMPARE(segments.size(), theirs["entities"].size());
            for (std::size_t place = 0; const Json& entity : theirs["entities"]) {
                const auto& ours = segments[place++];
                QCOMPARE(qt(ours["label"].dump() + ours["start"].dump() + ' ' + ours["end"].dump()),
                         qt(entity[0].dump() + entity[1].dump() + ' ' + entity[2].dump()));
                VERIFY_BELOW(std::abs(ours["confidence"].get<double>() - entity[3].get<double>()), 1e-4);
            }
        }
    }

    void aCrfHeadEqualsPytorchCrf() {
        const Json expected = readJsonFile(fixture("language/expected.json"));
        const TaggedText tagged = taggedByBert(fixture("language/bert-crf"), expected["texts"]);
        for (std::int64_t index = 0; const std::vector<TagId> path : expected["crf_paths"]) {
            QVERIFY(std::ranges::equal(tagged.of(tagged.predicted, index++), path));
        }
    }

    /// The model takes 62 tokens, so windows answer for 55, then 48 each, and the last is the text's last 62.
    void longTextRunsInWindows() {
        std::mt19937 random(8);
        std::string text;
        while (text.size() < 400) {
            text += std::array{"a ", "e ", "t ", ". "}.at(random() % 4);
        }
        const TaggedText tagged =
            taggedByBert(fixture("language/bert"),
                         {text, "", text.substr(0, 124), text.substr(96, 124), text.substr(276)});
        QCOMPARE(tagged.starts, (Integers{0, 200, 200, 262, 324, 386}));
        const auto scores = [&](std::int64_t sentence, std::size_t word) {
            return std::vector(tagged.emissionsOf(sentence).data() + (word * 5),
                               tagged.emissionsOf(sentence).data() + (word * 5) + 5);
        };
        VERIFY_BELOW(relativeError(scores(0, 54), scores(2, 54)), 1e-4);
        VERIFY_BELOW(relativeError(scores(0, 55), scores(3, 7)), 1e-4);
        VERIFY_BELOW(relativeError(scores(0, 199), scores(4, 61)), 1e-4);
        VERIFY_FAILS(taggedByBert(fixture("language/t5"), {"a"}), "T5 is no encoder that classifies tokens");
    }
};

LOUPE_TEST(BertTest);
#include "bert_test.moc"
