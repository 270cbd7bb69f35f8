#include "core/base/assumptions.h"
#include "core/base/json.h"
#include "core/batch/batch.h"
#include "core/batch/saving.h"
#include "core/checkpoint/checkpoint.h"
#include "core/tagging/crf.h"
#include "core/tagging/lattice.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_list.h"
#include "core/tensor/dtype.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/walk.h"
#include "tests/support/testing.h"

#include <fmt/ranges.h>

#include <QFloat16> // QCOMPARE asks whether a Json converts to one
#include <QObject>

#include <cmath>
#include <numeric>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

constexpr auto* kFiveTags = "O,B-PER,I-PER,B-LOC,I-LOC";

TaggedText scoresIn(const Path& file, const ScoreFileOptions& options = {kFiveTags},
                    const Overrides& overrides = {}) {
    Assumptions assumptions(overrides);
    TaggedText tagged = readScoreFile(file, options, assumptions);
    if (tagged.crf) {
        decodeAll(tagged, true);
    }
    return tagged;
}

Json pathsOf(const TaggedText& tagged) {
    Json paths = Json::array();
    for (std::int64_t sequence = 0; sequence < tagged.size(); ++sequence) {
        paths.emplace_back(tagged.of(tagged.predicted, sequence));
    }
    return paths;
}

/// Every possible path, the best first.
std::vector<ScoredPath> everyPath(const Crf& crf, const std::vector<float>& emissions) {
    const std::size_t steps = emissions.size() / crf.tags;
    std::vector<ScoredPath> paths;
    for (auto number = static_cast<std::size_t>(std::pow(crf.tags, steps)); number-- > 0;) {
        ScoredPath path{{}, 0};
        for (std::size_t step = 0, rest = number; step < steps; ++step, rest /= crf.tags) {
            const auto tag = static_cast<TagId>(rest % crf.tags);
            path.score += emissions[(step * crf.tags) + tag] +
                          (step == 0 ? crf.start[tag] : crf.move(path.tags.back(), tag)) +
                          (step + 1 == steps ? crf.end[tag] : 0);
            path.tags.push_back(tag);
        }
        if (path.score > kImpossible) {
            paths.push_back(path);
        }
    }
    std::ranges::sort(paths, std::greater(), &ScoredPath::score);
    return paths;
}

Path savedScores(const Scratch& scratch, const std::vector<NamedTensor>& fields) {
    saveBatches({fields}, scratch / "scores.pt", {});
    return scratch / "scores.pt";
}

} // namespace

class CrfTest : public QObject {
    Q_OBJECT

private slots:
    void equalsBruteForce() {
        std::mt19937 random(11);
        for (int round = 0; round < 600; ++round) {
            std::normal_distribution<float> normal(0, std::array{1.0F, 40.0F, 900.0F}.at(round % 3));
            const auto draw = [&] {
                return random() % 9 == 0 ? -std::numeric_limits<float>::infinity() : normal(random);
            };
            Crf crf = Crf::neutral(1 + (random() % 4));
            std::vector<float> emissions(crf.tags * (1 + (random() % 5)));
            std::ranges::generate(emissions, draw);
            for (std::vector<double>* scores : {&crf.moves, &crf.start, &crf.end}) {
                std::ranges::generate(*scores, draw);
            }
            const std::vector<ScoredPath> all = everyPath(crf, emissions);
            CrfDecoder decoder(crf);
            const std::vector<ScoredPath> best = decoder.bestPaths(emissions, 7);
            QCOMPARE(best.size(), std::min<std::size_t>(7, all.size()));
            for (std::size_t rank = 0; rank < best.size(); ++rank) {
                QCOMPARE(best[rank].tags, all[rank].tags);
                VERIFY_BELOW(std::abs(best[rank].score - all[rank].score), 1e-9);
            }
            const double logPartition = all.empty() ? 0 : decoder.marginalise(emissions);
            std::vector<double> marginals(all.empty() ? 0 : emissions.size());
            for (const ScoredPath& path : all) {
                for (std::size_t step = 0; step < path.tags.size(); ++step) {
                    marginals[(step * crf.tags) + path.tags[step]] += std::exp(path.score - logPartition);
                }
            }
            for (std::size_t at = 0; at < marginals.size(); ++at) {
                VERIFY_BELOW(std::abs(marginals[at] - decoder.marginals()[at]), 1e-9);
            }
            QVERIFY(all.empty() ||
                    std::abs(std::reduce(marginals.begin(), marginals.begin() + crf.tags) - 1) < 1e-9);
        }
    }

