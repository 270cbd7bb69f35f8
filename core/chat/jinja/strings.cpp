#include "core/chat/jinja/strings.h"

#include "core/base/text.h"
#include "core/chat/jinja/printing.h"
#include "core/text/tokens/unicode.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace loupe::jinja {
namespace {

std::string_view firstCharacter(std::string_view text) {
    std::size_t end = 1;
    while (end < text.size() && continuesCharacter(text[end])) {
        ++end;
    }
    return text.substr(0, end);
}

std::string_view lastCharacter(std::string_view text) {
    std::size_t begin = text.size() - 1;
    while (begin > 0 && continuesCharacter(text[begin])) {
        --begin;
    }
    return text.substr(begin);
}

std::int64_t countOrAll(const Value& count) {
    return count.isUndefined() || count.isNone() ? -1 : count.whole();
}

Value splitAtSpaces(std::string_view text, std::int64_t most) {
    List parts;
    for (text = stripped(text, Ends::Left); !text.empty(); text = stripped(text, Ends::Left)) {
        std::size_t end = std::ssize(parts.items) == most ? text.size() : 0;
        while (end < text.size() && !isSpace(codeOf(text.substr(end)))) {
            end += firstCharacter(text.substr(end)).size();
        }
        parts.items.emplace_back(std::string(text.substr(0, end)));
        text.remove_prefix(end);
    }
    return parts;
}

Value splitText(const std::string& text, const Arguments& arguments, bool fromRight) {
    const std::vector<Value> given = arguments.bind("sep maxsplit");
    const std::int64_t most = countOrAll(given[1]);
    if (given[0].string() == nullptr && (!fromRight || most < 0)) {
        arguments.budget.spend(text.size());
        return splitAtSpaces(text, most);
    }
    const std::string& separator = given[0].text();
    if (separator.empty()) {
        throw Error("a text is split at an empty separator");
    }
    List parts;
    std::string_view rest = text;
    while (std::ssize(parts.items) != most) {
        const std::size_t at = fromRight ? rest.rfind(separator) : findIn(rest, separator);
        if (at == std::string::npos) {
            break;
        }
        arguments.budget.spend(4);
        const std::string_view before = rest.substr(0, at);
        const std::string_view after = rest.substr(at + separator.size());
        parts.items.emplace_back(std::string(fromRight ? after : before));
        rest = fromRight ? before : after;
    }
    parts.items.emplace_back(std::string(rest));
    if (fromRight) {
        std::ranges::reverse(parts.items);
    }
    return parts;
}

Value hasAffix(const std::string& text, const Arguments& arguments, bool atStart) {
    const Value affix = arguments.bind("affix").front();
    return std::ranges::any_of(
        affix.list() != nullptr ? itemsOf(affix, arguments.budget) : std::vector{affix},
        [&](const Value& each) {
            return atStart ? text.starts_with(each.text()) : text.ends_with(each.text());
        });
}

Value strippedBy(const std::string& text, const Arguments& arguments, Ends ends) {
    return std::string(stripped(text, ends, arguments.bind("chars").front()));
}

using TextMethod = std::function<Value(const std::string&, const Arguments&)>;

TextMethod casingMethod(Casing casing) {
    return [casing](const std::string& text, const Arguments& arguments) -> Value {
        arguments.bind("");
        return inCasing(text, casing, arguments.budget);
    };
}

const std::map<std::string, TextMethod>& textMethods() {
    using namespace std::placeholders;
    static const std::map<std::string, TextMethod> kMethods{
        {"strip", std::bind(strippedBy, _1, _2, Ends::Both)},
        {"lstrip", std::bind(strippedBy, _1, _2, Ends::Left)},
        {"rstrip", std::bind(strippedBy, _1, _2, Ends::Right)},
        {"startswith", std::bind(hasAffix, _1, _2, true)},
        {"endswith", std::bind(hasAffix, _1, _2, false)},
        {"split", std::bind(splitText, _1, _2, false)},
        {"rsplit", std::bind(splitText, _1, _2, true)},
        {"lower", casingMethod(Casing::Lower)},
        {"upper", casingMethod(Casing::Upper)},
        {"capitalize", casingMethod(Casing::FirstUpper)},
        {"title", casingMethod(Casing::EachWordUpper)},
        {"replace",
         [](const std::string& text, const Arguments& arguments) -> Value {
             const std::vector<Value> given = arguments.bind("old new count");
             return replaced(text, given[0].text(), given[1].text(), countOrAll(given[2]), arguments.budget);
         }},
        {"join",
         [](const std::string& text, const Arguments& arguments) -> Value {
             const std::vector<Value> items = itemsOf(arguments.bind("items").front(), arguments.budget);
             std::ranges::for_each(items, &Value::text);
             return joined(items, text, arguments.budget);
         }},
        {"find",
         [](const std::string& text, const Arguments& arguments) -> Value {
             const std::size_t at = findIn(text, arguments.bind("sub").front().text());
             return at == std::string::npos ? -1 : lengthOf(std::string_view(text).substr(0, at));
         }},
        {"removeprefix",
         [](const std::string& text, const Arguments& arguments) -> Value {
             const std::string prefix = arguments.bind("prefix").front().text();
             return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
         }},
        {"removesuffix", [](const std::string& text, const Arguments& arguments) -> Value {
             const std::string suffix = arguments.bind("suffix").front().text();
             return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
         }}};
    return kMethods;
}

} // namespace

