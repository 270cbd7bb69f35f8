#include "core/base/json.h"
#include "core/hub/hub.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

namespace {

Json tokensOf(CachingTokenizer& caching, const std::string& text) {
    Json tokens = Json::array();
    for (const Token& token : caching.tokenize(text)) {
        tokens.push_back({token.id, token.span.begin, token.span.end});
    }
    return tokens;
}

QString idsIn(const Path& vocabulary, std::string_view text) {
    const auto tokenizer = openTokenizer(vocabulary);
    CachingTokenizer caching(*tokenizer);
    QStringList ids;
    for (const Token& token : caching.tokenize(text)) {
        ids << QString::number(token.id);
    }
    return ids.join(' ');
}

} // namespace

class TokenizerTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTokenizers_data() {
        QTest::addColumn<QString>("name");
        const Json expected = readJsonFile(fixture("tokenizers/expected.json"));
        for (const auto& [name, tokens] : expected["tokens"].items()) {
            QTest::newRow(name.c_str()) << qt(name);
        }
    }

    void equalsTokenizers() {
        QFETCH(QString, name);
        const std::string source = name.toStdString();
        Path path = fixture("tokenizers") / source;
        std::vector<std::string> warnings;
        const std::string failure =
            errorOf([&] { path = isHubName(source) ? locateTokenizer(source, {}, warnings) : path; });
        if (!isFile(path) && !isFolder(path) && qgetenv("CI") != "true") {
            QSKIP(failure.c_str());
        }
        const Json expected = readJsonFile(fixture("tokenizers/expected.json"));
        const auto tokenizer = openTokenizer(path);
        CachingTokenizer caching(*tokenizer);
        for (std::size_t index = 0; const std::string text : expected["texts"]) {
            QCOMPARE(qt(text + tokensOf(caching, text).dump()),
                     qt(text + expected["tokens"][source][index++].dump()));
        }
        std::vector<TokenId> around = tokenizer->opening;
        around.insert(around.end(), tokenizer->closing.begin(), tokenizer->closing.end());
        QCOMPARE(around, expected["around"][source].get<std::vector<TokenId>>());
    }

    void readsListsAsTheyAreSaved() {
        const Scratch scratch;
        for (const char* list : {"[UNK]\ncat\nsat\n", "\xEF\xBB\xBF[UNK]\r\ncat\r\nsat\r\n\r\n",
                                 "[UNK]\rcat\rsat", "[UNK] \ncat\t\nsat", "2\tsat\n0\t[UNK]\n1\tcat\n",
                                 "[UNK],0\ncat,1\nsat,2\n", "[UNK]\t0\ncat\t-2.5\nsat\t-3\n"}) {
            QCOMPARE(idsIn(scratch.write("vocab.txt", list), "sat  cat\tdog"), "2 1 0");
        }
        QCOMPARE(idsIn(scratch.write("vocab.json", R"({"cat": 1, "<unk>": 0, "sat": 2})"), "sat cat dog"),
                 "2 1 0");
        QCOMPARE(idsIn(scratch.write("dict.en.txt", "cat 90\nsat 12\n"), "sat cat dog"), "5 4 3");
        VERIFY_FAILS(openTokenizer(scratch.write("vocab.txt", "[UNK]\n\ncat\n")), "line 2 is empty");
        VERIFY_FAILS(openTokenizer(scratch.write("vocab.txt", "My words\ncat\n")), "line 1 is not one token");
        VERIFY_FAILS(openTokenizer(scratch.write("vocab.txt", "cat" + std::string(kMostTokens + 1, '\n'))),
                     "limit of 10,000,000 tokens");
        VERIFY_FAILS(idsIn(scratch.write("vocab.txt", "cat\n"), "dog"), "no token for unknown words");
    }

    void bertsListStandsForItsTokenizer() {
        const Scratch scratch;
        QCOMPARE(idsIn(scratch.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\ncafe\n##s\n!\n"), "Cafés! x"),
                 "4 5 6 1");
    }

    void namesWhatItCannotRead() {
        const Scratch scratch;
        const auto withPart = [&](const char* stage, const Json& part) {
            Json json = readJsonFile(fixture("tokenizers/words.json"));
            json[stage] = part;
            return openTokenizer(scratch.write("tokenizer.json", json.dump()));
        };
        VERIFY_FAILS(withPart("normalizer", {{"type", "Nmt"}}), "normalizer \"Nmt\" is not supported");
        VERIFY_FAILS(withPart("pre_tokenizer", {{"type", "UnicodeScripts"}}),
                     "pre-tokenizer \"UnicodeScripts\"");
        VERIFY_FAILS(withPart("model", {{"type", "Morphs"}}), "model \"Morphs\"");
        for (const Json& id : {Json(1.5), Json(1e48), Json(1LL << 32)}) {
            VERIFY_FAILS(withPart("model", {{"type", "WordLevel"}, {"vocab", {{"cat", id}}}}),
                         "where an id or a count belongs");
            VERIFY_FAILS(withPart("added_tokens", Json::array({{{"content", "<new>"}, {"id", id}}})),
                         "where an id or a count belongs");
        }
        VERIFY_FAILS(withPart("model", {{"type", "BPE"}}), "not a whole tokenizer");
        VERIFY_FAILS(openTokenizer(scratch.write("config.json", R"({"model_type": "bert"})")),
                     "neither a tokenizer nor a vocabulary");
    }

    void bytesSpellTheTextAgain() {
        const auto tokenizer = openTokenizer(fixture("tokenizers/bytes.json"));
        CachingTokenizer caching(*tokenizer);
        for (const std::string& text : {std::string("Größe  中 😀\t."), std::string(300'000, 'e')}) {
            std::string spelt;
            for (const Token& token : caching.tokenize(text)) {
                spelt += tokenizer->vocabulary.spelling(token.id);
            }
            QVERIFY(spelt == text);
        }
    }
};

LOUPE_TEST(TokenizerTest);
#include "tokenizer_test.moc"