    void tiesGoToTheLowestTags() {
        const Crf crf = Crf::neutral(3);
        const auto paths = CrfDecoder(crf).bestPaths(std::vector<float>(3000), 50);
        QCOMPARE(paths.size(), 50U);
        QCOMPARE(paths[0].tags, std::vector<TagId>(1000));
    }

    void everyFormEqualsPytorchCrf() {
        const Json expected = readJsonFile(fixture("tagging/expected.json"))["crf"];
        for (const char* name : {"pytorch-crf.pt", "time-major.pt", "left-padded.pt", "ragged.pt",
                                 "allennlp.pt", "flair.pt", "paddle.npz", "emissions-alone.pt",
                                 "ids-listed.pt", "ids-padded.pt", "ids-special.pt", "ids-flat.npz"}) {
            const TaggedText tagged =
                scoresIn(fixture("tagging") / name,
                         {kFiveTags, contains(name, "alone") ? fixture("tagging/model.pt") : Path()});
            QCOMPARE(qt(name + pathsOf(tagged).dump()), qt(name + expected["paths"].dump()));
            QVERIFY2(looksLikeScoreFile(fixture("tagging") / name), name);
            for (std::int64_t sequence = 0; sequence < tagged.size() && tagged.crf; ++sequence) {
                const Lattice lattice = latticeOf(tagged, sequence, {});
                VERIFY_BELOW(std::abs(lattice.paths[0].score - expected["scores"][sequence].get<double>()),
                             1e-4);
                VERIFY_BELOW(
                    std::abs(lattice.logPartition - expected["log_partitions"][sequence].get<double>()),
                    1e-4);
            }
        }
        QVERIFY(!looksLikeScoreFile(fixture("tagging/model.pt")) &&
                !looksLikeScoreFile(fixture("batches/token-classes.pt")));
    }

    void corpusFiles() {
        REQUIRE_CORPUS();
        const Json expected = readJsonFile(corpus("tagging/expected.json"));
        for (const Json& each : expected["crf"]) {
            for (const std::string& names :
                 {std::string(),
                  fmt::format("{}", fmt::join(each["tags"].get<std::vector<std::string>>(), ","))}) {
                const TaggedText tagged = scoresIn(corpus("tagging") / each["file"], {names});
                for (std::int64_t index = 0; const Json& sequence : each["sequences"]) {
                    const Lattice lattice = latticeOf(tagged, index++, {});
                    QCOMPARE(lattice.paths[0].tags, sequence["path"].get<std::vector<TagId>>());
                    VERIFY_BELOW(std::abs(lattice.paths[0].score - sequence["score"].get<double>()), 1e-5);
                    VERIFY_BELOW(std::abs(lattice.logPartition - sequence["log_partition"].get<double>()),
                                 1e-5);
                    for (std::size_t at = 0; at < lattice.marginals.size(); ++at) {
                        VERIFY_BELOW(
                            std::abs(lattice.marginals[at] -
                                     sequence["marginals"][at / tagged.tags.size()][at % tagged.tags.size()]
                                         .get<double>()),
                            1e-6);
                    }
                }
            }
        }
    }

    void aPaddedBatchEqualsItsRows() {
        const Scratch scratch;
        std::mt19937 random(2);
        std::vector<float> values(std::size_t{4} * 9 * 5);
        for (int round = 0; round < 10; ++round) {
            std::ranges::generate(values, [&] { return std::normal_distribution<float>()(random); });
            Integers lengths(4);
            std::ranges::generate(lengths, [&] { return 1 + (random() % 9); });
            const NamedTensor moves{"transitions", tensorOf(DType::Float32, {5, 5},
                                                            std::vector(values.end() - 25, values.end()))};
            const Json batch = pathsOf(
                scoresIn(savedScores(scratch, {{"emissions", tensorOf(DType::Float32, {4, 9, 5}, values)},
                                               {"lengths", tensorOf(DType::Int64, {4}, lengths)},
                                               moves})));
            for (std::int64_t row = 0; row < 4; ++row) {
                const std::vector own(values.begin() + (row * 45),
                                      values.begin() + (row * 45) + (lengths[row] * 5));
                QCOMPARE(pathsOf(scoresIn(savedScores(
                             scratch,
                             {{"emissions", tensorOf(DType::Float32, {lengths[row], 5}, own)}, moves})))[0],
                         batch[row]);
            }
        }
    }

