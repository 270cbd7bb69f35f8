#pragma once

#include "core/base/error.h"
#include "core/tensor/stored_tensor.h"

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace loupe {

struct Value;

/// A container's child. Without a key it is named by its position.
struct Entry {
    const Value* key = nullptr;
    const Value* value = nullptr;
};

/// A node of the tree that every reader returns. Files share nodes and form cycles, so nodes live in a
/// ValueArena, point at each other, and are constant once their reader has returned.
struct Value {
    enum class Kind {
        None,
        Bool,
        Integer,
        Real,
        String,
        Bytes,
        Tensor,
        List,
        Tuple,
        Dict,
        Symbol, ///< the name of a class or function, which is never called
        Object, ///< a class name, with constructor arguments by position and state by name
        Module, ///< an Object whose descendants have dotted names, as in a state dict
    };

    Kind kind = Kind::None;
    std::variant<std::monostate, std::int64_t, double, std::string, ByteRange, SharedTensor> payload;
    std::vector<Entry> entries;

    // These three are not walked.
    /// Of a Dict: what Python keeps beside its items, such as a state dict's "_metadata".
    const Value* dictState = nullptr;
    /// Of a Module: a dict of the entries that its state dict leaves out.
    const Value* unsavedEntries = nullptr;
    /// Of a String that spells an integer of more than 64 bits: its bytes.
    const Value* wideInteger = nullptr;

    /// Its descendants link to each other as a graph's nodes do, so a second path to one is no second name.
    bool isGraph = false;

    bool isContainer() const { return kind >= Kind::List && kind != Kind::Symbol; }

    /// These throw if the node is of another kind: the file is then not what its format promises.
    std::int64_t integer() const;
    double real() const;
    /// A string, or the name of a symbol or of an object's class.
    const std::string& text() const;
    const ByteRange& bytes() const;
    const SharedTensor& tensor() const;
    const Value& at(std::size_t position) const;
    const Value& at(std::string_view key) const;
    Shape integers() const;

    /// The child under a string key, or null.
    const Value* find(std::string_view key) const;
    /// The name of a child: its key as text, or its position.
    std::string nameOf(std::size_t position) const;
};

/// A scalar as Python would print it; a container by its kind or class.
std::string describe(const Value& value);
/// The same, but a list, a tuple or an object's arguments with their first few items.
std::string describeWithItems(const Value& value);
/// Whether it is a few scalars by position, such as Adam's betas or a pathlib.Path.
bool isShortAndFlat(const Value& value);

class ValueArena {
public:
    /// About twenty values describe a pickled tensor, so this allows half a million of those.
    static constexpr std::size_t kMaxValues = 10'000'000;
    static Error tooManyValues();

    Value& add(Value::Kind kind);
    Value& addBool(bool flag);
    Value& addInteger(std::int64_t number);
    Value& addReal(double number);
    /// As the shortest decimal that it stands for: 1e-5, not 9.999999747e-6.
    Value& addFloat(float number);
    Value& addText(std::string text, Value::Kind kind = Value::Kind::String);
    Value& addBytes(ByteRange bytes);
    Value& addTensor(StoredTensor tensor);

    /// Adds a child under a string key.
    void insert(Value& container, std::string key, const Value& child);

    /// Also those that no path reaches, such as a pickle's discarded results.
    const std::deque<Value>& all() const { return m_values; }
    std::deque<Value>& all() { return m_values; }

private:
    std::deque<Value> m_values;
};

} // namespace loupe
