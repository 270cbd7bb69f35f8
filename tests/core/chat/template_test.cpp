#include "core/base/json.h"
#include "core/chat/answer_spans.h"
#include "core/chat/examples.h"
#include "tests/support/testing.h"

#include <QObject>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

ChatTemplate templateFrom(const std::string& source) {
    return {{{"default", source}}, {{"eos_token", "</s>"}}, "chat_template.jinja"};
}

std::string renderedFrom(const std::string& source, const Conversation& conversation = {}) {
    return templateFrom(source).render(conversation, ChatTemplate::Ending::AsItIs).text;
}

std::vector<Example> examplesIn(std::string_view text) {
    std::vector<Example> examples;
    std::set<std::string> leftOut;
    forEachExample(text, leftOut, [&](Example example) { examples.push_back(std::move(example)); });
    return examples;
}

QStringList answersUnder(const std::string& source, const Conversation& conversation,
                         std::size_t promptMessages = 0) {
    const RenderedChat rendered = renderWithAnswers(templateFrom(source), conversation, promptMessages);
    QStringList answers;
    for (const auto& [begin, end] : rendered.answers) {
        answers << qt(rendered.text.substr(begin, end - begin));
    }
    return answers;
}

} // namespace

class TemplateTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTransformers() {
        const Conversation chat = examplesIn(contentOf(fixture("templates/chat.jsonl"))).front().conversation;
        const Json expected = readJsonFile(fixture("templates/expected.json"));
        for (const auto& [name, text] : expected.items()) {
            QCOMPARE(qt(renderedFrom(contentOf(fixture("templates") / (name + ".jinja")), chat)),
                     qt(text.get<std::string>()));
        }
    }

    void aFailureGivesItsLine() {
        VERIFY_FAILS(renderedFrom("a\n\n{{ raise_exception('Roles must alternate') }}"),
                     "line 3: it raises \"Roles must alternate\"");
        VERIFY_FAILS(renderedFrom("{# a\nb #}{{ messages[0].role }}"), "line 2: an undefined value is used");
        VERIFY_FAILS(renderedFrom("\n{{ 'a' + none }}"), "line 2: none is used as text");
        VERIFY_FAILS(renderedFrom("\n{% if true %}a"), "line 2: its block has no endif");
        VERIFY_FAILS(renderedFrom("{{ 'a }}"), "line 1: a string is never closed");
    }

    void whatIsNotBuiltIsRefusedByName() {
        VERIFY_FAILS(renderedFrom("{% include 'other' %}"), "the tag \"include\" is not supported");
        VERIFY_FAILS(renderedFrom("{{ 'a' | wordwrap }}"), "the filter \"wordwrap\" is not supported");
        VERIFY_FAILS(renderedFrom("{{ 'a' is lower }}"), "the test \"lower\" is not supported");
        VERIFY_FAILS(renderedFrom("{{ '{}'.format(1) }}"), "the method \"format\" is not supported");
        VERIFY_FAILS(renderedFrom("{{ [] | tojson(default=1) }}"),
                     "the argument \"default\" is not supported");
        VERIFY_FAILS(renderedFrom("{% for a in [] recursive %}{% endfor %}"),
                     "\"recursive\" is not supported");
    }

    void stepsDepthAndOutputAreBounded() {
        VERIFY_FAILS(
            renderedFrom("\n{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"),
            "line 2: it has not ended after the limit");
        VERIFY_FAILS(renderedFrom("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "calls nest deeper");
        const std::string loop = "{% set n = namespace(v='a') %}{% for i in range(999) %}{% set n.v = ";
        VERIFY_FAILS(renderedFrom(loop + "n.v + n.v %}{% endfor %}"), "a text past the limit of 64");
        VERIFY_FAILS(renderedFrom(loop + "[n.v] %}{% endfor %}"), "nests deeper");
        VERIFY_FAILS(renderedFrom("{{ " + std::string(5000, '(') + "}}"), "nests deeper");
        VERIFY_FAILS(renderedFrom("{{ 'abc' * 999999999999 }}"), "limit");
    }

    /// Whatever the words are, the spans are exactly the assistant's.
    void answersAreFoundInAnyConversation() {
        const std::string source = "{% for m in messages %}<{{ m.role }}>{{ m.content }}</s>{% endfor %}"
                                   "{% if add_generation_prompt %}<assistant>{% endif %}";
        constexpr std::array kParts{"a", "</s>", "<assistant>", "é", " ", "<"};
        std::mt19937 random(3);
        for (int trial = 0; trial < 200; ++trial) {
            Conversation chat;
            QStringList said;
            for (std::size_t turn = 0, turns = 2 + (random() % 5); turn < turns; ++turn) {
                std::string content;
                for (std::size_t part = random() % 4; part > 0; --part) {
                    content += kParts.at(random() % kParts.size());
                }
                chat.add(turn % 2 == 0 ? "user" : "assistant", content);
                said += turn % 2 == 0 ? QStringList() : QStringList(qt(content));
            }
            QCOMPARE(answersUnder(source, chat), said);
            QCOMPARE(answersUnder(source, chat, 2), said.mid(1));
        }
    }

    void answersAreFoundWhereEarlierTurnsAreRewritten() {
        Conversation chat;
        for (const auto& [role, content] :
             {std::pair{"user", "q"}, {"assistant", "[why]a"}, {"user", "r"}, {"assistant", "b"}}) {
            chat.add(role, content);
        }
        const std::string dropsReasons =
            "{% for m in messages %}<{{ m.role }}>{% if loop.last and m.role == 'assistant' %}[]{% endif %}"
            "{{ m.content.split(']')[-1] }}</s>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif "
            "%}";
        QCOMPARE(answersUnder(dropsReasons, chat), QStringList({"a", "[]b"}));
        const std::string marks =
            "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}{% else %}"
            "{% generation %}{{ m.content }}!{% endgeneration %}{% endif %}{% endfor %}";
        QCOMPARE(answersUnder(marks, chat), QStringList({"[why]a!", "b!"}));
        QCOMPARE(answersUnder(marks, chat, 3), QStringList({"b!"}));
    }

    void recordsOfEveryUsualFormAreTheSameChat() {
        const OrderedJson expected = OrderedJson::parse(
            R"([{"role": "user", "content": "Add\n\n1 2"}, {"role": "assistant", "content": "3"}])");
        for (
            const char* text :
            {R"({"messages": [{"role": "User", "content": "Add\n\n1 2"}, {"role": "assistant", "content": "3"}]})",
             R"({"conversations": [{"from": "human", "value": "Add\n\n1 2"}, {"from": "gpt", "value": "3"}]})",
             R"({"prompt": [{"role": "user", "content": "Add\n\n1 2"}], "completion": [{"role": "assistant", "content": "3"}]})",
             R"({"prompt": "Add\n\n1 2", "completion": "3"})",
             "[\n{\"Instruction\": \"Add\", \"input\": \"1 2\", \"output\": 3}\n]",
             "\n{\"instruction\": \"Add\", \"context\": \"1 2\", \"response\": \"3\"}\r\n\r\n"}) {
            const std::vector<Example> examples = examplesIn(text);
            QCOMPARE(examples.size(), 1U);
            QCOMPARE(qt(examples.front().asChat().messages.dump()), qt(expected.dump()));
        }
        VERIFY_FAILS(examplesIn("{\"prompt\": \"a\"}\n{\"messages\": [{\"content\": \"a\"}]}"),
                     "in line 2, a message has no role");
        VERIFY_FAILS(examplesIn("{\"prompt\": \"a\"}\n{\"prompt\": "), "line 2 is not valid JSON");
    }
};

LOUPE_TEST(TemplateTest);
#include "template_test.moc"
