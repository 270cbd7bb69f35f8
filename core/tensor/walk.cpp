#include "core/tensor/walk.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <set>
#include <unordered_map>
#include <utility>

namespace loupe {
namespace {

// A pickle can repeat one long key on every level, so names can be far larger than their file.
constexpr std::size_t kMaxPathBytes = 16ULL << 10;
constexpr std::size_t kMaxListedBytes = 512ULL << 20;
constexpr std::size_t kMaxRepeatedValues = 2'000'000;

class Walker {
public:
    Walker(const ValueVisitor& visit, Repeats repeats) : m_visit(visit), m_repeats(repeats) {}

    /// Returns whether it met a tensor.
    bool enter(const Value& value, const Value* key, bool insideModule, int depth, bool closesCycle) {
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        const auto known = value.isContainer() ? m_entered.find(&value) : m_entered.end();
        const bool isRepeat = known != m_entered.end();
        const bool again =
            isRepeat && (closesCycle || m_repeats == Repeats::Skipped || known->second != State::HasTensors);
        if (!m_visit({m_path, value, key, depth, again}) || again || !value.isContainer()) {
            return value.kind == Value::Kind::Tensor;
        }
        if (isRepeat) {
            countRepeated(value);
            return enterChildren(value, insideModule, depth);
        }
        State& state = m_entered[&value] = State::Open;
        state = enterChildren(value, insideModule, depth) ? State::HasTensors : State::HasNone;
        return state == State::HasTensors;
    }

private:
    enum class State { Open, HasTensors, HasNone };

    bool enterChildren(const Value& value, bool insideModule, int depth) {
        const bool isModule = value.kind == Value::Kind::Module;
        const std::size_t length = m_path.size();
        const Repeats outside = std::exchange(m_repeats, value.isGraph ? Repeats::Skipped : m_repeats);
        bool hasTensors = false;
        for (std::size_t position = 0; position < value.entries.size(); ++position) {
            if (depth > 0) {
                m_path += isModule && insideModule ? '.' : '/';
            }
            m_path += value.nameOf(position);
            if (m_path.size() > kMaxPathBytes) {
                throw Error(fmt::format("the name {} is longer than the limit of {}", inQuotes(m_path),
                                        formatBytes(kMaxPathBytes)),
                            "Save the weights alone, with state_dict().");
            }
            const Value& child = value.at(position);
            hasTensors |=
                enter(child, value.entries[position].key, isModule, depth + 1, isBackLink(value, child));
            m_path.resize(length);
        }
        m_repeats = outside;
        return hasTensors;
    }

    /// A link that closed a cycle once stays cut, or a repeat would go round it from the other side.
    bool isBackLink(const Value& parent, const Value& child) {
        const auto known = child.isContainer() ? m_entered.find(&child) : m_entered.end();
        if (known != m_entered.end() && known->second == State::Open) {
            m_backLinks.emplace(&parent, &child);
        }
        return known != m_entered.end() && m_backLinks.contains({&parent, &child});
    }

    void countRepeated(const Value& container) {
        m_repeated += container.entries.size();
        if (m_repeated > kMaxRepeatedValues) {
            throw Error(fmt::format("its containers repeat each other past the limit of {} values",
                                    formatCount(kMaxRepeatedValues)),
                        "Save the weights alone, with state_dict().");
        }
    }

    const ValueVisitor& m_visit;
    Repeats m_repeats;
    std::string m_path;
    std::unordered_map<const Value*, State> m_entered;
    std::set<std::pair<const Value*, const Value*>> m_backLinks;
    std::size_t m_repeated = 0;
};

} // namespace

Error nestsTooDeeply() {
    return Error(fmt::format("its values nest deeper than the limit of {} levels", kMaxNesting),
                 "Save the weights alone, with state_dict().");
}

void walk(const Value& root, const ValueVisitor& visit, Repeats repeats) {
    Walker(visit, repeats).enter(root, nullptr, false, 0, false);
}

std::vector<NamedTensor> listTensors(const Value& root) {
    std::vector<NamedTensor> tensors;
    std::size_t listedBytes = 0;
    walk(
        root,
        [&](const Visit& visit) {
            if (visit.value.kind != Value::Kind::Tensor) {
                return true;
            }
            listedBytes += sizeof(NamedTensor) + visit.path.size();
            if (listedBytes > kMaxListedBytes) {
                throw Error(
                    fmt::format("its tensors' names exceed the limit of {}", formatBytes(kMaxListedBytes)),
                    "Save the weights alone, with state_dict().");
            }
            tensors.push_back({visit.path, visit.value.tensor()});
            return false;
        },
        Repeats::Entered);
    return tensors;
}

} // namespace loupe
