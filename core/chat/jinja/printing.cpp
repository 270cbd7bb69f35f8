#include "core/chat/jinja/printing.h"

#include "core/base/text.h"
#include "core/chat/jinja/strings.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

namespace loupe::jinja {
namespace {

std::string printedNumber(const Value& value) {
    if (!value.isFloat()) {
        return std::to_string(value.whole());
    }
    const std::string shortest = fmt::format("{}", value.number());
    return shortest.find_first_not_of("-0123456789") == std::string::npos ? shortest + ".0" : shortest;
}

/// As Python's repr().
std::string quotedAsPython(const std::string& text) {
    const char quote = contains(text, "'") && !contains(text, "\"") ? '"' : '\'';
    std::string quoted(1, quote);
    for (const std::string_view character : charactersOf(text)) {
        const std::int32_t code = codeOf(character);
        const char category = utf8proc_category_string(code)[0];
        if (code == quote || code == '\\') {
            quoted.append("\\").append(character);
        } else if (code == '\n' || code == '\r' || code == '\t') {
            quoted += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
        } else if (code == ' ' || (category != 'C' && category != 'Z')) {
            quoted += character;
        } else {
            quoted += code < 0x100     ? fmt::format("\\x{:02x}", code)
                      : code < 0x10000 ? fmt::format("\\u{:04x}", code)
                                       : fmt::format("\\U{:08x}", code);
        }
    }
    return quoted + quote;
}

/// Writes into one text, whose size it keeps within the budget.
class ValuePrinter {
public:
    explicit ValuePrinter(Budget& budget) : m_budget(budget) {}

    std::string take() { return std::move(m_text); }

    void addAsPython(const Value& value) {
        if (const List* list = value.list()) {
            add(list->isTuple ? "(" : "[");
            for (const Value& item : list->items) {
                add(&item == list->items.data() ? "" : ", ");
                addAsPython(item);
            }
            add(!list->isTuple ? "]" : list->items.size() == 1 ? ",)" : ")");
        } else if (value.isMapping()) {
            add("{");
            for (const auto& item : value.dict()->items) {
                add(&item == value.dict()->items.data() ? "" : ", ");
                addAsPython(item.first);
                add(": ");
                addAsPython(item.second);
            }
            add("}");
        } else {
            addScalarAsPython(value);
        }
    }

    void addAsJson(const Value& value, const JsonStyle& style, int level) {
        if (value.list() == nullptr && !value.isMapping()) {
            return add(scalarAsJson(value, style));
        }
        std::vector<Value> items = itemsOf(value, m_budget);
        if (value.isMapping() && style.sortsKeys) {
            std::ranges::stable_sort(
                items, [&](const Value& one, const Value& other) { return isLess(one, other, m_budget); });
        }
        add(value.isMapping() ? "{" : "[");
        for (const Value& item : items) {
            add(&item == items.data() ? "" : style.afterItem);
            breakLine(style, level + 1);
            if (value.isMapping()) {
                add(scalarAsJson(item.string() != nullptr ? item : scalarAsJson(item, style), style));
                add(style.afterKey);
            }
            const Value* own = value.isMapping() ? findKey(*value.dict(), item, m_budget) : &item;
            addAsJson(own != nullptr ? *own : Value(), style, level + 1);
        }
        if (!items.empty()) {
            breakLine(style, level);
        }
        add(value.isMapping() ? "}" : "]");
    }

private:
    void add(std::string_view part) {
        m_budget.spendOnAppending(m_text, part);
        m_text += part;
    }

    void addScalarAsPython(const Value& value) {
        if (value.string() != nullptr) {
            m_budget.spend(value.text().size());
            add(quotedAsPython(value.text()));
        } else if (value.isBool()) {
            add(value.isTrue() ? "True" : "False");
        } else if (value.isNumber()) {
            add(printedNumber(value));
        } else if (value.isNone() || value.isUndefined()) {
            add(value.isNone() ? "None" : "Undefined");
        } else {
            throw value.unfitFor("text");
        }
    }

    void breakLine(const JsonStyle& style, int level) {
        add(style.indent ? "\n" : "");
        for (int each = 0; style.indent && each < level; ++each) {
            add(*style.indent);
        }
    }

    static std::string scalarAsJson(const Value& value, const JsonStyle& style) {
        if (value.string() != nullptr) {
            return OrderedJson(value.text())
                .dump(-1, ' ', style.isAscii, OrderedJson::error_handler_t::replace);
        }
        if (value.isBool() || value.isNone()) {
            return value.isNone() ? "null" : value.isTrue() ? "true" : "false";
        }
        if (!value.isNumber()) {
            throw value.unfitFor("JSON");
        }
        if (!std::isfinite(value.number())) {
            return std::isnan(value.number()) ? "NaN" : value.number() > 0 ? "Infinity" : "-Infinity";
        }
        return printedNumber(value);
    }

    Budget& m_budget;
    std::string m_text;
};

} // namespace

std::string printed(const Value& value, Budget& budget) {
    if (value.string() != nullptr) {
        budget.spendOnText(value.text().size());
        return value.text();
    }
    ValuePrinter printer(budget);
    if (!value.isUndefined()) {
        printer.addAsPython(value);
    }
    return printer.take();
}

std::string printedAsJson(const Value& value, const JsonStyle& style, Budget& budget) {
    ValuePrinter printer(budget);
    printer.addAsJson(value, style, 0);
    return printer.take();
}

} // namespace loupe::jinja
