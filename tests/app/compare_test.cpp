#include "tests/app/program.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class CompareTest : public QObject {
    Q_OBJECT

private slots:
    void printsTheFixedFields() {
        const Json expected = readJsonFile(fixture("text/expected.json"));
        const std::vector<Json> systems = runProgram({"compare", fixture("text/random.jsonl"), "--bootstrap",
                                                      "1000", "--rouge-tokenizer", "ascii", "--json"})
                                              .jsonLines();
        QCOMPARE(systems.size(), 2);
        const Json& bleu = systems[0]["bleu"];
        QVERIFY(bleu["counts"] == expected["bleu"][0]["counts"] &&
                bleu["ref_len"] == expected["bleu"][0]["ref_len"]);
        VERIFY_CONTAINS(bleu["signature"].get<std::string>(),
                        "nrefs:var|case:mixed|eff:no|tok:13a|smooth:exp|tensorloupe:");
        QCOMPARE(systems[0]["chrf++"]["score"].get<double>(), expected["chrf"][0][1].get<double>());
        QCOMPARE(systems[0]["wer"]["score"].get<double>(), expected["wer"].get<double>());
        QVERIFY(bleu["p_value"].is_null());
        QCOMPARE(systems[1]["bleu"]["p_value"].get<double>(),
                 expected["bootstrap"][0]["p_value"].get<double>());
        QVERIFY(systems[1]["rouge"]["rougeLsum"]["p_value"].is_number());
    }

    void readsStandardInputAndCountsAsByHand() {
        const Scratch scratch;
        const Json scores = runProgram({"compare", "--ref", scratch.write("ref.txt", "the cat sat\n"), "-",
                                        "--lowercase", "--metrics", "rouge,ROUGE-S", "--json"},
                                       "The the cat")
                                .json();
        QVERIFY(scores["ngram_precision"] == Json::parse("[[3, 2], [2, 1], [1, 0], [0, 0]]"));
        QCOMPARE(scores["rouge"]["rouge2"]["r"].get<double>(), 0.5);
        QCOMPARE(scores["rouge_s"]["SU4"]["matched"].get<int>(), 2);
        QVERIFY(!scores.contains("bleu"));
    }

    void writesItsOutputsButNeverOverAnInput() {
        const Scratch scratch;
        const Path reference = scratch.write("ref.txt", contentOf(sample("text/reference.txt")));
        const Outcome outcome =
            runProgram({"compare", sample("text/literal.txt"), sample("text/fluent.txt"), "--ref", reference,
                        "--report", scratch / "r.html", "--scores", scratch / "s.csv"});
        VERIFY_CONTAINS(outcome.out, "BLEU better than literal.txt");
        VERIFY_CONTAINS(contentOf(scratch / "r.html"), "<tbody id=\"segment-32\">");
        VERIFY_CONTAINS(contentOf(scratch / "s.csv"), "fluent.txt,chrF++,");
        VERIFY_REFUSED(
            runProgram({"compare", sample("text/fluent.txt"), "--ref", reference, "--report", reference}),
            "one of the inputs");
    }

    void debrisIsListedAndSigned() {
        const std::string record = R"({"output": "<think>Hm.</think>a b c d</s>", "target": "a b c d"})";
        const Json cleaned = runProgram({"compare", "-", "--json"}, record).json();
        QCOMPARE(cleaned["exact_match"]["score"].get<double>(), 1.0);
        QCOMPARE(qt(cleaned["cleaned"].dump()),
                 R"([{"kind":"reasoning","segments":1},{"kind":"special-tokens","segments":1}])");
        VERIFY_CONTAINS(cleaned["bleu"]["signature"].dump(), "|clean:reasoning+special-tokens|");
        const Json kept = runProgram({"compare", "-", "--json", "--keep-debris"}, record).json();
        QVERIFY(kept["cleaned"].empty() && kept["exact_match"]["matched"] == 0);
    }

    void scoresAreFilteredAndGrouped() {
        const Path records = fixture("evaluation/records.json");
        const Json groups =
            runProgram({"compare", records, "--group-by", "domain", "--json"}).json()["groups"];
        const Json talks = runProgram({"compare", records, "--where", "domain=talk", "--json"}).json();
        QCOMPARE(talks["segments"].get<int>(), 4);
        QVERIFY(groups[1]["value"] == "talk" && groups[1]["bleu"]["score"] == talks["bleu"]["score"]);
        const Scratch scratch;
        const Path mixed =
            scratch.write("mixed.csv", "candidate,reference,domain\na b,a b,news\nc d,c e,talk\n");
        runProgram({"compare", mixed, "--where", "domain=talk", "--report", scratch / "talk.html"});
        VERIFY_CONTAINS(contentOf(scratch / "talk.html"), "<a href=\"#segment-2\"><circle");
        VERIFY_REFUSED(runProgram({"compare", records, "--where", "domain=law"}), "no segment has");
    }

    void namesWhatIsWrong() {
        const Scratch scratch;
        const Path two = scratch.write("two.txt", "我爱北京\n我爱上海\n");
        VERIFY_REFUSED(runProgram({"compare", two, "--ref", sample("text/reference.txt")}),
                       "reference.txt has 32 lines");
        VERIFY_REFUSED(runProgram({"compare", two, "--ref", two, "--metrics", "meteor"}), "meteor");
        VERIFY_REFUSED(runProgram({"compare", two, "--ref", two, "--column", "2"}), "plain lines");
        VERIFY_CONTAINS(runProgram({"compare", two, "--ref", two, "--json"}).json()["warnings"].dump(),
                        "zh tokenizer");
    }
};

LOUPE_TEST(CompareTest);
#include "compare_test.moc"
