#include "core/tensor/copy_tree.h"

#include <unordered_map>

namespace loupe {
namespace {

class TreeCopier {
public:
    TreeCopier(ValueArena& arena, const CopyRules& rules)
        : m_arena(arena), m_rules(rules), m_holder(arena.add(Value::Kind::List)) {}

    const Value& copy(const Value& root) {
        m_open = {{nullptr, &m_holder}};
        walk(root, [this](const Visit& visit) { return add(visit); });
        closeDownTo(1);
        return m_holder.entries.empty() ? m_arena.add(Value::Kind::Dict) : m_holder.at(0);
    }

private:
    struct Open {
        const Value* source;
        Value* copy;
        std::string modulePath; ///< of a submodule, whose tensors go into its outermost module's dict
        bool tensorsOnly = false;
        std::int64_t children = 0;
    };

    bool add(const Visit& visit) {
        using enum Value::Kind;
        closeDownTo(visit.depth + 1);
        ++m_open.back().children;
        const Open parent = m_open.back();
        const Value& value = visit.value;
        if (value.kind == Tensor) {
            if (const TensorPart tensor = m_rules.tensor({visit.path, value.tensor()})) {
                append(visit, m_arena.addTensor(*tensor));
            }
            return false;
        }
        const bool tensorsOnly = m_rules.tensorsOnly || parent.tensorsOnly;
        if (visit.again || !value.isContainer() || (value.kind == Object && isShortAndFlat(value))) {
            if (!tensorsOnly) {
                append(visit, leafFor(visit));
            }
            return false;
        }
        if (value.kind == Module && parent.source != nullptr && parent.source->kind == Module) {
            m_open.push_back({&value, parent.copy,
                              parent.modulePath + parent.source->nameOf(parent.children - 1) + '.', true});
            return true;
        }
        // A list that loses items becomes a dict, so that the rest keep their numbers.
        const bool staysSequence = (value.kind == List || value.kind == Tuple) && !tensorsOnly;
        Value& container = m_arena.add(staysSequence ? value.kind : Dict);
        append(visit, container);
        m_open.push_back({&value, &container, {}, tensorsOnly || value.kind == Module});
        return true;
    }

    const Value& leafFor(const Visit& visit) {
        const Value& value = visit.value;
        if (value.kind == Value::Kind::Symbol ||
            (value.kind == Value::Kind::Object && isShortAndFlat(value))) {
            return m_arena.addText(describeWithItems(value));
        }
        if (!visit.again) {
            return value;
        }
        const auto earlier = m_finished.find(&value); // not there if it is still open, which is a cycle
        return earlier != m_finished.end() ? *earlier->second : m_arena.add(Value::Kind::None);
    }

    void append(const Visit& visit, const Value& child) {
        const Open& parent = m_open.back();
        const Value* key = nullptr;
        if (parent.copy->kind == Value::Kind::Dict) {
            key = visit.key != nullptr ? visit.key : &m_arena.addInteger(parent.children - 1);
            if (key->kind != Value::Kind::Integer || !parent.modulePath.empty()) {
                const std::string name = parent.modulePath + describe(*key);
                key = &m_arena.addText(child.kind == Value::Kind::Tensor && m_rules.key ? m_rules.key(name)
                                                                                        : name);
            }
        }
        parent.copy->entries.push_back({key, &child});
    }

    void closeDownTo(std::size_t count) {
        for (; m_open.size() > count; m_open.pop_back()) {
            const Open& closing = m_open.back();
            const Open& above = m_open[m_open.size() - 2];
            if (closing.copy == above.copy) {
                continue;
            }
            m_finished[closing.source] = closing.copy;
            if (closing.copy->entries.empty() && (m_rules.tensorsOnly || above.tensorsOnly)) {
                above.copy->entries.pop_back();
            }
        }
    }

    ValueArena& m_arena;
    const CopyRules& m_rules;
    Value& m_holder;
    std::vector<Open> m_open;
    std::unordered_map<const Value*, const Value*> m_finished;
};

} // namespace

const Value& plainCopy(const Value& root, ValueArena& arena, const CopyRules& rules) {
    return TreeCopier(arena, rules).copy(root);
}

} // namespace loupe
