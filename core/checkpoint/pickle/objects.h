#pragma once

#include "core/tensor/value.h"

#include <unordered_map>
#include <vector>

namespace loupe {

/// Stands in for the classes and functions that a pickle calls.
class PickleObjects {
public:
    explicit PickleObjects(ValueArena& arena) : m_arena(arena) {}

    Value& symbol(std::string_view module, std::string_view name);
    Value& call(const Value& callable, const Value& arguments);
    /// Gives an object its state.
    void build(Value& object, const Value& state);
    /// Turns torch modules into Modules, and configs into plain values, once their state is complete.
    void finish();

private:
    Value* callContainer(std::string_view name, const Value& arguments);
    Value* callBuiltin(std::string_view name, const Value& arguments);
    Value& opaque(const std::string& className, const Value& arguments);
    Value& latin1Bytes(const Value& text);
    void makeModule(Value& object);
    void unwrapConfigNode(Value& node);
    void copyEntries(Value& target, const Value& source);

    ValueArena& m_arena;
    std::vector<Value*> m_built;
    std::unordered_map<const Value*, ByteRange> m_encoded;
    std::size_t m_copiedEntries = 0;
};

} // namespace loupe
