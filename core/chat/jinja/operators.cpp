#include "core/chat/jinja/operators.h"

#include "core/base/text.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe::jinja {
namespace {

bool holds(const Value& whole, const Value& part, Budget& budget) {
    if (whole.string() != nullptr) {
        budget.spendOnText(whole.text().size());
        return findIn(whole.text(), part.text()) != std::string::npos;
    }
    return std::ranges::any_of(itemsOf(whole, budget),
                               [&](const Value& item) { return areEqual(item, part, budget); });
}

Value wholeArithmetic(std::string_view symbol, std::int64_t left, std::int64_t right) {
    std::int64_t result = 0;
    bool overflows = false;
    if (symbol == "+") {
        overflows = __builtin_add_overflow(left, right, &result);
    } else if (symbol == "-") {
        overflows = __builtin_sub_overflow(left, right, &result);
    } else if (symbol == "*") {
        overflows = __builtin_mul_overflow(left, right, &result);
    } else if (left == INT64_MIN) {
        overflows = true;
    } else { // Python rounds down, and not towards zero
        const bool isInexactBelowZero = left % right != 0 && (left < 0) != (right < 0);
        result = symbol == "%" ? (left % right) + (isInexactBelowZero ? right : 0)
                               : (left / right) - (isInexactBelowZero ? 1 : 0);
    }
    if (overflows) {
        throw Error("a whole number passes the limit of 64 bits");
    }
    return result;
}

Value arithmetic(std::string_view symbol, const Value& left, const Value& right) {
    const double first = left.number();
    const double second = right.number();
    if (second == 0 && isOneOf(symbol, "/ // %")) {
        throw Error("a number is divided by zero");
    }
    if (left.isWhole() && right.isWhole() && symbol != "/") {
        return wholeArithmetic(symbol, left.whole(), right.whole());
    }
    if (symbol == "+" || symbol == "-") {
        return symbol == "+" ? first + second : first - second;
    }
    if (symbol == "*" || symbol == "/") {
        return symbol == "*" ? first * second : first / second;
    }
    return symbol == "//" ? std::floor(first / second) : first - (std::floor(first / second) * second);
}

Value concatenated(const Value& left, const Value& right, Budget& budget) {
    if (left.string() != nullptr) {
        budget.spendOnText(left.text().size() + right.text().size());
        return left.text() + right.text();
    }
    if (right.list() == nullptr) {
        throw right.unfitFor("a list");
    }
    List both{itemsOf(left, budget), left.list()->isTuple};
    std::ranges::move(itemsOf(right, budget), std::back_inserter(both.items));
    return both;
}

Value repeated(const Value& sequence, std::int64_t count, Budget& budget) {
    budget.spend(std::max<std::int64_t>(count, 0));
    std::string text;
    List list;
    for (std::int64_t each = 0; each < count; ++each) {
        if (sequence.string() != nullptr) {
            budget.spendOnAppending(text, sequence.text());
            text += sequence.text();
        } else {
            std::ranges::move(itemsOf(sequence, budget), std::back_inserter(list.items));
        }
    }
    return sequence.string() != nullptr ? Value(std::move(text)) : Value(std::move(list));
}

std::optional<bool> compared(std::string_view symbol, const Value& left, const Value& right, Budget& budget) {
    if (symbol == "==" || symbol == "!=") {
        return areEqual(left, right, budget) == (symbol == "==");
    }
    if (symbol == "in" || symbol == "not in") {
        return holds(right, left, budget) == (symbol == "in");
    }
    if (symbol == "<" || symbol == ">=") {
        return isLess(left, right, budget) == (symbol == "<");
    }
    if (symbol == ">" || symbol == "<=") {
        return isLess(right, left, budget) == (symbol == ">");
    }
    return std::nullopt;
}

Value methodOfMapping(const Value& mapping, const std::string& name) {
    if (name == "get") {
        return Function([mapping](const Arguments& arguments) -> Value {
            const std::vector<Value> given = arguments.bind("key default");
            const Value* found = findKey(*mapping.dict(), given[0], arguments.budget);
            return found != nullptr ? *found : arguments.positional.size() > 1 ? given[1] : Value(nullptr);
        });
    }
    if (name != "items" && name != "keys" && name != "values") {
        return Undefined{name};
    }
    return Function([mapping, name](const Arguments& arguments) -> Value {
        arguments.bind("");
        List parts{itemsOf(pairsOf(mapping, arguments.budget), arguments.budget)};
        for (Value& pair : std::span(parts.items).first(name == "items" ? 0 : parts.items.size())) {
            pair = Value(pair.list()->items[name == "keys" ? 0 : 1]);
        }
        return parts;
    });
}

Value methodOf(const Value& value, const Value& name) {
    if (name.string() == nullptr) {
        return {};
    }
    if (value.string() != nullptr) {
        return methodOfText(value, name.text());
    }
    return value.isMapping() ? methodOfMapping(value, name.text()) : Undefined{name.text()};
}

std::optional<Value> storedItem(const Value& value, const Value& key, Budget& budget) {
    if (value.isUndefined()) {
        throw value.unfitFor("something that has " +
                             (key.string() != nullptr ? inQuotes(key.text()) : "items"));
    }
    if (value.dict() != nullptr) {
        const Value* found = findKey(*value.dict(), key, budget);
        return found != nullptr ? std::optional(*found) : std::nullopt;
    }
    if (!key.isWhole() || (value.list() == nullptr && value.string() == nullptr)) {
        return std::nullopt;
    }
    const std::vector<Value> characters =
        value.list() == nullptr ? itemsOf(value, budget) : std::vector<Value>();
    const std::vector<Value>& items = value.list() == nullptr ? characters : value.list()->items;
    const std::int64_t place = key.whole() + (key.whole() < 0 ? std::ssize(items) : 0);
    return place >= 0 && place < std::ssize(items) ? std::optional(items[place]) : std::nullopt;
}

} // namespace

