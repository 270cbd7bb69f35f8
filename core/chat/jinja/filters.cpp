#include "core/base/text.h"
#include "core/chat/jinja/builtins.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace loupe::jinja {
namespace {

using Filter = std::function<Value(const Value&, const Arguments&)>;

/// By a path such as "function.name". An undefined path stands for the item itself.
Value attributeAtPath(Value item, const Value& path, Budget& budget) {
    if (path.string() == nullptr) {
        return path.isWhole() ? itemOf(item, path, budget) : item;
    }
    for (const std::string_view part : split(path.text(), ".")) {
        const std::optional<std::int64_t> index = parseInteger(part);
        item = itemOf(item, index ? Value(*index) : Value(std::string(part)), budget);
    }
    return item;
}

/// Text is compared without its letter case, unless that is asked for.
Value comparedBy(const Value& item, const Value& path, const Value& isCaseSensitive, Budget& budget) {
    const Value key = attributeAtPath(item, path, budget);
    return key.string() != nullptr && !isCaseSensitive.isTrue() ? inCasing(key.text(), Casing::Lower, budget)
                                                                : key;
}

Value sortedBy(const Value& value, const Value& isReversed, const Value& isCaseSensitive, const Value& path,
               Budget& budget) {
    std::vector<std::pair<Value, Value>> keyed;
    for (const Value& item : itemsOf(value, budget)) {
        keyed.emplace_back(comparedBy(item, path, isCaseSensitive, budget), item);
    }
    std::ranges::stable_sort(keyed, [&](const auto& one, const auto& other) {
        return isReversed.isTrue() ? isLess(other.first, one.first, budget)
                                   : isLess(one.first, other.first, budget);
    });
    List sorted;
    std::ranges::transform(keyed, std::back_inserter(sorted.items), &std::pair<Value, Value>::second);
    return sorted;
}

Value uniqueItems(const Value& value, const Arguments& arguments) {
    const std::vector<Value> given = arguments.bind("case_sensitive attribute");
    Dict seen;
    List kept;
    for (const Value& item : itemsOf(value, arguments.budget)) {
        const Value key = comparedBy(item, given[1], given[0], arguments.budget);
        if (findKey(seen, key, arguments.budget) == nullptr) {
            seen.items.emplace_back(key, true);
            kept.items.push_back(item);
        }
    }
    return kept;
}

Arguments argumentsFrom(const Arguments& arguments, std::size_t first) {
    return {arguments.budget,
            {arguments.positional.begin() + first, arguments.positional.end()},
            arguments.named};
}

Filter selecting(bool keepsPassing, bool byAttribute) {
    return [=](const Value& value, const Arguments& arguments) -> Value {
        const std::size_t testAt = byAttribute ? 1 : 0;
        if (arguments.positional.size() < testAt) {
            throw Error("the name of the attribute is missing");
        }
        List kept;
        for (const Value& item : value.isTrue() ? itemsOf(value, arguments.budget) : std::vector<Value>()) {
            const Value tested =
                byAttribute ? attributeAtPath(item, arguments.positional[0], arguments.budget) : item;
            const bool passes = arguments.positional.size() > testAt
                                    ? applyTest(arguments.positional[testAt].text(), tested,
                                                argumentsFrom(arguments, testAt + 1))
                                    : tested.isTrue();
            if (passes == keepsPassing) {
                kept.items.push_back(item);
            }
        }
        return kept;
    };
}

Value mappedItems(const Value& value, const Arguments& arguments) {
    List mapped;
    for (const Value& item : value.isTrue() ? itemsOf(value, arguments.budget) : std::vector<Value>()) {
        if (!arguments.positional.empty()) {
            if (arguments.positional[0].text() == "map") {
                throw Error("a map inside a map is not supported");
            }
            mapped.items.push_back(
                applyFilter(arguments.positional[0].text(), item, argumentsFrom(arguments, 1)));
            continue;
        }
        const std::vector<Value> given = arguments.bind("attribute default");
        const Value found = attributeAtPath(item, given[0], arguments.budget);
        mapped.items.push_back(found.isUndefined() ? given[1] : found);
    }
    return mapped;
}

std::string indentOf(const Value& width, Budget& budget) {
    return width.string() != nullptr ? width.text() : applyOperator("*", " ", width, budget).text();
}

Value asJson(const Value& value, const Arguments& arguments) {
    const std::vector<Value> given = arguments.bind("ensure_ascii indent separators sort_keys");
    JsonStyle style{.isAscii = given[0].isTrue(), .sortsKeys = given[3].isTrue()};
    if (!given[1].isUndefined() && !given[1].isNone()) {
        style.indent = indentOf(given[1], arguments.budget);
        style.afterItem = ",";
    }
    if (given[2].isTrue()) {
        style.afterItem = itemOf(given[2], std::int64_t{0}, arguments.budget).text();
        style.afterKey = itemOf(given[2], std::int64_t{1}, arguments.budget).text();
    }
    return printedAsJson(value, style, arguments.budget);
}

Value indented(const Value& value, const Arguments& arguments) {
    const std::vector<Value> given = arguments.bind("width first blank");
    const std::string indent =
        indentOf(given[0].isUndefined() ? std::int64_t{4} : given[0], arguments.budget);
    arguments.budget.spend(value.text().size());
    std::vector<Value> lines;
    for (const std::string_view line : split(value.text(), "\n")) {
        const bool isIndented = lines.empty() ? given[1].isTrue() : !line.empty() || given[2].isTrue();
        arguments.budget.spendOnText(indent.size());
        lines.emplace_back((isIndented ? indent : "") + std::string(line));
    }
    return joined(lines, "\n", arguments.budget);
}

Value asNumber(const Value& value, const Arguments& arguments, bool isWhole) {
    constexpr double kLargestWhole = 9e18;
    const Value usual = arguments.bind("default").front();
    if (isWhole && value.isWhole()) {
        return value.whole();
    }
    const std::optional<double> number = value.isNumber() ? value.number()
                                         : value.string() != nullptr
                                             ? parseReal(stripped(value.text(), Ends::Both))
                                             : std::nullopt;
    if (!number || (isWhole && !(std::abs(*number) < kLargestWhole))) {
        return !usual.isUndefined() ? usual : isWhole ? Value(std::int64_t{0}) : Value(0.0);
    }
    return isWhole ? Value(static_cast<std::int64_t>(*number)) : Value(*number);
}

Value lengthOfValue(const Value& value, Budget& budget) {
    if (value.string() != nullptr) {
        budget.spendOnText(value.text().size());
        return lengthOf(value.text());
    }
    return value.list() != nullptr ? std::ssize(value.list()->items) : std::ssize(itemsOf(value, budget));
}

Value orDefault(const Value& value, const Arguments& arguments) {
    const std::vector<Value> given = arguments.bind("default_value boolean");
    if (!value.isUndefined() && (!given[1].isTrue() || value.isTrue())) {
        return value;
    }
    return arguments.positional.empty() && given[0].isUndefined() ? "" : given[0];
}

Filter withoutArguments(const std::function<Value(const Value&, Budget&)>& apply) {
    return [apply](const Value& value, const Arguments& arguments) {
        arguments.bind("");
        return apply(value, arguments.budget);
    };
}

Filter casingFilter(Casing casing) {
    return withoutArguments([casing](const Value& value, Budget& budget) {
        return inCasing(printed(value, budget), casing, budget);
    });
}

Filter itemAt(std::int64_t place) {
    return withoutArguments([place](const Value& value, Budget& budget) {
        return itemOf(List{itemsOf(value, budget)}, place, budget);
    });
}

Filter extreme(bool isGreatest) {
    return withoutArguments([isGreatest](const Value& value, Budget& budget) {
        return itemOf(sortedBy(value, isGreatest, false, {}, budget), std::int64_t{0}, budget);
    });
}

std::map<std::string, Filter> textFilters() {
    return {
        {"string", withoutArguments(printed)},
        {"safe", withoutArguments(printed)},
        {"lower", casingFilter(Casing::Lower)},
        {"upper", casingFilter(Casing::Upper)},
        {"capitalize", casingFilter(Casing::FirstUpper)},
        {"title", casingFilter(Casing::EachWordUpper)},
        {"tojson", asJson},
        {"indent", indented},
        {"default", orDefault},
        {"d", orDefault},
        {"int", [](const Value& value, const Arguments& given) { return asNumber(value, given, true); }},
        {"float", [](const Value& value, const Arguments& given) { return asNumber(value, given, false); }},
        {"trim",
         [](const Value& value, const Arguments& arguments) {
             return std::string(
                 stripped(printed(value, arguments.budget), Ends::Both, arguments.bind("chars").front()));
         }},
        {"replace", [](const Value& value, const Arguments& arguments) {
             const std::vector<Value> given = arguments.bind("old new count");
             Budget& budget = arguments.budget;
             return replaced(printed(value, budget), printed(given[0], budget), printed(given[1], budget),
                             given[2].isWhole() ? given[2].whole() : -1, budget);
         }}};
}

std::map<std::string, Filter> listFilters() {
    return {
        {"length", withoutArguments(lengthOfValue)},
        {"count", withoutArguments(lengthOfValue)},
        {"first", itemAt(0)},
        {"last", itemAt(-1)},
        {"min", extreme(false)},
        {"max", extreme(true)},
        {"select", selecting(true, false)},
        {"reject", selecting(false, false)},
        {"selectattr", selecting(true, true)},
        {"rejectattr", selecting(false, true)},
        {"map", mappedItems},
        {"unique", uniqueItems},
        {"list",
         withoutArguments([](const Value& value, Budget& budget) { return List{itemsOf(value, budget)}; })},
        {"items", withoutArguments([](const Value& value, Budget& budget) {
             return value.isUndefined() ? List() : pairsOf(value, budget);
         })},
        {"reverse", withoutArguments([](const Value& value, Budget& budget) {
             return sliceOf(value, nullptr, nullptr, std::int64_t{-1}, budget);
         })},
        {"join",
         [](const Value& value, const Arguments& arguments) {
             const std::vector<Value> given = arguments.bind("d attribute");
             std::vector<Value> items = itemsOf(value, arguments.budget);
             for (Value& item : items) {
                 item = attributeAtPath(item, given[1], arguments.budget);
             }
             return joined(items, printed(given[0], arguments.budget), arguments.budget);
         }},
        {"sort",
         [](const Value& value, const Arguments& arguments) {
             const std::vector<Value> given = arguments.bind("reverse case_sensitive attribute");
             return sortedBy(value, given[0], given[1], given[2], arguments.budget);
         }},
        {"dictsort", [](const Value& value, const Arguments& arguments) {
             const std::vector<Value> given = arguments.bind("case_sensitive by reverse");
             const std::int64_t part = areEqual(given[1], "value", arguments.budget) ? 1 : 0;
             return sortedBy(pairsOf(value, arguments.budget), given[2], given[0], part, arguments.budget);
         }}};
}

} // namespace

Value applyFilter(const std::string& name, const Value& value, const Arguments& arguments) {
    static const std::map<std::string, Filter> kFilters = [] {
        std::map<std::string, Filter> all = textFilters();
        all.merge(listFilters());
        return all;
    }();
    const auto filter = kFilters.find(name);
    if (filter == kFilters.end()) {
        throw Error(fmt::format("the filter {} is not supported", inQuotes(name)));
    }
    arguments.budget.spend(1 + arguments.positional.size());
    return filter->second(value, arguments);
}

} // namespace loupe::jinja
