#include "core/tensor/walk.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <unordered_set>

namespace loupe {
namespace {

// A pickle can repeat one long key on every level, so names can be far larger than their file.
constexpr std::size_t kMaxPathBytes = 16ULL << 10;
constexpr std::size_t kMaxListedBytes = 512ULL << 20;

class Walker {
public:
    explicit Walker(const ValueVisitor& visit) : m_visit(visit) {}

    void enter(const Value& value, const Value* key, bool insideModule, int depth) {
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        const bool again = value.isContainer() && !m_entered.insert(&value).second;
        if (!m_visit({m_path, value, key, depth, again}) || again) {
            return;
        }

        const bool isModule = value.kind == Value::Kind::Module;
        const std::size_t length = m_path.size();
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
            enter(value.at(position), value.entries[position].key, isModule, depth + 1);
            m_path.resize(length);
        }
    }

private:
    const ValueVisitor& m_visit;
    std::string m_path;
    std::unordered_set<const Value*> m_entered;
};

} // namespace

Error nestsTooDeeply() {
    return Error(fmt::format("its values nest deeper than the limit of {} levels", kMaxNesting),
                 "Save the weights alone, with state_dict().");
}

void walk(const Value& root, const ValueVisitor& visit) {
    Walker(visit).enter(root, nullptr, false, 0);
}

std::vector<NamedTensor> listTensors(const Value& root) {
    std::vector<NamedTensor> tensors;
    std::size_t listedBytes = 0;
    walk(root, [&](const Visit& visit) {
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
    });
    return tensors;
}

} // namespace loupe
