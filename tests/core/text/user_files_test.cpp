#include "core/base/json.h"
#include "core/text/analysis/groups.h"
#include "core/text/debris.h"
#include "core/text/input/file_roles.h"
#include "core/text/input/slips.h"
#include "tests/core/text/made_texts.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

ChosenText savedText(const char* name, const ColumnChoice& columns = {}) {
    return textNamed(name, contentOf(fixture("evaluation") / name), columns);
}

Corpus corpusOf(const std::vector<ChosenText>& candidates, const std::vector<ChosenText>& references = {}) {
    return assembleCorpus(candidates, references);
}

Comparison scoredOn(const char* metric, Corpus corpus) {
    return compareTexts(std::make_shared<Corpus>(std::move(corpus)), {.metrics = {metric}});
}

double gapTo(const char* expected, Corpus corpus, const char* metric = "bleu") {
    return std::abs(scoredOn(metric, std::move(corpus)).systems[0].scores[0].value -
                    readJsonFile(fixture("evaluation/expected.json"))["text"][expected].get<double>());
}

/// "candidate = reference + reference" for each segment, with | between.
QString spelledOut(const Corpus& corpus) {
    QStringList segments;
    for (std::size_t index = 0; index < corpus.size(); ++index) {
        QStringList references;
        for (const NamedText& reference : corpus.references) {
            if (reference.segments->has(index)) {
                references << qt((*reference.segments)[index]);
            }
        }
        segments << qt(corpus.candidate(0, index)) + " = " + references.join(" + ");
    }
    return segments.join('|');
}

QString readAs(const std::string& candidates, const std::string& references) {
    return spelledOut(corpusOf({textNamed("hyp", candidates)}, {textNamed("ref", references)}));
}

QString cleanedOf(const std::string& candidate, const std::string& reference = "An answer.",
                  const std::string& prompt = "") {
    const Json record{{"prediction", candidate}, {"reference", reference}, {"input", prompt}};
    return qt(withoutDebris(corpusOf({textNamed("a.jsonl", record.dump())})).candidate(0, 0));
}

std::vector<std::string> randomSentences(std::mt19937& random, std::size_t count) {
    std::vector<std::string> sentences(count);
    for (std::string& sentence : sentences) {
        while (sentence.size() < 40) {
            sentence += random() % 5 == 0 ? ' ' : static_cast<char>('a' + (random() % 26));
        }
    }
    return sentences;
}

NamedText asLines(const char* name, const std::vector<std::string>& lines) {
    return {
        name, name, {}, textNamed(name, fmt::format("{}", fmt::join(lines, "\n"))).file->columns[0].texts[0]};
}

QString rolesOf(std::initializer_list<std::pair<const char*, const char*>> files) {
    std::vector<FileInRole> roles;
    for (const auto& [name, content] : files) {
        roles.push_back({textNamed(name, content).file});
    }
    guessFileRoles(roles, {});
    QString letters;
    for (const FileInRole& each : roles) {
        letters += QString("?CRS").at(static_cast<int>(each.role));
    }
    return letters;
}

constexpr auto* kWmtSet = R"(<?xml version="1.0"?><dataset>
<doc id="a" origlang="de"><src><p><seg id="1">eins</seg></p></src>
  <ref translator="A"><p><seg id="1">one &amp; all</seg></p></ref><ref translator="B"><seg id="1">a</seg></ref>
  <hyp system="mine"><p><seg id="1">x</seg></p></hyp></doc>
<doc id="suite"><src><seg id="1">zwei</seg></src><hyp system="mine"><seg id="1">y</seg></hyp></doc>
<doc id="b" origlang="en"><src><seg id="1">drei</seg></src><ref translator="B"><seg id="1">three</seg></ref>
  <hyp system="mine"><seg id="1">z</seg></hyp></doc></dataset>)";

} // namespace

