#include "core/chat/jinja/value.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe::jinja {
namespace {

/// A namespace inside another value could come to hold that value, and neither would ever be freed. A
/// method hides the depth of its owner.
int depthAround(const Value& inner) {
    if (inner.dict() != nullptr && inner.dict()->kind == Dict::Kind::Namespace) {
        throw Error("a namespace inside another value is not supported");
    }
    if (inner.function() != nullptr) {
        throw Error("a function inside another value is not supported");
    }
    if (inner.depth() >= kDeepestNesting) {
        throw Error(fmt::format("a value nests deeper than the limit of {} levels", kDeepestNesting));
    }
    return inner.depth() + 1;
}

} // namespace

void Budget::spend(std::size_t steps) {
    if (std::cmp_greater(steps, kMostSteps - m_spent)) {
        throw Error(fmt::format("it has not ended after the limit of {} steps", formatCount(kMostSteps)));
    }
    m_spent += static_cast<std::int64_t>(steps);
}

void Budget::spendOnText(std::size_t bytes) {
    if (bytes > kMostTextBytes) {
        throw Error("it makes a text past the limit of " + formatBytes(kMostTextBytes));
    }
    spend(1 + (bytes / kBytesInStep));
}

Value::Value(List list) {
    for (const Value& item : list.items) {
        list.depth = std::max(list.depth, depthAround(item));
    }
    m_data = std::make_shared<const List>(std::move(list));
}

Value::Value(Dict dict) {
    for (const auto& [key, value] : dict.items) {
        dict.depth = std::max({dict.depth, depthAround(key), depthAround(value)});
    }
    m_data = std::make_shared<Dict>(std::move(dict));
}

Value Value::fromJson(const OrderedJson& json) {
    if (json.is_array()) {
        List list;
        std::ranges::transform(json, std::back_inserter(list.items), fromJson);
        return list;
    }
    if (json.is_object()) {
        Dict dict;
        for (const auto& [key, value] : json.items()) {
            dict.items.emplace_back(key, fromJson(value));
        }
        return dict;
    }
    if (json.is_number_float() || (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX)) {
        return json.get<double>();
    }
    if (json.is_number()) {
        return json.get<std::int64_t>();
    }
    return json.is_string()    ? Value(json.get<std::string>())
           : json.is_boolean() ? Value(json.get<bool>())
                               : Value(nullptr);
}

std::int64_t Value::whole() const {
    if (!isWhole()) {
        throw unfitFor("a whole number");
    }
    return isBool() ? static_cast<std::int64_t>(std::get<bool>(m_data)) : std::get<std::int64_t>(m_data);
}

double Value::number() const {
    if (!isNumber()) {
        throw unfitFor("a number");
    }
    return isFloat() ? std::get<double>(m_data) : static_cast<double>(whole());
}

const std::string& Value::text() const {
    if (string() == nullptr) {
        throw unfitFor("text");
    }
    return *string();
}

bool Value::isTrue() const {
    if (isNumber()) {
        return number() != 0;
    }
    if (string() != nullptr || list() != nullptr) {
        return string() != nullptr ? !string()->empty() : !list()->items.empty();
    }
    return isMapping() ? !dict()->items.empty() : !isUndefined() && !isNone();
}

int Value::depth() const {
    return list() != nullptr ? list()->depth : dict() != nullptr ? dict()->depth : 0;
}

std::string Value::describe() const {
    if (const auto* undefined = std::get_if<Undefined>(&m_data)) {
        return undefined->name.empty() ? "an undefined value" : "the undefined " + inQuotes(undefined->name);
    }
    constexpr std::array kTypes{"",     "none",   "true or false", "a number",  "a number",
                                "text", "a list", "a dict",        "a function"};
    return kTypes.at(m_data.index());
}

Error Value::unfitFor(std::string_view use) const {
    return Error(fmt::format("{} is used as {}", describe(), use));
}

