#pragma once

#include "core/base/error.h"

#include <nlohmann/json.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <variant>

namespace loupe::jinja {

/// Keeps the order of keys, as Python does.
using OrderedJson = nlohmann::ordered_json;

inline constexpr std::size_t kMostTextBytes = 64 << 20;
inline constexpr int kDeepestNesting = 100;

/// Counts what one rendering does and makes, and stops one that does too much.
class Budget {
public:
    static constexpr std::int64_t kMostSteps = 20'000'000;
    /// Bytes of text that count as one step.
    static constexpr std::size_t kBytesInStep = 32;

    void spend(std::size_t steps = 1);
    /// For a text that is about to be made, or to be read through.
    void spendOnText(std::size_t bytes);
    /// For a part that is about to be added to a text, which must not have passed the limit.
    void spendOnAppending(std::string_view text, std::string_view part) {
        spendOnText(text.size() > kMostTextBytes ? text.size() : part.size());
    }

private:
    std::int64_t m_spent = 0;
};

class Value;

struct Undefined {
    std::string name; ///< of what was looked for
};

struct List {
    std::vector<Value> items;
    bool isTuple = false;
    int depth = 1;
};

struct Dict {
    /// An Object has attributes and is no mapping, as a namespace and a loop are.
    enum class Kind { Mapping, Namespace, Object };

    std::vector<std::pair<Value, Value>> items;
    Kind kind = Kind::Mapping;
    int depth = 1;
};

struct Arguments;
using Function = std::function<Value(const Arguments&)>;

/// One of Python's values. Only a namespace ever changes, so copies share their contents.
class Value {
public:
    Value() = default;
    Value(Undefined undefined) : m_data(std::move(undefined)) {}
    Value(std::nullptr_t) : m_data(nullptr) {}
    Value(bool flag) : m_data(flag) {}
    Value(std::int64_t number) : m_data(number) {}
    Value(double number) : m_data(number) {}
    Value(std::string text) : m_data(std::make_shared<const std::string>(std::move(text))) {}
    Value(const char* text) : Value(std::string(text)) {}
    /// These two throw if they nest too deeply.
    Value(List list);
    Value(Dict dict);
    Value(Function function) : m_data(std::make_shared<const Function>(std::move(function))) {}

    static Value fromJson(const OrderedJson& json);

    bool isUndefined() const { return std::holds_alternative<Undefined>(m_data); }
    bool isNone() const { return std::holds_alternative<std::nullptr_t>(m_data); }
    bool isBool() const { return std::holds_alternative<bool>(m_data); }
    bool isFloat() const { return std::holds_alternative<double>(m_data); }
    /// As in Python, true and false count.
    bool isWhole() const { return isBool() || std::holds_alternative<std::int64_t>(m_data); }
    bool isNumber() const { return isWhole() || isFloat(); }
    bool isMapping() const { return dict() != nullptr && dict()->kind == Dict::Kind::Mapping; }

    // Null if it is of another type.
    const std::string* string() const { return held<const std::string>(); }
    const List* list() const { return held<const List>(); }
    Dict* dict() const { return held<Dict>(); }
    const Function* function() const { return held<const Function>(); }

    // These throw if it is of another type.
    std::int64_t whole() const;
    double number() const;
    const std::string& text() const;

    bool isTrue() const;
    int depth() const;
    /// For a message: "a list", or "the undefined x".
    std::string describe() const;
    Error unfitFor(std::string_view use) const;

private:
    template <class Held>
    Held* held() const {
        const auto* shared = std::get_if<std::shared_ptr<Held>>(&m_data);
        return shared == nullptr ? nullptr : shared->get();
    }

    std::variant<Undefined, std::nullptr_t, bool, std::int64_t, double, std::shared_ptr<const std::string>,
                 std::shared_ptr<const List>, std::shared_ptr<Dict>, std::shared_ptr<const Function>>
        m_data;
};

struct Arguments {
    Budget& budget;
    std::vector<Value> positional;
    std::vector<std::pair<std::string, Value>> named;

    /// One for each of the names, which are parted by spaces; undefined where it was left out. Throws for an
    /// argument that has no place.
    std::vector<Value> bind(std::string_view names) const;
};

bool areEqual(const Value& first, const Value& second, Budget& budget);
/// Throws if the two have no order.
bool isLess(const Value& first, const Value& second, Budget& budget);
/// Null if there is no such key.
const Value* findKey(const Dict& dict, const Value& key, Budget& budget);
void setKey(Dict& dict, Value key, Value value, Budget& budget);
/// What a loop over it gives: items, keys or characters.
std::vector<Value> itemsOf(const Value& value, Budget& budget);
std::vector<std::string_view> charactersOf(std::string_view text);

} // namespace loupe::jinja
