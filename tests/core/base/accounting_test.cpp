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

    void credentialsAreHiddenAndModelsTokensAreNot() {
        for (const char* name :
             {"password", "db/PASSWORD", "args/hub_token", "token", "wandb/key", "apiKey", "OPENAI_API_KEY",
              "aws_secret_access_key", "accessToken", "logger/api_key", "use_auth_token", "slack_webhook"}) {
            QVERIFY2(withoutCredentials(name, "made-up") == kHiddenCredential, name);
            QCOMPARE(qt(withoutCredentials(name, "None")), "None");
        }
        for (const char* name : {"pad_token", "eos_token_id", "max_tokens", "num_key_value_heads",
                                 "class_token", "tokenizer", "monitor_key", "bypass", "author"}) {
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
