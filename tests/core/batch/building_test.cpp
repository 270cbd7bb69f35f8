#include "core/base/assumptions.h"
#include "core/base/json.h"
#include "core/batch/building/collator.h"
#include "core/batch/building/padding_report.h"
#include "core/batch/checks/checked_batch.h"
#include "core/batch/layouts.h"
#include "core/batch/reading/read_batch.h"
#include "core/batch/saving.h"
#include "tests/support/testing.h"

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

std::shared_ptr<const DataSet> dataOf(const std::string& name, const std::string& content,
                                      const DataOptions& options = {}) {
    return std::make_shared<DataSet>(readDataSet({{name, content}}, options));
}

Batch reread(const std::vector<NamedTensor>& fields) {
    Assumptions assumptions;
    return readBatch({"made", "made.pt", fields}, assumptions, nullptr).front();
}

Integers keptIds(const Batch& batch) {
    return gathered(batch.ids, keptCells(batch, {}).cells);
}

/// Rows of ids from 10 up, the first of them the shortest by three or more.
Collator randomCollator(std::mt19937& random, BuildOptions options) {
    std::string lines = "10 11\n";
    for (auto rows = 1 + (random() % 7); rows-- > 0; lines += '\n') {
        for (auto steps = 5 + (random() % 8); steps-- > 0;) {
            lines += std::to_string(12 + (random() % 5000)) + ' ';
        }
    }
    options.bos = "1";
    options.eos = "2";
    options.padSide = random() % 2 == 0 ? PadSide::Left : PadSide::Right;
    options.multiple = 1 + static_cast<std::int64_t>(random() % 4);
    return {dataOf("ids.txt", lines), options};
}

bool hasFault(const Batch& batch, std::string_view id) {
    return std::ranges::any_of(checkBatch(batch).faults,
                               [&](const Fault& fault) { return fault.kind->id == id; });
}

} // namespace

class BuildingTest : public QObject {
    Q_OBJECT

private slots:
    void layoutsEqualPyTorch() {
        const Json expected = readJsonFile(fixture("batches/expected.json"));
        for (const Json& each : expected["layouts"]) {
            const Integers lengths = each["lengths"];
            const std::int64_t width = std::ranges::max(lengths);
            const Integers right = paddedPlaces(lengths, width, PadSide::Right);
            QCOMPARE(right, each["right"].get<Integers>());
            QCOMPARE(paddedPlaces(lengths, width, PadSide::Left), each["left"].get<Integers>());
            QCOMPARE(gathered(right, transposedPlaces(std::ssize(lengths), width)),
                     each["time_major"].get<Integers>());
            const PackedOrder order = packedOrder(lengths);
            QCOMPARE(order.batchSizes, each["batch_sizes"].get<Integers>());
            QCOMPARE(order.sortedIndices, each["sorted_indices"].get<Integers>());
            QCOMPARE(order.unsortedIndices, each["unsorted_indices"].get<Integers>());
            QCOMPARE(order.flatIndices, each["data"].get<Integers>());
            QCOMPARE(lengthsOf(savedPackedOrder(each["batch_sizes"], each["sorted_indices"],
                                                std::ssize(order.flatIndices))),
                     lengths);
        }
    }

    void builtBatchesHaveNoFaultInAnyLayout() {
        std::mt19937 random(3);
        for (int round = 0; round < 300; ++round) {
            const Collator collator =
                randomCollator(random, {.maxLength = round % 3 == 0 ? 9 : 0,
                                        .pad = round % 5 == 0 ? "2" : "",
                                        .movesEosToFront = round % 4 == 0 && round % 5 != 0,
                                        .addsPositions = true,
                                        .isTimeMajor = round % 2 == 0,
                                        .sortsByLength = round % 7 == 0});
            const BuiltBatch built = collator.build(0);
            const Batch batch = reread(collator.tensorsOf(built));
            QCOMPARE(batch.ids, built.batch.ids);
            QCOMPARE(batch.padSide, built.batch.padSide);
            for (const BatchForm form : {BatchForm::Padded, BatchForm::Flat, BatchForm::PackedSequence}) {
                const Batch other = reread(rearranged(batch, {}, form));
                QCOMPARE(other.lengths(), batch.lengths());
                QCOMPARE(keptIds(other), keptIds(batch));
                QVERIFY(!checkBatch(other).hasFault());
            }
            QVERIFY(!checkBatch(batch).hasFault());
        }
    }

