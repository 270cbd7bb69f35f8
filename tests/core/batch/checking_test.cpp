#include "core/base/assumptions.h"
#include "core/base/json.h"
#include "core/batch/attention.h"
#include "core/batch/checks/checked_batch.h"
#include "core/batch/reading/read_batch.h"
#include "core/batch/reading/saved_batches.h"
#include "core/batch/saving.h"
#include "core/batch/transcript.h"
#include "core/tensor/derived.h"
#include "core/tensor/dtype.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/walk.h"
#include "tests/support/testing.h"

#include <fmt/ranges.h>

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

std::vector<Batch> sequencesIn(const Path& file, const Path& vocabulary = {},
                               const Overrides& overrides = {}) {
    Assumptions assumptions(overrides);
    return readBatch(openBatches({file}).front(), assumptions,
                     vocabulary.empty() ? nullptr : openTokenizer(vocabulary));
}

Batch batchIn(const Path& file, const Path& vocabulary = {}, const Overrides& overrides = {}) {
    return sequencesIn(file, vocabulary, overrides).front();
}

/// The rows of each, without the cautions.
Json faultsOf(const std::vector<Batch>& sequences) {
    Json found = Json::object();
    for (const CheckedBatch& checked : checkBatch(sequences)) {
        for (const Fault& fault : checked.faults) {
            if (!fault.isCaution) {
                found[std::string(fault.kind->id)] = fault.rows;
            }
        }
    }
    return found;
}

Json faultsOf(const Batch& batch) {
    return faultsOf(std::vector{batch});
}

Json findingsOf(const std::vector<CheckedBatch>& sequences) {
    Json found{{"faults", Json::array()}, {"cautions", Json::array()}};
    for (const CheckedBatch& checked : sequences) {
        for (const Fault& fault : checked.faults) {
            found[fault.isCaution ? "cautions" : "faults"].push_back(
                fmt::format("{} {}", fault.kind->id, fault.tensor));
        }
    }
    return found;
}

QString summary(const std::string& file, const Json& lengths, const std::string& side, const Json& faults) {
    return qt(fmt::format("{} {} {} {}", file, lengths.dump(), side, faults.dump()));
}

NamedTensor integers(const std::string& name, const Shape& shape, const Integers& values) {
    return {name, tensorOf(DType::Int64, shape, values)};
}

std::vector<Batch> sequencesOf(const std::vector<NamedTensor>& fields) {
    Assumptions assumptions;
    return readBatch({"made", "made.pt", fields}, assumptions, nullptr);
}

void checkAndRearrange(const std::vector<NamedTensor>& fields) {
    for (CheckedBatch& checked : checkBatch(sequencesOf(fields))) {
        markCells(checked);
        RowAttention(checked.batch, checked.batch.rows() - 1, AttentionKind::Saved).side();
        rearranged(checked.batch, {}, BatchForm::Padded);
    }
}

Batch batchOf(const std::vector<NamedTensor>& fields) {
    return sequencesOf(fields).front();
}

} // namespace

class CheckingTest : public QObject {
    Q_OBJECT

private slots:
    void realCollatorsAndEachFault() {
        const Json expected = readJsonFile(fixture("batches/expected.json"));
        for (const auto& [file, facts] : expected["batches"].items()) {
            for (const Path& vocabulary :
                 {Path(), facts["vocab"].is_null() ? Path() : fixture("tokenizers") / facts["vocab"]}) {
                const std::vector<Batch> sequences = sequencesIn(fixture("batches") / file, vocabulary);
                const Batch& batch = sequences.front();
                QCOMPARE(summary(file, batch.lengths(),
                                 kPadSideNames.at(static_cast<std::size_t>(batch.padSide)),
                                 faultsOf(sequences)),
                         summary(file, facts["lengths"], facts["pad_side"], facts["faults"]));
            }
        }
    }

    void trainersBatches_data() {
        QTest::addColumn<QString>("file");
        const Json expected = readJsonFile(fixture("trainer_batches/expected.json"));
        for (const auto& [file, facts] : expected.items()) {
            QTest::newRow(file.c_str()) << qt(file);
        }
    }

    void trainersBatches() {
        QFETCH(const QString, file);
        const Path folder = fixture("trainer_batches");
        const Json facts = readJsonFile(folder / "expected.json")[file.toStdString()];
        const auto sequences = checkBatch(sequencesIn(folder / file.toStdString(), folder / facts["vocab"]));
        QCOMPARE(qt(findingsOf(sequences).dump()),
                 qt(Json{{"faults", facts["faults"]}, {"cautions", facts["cautions"]}}.dump()));
        if (facts.contains("trained")) {
            QCOMPARE(sequences.back().trainedTokens(), facts["trained"].get<std::int64_t>());
        }
        if (facts.contains("padding")) {
            VERIFY_BELOW(std::abs(sequences.front().batch.paddingFraction() - facts["padding"].get<double>()),
                         1e-6);
        }
        QVERIFY(!facts["faults"].empty() || faultsOf(sequencesIn(folder / file.toStdString())).empty());
        QCOMPARE(sequences.front().batch.warnings, std::vector<std::string>());
    }