class UserTextFilesTest : public QObject {
    Q_OBJECT

private slots:
    void whatPandasWritesScoresAsInSacreBleu() {
        for (const char* name : {"columns.json", "index.json", "split.json", "records.json", "table.json",
                                 "by-id.json", "openpyxl.xlsx", "xlsxwriter.xlsx", "utf16.tsv"}) {
            QVERIFY2(gapTo("bleu", corpusOf({savedText(name)})) < 1e-9, name);
            QCOMPARE(corpusOf({savedText(name)}).candidate(0, 10), "Nobody saw the light go out.");
        }
        for (const char* name : {"lists.csv", "arrays.csv"}) {
            QVERIFY2(gapTo("bleu_of_lists", corpusOf({savedText(name)})) < 1e-9, name);
        }
        VERIFY_BELOW(gapTo("exact", corpusOf({savedText("split.json")}), "exact-match"), 1e-12);
        VERIFY_BELOW(gapTo("bleu", corpusOf({savedText("two-sheets.xlsx", {.sheet = "Test"})})), 1e-9);
        VERIFY_FAILS(savedText("two-sheets.xlsx"), "It has \"dev\" and \"test\"");
        QCOMPARE(spelledOut(corpusOf({textNamed(
                     "a.json", R"({"run": 3, "hyp": {"1": "a", "0": "b"}, "ref": {"0": "y", "1": "x"}})")})),
                 "a = x|b = y");
        VERIFY_FAILS(
            corpusOf({textNamed("a.json", R"({"hyp": {"0": "a", "note": "b"}, "ref": {"0": "x"}})")}),
            "a.json: record");
        VERIFY_FAILS(savedText("rows.parquet"), "pandas.read_parquet");
    }