    void constraintsAndPins() {
        const Scratch scratch;
        // I-X scores 3 and B-X 1 at the first step, where IOB2 forbids it.
        const Path file = savedScores(
            scratch, {{"emissions", tensorOf(DType::Float32, {2, 3}, std::vector<float>{0, 1, 3, 0, 0, 2})}});
        QCOMPARE(qt(pathsOf(scoresIn(file, {.tags = "O,B-X,I-X", .isConstrained = true})).dump()), "[[1,2]]");
        const Lattice pinned = latticeOf(scoresIn(file, {"O,B-X,I-X"}), 0, {{0, 1}});
        QCOMPARE(pinned.paths[0].tags, (std::vector<TagId>{1, 2}));
        QCOMPARE(pinned.cost, 2.0);
        QCOMPARE(pinned.probabilityOfPins, std::exp(1) / (1 + std::exp(1) + std::exp(3)));
    }

    void tagListsAndText() {
        const Scratch scratch;
        for (const auto& [name, content] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"a.txt", "\xEF\xBB\xBFO\r\nB-X\r\n\r\n"},
                 {"a.txt", "O, B-X"},
                 {"a.dic", "1\tB-X\n0\tO\n"},
                 {"a.json", R"({"id2label": {"0": "O", "1": "B-X"}})"},
                 {"a.json", R"({"B-X": 1, "O": 0})"}}) {
            QCOMPARE(readTagList(scratch.write(name, content)), (std::vector<std::string>{"O", "B-X"}));
        }
        const Path ids = fixture("tagging/ids-padded.pt");
        const TaggedText tagged = scoresIn(
            ids, {.tags = kFiveTags, .text = scratch.write("text.txt", "a bb c\r\n北京欢迎你们\r\nd\r\n")});
        QCOMPARE(qt(tagged.textOf(0, 1, 3) + tagged.textOf(1, 2, 4)), "bb c欢迎");
        VERIFY_FAILS(scoresIn(ids, {.tags = kFiveTags, .text = scratch.write("text.txt", "a bb\nb\nc\n")}),
                     "sequence 0 has 3 steps, and its text has 2 tokens");
    }

    void badInputNamesTheTensor() {
        const Scratch scratch;
        const NamedTensor flat{"emissions", tensorOf(DType::Float32, {3, 5}, std::vector<float>(15))};
        const auto withOffsets = [&](const Integers& offsets) {
            return savedScores(scratch, {flat, {"lod", tensorOf(DType::Int64, {3}, offsets)}});
        };
        VERIFY_FAILS(scoresIn(withOffsets({0, 1, 2})), "\"lod\" does not add up");
        VERIFY_FAILS(scoresIn(withOffsets({0, 3, 3})), "sequence 1 is empty");
        VERIFY_FAILS(scoresIn(fixture("tagging/nan.pt")), "\"emissions\" holds NaN in sequence 0, step 3");
        VERIFY_FAILS(scoresIn(fixture("tagging/pytorch-crf.pt"), {"O,B-X"}),
                     "the tag list has 2 names, and \"emissions\" has 5");
        VERIFY_FAILS(scoresIn(fixture("tagging/ids-padded.pt"), {"O,B-X"}),
                     "\"predictions\" holds the unknown tag");
        VERIFY_FAILS(scoresIn(fixture("tagging/pytorch-crf.pt"), {}, {{"layout", "paddle"}}),
                     "\"transitions\" is [5, 5], and [7, 5] was expected");
        VERIFY_FAILS(scoresIn(fixture("tagging/model.pt")), "neither emissions");
    }

    void aTurnedFlairMatrixIsNoticed() {
        const Scratch scratch;
        std::vector<NamedTensor> fields = openCheckpoint(fixture("tagging/flair.pt")).tensors;
        fields.back().tensor = std::make_shared<StoredTensor>(fields.back().tensor->permuted({1, 0}));
        QCOMPARE(pathsOf(scoresIn(savedScores(scratch, fields))),
                 readJsonFile(fixture("tagging/expected.json"))["crf"]["paths"]);
    }

    void ignoredLabelsShowThePadding() {
        const Scratch scratch;
        const Path file = savedScores(
            scratch, {{"emissions", tensorOf(DType::Float32, {2, 3, 5}, std::vector<float>(30))},
                      {"labels", tensorOf(DType::Int64, {2, 3}, Integers{0, -100, -100, 1, 2, 0})},
                      {"transitions", tensorOf(DType::Float32, {5, 5}, std::vector<float>(25))}});
        QCOMPARE(scoresIn(file).starts, (Integers{0, 1, 4}));
    }
};

LOUPE_TEST(CrfTest);
#include "crf_test.moc"
