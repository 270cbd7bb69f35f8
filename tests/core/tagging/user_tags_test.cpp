#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tagging/exports.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_file.h"
#include "core/tagging/tagger_comparison.h"
#include "core/text/compare.h"
#include "tests/support/testing.h"

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

Json expectedOfTags() {
    return readJsonFile(fixture("evaluation/expected.json"))["tags"];
}

ScoredTagger savedTagger(const char* name, const std::vector<std::string>& tags = {}) {
    Assumptions assumptions;
    const auto tagged = std::make_shared<TaggedText>(
        readTagFile({fixture("evaluation") / name}, std::nullopt, assumptions, {}, tags));
    return {name, tagged, scoreSpans(*tagged, false)};
}

/// "SCHEME: token/gold/predicted …", with | between sentences.
QString tagsRead(const std::string& text, const Overrides& overrides = {}, const std::string& gold = {}) {
    Assumptions assumptions(overrides);
    const TaggedText tagged = readTagFile(
        {"made", text}, gold.empty() ? std::nullopt : std::optional(TextSource{"gold", gold}), assumptions);
    std::string read = tagged.tags.schemeTitle() + ':';
    for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
        for (std::int64_t step = 0; step < tagged.lengthOf(sentence); ++step) {
            const std::int64_t at = tagged.starts[sentence] + step;
            read += fmt::format("{}{}/{}/{}", step == 0 && sentence > 0 ? '|' : ' ',
                                tagged.textOf(sentence, step, step + 1),
                                tagged.gold.empty() ? "" : tagged.tags[tagged.gold[at]].name,
                                tagged.tags[tagged.predicted[at]].name);
        }
    }
    return qt(read);
}

std::string treebank(const char* secondTag) {
    return fmt::format("# sent_id = 1\n# text = del "
                       "mar\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\tde\tADP\tp\t_\t2\tcase\t_\t_\n"
                       "2\tel mar\tmar\t{}\tn\t_\t0\troot\t_\t_\n2.1\tes\t_\t_\t_\t_\t_\t_\t_\t_\n\n",
                       secondTag);
}

} // namespace

class UserTagsTest : public QObject {
    Q_OBJECT

private slots:
    void whatPandasWritesScoresAsInSeqeval() {
        const ScoredTagger records = savedTagger("tags-records.jsonl");
        QCOMPARE(records.scores.total.measures().f, expectedOfTags()["f"][0].get<double>());
        for (const char* name : {"tags-columns.json", "tags-lists.csv", "tags-joined.tsv",
                                 "tags-exploded.csv", "tags-any-order.tsv"}) {
            const ScoredTagger other = savedTagger(name);
            QVERIFY2(other.tagged->starts == records.tagged->starts &&
                         other.tagged->text == records.tagged->text,
                     name);
            QCOMPARE(other.scores.total.measures().precision, records.scores.total.measures().precision);
            QVERIFY2(glimpseTagFile(fixture("evaluation") / name).isTagFile, name);
        }
        QCOMPARE(
            savedTagger("numbered.jsonl", {"O", "B-PER", "I-PER", "B-LOC", "I-LOC"}).scores.total.correct,
            records.scores.total.correct);
        VERIFY_FAILS(savedTagger("numbered.jsonl"), "with --tags");
        QVERIFY(!glimpseTagFile(fixture("evaluation/lists.csv")).isTagFile &&
                !glimpseTagFile(fixture("evaluation/records.json")).isTagFile);
    }

    void columnsAreFoundByTheirHeaders() {
        for (const char* table :
             {"gold,pred,token\nB-X,O,a\n,,\nB-Y,B-Y,b\n",
              "Run 3\n\nWord;y_pred;y_true;Prob\na;O;B-X;0,5\n\nb;B-Y;B-Y;1\n",
              "token\tner_tag\tgold\na\tO\tB-X\n\nb\tB-Y\tB-Y\n",
              "Sentence #,Word,POS,Tag,Prediction\nS 1,a,NN,B-X,O\nS 2,b,NN,B-Y,B-Y\n",
              "word_id token gold crf\n0 a B-X O\n0 b B-Y B-Y\n", "a B-X O 0.9\n\nb B-Y B-Y 1\n",
              "bert,word,label\nO,a,B-X\n\nB-Y,b,B-Y\n", "word,tag,gt\na,O,B-X\n\nb,B-Y,B-Y\n"}) {
            QCOMPARE(tagsRead(table), "IOB2: a/B-X/O|b/B-Y/B-Y");
        }
        QCOMPARE(tagsRead("sentence,word,gold,pred\n1,a,O,O\n\n1,b,O,O\n2,c,O,O\n"),
                 "IOB2: a/O/O b/O/O|c/O/O");
        const auto* twoSystems = "token,pred_a,pred_b,gold\na,O,B-Y,B-Y\n";
        VERIFY_FAILS(tagsRead(twoSystems), "Choose with --pred-column");
        QCOMPARE(tagsRead(twoSystems, {{"pred-column", "pred_a"}}), "IOB2: a/B-Y/O");
    }

    void bareTagsAreSpansOrLabels() {
        QCOMPARE(tagsRead("tag NOUN NOUN\n# SYM SYM\n\nx X NOUN\n"),
                 "no scheme: tag/NOUN/NOUN #/SYM/SYM|x/X/NOUN");
        VERIFY_CONTAINS(tagsRead("a m m\nb u u\nc n n\nd s s\n"), "no scheme");
        VERIFY_CONTAINS(tagsRead("I O O\na V V\nb D D\nc N N\nd P P\ne D D\nf N N\n"), "no scheme");
        Assumptions assumptions;
        const TaggedText bare = readTagFile({"made", "a PER PER\nb PER PER\nc O O\nd ORG ORG\ne ORG O\n"},
                                            std::nullopt, assumptions);
        for (const bool isStrict : {false, true}) {
            const SpanCounts total = scoreSpans(bare, isStrict).total;
            QCOMPARE((Integers{total.gold, total.predicted, total.correct}), (Integers{2, 2, 1}));
        }
    }

