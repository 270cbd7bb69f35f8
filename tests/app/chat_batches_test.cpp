#include "core/tokenizer/tokenizer.h"
#include "tests/app/program.h"
#include "tests/support/hub/downloads.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

constexpr const char* kTwoChats =
    R"({"messages": [{"role": "user", "content": "Who left?"}, {"role": "assistant", "content": "The ferry."},)"
    R"( {"role": "user", "content": "When?"}, {"role": "assistant", "content": "At ten"}]})"
    "\n"
    R"({"messages": [{"role": "user", "content": "Thanks"}, {"role": "assistant", "content": "Café 😀"}]})";

/// With a bar for each run of labels that do not count.
QString spelledOut(const Json& ids, const Path& model) {
    const auto tokenizer = openTokenizer(model);
    std::string text;
    for (const Json& id : ids) {
        text += id >= 0 ? tokenizer->vocabulary.spelling(id) : text.ends_with('|') ? "" : "|";
    }
    return qt(text);
}

} // namespace

class ChatBatchesTest : public QObject {
    Q_OBJECT

private slots:
    void labelsAreOnTheAnswersAndTheirClosingToken() {
        const Path model = fixture("text_models/llama");
        const Json batch = runProgram({"batch", "build", "-", "--vocab", model, "--json"}, kTwoChats).json();
        QCOMPARE(spelledOut(batch["input_ids"][0], model),
                 "<|endoftext|><|turn|>user\nWho left?<|done|>\n<|turn|>assistant\nThe ferry.<|done|>\n"
                 "<|turn|>user\nWhen?<|done|>\n<|turn|>assistant\nAt ten<|done|>\n");
        QCOMPARE(spelledOut(batch["labels"][0], model), "|The ferry.<|done|>|At ten<|done|>|");
        QCOMPARE(spelledOut(batch["labels"][1], model), "|Café 😀<|done|>|");
        QVERIFY(batch["warnings"].empty());
    }

    void aTemplateThatDropsTheMessagesIsRefused() {
        const Scratch scratch;
        std::filesystem::copy(fixture("text_models/llama"), scratch / "model");
        const std::vector<std::string> command{"batch", "build", "-", "--vocab", scratch / "model"};
        scratch.write("model/chat_template.jinja", "{% for m in messages %}{{ m.role }}: {% for part in "
                                                   "m.content %}{{ part.text }}{% endfor %}{% endfor %}");
        const Outcome ofTexts = runProgram(command, kTwoChats);
        QCOMPARE(ofTexts.status, 2);
        QVERIFY2(ofTexts.err.contains("Write each content as a list of parts"), qPrintable(ofTexts.err));

        scratch.write("model/chat_template.jinja", "{% for m in messages %}{{ m.role }}: {{ m.content | "
                                                   "replace('Who', 'Which') }}<|done|>{% endfor %}");
        QCOMPARE(runProgram(command, kTwoChats).status, 0);
    }

    void aRealTemplateHasThemToo() {
        REQUIRE_FOLDER(model, downloaded("HuggingFaceTB/SmolLM2-135M-Instruct", downloadFailure, true));
        const Json batch = runProgram({"batch", "build", "-", "--vocab", model, "--json"}, kTwoChats).json();
        QCOMPARE(spelledOut(batch["labels"][0], model), "|The ferry.<|im_end|>|At ten<|im_end|>|");
    }

    void completionsAndInstructionsHaveTheirFormats() {
        const Path model = fixture("text_models/llama");
        const auto built = [&](const char* record, const Path& vocabulary, const char* option = "--sort") {
            const Json batch =
                runProgram({"batch", "build", "-", "--vocab", vocabulary, "--json", option}, record).json();
            return spelledOut(batch["input_ids"][0], vocabulary) + " = " +
                   spelledOut(batch["labels"][0], vocabulary);
        };
        const char* completion = R"({"prompt": "It left", "completion": " at ten"})";
        const char* instruction = R"({"instruction": "It left", "input": "", "output": "at ten"})";
        const QString asChat = "<|endoftext|><|turn|>user\nIt left<|done|>\n<|turn|>assistant\nat "
                               "ten<|done|>\n = |at ten<|done|>|";
        QCOMPARE(built(completion, model), "It left at ten<|done|> = | at ten<|done|>");
        QCOMPARE(built(completion, model, "--chat"), asChat);
        QCOMPARE(built(instruction, model), asChat);
        QCOMPARE(built(instruction, fixture("language/gpt2")),
                 "### Instruction:\nIt left\n\n### Response:\nat ten<|endoftext|> = |at ten<|endoftext|>");
        QCOMPARE(built(completion, fixture("text_models/bart")),
                 "<|turn|>It left<|done|> = <|turn|> at ten<|done|>");
        VERIFY_REFUSED(runProgram({"batch", "build", "-"}, kTwoChats), "--vocab");
    }

