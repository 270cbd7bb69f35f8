#include "core/chat/answer_spans.h"
#include "core/chat/examples.h"

namespace {

constexpr const char* kRecord =
    R"({"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": " Où? "},)"
    R"({"role": "assistant", "content": "<think>a</think>b", "tool_calls": [{"function": {"name": "f",)"
    R"("arguments": {"x": [1, 0.5, null]}}}]}, {"role": "tool", "content": "9"},)"
    R"({"role": "assistant", "content": "Nine."}], "tools": [{"function": {"name": "f"}}]})";
constexpr const char* kTemplate =
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ m | tojson }}{% endfor %}";

void renderEach(const std::string& source, std::string_view records) {
    try {
        const loupe::ChatTemplate chat({{"default", source}}, {{"eos_token", "</s>"}}, "input");
        std::set<std::string> leftOut;
        loupe::forEachExample(records, leftOut, [&](const loupe::Example& example) {
            loupe::renderWithAnswers(chat, example.asChat(), example.promptMessages);
        });
    } catch (const loupe::Error& error) {
        if (error.cause() == "there is not enough memory") {
            std::abort();
        }
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    const std::string input(bytes, size);
    renderEach(input, kRecord);
    renderEach(kTemplate, input);
    return 0;
}