    void injectedFaultsAreFound() {
        using Injection = std::function<void(Batch&, std::int64_t first, std::int64_t last)>;
        const std::map<std::string_view, Injection> injections{
            {"mask-inverted",
             [](Batch& b, auto, auto) { std::ranges::for_each(b.kept, [](auto& kept) { kept ^= 1U; }); }},
            {"pad-attended", [](Batch& b, auto, auto) { std::ranges::fill(b.kept, 1); }},
            {"token-masked", [](Batch& b, auto, auto last) { b.kept[last] = 0; }},
            {"mask-hole", [](Batch& b, auto first, auto) { b.kept[first + 1] = 0; }},
            {"empty-row", [](Batch& b, auto, auto) { std::fill_n(b.kept.begin(), b.width(), 0); }},
            {"negative-token-id", [](Batch& b, auto first, auto) { b.ids[first + 1] = -100; }},
            {"labels-on-padding", [](Batch& b, auto, auto) { b.labels = b.ids; }},
            {"all-labels-ignored",
             [](Batch& b, auto, auto) { std::fill_n(b.labels.begin(), b.width(), -100); }},
            {"labels-misaligned",
             [](Batch& b, auto, auto) {
                 std::rotate(b.labels.begin(),
                             b.labels.begin() + (b.padSide == PadSide::Left ? 2 : b.width() - 2),
                             b.labels.begin() + b.width());
             }},
            {"positions-ignore-padding", [](Batch& b, auto first, auto) { b.positions[first] = 3; }},
        };
        std::mt19937 random(5);
        for (int round = 0; round < 60; ++round) {
            const Collator collator = randomCollator(random, {.addsPositions = true});
            for (const auto& [id, inject] : injections) {
                BuiltBatch built = collator.build(0);
                Batch& batch = built.batch;
                std::ranges::replace_copy(batch.ids, std::back_inserter(batch.labels), 0, -100);
                inject(batch, batch.keptExtent(0).first, batch.keptExtent(0).second - 1);
                QVERIFY2(hasFault(reread(collator.tensorsOf(built)), id), std::string(id).c_str());
            }
        }
    }

    void optionsShapeTheRows() {
        const auto data = dataOf("ids.txt", "5 6 7 8 9\n4\n");
        const Batch batch = Collator(data, {.padSide = PadSide::Left,
                                            .maxLength = 5,
                                            .multiple = 3,
                                            .bos = "1",
                                            .eos = "2",
                                            .prefix = "3",
                                            .addsPositions = true})
                                .build(0)
                                .batch;
        QCOMPARE(batch.ids, (Integers{0, 1, 3, 5, 6, 2, 0, 0, 1, 3, 4, 2}));
        QCOMPARE(batch.positions, (Integers{0, 0, 1, 2, 3, 4, 0, 0, 0, 1, 2, 3}));
        const Batch decoder =
            Collator(data, {.maxLength = 3, .eos = "2", .movesEosToFront = true}).build(0).batch;
        QCOMPARE(decoder.ids, (Integers{2, 5, 6, 2, 4, 0}));
        QCOMPARE(decoder.labels, (Integers{5, 6, 2, 4, 2, -100}));
        QCOMPARE(Collator(dataOf("ids.txt", "4\n5 6\n\n7 8 9"), {.batchSize = 2, .sortsByLength = true})
                     .build(0)
                     .lines,
                 (Integers{4, 2}));
        VERIFY_FAILS(Collator(data, {.maxLength = 2, .bos = "1", .eos = "2"}), "leaves no room");
        VERIFY_FAILS(Collator(data, {.bos = "<s>"}), "BOS token \"<s>\" is not in the vocabulary");
    }

