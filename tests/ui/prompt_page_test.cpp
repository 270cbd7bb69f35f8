#include "core/base/json.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/prompt/token_text.h"
#include "ui/widgets/record_table.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

namespace {

Json recordedOf(const char* model) {
    return readJsonFile(fixture("text_models/expected.json"))["models"][model];
}

void askOnPromptPage(WindowDriver& app, const std::vector<Path>& model) {
    app.press(QKeySequence("Ctrl+8"));
    app.drop(model);
    auto& editor = app.find<QPlainTextEdit>("Prompt");
    QTest::keyClicks(&editor, "She planted beans along the south wall");
    app.press(QKeySequence("Ctrl+Return"));
    app.settle();
}

} // namespace

class PromptPageTest : public QObject {
    Q_OBJECT

private slots:
    void anAnswersTokenIsExplainedInEveryView() {
        const Scratch scratch;
        WindowDriver app;
        askOnPromptPage(app, {fixture("text_models/llama"), fixture("text_models/llama-lora")});
        QCOMPARE(app.window().currentPageId(), "prompt");
        const Json written = recordedOf("llama-lora")["generated"]["chat"][0];
        VERIFY_CONTAINS(app.copiedCommand(), "--target " + written[0].dump());

        auto& answer = app.find<TokenText>("Answer");
        QTest::mouseClick(answer.viewport(), Qt::LeftButton, {}, answer.pointOf(0));
        QTest::keyClick(&answer, Qt::Key_Right);
        app.settle();
        app.exportAs("The evidence and the layers (JSON)", scratch / "evidence.json");
        const Json evidence = readJsonFile(scratch / "evidence.json");
        QCOMPARE(evidence["ids"].back().get<int>(), written[0].get<int>());
        QCOMPARE(evidence["target"].get<int>(), written[1].get<int>());
        QCOMPARE(qt(evidence["of"].get<std::string>()), "log-probability");
        const std::int64_t tokens = std::ssize(evidence["ids"]);

        app.chooseTab("View", "Attention");
        auto& attention = app.find<CellGrid>("Attention");
        QCOMPARE(attention.content().size, (Cell{4, tokens}));
        QCOMPARE(attention.content().columnTitle(1), "<|turn|>");
        const QString fromLastToken = attention.content().readout({2, 3}).right(5);
        app.choose("Head", "Head 2");
        app.settle();
        QCOMPARE(attention.content().size, (Cell{tokens, tokens}));
        QCOMPARE(attention.content().readout({tokens - 1, 3}).right(5), fromLastToken);

        app.chooseTab("View", "Layers");
        VERIFY_CONTAINS(app.find<CellGrid>("Layers").content().readout({0, 5}), "no. 1 ");
        app.chooseTab("View", "Trust");
        app.settle();
        VERIFY_CONTAINS(app.visibleText(), "The ranking ");

        app.click("Continue the chat");
        VERIFY_CONTAINS(app.visibleText(), "MESSAGE 2");
        QCOMPARE(app.error(), QString());
    }

    void continuingTheChatSendsWhatWasTypedSince() {
        WindowDriver app;
        askOnPromptPage(app, {fixture("text_models/llama"), fixture("text_models/llama-lora")});
        auto& editor = app.find<QPlainTextEdit>("Prompt");
        editor.setPlainText("And then?");
        app.click("Continue the chat");
        QCOMPARE(editor.toPlainText(), "And then?");
        VERIFY_CONTAINS(app.error(), "past the model's limit"); // the tiny model has no room for two turns
    }

    void aClassifierShowsItsClassAndTheWordsForIt() {
        const Scratch scratch;
        WindowDriver app;
        askOnPromptPage(app, {fixture("text_models/bert-classes")});
        app.choose("Method", "Occlusion");
        app.settle();
        app.exportAs("The evidence and the layers (JSON)", scratch / "evidence.json");
        const Json evidence = readJsonFile(scratch / "evidence.json");
        VERIFY_BELOW(
            relativeError(evidence["attributions"], recordedOf("bert-classes")["explained"]["occlusion"]),
            1e-3);

        auto& classes = app.find<RecordTable>("Likeliest");
        app.clickRow(classes, classes.model()->index(2, 0));
        app.settle();
        VERIFY_CONTAINS(app.visibleText(),
                        "What spoke for “" + evidence["predictions"][2]["label"].get<std::string>());
    }

    void aDroppedFileSaysWhatWasLeftOfIt() {
        const Scratch scratch;
        WindowDriver app;
        app.press(QKeySequence("Ctrl+8"));
        app.drop({fixture("text_models/bert-classes"), scratch.write("texts.txt", "\nIt left\nThanks\n")});
        QCOMPARE(app.find<QPlainTextEdit>("Prompt").toPlainText(), "It left");
        VERIFY_CONTAINS(app.visibleText(), "the first of 2 lines in texts.txt");
    }

    void aTextPastTheLimitIsKeptAndNamed() {
        WindowDriver app;
        askOnPromptPage(app, {fixture("text_models/bert-classes")});
        auto& editor = app.find<QPlainTextEdit>("Prompt");
        editor.setPlainText(QString("wall ").repeated(60));
        app.click("Explain");
        VERIFY_CONTAINS(app.error(), "past the model's limit of 48");
        QCOMPARE(editor.toPlainText().size(), 300);
    }

    void aModelDroppedOnABatchShowsItsLoss() {
        WindowDriver app;
        app.drop({fixture("text_models/batches/llama.safetensors")});
        app.drop({fixture("text_models/llama")});
        QCOMPARE(app.window().currentPageId(), "batch");
        VERIFY_CONTAINS(
            app.visibleText(),
            QString("with a loss of %1").arg(recordedOf("llama")["loss"].get<double>(), 0, 'f', 3));
        VERIFY_CONTAINS(app.find<QPlainTextEdit>("Transcript").toPlainText(), "Thanks a lot");
        app.drop({fixture("text_models/llama-lora")});
        VERIFY_CONTAINS(app.copiedCommand(), "--adapter");
    }

    void twoTaggersAreComparedOnAGoldFile() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({fixture("text_models/roberta-tags"),
                  scratch.write("test.conll", "Ada B-PER\nwrote O\nto O\nLondon B-LOC\n")});
        QCOMPARE(app.window().currentPageId(), "tagging");
        app.drop({fixture("text_models/distilbert-tags")});
        QCOMPARE(app.error(), QString());
        QCOMPARE(app.copiedCommand().count("--model"), 2);
    }
};

LOUPE_TEST(PromptPageTest);
#include "prompt_page_test.moc"
