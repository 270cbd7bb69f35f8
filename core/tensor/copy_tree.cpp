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
        walk(root, [this](const Visit& visit) { return add(visit); }, Repeats::Entered);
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
        const bool inModule = parent.source != nullptr && parent.source->kind == Module;
        if (m_rules.savedOnly && inModule && parent.source->unsavedEntries != nullptr &&
            parent.source->unsavedEntries->find(parent.source->nameOf(parent.children - 1)) != nullptr) {
            return false;
        }
        if (value.kind == Module && inModule) {
            if (!visit.again) {
                m_open.push_back({&value, parent.copy,
                                  parent.modulePath + parent.source->nameOf(parent.children - 1) + '.',
                                  true});
            }
            return true;
        }
        if (value.kind == Tensor) {
            if (const SharedTensor tensor = m_rules.tensor({visit.path, value.tensor()})) {
                append(visit, m_arena.addTensor(*tensor));
            }
            return false;
        }
        const bool tensorsOnly = m_rules.tensorsOnly || parent.tensorsOnly;
        if (visit.again || !value.isContainer()) {
            if (!tensorsOnly) {
                append(visit, leafFor(visit));
            }
            return false;
        }
        // A list that loses items becomes a dict, so that the rest keep their numbers.
        const bool isSequence =
            value.kind == List || value.kind == Tuple || (value.kind == Object && isShortAndFlat(value));
        const auto sequence = value.kind == List ? List : Tuple;
        Value& container = m_arena.add(isSequence && !tensorsOnly ? sequence : Dict);
        container.dictState = value.kind == Dict ? moduleVersions(value) : nullptr;
        append(visit, container);
        m_open.push_back({&value, &container, {}, tensorsOnly || value.kind == Module});
        return true;
    }

    std::string renamed(const std::string& key) const { return m_rules.key ? m_rules.key(key) : key; }

    /// load_state_dict reads each module's version from "_metadata", under the module's path.
    const Value* moduleVersions(const Value& dict) {
        const Value* versions = dict.dictState != nullptr ? dict.dictState->find("_metadata") : nullptr;
        if (versions == nullptr) {
            return nullptr;
        }
        Value& table = m_arena.add(Value::Kind::Dict);
        for (std::size_t position = 0; position < versions->entries.size(); ++position) {
            Value& about = m_arena.add(Value::Kind::Dict);
            if (const Value* version = versions->at(position).find("version");
                version != nullptr && version->kind == Value::Kind::Integer) {
                m_arena.insert(about, "version", *version);
            }
            const std::string path = renamed(versions->nameOf(position) + '.');
            m_arena.insert(table, path.substr(0, path.size() - (path.ends_with('.') ? 1 : 0)), about);
        }
        Value& attributes = m_arena.add(Value::Kind::Dict);
        m_arena.insert(attributes, "_metadata", table);
        return &attributes;
    }

    const Value& leafFor(const Visit& visit) {
        const Value& value = visit.value;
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
            if (key->kind == Value::Kind::String || key->kind >= Value::Kind::Tensor ||
                !parent.modulePath.empty()) {
                const std::string name = parent.modulePath + describe(*key);
                key = &m_arena.addText(child.kind == Value::Kind::Tensor || parent.copy->dictState != nullptr
                                           ? renamed(name)
                                           : name);
            }
        }
        parent.copy->entries.push_back({key, &child});
    }

    void closeDownTo(std::size_t count) {
        for (; m_open.size() > count; m_open.pop_back()) {
            const Open& closing = m_open.back();
            const Open& above = m_open[m_open.size() - 2];
            if (closing.copy == above.copy) { // a submodule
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