    void answersBesideATextAreNotLeftOutSilently() {
        const std::vector<std::string> command{"batch", "build", "-", "--vocab",
                                               fixture("text_models/llama")};
        VERIFY_CONTAINS(
            runProgram(command, R"({"instruction": "When?", "output": "At ten", "text": "When? At ten"})")
                .err,
            "--chat");
        QCOMPARE(runProgram(command, R"({"id": 1, "text": "When? At ten"})").err, "");
    }

    void anAnswerWithoutWeightIsNotTrained() {
        const Scratch scratch;
        std::filesystem::copy(fixture("text_models/llama"), scratch / "marked");
        scratch.write("marked/chat_template.jinja",
                      "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}{% else %}{% "
                      "generation %}{{ m.content }}<|done|>{% endgeneration %}{% endif %}{% endfor %}");
        const char* record =
            R"({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "No", "weight": 0},)"
            R"({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello", "weight": 1}]})";
        for (const Path& model : {fixture("text_models/llama"), scratch / "marked"}) {
            const Json batch = runProgram({"batch", "build", "-", "--vocab", model, "--json"}, record).json();
            QCOMPARE(spelledOut(batch["labels"][0], model).left(15),
                     "|Hello<|done|>" + QString(model.filename() == "marked" ? "" : "|"));
        }
    }

    void aHistoryIsTheEarlierTurns() {
        const std::vector<std::string> command{"batch", "build", "-", "--vocab", fixture("text_models/llama"),
                                               "--json"};
        const char* record =
            R"({"instruction": "When?", "output": "At ten", "history": [["Who left?", "The ferry."]]})";
        QCOMPARE(runProgram(command, record).json()["labels"][0],
                 runProgram(command, kTwoChats).json()["labels"][0]);
    }

    void aTableIsReadAsItsRecords() {
        const Scratch scratch;
        const Path model = fixture("text_models/llama");
        const Path table =
            scratch.write("set.csv", "Prompt,Completion\r\n\"Well, it left\",at ten\r\nThanks,Bye\r\n");
        const Path records = scratch.write(
            "set.json",
            R"([{"prompt": "Well, it left", "completion": "at ten"}, {"prompt": "Thanks", "completion": "Bye"}])");
        const auto labelsOf = [&](const Path& file) {
            return runProgram({"batch", "build", file, "--vocab", model, "--chat", "--json"})
                .json()["labels"];
        };
        QCOMPARE(spelledOut(labelsOf(table)[0], model), "|at ten<|done|>|");
        QCOMPARE(labelsOf(table), labelsOf(records));
        const Outcome written = runProgram({"generate", model, table, "--max-tokens", "4"});
        QCOMPARE(written.status, 0);
        QCOMPARE(written.out, runProgram({"generate", model, records, "--max-tokens", "4"}).out);
        VERIFY_REFUSED(runProgram({"generate", model, scratch.write("bare.csv", "It left,1\nThanks,0\n")}),
                       "Add a header row");
    }

    void answersThatAreCutOffAreCounted() {
        const Path model = fixture("text_models/llama");
        const Json labels =
            runProgram({"batch", "build", "-", "--vocab", model, "--json"}, kTwoChats).json()["labels"][0];
        const auto firstCloser = std::find(labels.begin(), labels.end(), 331) - labels.begin();
        const auto cutAt = [&](std::int64_t length) {
            const std::string firstChat = std::string(kTwoChats).substr(0, std::string(kTwoChats).find('\n'));
            const Json report = runProgram({"batch", "build", "-", "--vocab", model, "--json", "--report",
                                            "--max-length", std::to_string(length)},
                                           firstChat)
                                    .json();
            return qt(Json{report["answers"], report["truncated_answers"], report["lost_answers"]}.dump());
        };
        QCOMPARE(cutAt(firstCloser + 1), "[2,1,1]");
        QCOMPARE(cutAt(firstCloser), "[2,2,1]");
        QCOMPARE(cutAt(std::ssize(labels) - 1), "[2,0,0]");
    }

    void aClosingTokenThatDoesNotStopGenerationIsAFault() {
        const Scratch scratch;
        std::filesystem::copy(fixture("text_models/llama"), scratch / "model");
        QCOMPARE(runProgram({"batch", "build", "-", "--vocab", scratch / "model", "-o", scratch / "batch.pt"},
                            kTwoChats)
                     .status,
                 0);
        QCOMPARE(runProgram({"batch", "check", scratch / "batch.pt", "--model", scratch / "model"}).status,
                 0);

        scratch.write("model/generation_config.json", R"({"eos_token_id": 0})");
        const Outcome checked =
            runProgram({"batch", "check", scratch / "batch.pt", "--model", scratch / "model", "--json"});
        QCOMPARE(checked.status, 1);
        QCOMPARE(checked.json()["faults"][0]["id"], "end-token-not-stop");
        VERIFY_CONTAINS(runProgram({"batch", "build", "-", "--vocab", scratch / "model"}, kTwoChats).err,
                        "Add 331 to eos_token_id");
        VERIFY_CONTAINS(runProgram({"generate", scratch / "model", "-", "--chat"}, "a").err,
                        "Add 331 to eos_token_id");
    }
};

LOUPE_TEST(ChatBatchesTest);
#include "chat_batches_test.moc"