std::vector<Value> Arguments::bind(std::string_view names) const {
    const std::vector<std::string_view> wanted =
        names.empty() ? std::vector<std::string_view>() : split(names, " ");
    if (positional.size() > wanted.size()) {
        throw Error(fmt::format("a call has {}, where at most {} are supported",
                                formatCount(std::ssize(positional), "argument"), wanted.size()));
    }
    std::vector<Value> bound = positional;
    bound.resize(wanted.size());
    for (const auto& [name, value] : named) {
        const auto place = std::ranges::find(wanted, name);
        if (place == wanted.end()) {
            throw Error(fmt::format("the argument {} is not supported here", inQuotes(name)));
        }
        bound[place - wanted.begin()] = value;
    }
    return bound;
}

bool areEqual(const Value& first, const Value& second, Budget& budget) {
    budget.spend();
    if (first.isNumber() && second.isNumber()) {
        return first.isWhole() && second.isWhole() ? first.whole() == second.whole()
                                                   : first.number() == second.number();
    }
    if (first.string() != nullptr && second.string() != nullptr) {
        budget.spend(first.text().size() == second.text().size() ? first.text().size() / 256 : 0);
        return first.text() == second.text();
    }
    if (first.list() != nullptr && second.list() != nullptr) {
        return first.list()->isTuple == second.list()->isTuple &&
               std::ranges::equal(
                   first.list()->items, second.list()->items,
                   [&](const Value& own, const Value& other) { return areEqual(own, other, budget); });
    }
    if (first.isMapping() && second.isMapping()) {
        return first.dict()->items.size() == second.dict()->items.size() &&
               std::ranges::all_of(first.dict()->items, [&](const auto& item) {
                   const Value* other = findKey(*second.dict(), item.first, budget);
                   return other != nullptr && areEqual(item.second, *other, budget);
               });
    }
    return (first.isNone() && second.isNone()) || (first.isUndefined() && second.isUndefined()) ||
           (first.dict() != nullptr && first.dict() == second.dict());
}

bool isLess(const Value& first, const Value& second, Budget& budget) {
    if (first.string() != nullptr) {
        budget.spendOnText(std::min(first.text().size(), second.text().size()));
        return first.text() < second.text();
    }
    budget.spend();
    if (first.list() != nullptr && second.list() != nullptr) {
        const std::vector<Value>& own = first.list()->items;
        const std::vector<Value>& other = second.list()->items;
        const auto [left, right] =
            std::ranges::mismatch(own, other, [&](const Value& one, const Value& another) {
                return areEqual(one, another, budget);
            });
        return right != other.end() && (left == own.end() || isLess(*left, *right, budget));
    }
    return first.isWhole() && second.isWhole() ? first.whole() < second.whole()
                                               : first.number() < second.number();
}

const Value* findKey(const Dict& dict, const Value& key, Budget& budget) {
    const auto found =
        std::ranges::find_if(dict.items, [&](const auto& item) { return areEqual(item.first, key, budget); });
    return found == dict.items.end() ? nullptr : &found->second;
}

void setKey(Dict& dict, Value key, Value value, Budget& budget) {
    dict.depth = std::max(dict.depth, depthAround(value));
    const auto found =
        std::ranges::find_if(dict.items, [&](const auto& item) { return areEqual(item.first, key, budget); });
    if (found == dict.items.end()) {
        dict.items.emplace_back(std::move(key), std::move(value));
    } else {
        found->second = std::move(value);
    }
}

std::vector<std::string_view> charactersOf(std::string_view text) {
    std::vector<std::string_view> characters;
    for (std::size_t begin = 0, end = 1; begin < text.size(); ++end) {
        if (end == text.size() || !continuesCharacter(text[end])) {
            characters.push_back(text.substr(begin, end - begin));
            begin = end;
        }
    }
    return characters;
}

std::vector<Value> itemsOf(const Value& value, Budget& budget) {
    std::vector<Value> items;
    if (value.list() != nullptr) {
        budget.spend(value.list()->items.size());
        items = value.list()->items;
    } else if (value.isMapping()) {
        budget.spend(value.dict()->items.size());
        std::ranges::transform(value.dict()->items, std::back_inserter(items),
                               &std::pair<Value, Value>::first);
    } else if (value.string() != nullptr) {
        budget.spend(4 * value.text().size());
        for (const std::string_view character : charactersOf(value.text())) {
            items.emplace_back(std::string(character));
        }
    } else if (!value.isUndefined()) {
        throw value.unfitFor("a list");
    }
    return items;
}

} // namespace loupe::jinja