    void everyFaultHasAFixture() {
        const std::string expected =
            contentOf(fixture("batches/expected.json")) + contentOf(fixture("trainer_batches/expected.json"));
        for (const FaultKind& kind : faultTable()) {
            if (kind.id != "end-token-not-stop") { // it needs a model's config, and ChatBatchesTest has that
                VERIFY_CONTAINS(expected, '"' + std::string(kind.id));
            }
        }
    }

    void aTranscriptIsTheTextThatWasTokenized() {
        const Batch chat = batchIn(fixture("trainer_batches/sft-packed.pt"), fixture("trainer_batches/chat"));
        std::string rows;
        for (std::int64_t row = 0; row < chat.rows(); ++row) {
            rows += fmt::format("[{}]", fmt::join(readableTokens(chat, row), ""));
        }
        VERIFY_CONTAINS(rows,
                        "[<|im_start|>user\nIs it far?<|im_end|>\n<|im_start|>assistant\nNo.<|im_end|>\n");
        const Batch pieces =
            batchIn(fixture("trainer_batches/labels-by-word.pt"), fixture("tokenizers/wordpiece.json"));
        VERIFY_CONTAINS(fmt::format("{}", fmt::join(readableTokens(pieces, 1), "")),
                        "[CLS] is it far unmistakably no today [SEP]");
    }

    void corpusBatches() {
        REQUIRE_CORPUS();
        const Json expected = readJsonFile(corpus("batches/expected.json"));
        for (const auto& [file, facts] : expected.items()) {
            for (const Path& vocabulary :
                 {Path(), facts.contains("vocab") ? corpus("batches") / facts["vocab"] : Path()}) {
                const std::vector<Batch> sequences = sequencesIn(corpus("batches") / file, vocabulary);
                const Batch& batch = sequences.front();
                const Json faults = faultsOf(sequences);
                Json ids = Json::array();
                for (const auto& [id, rows] : faults.items()) {
                    ids.push_back(id);
                }
                QCOMPARE(summary(file, batch.lengths(),
                                 kPadSideNames.at(static_cast<std::size_t>(batch.padSide)), ids),
                         summary(file, facts["lengths"], facts["pad_side"], facts["faults"]));
            }
        }
    }

    void everyGuessCanBeOverridden() {
        const Path file = fixture("batches/mask-inverted.pt");
        QVERIFY(faultsOf(batchIn(file, {}, {{"polarity", "1-hides"}})).empty());
        QVERIFY(faultsOf(batchIn(file, {}, {{"mask", "none"}})).empty());
        QCOMPARE(batchIn(fixture("batches/time-major.pt"), {}, {{"first-axis", "batch"}}).width(), 4);
        QVERIFY(
            faultsOf(batchIn(fixture("batches/classes.pt"), {}, {{"pad-id", "7"}})).contains("token-masked"));
        VERIFY_FAILS(batchIn(file, {}, {{"mask", "nothing"}}), "Choose one of: input_ids");
    }