    void aDamagedWorkbookIsRefusedOrRead() {
        const std::string whole = contentOf(fixture("evaluation/openpyxl.xlsx"));
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            std::string damaged = whole;
            damaged[4 + (random() % (whole.size() - 4))] ^= 0x10;
            double gap = 0;
            errorOf([&] { gap = gapTo("bleu", corpusOf({textNamed("a.xlsx", damaged)})); });
            VERIFY_BELOW(gap, 1e-9);
        }
    }

    void recordsArePairedById() {
        for (const char* name : {"shuffled.csv", "answers.json", "openai.jsonl"}) {
            QVERIFY2(gapTo("bleu", corpusOf({savedText(name)}, {savedText("references.jsonl")})) < 1e-9,
                     name);
        }
        const auto paired = [](const char* candidates, const ColumnChoice& columns = {}) {
            return spelledOut(corpusOf({textNamed("a.csv", candidates, columns)},
                                       {textNamed("r.csv", "id,doc_id,ref\n1,7,x\n2,8,y\n", columns)}));
        };
        QCOMPARE(paired("ID,hyp\n2.0,b\n1.0,a\n"), "a = x|b = y");
        QCOMPARE(paired("doc_id,hyp\n8,y\n7,x\n"), "x = x|y = y");
        QCOMPARE(paired("image_id,hyp\n2,y\n1,x\n"), "x = x|y = y");
        QCOMPARE(paired("index,hyp\n2,x\n1,y\n"), "x = x|y = y");
        QCOMPARE(paired("n,hyp\n2,b\n1,a\n", {.id = "n"}), "a = x|b = y");
        QCOMPARE(readAs("u2 b\nu3\nu1 a\n", "u1 x\nu2 y\nu3 z\n"), "a = x|b = y| = z");
        QCOMPARE(readAs("1. a\n2. b\n3. c\n", "1. x\n2. y\n3. z\n"), "1. a = 1. x|2. b = 2. y|3. c = 3. z");
        QCOMPARE(spelledOut(corpusOf({textNamed("a.csv", "hyp,ref\n18.0,18\n,7\n")})), "18 = 18| = 7");
        QCOMPARE(paired("doc_id,hyp\n7,a\n7,b\n"), "a = x|b = y");
        QCOMPARE(paired("id,hyp\n2,b\n2,a\n", {.id = "none"}), "b = x|a = y");
        VERIFY_FAILS(paired("id,hyp\n2,b\n2,a\n"), "a.csv: the id \"2\" is repeated, in records 1 and 2");
        VERIFY_FAILS(paired("id,hyp\n0,a\n1,b\n"), "a.csv: it has no record with the id \"2\"");
        VERIFY_FAILS(paired("id,hyp\n1,a\n2,b\n3,c\n"), "r.csv: it has no record with the id \"3\"");
        VERIFY_FAILS(textNamed("a.json", R"({"q1": "a", "q2": "b", "q1": "c"})"), "repeats the id \"q1\"");
        QCOMPARE(readAs("id,hyp\n1,cold wind\n0,the ferry\n", "the ferry\ncold wind\n"),
                 "the ferry = the ferry|cold wind = cold wind");
    }

    void nestedPathsAreColumns() {
        const std::string record =
            R"({"target": "r", "resps": [["a"]], "turns": [{"t": "b"}, {}, {}, {}, {}, {"t": "c"}], "best": ["d", "e"]})"
            "\n";
        for (const auto& [path, text] : {std::pair{"resps.0.0", "a"},
                                         {"turns[0].t", "b"},
                                         {"turns.5.t", "c"},
                                         {"turns.-1.t", "c"},
                                         {"best.1", "e"}}) {
            QCOMPARE(corpusOf({textNamed("a.jsonl", record + record, {{path}})}).candidate(0, 1), text);
        }
    }

    void fairseqsLogIsReadInTheOrderOfItsIds() {
        const std::string log =
            "2026 | INFO | loading\nS-10\tzehn\nT-10\tten\nH-10\t-0.1\tt@@ en\nD-10\t-0.1\tten\nP-10\t-1 -1\n"
            "H-10\t-2\tnet\nD-10\t-2\tnet\nS-2\tzwei\nT-2\ttwo\nH-2\t-inf\t\nD-2\t-inf\nGenerate test with "
            "beam=5\n";
        QCOMPARE(spelledOut(corpusOf({textNamed("log.out", log)})), " = two|ten = ten");
        QCOMPARE((*corpusOf({textNamed("log.out", log)}).source.value_or(NamedText()).segments)[0], "zwei");
        VERIFY_FAILS(textNamed("log", log + log), "line 15 repeats the id 10");
        VERIFY_FAILS(corpusOf({textNamed("log", log + "S-3\tdrei\nT-3\tthree\n")}), "it has no line D-3");
    }

    void markupGivesItsSegments() {
        QCOMPARE(spelledOut(corpusOf({textNamed("all.xml", kWmtSet)})), "x = one & all + a|z = three");
        QCOMPARE(readAs("p\nq\nr\n", kWmtSet), "p = one & all + a|r = three");
        QCOMPARE(readAs("p\nr\n", kWmtSet), "p = one & all + a|r = three");
        const std::string references =
            "<refset>\n<DOC docid=a sysid=one>\n<p>\n<seg id=1> R&D < 5 </seg>\n</DOC>\n<doc docid=\"b\" "
            "sysid=\"one\"><seg id=\"1\">b</seg></doc>\n"
            "<doc docid='b' sysid='two'><seg id=1>c</seg></doc></refset>";
        QCOMPARE(
            readAs("<tstset><doc docid=b><seg id=1>y</seg></doc><doc docid=a><seg id=1></seg></doc></tstset>",
                   references),
            " = R&D < 5|y = b + c");
        VERIFY_FAILS(readAs("<tstset><doc docid=b><seg id=1>y</seg></doc></tstset>", references),
                     "no record with the id \"a/1\"");
        VERIFY_FAILS(readAs("<tstset>\n<seg id=1>y\n<seg id=2>z</seg>", references),
                     "line 2 is never closed");
        VERIFY_FAILS(readAs("<tstset><seg id=1>y</seg>\n<sag id=2>z</seg>", references),
                     "line 2 closes a segment");
        VERIFY_FAILS(
            readAs("<doc docid=a><seg id=1>x</seg><seg id=2>y</seg>", "<doc docid=a><seg id=1>x</seg>"),
            "no record with the id \"a/2\"");
    }

    void severalReferencesInOneFile() {
        const QString both = "a = the ferry leaves + the ferry goes|b = a cold wind";
        QCOMPARE(readAs("a\nb\n", "the ferry leaves\tthe ferry goes\na cold wind\n"), both);
        QCOMPARE(readAs("a\nb\n", "the ferry leaves ||| the ferry goes\na cold wind\n"), both);
        QCOMPARE(readAs("a\nb\n", "('the ferry leaves', 'the ferry goes')\n('a cold wind',)\n"), both);
        QCOMPARE(readAs("a\nb\n", "the ferry leaves\r\nthe ferry goes\r\n\r\n\r\na cold wind\r\n\r\n"), both);
        VERIFY_FAILS(readAs("a\nb\n", "die Fähre geht\tthe ferry leaves\nkalter Regen\ta cold shower\n"),
                     "do not look like references");
        VERIFY_FAILS(readAs("a\nb\n", "the ferry leaves\nit is cold\n\na wind blew\nwe went home\n"),
                     "it has 2 lines, and ref has 5");
        QCOMPARE(readAs("if a\tb\nx\ty\tz\n", "if a\tb\nx\ty\tz\n"), "if a\tb = if a\tb|x\ty\tz = x\ty\tz");
        VERIFY_FAILS(readAs("the ferry leaves at ten\n", "['the', 'ferry', 'goes', 'at', 'ten']\n"),
                     "lists of single words");
        VERIFY_FAILS(readAs("u1\ta\nu2\tb\n", "a\nb\n"), "each of its lines has a tab");
        QCOMPARE(readAs("<t> a - </t> <t> b </t>\n", "<t> c </t>"), "a - \nb = c");
    }

    void aClassIsNoReferenceForASentence() {
        const auto referenceOf = [](const char* table) {
            return qt(corpusOf({textNamed("a.csv", table)}).reference(0));
        };
        QCOMPARE(referenceOf("output,label,summary\nit was good,positive,all went well\n"), "all went well");
        QCOMPARE(referenceOf("output,label,summary\nnegative,positive,all went well\n"), "positive");
        VERIFY_FAILS(referenceOf("output,label,other\nit was good,positive,all went well\n"),
                     "Choose with --ref-column");
    }

    void debrisComesOff() {
        for (const char* generated :
             {"<pad> An answer.</s><pad>", "<think>\nHm.\n</think>\n\nAn answer.<|im_end|>\n",
              "Hm.</think>An answer.<｜end▁of▁sentence｜>", "<s> Say it: An answer.</s>",
              "Say it : An answer.",
              "<|im_start|>user\nSay it:<|im_end|>\n<|im_start|>assistant\nAn answer.<|im_end|>",
              "user\nSay it:\nassistant\nAn answer.", "<s>[INST] Say it: [/INST] An answer.",
              "[CLS] An answer. [SEP]",
              "An answer.<|im_end|>\n<|im_start|>user\nThanks<|im_end|>\n<|im_start|>assistant\nWelcome",
              "</s>eng_Latn An answer.</s>", "<think>Hm.</think> <answer>An answer.</answer>",
              "analysisHm.assistantfinalAn answer.",
              "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>An answer.<|return|>"}) {
            QCOMPARE(cleanedOf(generated, "An answer.", "Say it:"), "An answer.");
        }
        QCOMPARE(cleanedOf("<think>Hm, and then"), "");
    }

    void textIsNoDebris() {
        QCOMPARE(cleanedOf("Was <s>5</s> 3 now"), "Was <s>5</s> 3 now");
        QCOMPARE(cleanedOf("a <unk> [1] f <| x |> y"), "a <unk> [1] f <| x |> y");
        QCOMPARE(cleanedOf("Well, cats are nice to have", "So cats are nice to own", "Well, cats are"),
                 "Well, cats are nice to have");
        QCOMPARE(cleanedOf("he goes home now.", "He goes home now.", "he goes home now"),
                 "he goes home now.");
        QCOMPARE(cleanedOf("Once upon a time there was", "Once upon a hill", "Once upon"),
                 "Once upon a time there was");
    }

    void aSlipIsNamedByItsLine() {
        std::mt19937 random(3);
        for (int round = 0; round < 40; ++round) {
            const std::vector<std::string> references = randomSentences(random, round < 30 ? 30 : 3000);
            QCOMPARE(describeSlip(asLines("a", references), asLines("r", references)), "");
            QCOMPARE(describeSlip(asLines("a", randomSentences(random, 30)), asLines("r", references)), "");
            const auto line = static_cast<std::int64_t>(1 + (random() % (references.size() - 6)));
            std::vector<std::string> slipped = references;
            if (round % 2 == 0) {
                slipped.erase(slipped.begin() + line - 1);
            } else {
                slipped.insert(slipped.begin() + line - 1, "Sure!");
            }
            VERIFY_CONTAINS(describeSlip(asLines("a", slipped), asLines("r", references)),
                            fmt::format("a slips at line {}:", line));
        }
    }

    void anOrderOfChanceIsDoubted() {
        std::mt19937 random(5);
        std::vector<std::string> lines = randomSentences(random, 200);
        const NamedText reference = asLines("r", lines);
        QVERIFY(scoredOn("bleu", {{reference}, {reference}}).warnings.empty());
        std::ranges::shuffle(lines, random);
        VERIFY_CONTAINS(scoredOn("bleu", {{asLines("a", lines)}, {reference}}).warnings.at(0), "same order");
    }

    void groupsScoreAsCorporaOfTheirOwn() {
        const Json expected = readJsonFile(fixture("evaluation/expected.json"))["text"]["by_domain"];
        const Corpus corpus = corpusOf({savedText("records.json")});
        QCOMPARE(likeliestGrouping(corpus), "domain");
        const Grouping grouping = groupScores(scoredOn("bleu", corpus), "Domain");
        QCOMPARE(grouping.groups.size(), expected.size());
        for (const GroupScores& group : grouping.groups) {
            VERIFY_BELOW(std::abs(group.scores[0][0] - expected[group.value].get<double>()), 1e-9);
            QCOMPARE(
                scoredOn("bleu", narrowedCorpus(corpus, "domain", {group.value})).systems[0].scores[0].value,
                group.scores[0][0]);
        }
        QCOMPARE(narrowedCorpus(corpus, "domain", {"talk"}).numberOf(1), 5U);
        const Corpus spelt =
            corpusOf({textNamed("a.csv", "hyp,ref,kind\na,a,True\nb,b,1.0\nc,c,News\nd,d,news\n")});
        QCOMPARE(spelledOut(narrowedCorpus(spelt, "kind", {"true", "1", "news"})), "a = a|b = b|d = d");
        VERIFY_FAILS(narrowedCorpus(corpus, "genre", {"talk"}), "They have \"domain\" and \"id\"");
    }

    void filesGetTheirRoles() {
        const auto* english = "The ferry leaves at nine.\nA cold wind blew.\n";
        const auto* german = "Die Fähre geht um neun.\nEs wehte kalt.\n";
        QCOMPARE(rolesOf({{"hyp.en", english}, {"test.en", english}}), "CR");
        QCOMPARE(rolesOf({{"a.txt", english}, {"b.txt", english}, {"gold.txt", english}}), "CCR");
        QCOMPARE(rolesOf({{"a.txt", english}, {"b.txt", english}}), "RC");
        QCOMPARE(rolesOf({{"big.txt", english}, {"test.de", german}, {"test.en", english}}), "CSR");
        QCOMPARE(rolesOf({{"test.src", german}, {"test.tgt", english}, {"run1", english}}), "SRC");
        QCOMPARE(
            rolesOf({{"a.jsonl", "{\"prediction\": \"a\", \"id\": 1}"}, {"b.csv", "id,reference\n1,a\n"}}),
            "CR");
    }
};

LOUPE_TEST(UserTextFilesTest);
#include "user_files_test.moc"