std::size_t findIn(std::string_view text, std::string_view part) {
    const void* found = memmem(text.data(), text.size(), part.data(), part.size());
    return found == nullptr ? std::string::npos : static_cast<const char*>(found) - text.data();
}

std::int32_t codeOf(std::string_view text) {
    constexpr std::int32_t kReplacement = 0xFFFD;
    std::int32_t code = 0;
    utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
    return code < 0 ? kReplacement : code;
}

std::int64_t lengthOf(std::string_view text) {
    return std::ssize(text) - std::ranges::count_if(text, continuesCharacter);
}

std::string_view stripped(std::string_view text, Ends ends, const Value& characters) {
    constexpr std::size_t kMostStrippedCharacters = 1024;
    const bool stripsSpace = characters.isUndefined() || characters.isNone();
    if (!stripsSpace && characters.text().size() > kMostStrippedCharacters) {
        throw Error(
            fmt::format("more than the limit of {} characters are stripped", kMostStrippedCharacters));
    }
    const auto goes = [&](std::string_view character) {
        return stripsSpace ? isSpace(codeOf(character)) : contains(characters.text(), character);
    };
    while (ends != Ends::Right && !text.empty() && goes(firstCharacter(text))) {
        text.remove_prefix(firstCharacter(text).size());
    }
    while (ends != Ends::Left && !text.empty() && goes(lastCharacter(text))) {
        text.remove_suffix(lastCharacter(text).size());
    }
    return text;
}

std::string inCasing(std::string_view text, Casing casing, Budget& budget) {
    budget.spend(text.size());
    std::string changed;
    bool isInWord = false;
    for (const std::string_view character : charactersOf(text)) {
        const std::int32_t code = codeOf(character);
        const bool isUpper = casing == Casing::Upper || (casing == Casing::FirstUpper && changed.empty()) ||
                             (casing == Casing::EachWordUpper && !isInWord);
        constexpr std::int32_t kSharpS = 0xDF;
        changed += isUpper && code == kSharpS
                       ? "SS"
                       : utf8Of(isUpper ? utf8proc_toupper(code) : utf8proc_tolower(code));
        isInWord = utf8proc_toupper(code) != utf8proc_tolower(code);
    }
    return changed;
}

std::string replaced(const std::string& text, const std::string& old, const std::string& fresh,
                     std::int64_t count, Budget& budget) {
    if (old.empty()) {
        throw Error("replacing an empty text is not supported");
    }
    budget.spendOnText(text.size());
    std::string result;
    std::string_view rest = text;
    for (std::size_t at = 0; count != 0 && (at = findIn(rest, old)) != std::string::npos; --count) {
        budget.spendOnAppending(result, fresh);
        result.append(rest.substr(0, at)).append(fresh);
        rest.remove_prefix(at + old.size());
    }
    return result.append(rest);
}

std::string joined(const std::vector<Value>& items, const std::string& separator, Budget& budget) {
    std::string result;
    for (const Value& item : items) {
        budget.spendOnAppending(result, separator);
        result.append(&item == items.data() ? "" : separator).append(printed(item, budget));
    }
    return result;
}

Value methodOfText(const Value& text, const std::string& name) {
    const auto method = textMethods().find(name);
    if (method != textMethods().end()) {
        return Function([text, method](const Arguments& arguments) {
            arguments.budget.spendOnText(text.text().size());
            return method->second(text.text(), arguments);
        });
    }
    if (isOneOf(name, "format count index rfind partition rpartition splitlines encode zfill center ljust "
                      "rjust isdigit isalpha isalnum isspace isupper islower casefold")) {
        throw Error(fmt::format("the method {} is not supported", inQuotes(name)));
    }
    return Undefined{name};
}

} // namespace loupe::jinja