    void aRunOfPunctuationIsNoPadding() {
        const Batch batch =
            batchOf({integers("input_ids", {2, 6}, {8, 9, 7, 9, 9, 9, 5, 9, 4, 6, 7, 0}),
                     integers("attention_mask", {2, 6}, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0})});
        QCOMPARE(batch.padId, 0);
        QVERIFY(faultsOf(batch).empty());
    }

    void aMaskMayNumberPackedSequences() {
        const Batch batch = batchOf({integers("input_ids", {1, 6}, {5, 6, 7, 8, 9, 0}),
                                     integers("attention_mask", {1, 6}, {1, 1, 2, 2, 2, 0}),
                                     integers("position_ids", {1, 6}, {0, 1, 2, 3, 4, 0})});
        QCOMPARE(batch.lengths(), (Integers{2, 3}));
        QCOMPARE(qt(faultsOf(batch).dump()), R"({"positions-not-reset":[1]})");
        const RowAttention attention(batch, 1, AttentionKind::Causal);
        QVERIFY(attention.sees(3, 2) && !attention.sees(2, 3) && !attention.sees(2, 1) &&
                !attention.sees(5, 5));
    }

    void listsAndFolders() {
        const Scratch scratch;
        const std::vector two{integers("input_ids", {1, 2}, {4, 5})};
        saveBatches({two, two, two}, scratch / "list.pt", {});
        QCOMPARE(openBatches({scratch / "list.pt"}).size(), 3U);
        scratch.write("set/notes.txt", "not a batch");
        saveBatches({{integers("input_ids", {2}, {6, 7})}}, scratch / "set/10.pt", {});
        saveBatches({{integers("input_ids", {2}, {4, 5})}}, scratch / "set/9.pt", {});
        QCOMPARE(batchIn(scratch / "set").ids, (Integers{4, 5, 6, 7}));
        saveBatches({{integers("input_ids", {1}, {8})}}, scratch / "set/11.pt", {});
        VERIFY_FAILS(batchIn(scratch / "set"), "\"input_ids\" is [1] in 11.pt, and [2] was expected");
        QVERIFY(looksLikeBatch(scratch / "list.pt") && looksLikeBatch(scratch / "set") &&
                !looksLikeBatch(sample("shapes")));
    }

    void badInputNamesTheTensor() {
        const NamedTensor ids = integers("input_ids", {2, 3}, {4, 5, 6, 7, 8, 0});
        VERIFY_FAILS(batchOf({ids, integers("attention_mask", {2, 1}, {1, 1})}),
                     "\"attention_mask\" is [2, 1], and [2, 3] was expected");
        VERIFY_FAILS(batchOf({ids, integers("lengths", {4}, {1, 1, 1, 1})}),
                     "\"lengths\" is [4], and [2] was expected");
        VERIFY_FAILS(batchOf({ids, integers("labels", {1, 3}, {1, 1, 1})}), "\"labels\" is [1, 3]");
        VERIFY_FAILS(batchOf({integers("data", {3}, {4, 5, 6}), integers("batch_sizes", {2}, {1, 2})}),
                     "should never rise");
        VERIFY_FAILS(batchIn(sample("shapes/model.safetensors")), "there is no batch in it");
        VERIFY_FAILS(batchIn(fixture("batches/causal.pt"), sample("batch/vocab.txt")),
                     "\"input_ids\" holds the id");
    }

    void randomFieldsNeverCrash() {
        std::mt19937 random(7);
        const std::array names{"input_ids",
                               "attention_mask",
                               "key_padding_mask",
                               "attn_mask",
                               "labels",
                               "position_ids",
                               "lengths",
                               "cu_seqlens",
                               "batch_sizes",
                               "decoder_input_ids",
                               "0",
                               "completion_mask",
                               "decoder_attention_mask",
                               "rejected_input_ids"};
        int read = 0;
        for (int round = 0; round < 4000; ++round) {
            std::vector<NamedTensor> fields;
            const Shape usual{1 + static_cast<std::int64_t>(random() % 3),
                              1 + static_cast<std::int64_t>(random() % 5)};
            for (const char* name : names) {
                Shape shape = random() % 2 == 0 ? usual : Shape(random() % 4);
                std::ranges::for_each(shape, [&](std::int64_t& size) {
                    size = size == 0 ? usual[random() % 2] - (random() % 9 == 0 ? 1 : 0) : size;
                });
                Integers values(elementCount(shape));
                std::ranges::generate(values, [&] {
                    return random() % 12 == 0 ? -100 : static_cast<std::int64_t>(random() % 3);
                });
                if (const NamedTensor field = integers(name, shape, values);
                    fields.empty() || random() % 6 == 0) {
                    fields.push_back(
                        {name, random() % 8 == 0 ? castTo(DType::Float32, field.tensor) : field.tensor});
                }
            }
            read += errorOf([&] { checkAndRearrange(fields); }) == "(no error)" ? 1 : 0;
        }
        QVERIFY(read > 400);
    }

    void shortRunsOfPaddingAreSeenToo() {
        const Batch inverted =
            batchOf({integers("input_ids", {3, 4}, {1, 11, 12, 2, 2, 1, 21, 2, 2, 2, 1, 2}),
                     integers("attention_mask", {3, 4}, {0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0})});
        QCOMPARE(qt(faultsOf(inverted).dump()), R"({"mask-inverted":[0,1,2]})");
        const Batch attended = batchOf({integers("input_ids", {2, 4}, {5, 9, 0, 0, 5, 6, 7, 9}),
                                        integers("attention_mask", {2, 4}, Integers(8, 1))});
        QCOMPARE(qt(faultsOf(attended).dump()), R"({"pad-attended":[0]})");
    }

    void aLossMaskStandsForIgnoredLabels() {
        const Integers ids{5, 6, 0, 0, 0, 5, 6, 7, 8, 9};
        QVERIFY(faultsOf(batchOf({integers("tokens", {2, 5}, ids), integers("labels", {2, 5}, ids),
                                  integers("loss_mask", {2, 5}, {0, 1, 0, 0, 0, 0, 1, 1, 1, 1})}))
                    .empty());
    }
};

LOUPE_TEST(CheckingTest);
#include "checking_test.moc"