Value applyOperator(std::string_view symbol, const Value& left, const Value& right, Budget& budget) {
    if (const std::optional<bool> result = compared(symbol, left, right, budget)) {
        return *result;
    }
    if (symbol == "~") {
        return concatenated(printed(left, budget), printed(right, budget), budget);
    }
    const auto isSequence = [](const Value& value) {
        return value.string() != nullptr || value.list() != nullptr;
    };
    if (symbol == "+" && isSequence(left)) {
        return concatenated(left, right, budget);
    }
    if (symbol == "*" && (isSequence(left) || isSequence(right))) {
        return isSequence(left) ? repeated(left, right.whole(), budget)
                                : repeated(right, left.whole(), budget);
    }
    if (symbol == "%" && left.string() != nullptr) {
        throw Error("formatting text with % is not supported");
    }
    return arithmetic(symbol, left, right);
}

Value attributeOf(const Value& value, const Value& name, Budget& budget) {
    const Value method = methodOf(value, name);
    return method.isUndefined() ? storedItem(value, name, budget).value_or(method) : method;
}

Value itemOf(const Value& value, const Value& key, Budget& budget) {
    const std::optional<Value> item = storedItem(value, key, budget);
    return item ? *item : methodOf(value, key);
}

Value sliceOf(const Value& value, const Value& start, const Value& stop, const Value& step, Budget& budget) {
    if (value.list() == nullptr && value.string() == nullptr) {
        throw value.unfitFor("a list");
    }
    const std::int64_t stride =
        step.isNone() ? 1 : std::clamp<std::int64_t>(step.whole(), -INT32_MAX, INT32_MAX);
    if (stride == 0) {
        throw Error("a slice has a step of zero");
    }
    budget.spend(value.list() != nullptr ? value.list()->items.size() : value.text().size() / 2);
    const auto characters =
        value.list() == nullptr ? charactersOf(value.text()) : std::vector<std::string_view>();
    const std::int64_t size =
        value.list() != nullptr ? std::ssize(value.list()->items) : std::ssize(characters);
    const std::int64_t lowest = stride > 0 ? 0 : -1;
    const auto placeOf = [&](const Value& bound, bool isUsuallyLowest) {
        if (bound.isNone()) {
            return isUsuallyLowest ? lowest : lowest + size;
        }
        return std::clamp(bound.whole() + (bound.whole() < 0 ? size : 0), lowest, lowest + size);
    };
    const std::int64_t end = placeOf(stop, stride < 0);
    std::string text;
    List list;
    for (std::int64_t place = placeOf(start, stride > 0); stride > 0 ? place < end : place > end;
         place += stride) {
        if (value.list() != nullptr) {
            list.items.push_back(value.list()->items[place]);
        } else {
            text += characters[place];
        }
    }
    return value.list() != nullptr ? Value(std::move(list)) : Value(std::move(text));
}

Value pairsOf(const Value& mapping, Budget& budget) {
    if (!mapping.isMapping()) {
        throw mapping.unfitFor("a dict");
    }
    budget.spend(4 * mapping.dict()->items.size());
    List pairs;
    for (const auto& [key, value] : mapping.dict()->items) {
        pairs.items.emplace_back(List{{key, value}, /*isTuple=*/true});
    }
    return pairs;
}

} // namespace loupe::jinja
