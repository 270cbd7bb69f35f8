#include "core/chat/jinja/builtins.h"

#include "core/base/text.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"

#include <fmt/format.h>

#include <ctime>
#include <map>

namespace loupe::jinja {
namespace {

/// Jinja's sandbox has the same limit.
constexpr std::int64_t kLongestRange = 100'000;

/// Jinja's undefined value has a length and can be looped over.
bool isSequenceLike(const Value& value) {
    return value.string() != nullptr || value.list() != nullptr || value.isMapping() || value.isUndefined();
}

Value rangeOf(const Arguments& arguments) {
    const std::vector<Value> given = arguments.bind("start stop step");
    const bool hasStart = !given[1].isUndefined();
    const Value step = given[2].isUndefined() ? std::int64_t{1} : given[2];
    const std::int64_t stop = given[hasStart ? 1 : 0].whole();
    List numbers;
    for (Value next = hasStart ? given[0] : std::int64_t{0};
         step.whole() < 0 ? next.whole() > stop : next.whole() < stop;
         next = applyOperator("+", next, step, arguments.budget)) {
        if (std::ssize(numbers.items) == kLongestRange) {
            throw Error(
                fmt::format("a range has more than the limit of {} numbers", formatCount(kLongestRange)));
        }
        arguments.budget.spend();
        numbers.items.push_back(next);
    }
    return numbers;
}

Value dictOf(const Arguments& arguments, Dict::Kind kind) {
    Dict dict{.kind = kind};
    for (const Value& source : arguments.positional) {
        for (const Value& pair :
             itemsOf(source.isMapping() ? pairsOf(source, arguments.budget) : source, arguments.budget)) {
            setKey(dict, itemOf(pair, std::int64_t{0}, arguments.budget),
                   itemOf(pair, std::int64_t{1}, arguments.budget), arguments.budget);
        }
    }
    for (const auto& [name, value] : arguments.named) {
        setKey(dict, name, value, arguments.budget);
    }
    return dict;
}

Value formattedNow(const Arguments& arguments) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    // In English whatever the user's locale, as in Python.
    static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    std::array<char, 256> text{};
    const std::string format = arguments.bind("format").front().text();
    arguments.budget.spendOnText(format.size());
    return std::string(text.data(), strftime_l(text.data(), text.size(), format.c_str(), &local, kPlain));
}

} // namespace

bool applyTest(const std::string& name, const Value& value, const Arguments& arguments) {
    static const std::map<std::string, bool (*)(const Value&)> kTests{
        {"defined", [](const Value& each) { return !each.isUndefined(); }},
        {"undefined", [](const Value& each) { return each.isUndefined(); }},
        {"none", [](const Value& each) { return each.isNone(); }},
        {"true", [](const Value& each) { return each.isBool() && each.isTrue(); }},
        {"false", [](const Value& each) { return each.isBool() && !each.isTrue(); }},
        {"boolean", [](const Value& each) { return each.isBool(); }},
        {"integer", [](const Value& each) { return each.isWhole() && !each.isBool(); }},
        {"float", [](const Value& each) { return each.isFloat(); }},
        {"number", [](const Value& each) { return each.isNumber(); }},
        {"string", [](const Value& each) { return each.string() != nullptr; }},
        {"mapping", [](const Value& each) { return each.isMapping(); }},
        {"callable", [](const Value& each) { return each.function() != nullptr || each.isUndefined(); }},
        {"iterable", isSequenceLike},
        {"sequence", isSequenceLike},
        {"even", [](const Value& each) { return each.whole() % 2 == 0; }},
        {"odd", [](const Value& each) { return each.whole() % 2 != 0; }}};
    static const std::map<std::string, std::string_view> kComparisons{
        {"equalto", "=="}, {"eq", "=="}, {"==", "=="}, {"ne", "!="},         {"!=", "!="},
        {"lt", "<"},       {"<", "<"},   {"gt", ">"},  {"greaterthan", ">"}, {"lessthan", "<"},
        {">", ">"},        {"le", "<="}, {"ge", ">="}, {"in", "in"}};
    Budget& budget = arguments.budget;
    budget.spend();
    if (const auto test = kTests.find(name); test != kTests.end()) {
        arguments.bind("");
        return test->second(value);
    }
    const Value other = arguments.bind("other").front();
    if (const auto symbol = kComparisons.find(name); symbol != kComparisons.end()) {
        return applyOperator(symbol->second, value, other, budget).isTrue();
    }
    if (name == "divisibleby") {
        return !applyOperator("%", value, other, budget).isTrue();
    }
    if (name == "sameas") {
        return value.isBool() == other.isBool() && value.list() == other.list() &&
               value.dict() == other.dict() && areEqual(value, other, budget);
    }
    throw Error(fmt::format("the test {} is not supported", inQuotes(name)));
}

Value globalNamed(const std::string& name) {
    static const std::map<std::string, Value> kGlobals{
        {"range", Function(rangeOf)},
        {"strftime_now", Function(formattedNow)},
        {"dict", Function([](const Arguments& arguments) { return dictOf(arguments, Dict::Kind::Mapping); })},
        {"namespace",
         Function([](const Arguments& arguments) { return dictOf(arguments, Dict::Kind::Namespace); })},
        {"raise_exception", Function([](const Arguments& arguments) -> Value {
             constexpr std::size_t kLongestMessage = 400;
             const std::string message = printed(arguments.bind("message").front(), arguments.budget);
             throw Error(fmt::format("it raises \"{}\"", printable(message.substr(0, kLongestMessage))),
                         "Give the conversation in the form that the template asks for.");
         })}};
    const auto found = kGlobals.find(name);
    return found == kGlobals.end() ? Undefined{name} : found->second;
}

} // namespace loupe::jinja