    void everyFormOfInputGivesTheSameIds() {
        const Scratch scratch;
        const DataOptions options{openTokenizer(scratch.write("vocab.txt", "<pad>\na\nb\nc\n"))};
        for (const auto& [name, content] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"a.txt", "a b\nc\n"},
                 {"a.txt", "\xEF\xBB\xBF"
                           "a  b\r\n\r\nc\r\n\r\n"},
                 {"a.jsonl", "{\"n\": 1, \"text\": \"a b\"}\n{\"n\": 2, \"text\": \"c\"}"},
                 {"a.csv", "n;Text\n1;a b\n2;c\n"},
                 {"a.txt", "1 2\n3\n"},
                 {"a.csv", "\xEF\xBB\xBF"
                           "1,2\r\n3,\r\n"},
                 {"a.jsonl", "[1, 2]\n[3]\n"},
                 {"a.json", "[\n [1,\n 2],\n [3]]"},
                 {"a.jsonl", "{\"text\": \"x\", \"input_ids\": [1, 2]}\n{\"input_ids\": [3]}"}}) {
            QCOMPARE(Collator(dataOf(name, content, options), {}).build(0).batch.ids, (Integers{1, 2, 3, 0}));
        }
        VERIFY_FAILS(dataOf("a.txt", "My ids\n1 2\n3\n"), "line 1 has \"My\", where ids were expected");
        VERIFY_FAILS(dataOf("a.txt", "1\n2 9\n", options), "line 2 holds the id 9");
        VERIFY_FAILS(dataOf("a.jsonl", R"({"title": "a", "body": "b"})"), "Choose with --column");
        VERIFY_FAILS(dataOf("a.jsonl", R"({"question": "a", "answer": "b"})"), "Name the model with --vocab");
    }

    void aRecordKeepsItsOwnMaskAndLabels() {
        const auto data =
            dataOf("a.jsonl",
                   "{\"input_ids\": [9, 5, 6], \"attention_mask\": [0, 1, 1], \"labels\": [-100, -100, 6]}\n"
                   "{\"input_ids\": [7, 8], \"labels\": [7, 8], \"token_type_ids\": [0, 0]}\n");
        const Batch asGiven = Collator(data, {}).build(0).batch;
        QCOMPARE(asGiven.ids, (Integers{9, 5, 6, 9, 7, 8}));
        QCOMPARE(asGiven.lengths(), (Integers{2, 2}));
        QCOMPARE(asGiven.labels, (Integers{-100, -100, 6, -100, 7, 8}));
        QCOMPARE(qt(data->warnings.at(0)), "Left out of the batches: \"token_type_ids\".");
        const Batch closed =
            Collator(data, {.padSide = PadSide::Right, .bos = "1", .eos = "2"}).build(0).batch;
        QCOMPARE(closed.ids, (Integers{1, 5, 6, 2, 1, 7, 8, 2}));
        QCOMPARE(closed.labels, (Integers{-100, -100, 6, 2, -100, 7, 8, 2}));
        const PaddingReport report = reportPadding(Collator(data, {}));
        QCOMPARE(report.tokens, 4);
        QCOMPARE(report.orderings[0].padding, 1.0 / 3);
        VERIFY_FAILS(Collator(data, {.eos = "2", .movesEosToFront = true}), "have their own");
    }

    void aTextsClassIsKeptOrRefusedByName() {
        const auto data = dataOf("a.csv", "text,label_text,label\ngood film,yes,1\nbad film,no,0\n");
        QCOMPARE(data->labels, (Integers{1, 0}));
        VERIFY_CONTAINS(data->warnings.back(), "label_text");
        VERIFY_FAILS(Collator(data, {.movesEosToFront = true}), "have their own");
    }

    void labelsOfEveryFormAreKept() {
        const auto built = [](const std::string& first, const std::string& second) {
            return Collator(dataOf("a.jsonl",
                                   fmt::format("{{\"input_ids\": [4, 5], {}}}\n{{\"input_ids\": [6], {}}}",
                                               first, second)),
                            {})
                .build(0);
        };
        QCOMPARE(built("\"label\": 1", "\"label\": 0").rowLabels, (Integers{1, 0}));
        QCOMPARE(built("\"labels\": [1]", "\"labels\": [2, 3]").rowLabels, (Integers{1, -100, 2, 3}));
        QCOMPARE(built("\"completion_mask\": [0, 1]", "\"completion_mask\": [true]").batch.labels,
                 (Integers{-100, 5, 6, -100}));
        VERIFY_FAILS(built("\"label\": 1", "\"n\": 0"), "line 2 has no labels");
        VERIFY_FAILS(built("\"attention_mask\": [1]", "\"n\": 0"),
                     "in line 1, \"attention_mask\" is not a 0 or a 1 for each of the 2 ids");
    }

    void aTextKeepsItsClassAndCutIdsTheirEnd() {
        QCOMPARE(Collator(dataOf("a.csv", "text,label\na,1\n,0\nb,2\n"), {}).build(0).rowLabels,
                 (Integers{1, 2}));
        const DataOptions options{openTokenizer(fixture("tokenizers/wordpiece.json"))};
        const TokenId separator = options.tokenizer->vocabulary.find("[SEP]");
        QCOMPARE(
            Collator(dataOf("a.txt", fmt::format("20 21 22 23 {}\n", separator), options), {.maxLength = 3})
                .build(0)
                .batch.ids,
            (Integers{20, 21, separator}));
    }

    void savedSamplesKeepTheirMasks() {
        const Collator collator(std::make_shared<DataSet>(readDataSet({{fixture("batches/samples.pt")}}, {})),
                                {});
        QCOMPARE(collator.build(0).batch.lengths(),
                 readJsonFile(fixture("batches/expected.json"))["batches"]["samples.pt"]["lengths"]
                     .get<Integers>());
        QCOMPARE(collator.build(0).rowLabels, Integers(4, 1));
    }

    void aSpaceAtTheEndOfALineIsText() {
        const DataOptions options{openTokenizer(fixture("tokenizers/bytes.json"))};
        const TokenId space = options.tokenizer->vocabulary.find(letterForByte(' '));
        QCOMPARE(dataOf("a.txt", "a \r\n", options)->ids,
                 (std::vector{options.tokenizer->vocabulary.find("a"), space}));
    }

    void soundIsMuLawCoded() {
        const DataSet data = readDataSet({{fixture("batches/tone.wav")}}, {});
        QCOMPARE(data.ids,
                 readJsonFile(fixture("batches/expected.json"))["mu_law"].get<std::vector<TokenId>>());
        const Scratch scratch;
        VERIFY_FAILS(readDataSet({{scratch.write("a.wav", "RIFF, but no more")}}, {}),
                     "cannot be read as sound");
    }

    void theReportCountsPadding() {
        // Lengths 1, 6, 2, 4, cut at 4: 11 tokens, in 16 cells as they come, in 12 sorted, and in 3 rows of 4
        // packed.
        const PaddingReport report = reportPadding(
            Collator(dataOf("ids.txt", "1\n1 2 3 4 5 6\n1 2\n1 2 3 4\n"), {.batchSize = 2, .maxLength = 4}));
        QCOMPARE(report.tokens, 13);
        QCOMPARE(report.truncatedTokens, 2);
        QCOMPARE(report.truncatedSequences, 1);
        QCOMPARE(report.histogram.size(), 6U);
        QCOMPARE(report.histogram[3].example, 3);
        QCOMPARE(report.orderings[0].padding, 5.0 / 16);
        QCOMPARE(report.orderings[2].padding, 1.0 / 12);
        QCOMPARE(report.orderings[3].padding, 1.0 / 12);
    }
};

LOUPE_TEST(BuildingTest);
#include "building_test.moc"