    void conllUGivesItsWords() {
        QCOMPARE(tagsRead(treebank("VERB"), {}, treebank("NOUN")), "no scheme: de/ADP/ADP el mar/NOUN/VERB");
        QCOMPARE(tagsRead(treebank("VERB"), {{"pred-column", "deprel"}}, treebank("NOUN")),
                 "no scheme: de/case/case el mar/root/root");
    }

    void chunksAreNoGoldForEntities() {
        const std::string conll2003 = "EU NNP B-NP B-ORG\nrejects VBZ B-VP O\n";
        QCOMPARE(tagsRead(conll2003), "IOB2: EU//B-ORG rejects//O");
        QCOMPARE(tagsRead("EU O\nrejects O\n", {}, conll2003), "IOB2: EU/B-ORG/O rejects/O/O");
        QCOMPARE(tagsRead("EU O\nrejects O\n", {}, "EU B-ORG B-PER\nrejects O O\n"),
                 "IOB2: EU/B-ORG/O rejects/O/O");
    }

    void aSecondFileOfGoldMustAgree() {
        QCOMPARE(tagsRead("O O O B-X\nO\n", {}, "O O B-X I-X\nO\n"),
                 "IOB2: 0/O/O 1/O/O 2/B-X/O 3/I-X/B-X|0/O/O");
        VERIFY_FAILS(tagsRead("{\"id\": 2, \"pred\": [\"O\"]}", {}, "{\"id\": 1, \"tags\": [\"O\"]}"),
                     "Sort both files by id");
        QCOMPARE(tagsRead("a B-X B-X B-X\n"), "IOB2: a//B-X");
    }

    void anExportScoresAsItsSource() {
        const Scratch scratch;
        const ScoredTagger source = savedTagger("tags-records.jsonl");
        exportTagging(reviewTagging(source.tagged, false), {}, scratch / "out.jsonl");
        QCOMPARE(tagsRead(contentOf(scratch / "out.jsonl")),
                 tagsRead(contentOf(fixture("evaluation/tags-records.jsonl"))));
    }

    void damagedFilesOfTagsOrTextAreReadOrRefused() {
        std::vector<std::string> samples{
            treebank("NOUN"),
            "a B-X O 0.9\n\nb B-Y B-Y 1\n",
            "S-1\ta\nT-1\tb\nH-1\t-1\tc\n",
            "<tstset><doc docid=a><seg id=1>x</seg></doc></tstset>",
            "<dataset><doc id='a'><ref><seg>x</seg></ref><hyp><seg>y</seg></hyp></doc></dataset>",
            "prompt,output,target\nSay,<s>Say <think>a</think> <t> b </t><|im_end|>,c\n"};
        for (const char* name : {"tags-any-order.tsv", "tags-lists.csv", "tags-records.jsonl", "lists.csv",
                                 "columns.json", "split.json", "by-id.json"}) {
            samples.push_back(contentOf(fixture("evaluation") / name).substr(0, 1800));
        }
        constexpr std::string_view kTelling = "\t\n ,;\"'[]{}<>/#-1O";
        std::mt19937 random(2);
        for (std::size_t round = 0; round < 3000; ++round) {
            std::string text = samples[round % samples.size()];
            for (int edit = 0; edit < 2; ++edit) {
                const std::size_t at =
                    random() % std::min<std::size_t>(text.size(), edit == 0 ? 90 : text.size());
                text.replace(at, random() % 4, random() % 3, kTelling[random() % kTelling.size()]);
            }
            const std::string refusals =
                errorOf([&] { tagsRead(text); }) + errorOf([&] {
                    const std::array files{ChosenText{std::make_shared<TextFile>(readText({"made", text}))}};
                    compareTexts(
                        std::make_shared<Corpus>(assembleCorpus(files, std::span(files).first(round % 2))),
                        {.metrics = {"exact-match"}});
                });
            QVERIFY2(!contains(refusals, "::") && !contains(refusals, "json.exception"),
                     (text + refusals).c_str());
        }
    }

    void onlyLabelledStepsAreScored() {
        for (const char* name : {"trainer.pt", "crf.pt"}) {
            Assumptions assumptions;
            TaggedText tagged =
                readScoreFile(fixture("evaluation") / name, {"O,B-PER,I-PER,B-LOC,I-LOC"}, assumptions);
            decodeAll(tagged, false);
            QCOMPARE(scoreSpans(tagged, false).total.measures().f, expectedOfTags()[name].get<double>());
            QVERIFY(looksLikeScoreFile(fixture("evaluation") / name));
        }
    }

    void systemsAreComparedByThePairedBootstrap() {
        const std::array systems{savedTagger("tags-exploded.csv"), savedTagger("second.jsonl")};
        QCOMPARE(whyNotComparable(systems), "");
        const TaggerComparison comparison = compareTaggers(systems, {.resamples = 200});
        QCOMPARE(comparison.resampled[1].mean, expectedOfTags()["bootstrap"]["mean"].get<double>());
        QCOMPARE(comparison.resampled[1].pValue.value_or(0),
                 expectedOfTags()["bootstrap"]["p_value"].get<double>());
        QVERIFY(differingSentences(systems[0], savedTagger("tags-lists.csv")).empty());
    }
};

LOUPE_TEST(UserTagsTest);
#include "user_tags_test.moc"
