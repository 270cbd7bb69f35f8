#include "core/base/json.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

namespace {

void addCasesIn(const Json& cases) {
    QTest::addColumn<QString>("description");
    for (const auto& [name, each] : cases.items()) {
        QTest::newRow(name.c_str()) << qt(each.dump());
    }
}

Json currentCase() {
    QFETCH(QString, description);
    return Json::parse(description.toStdString());
}

std::shared_ptr<const SubwordTokenizer> tokenizerOfCase(const Json& each) {
    const Scratch scratch;
    for (const auto& [name, source] : member(each, "copies").items()) {
        scratch.write(name, contentOf(fixture(source.get<std::string>())));
    }
    for (const auto& [name, content] : each["files"].items()) {
        scratch.write(name, content.is_string() ? content.get<std::string>() : content.dump());
    }
    return openTokenizer(scratch / "");
}

} // namespace

class SideFilesTest : public QObject {
    Q_OBJECT

private slots:
    void equalsAutoTokenizer_data() {
        addCasesIn(readJsonFile(fixture("side_files/tokenizers.json"))["cases"]);
    }

    void equalsAutoTokenizer() {
        const Json each = currentCase();
        const auto tokenizer = tokenizerOfCase(each);
        CachingTokenizer caching(*tokenizer);
        const Json texts = readJsonFile(fixture("side_files/tokenizers.json"))["texts"];
        for (std::size_t index = 0; index < texts.size(); ++index) {
            std::vector<TokenId> ids = tokenizer->opening;
            std::ranges::transform(caching.tokenize(texts[index].get<std::string>()), std::back_inserter(ids),
                                   &Token::id);
            ids.insert(ids.end(), tokenizer->closing.begin(), tokenizer->closing.end());
            QCOMPARE(qt(Json(ids).dump()), qt(each["ids"][index].dump()));
            // tokenizers spells these as it normalises them. No generator has such a tokenizer.
            if (!each["files"].contains("added_tokens.json")) {
                QCOMPARE(qt(tokenizer->decode(ids)), qt(each["decoded"][index].get<std::string>()));
            }
        }
    }

    void decodesAsTokenizers_data() { addCasesIn(readJsonFile(fixture("side_files/decoders.json"))); }

    void decodesAsTokenizers() {
        const Json each = currentCase();
        const auto tokenizer = tokenizerOfCase(each);
        for (std::size_t index = 0; index < each["ids"].size(); ++index) {
            QCOMPARE(qt(tokenizer->decode(each["ids"][index].get<std::vector<TokenId>>())),
                     qt(each["decoded"][index].get<std::string>()));
        }
    }

    void patternsAreOnigurumas_data() { addCasesIn(readJsonFile(fixture("side_files/patterns.json"))); }

    void patternsAreOnigurumas() {
        Json each = currentCase();
        each["model"] = {{"type", "WordLevel"}, {"vocab", {{"?", 0}}}, {"unk_token", "?"}};
        const auto tokenizer = tokenizerOfCase({{"files", {{"tokenizer.json", each}}}});
        CachingTokenizer caching(*tokenizer);
        Json offsets = Json::array();
        for (const Token& token : caching.tokenize(each["text"].get<std::string>())) {
            offsets.push_back({token.span.begin, token.span.end});
        }
        QVERIFY2(offsets == each["offsets"], (offsets.dump() + " for " + each.dump()).c_str());
    }

    void whatIsNotBuiltStopsEncodingButStillNamesIds() {
        const auto withConfig = [](const char* name, const char* source, const Json& config) {
            return tokenizerOfCase(
                {{"copies", {{name, source}}}, {"files", {{"tokenizer_config.json", config}}}});
        };
        const auto japanese =
            withConfig("vocab.txt", "side_files/vocab.txt", {{"tokenizer_class", "BertJapaneseTokenizer"}});
        VERIFY_FAILS(CachingTokenizer(*japanese), "its class is \"BertJapaneseTokenizer\"");
        QVERIFY(japanese->vocabulary.find("[CLS]") != kNoToken);
        const auto changed = withConfig("tokenizer.json", "tokenizers/bytes.json",
                                        {{"tokenizer_class", "CLIPTokenizer"}, {"reverse_words", true}});
        VERIFY_FAILS(CachingTokenizer(*changed), "tokenizer_config.json sets reverse_words to true");
    }
};

LOUPE_TEST(SideFilesTest);
#include "side_files_test.moc"
