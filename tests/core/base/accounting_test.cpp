#include "core/base/config_view.h"
#include "core/base/credentials.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class AccountingTest : public QObject {
    Q_OBJECT

private slots:
    void eachKeyIsReadHarmlessOrNamed() {
        const ConfigView config({{"size", "8"},
                                 {"drop_rate", 0.1},
                                 {"unset", nullptr},
                                 {"pad", true},
                                 {"flip", false},
                                 {"layer10", 1},
                                 {"layer9", 1}},
                                "a.json");
        QCOMPARE(config.integer("size", 0), 8);
        config.ignore("*_rate other");
        config.expect("pad", {false});
        config.expect("flip", {false});
        VERIFY_FAILS(config.refuseUnread({}), "a.json sets \"layer9\", \"layer10\" and \"pad\"");
        config.ignore("layer*");
        VERIFY_FAILS(config.refuseUnread({}), "a.json sets pad to true");
        QVERIFY(ConfigView(config).flag("pad", false));
        QCOMPARE(qt(errorOf([&] { config.refuseUnread({}); })), "(no error)");
        VERIFY_FAILS(config.flag("size", false), "where true or false belongs");
        VERIFY_FAILS(config.integer("drop_rate", 0), "where a whole number belongs");
    }

    void pythonsInfinityIsReadAsText() {
        const Scratch scratch;
        const Path file =
            scratch.write("config.json", "{\"clip\": -Infinity, \"best\": NaN, \"note\": \"a \\\" NaN\"}");
        QVERIFY(readJsonFile(file) == Json({{"clip", "-Infinity"}, {"best", "NaN"}, {"note", "a \" NaN"}}));
        VERIFY_FAILS(readConfigView(file).number("best", 0), "where a number belongs");
    }

    void aCredentialInsideATextIsHidden() {
        const std::string key = "madeUp0123456789madeUp";
        for (const std::string& form : std::vector<std::string>{
                 "Namespace(lr=1, hub_token='@')", "lr: 1\napi_key: @\n", "HF_TOKEN_RO=@ python train.py",
                 "https://x.test/a?key=@&b=1", "AccountName=a;AccountKey=@;E=1", "(api_key, @)",
                 Json{{"a", Json{{"api_key", "@"}}.dump()}}.dump(), "wandb login @",
                 "curl -H 'Authorization: @'", "[train.py, --hub_token, @, --lr, 1]"}) {
            const QString text = qt(form).replace('@', qt(key));
            QCOMPARE(qt(withoutCredentials("note", text.toStdString())), qt(form).replace('@', "(hidden)"));
        }
        QCOMPARE(qt(withoutCredentials("git", "https://" + key + "@x.test/a")), "https://(hidden)@x.test/a");
        QCOMPARE(qt(withoutCredentials("store", "s3://me:ab/cd@x.test/a")), "s3://me:(hidden)@x.test/a");
        for (const char* text : {"sk-learn-baseline-model-v2-large-2024",
                                 "Namespace(pad_token='<pad>', hub_token=None, secret_size=100)",
                                 "http://x.test:80/a@b", "[secret, cookie, cat]"}) {
            QCOMPARE(qt(withoutCredentials("note", text)), text);
        }
        QCOMPARE(qt(withoutCredentials("class_to_idx/cookie", "3")), "3");
        QVERIFY(withoutCredentials("password", "1234") == kHiddenCredential);
    }

    void credentialsAreHiddenAndModelsTokensAreNot() {
        for (const char* name :
             {"password", "db/PASSWORD", "args/hub_token", "token", "wandb/key", "apiKey", "OPENAI_API_KEY",
              "aws_secret_access_key", "accessToken", "logger/api_key", "use_auth_token", "slack_webhook",
              "api_key_2", "hf_token_write", "tokens/hf"}) {
            QVERIFY2(withoutCredentials(name, "made-up") == kHiddenCredential, name);
            QCOMPARE(qt(withoutCredentials(name, "None")), "None");
        }
        for (const char* name :
             {"pad_token", "eos_token_id", "max_tokens", "num_key_value_heads", "class_token", "tokenizer",
              "monitor_key", "hf_tokenizer", "bypass", "author"}) {
            QVERIFY2(withoutCredentials(name, "made-up") == "made-up", name);
        }
        QCOMPARE(qt(withoutCredentials("note", "use hf_" + std::string(34, 'a') + " here")),
                 "use (hidden) here");
        QCOMPARE(qt(withoutCredentials("command", "train.py --hf_token made-up --lr=1 --password=made-up")),
                 "train.py --hf_token (hidden) --lr=1 --password=(hidden)");
        QCOMPARE(qt(withoutCredentials("args", R"({"api_key": "made-up", "eos_token": "</s>"})")),
                 R"x({"api_key": "(hidden)", "eos_token": "</s>"})x");
    }
};

LOUPE_TEST(AccountingTest);
#include "accounting_test.moc"
