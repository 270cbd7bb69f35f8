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

    void enter(const Value& value, bool insideModule, int depth) {
        if (value.isContainer() && !m_entered.insert(&value).second) {
            return;
        }
        if (depth > kMaxNesting) {
            throw Error(fmt::format("its values nest deeper than the limit of {} levels", kMaxNesting),
                        "Save the weights alone, with state_dict().");
        }
        m_visit(m_path, value);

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
            enter(value.at(position), isModule, depth + 1);
            m_path.resize(length);
        }
    }

private:
    const ValueVisitor& m_visit;
    std::string m_path;
    std::unordered_set<const Value*> m_entered;
};

} // namespace

void walk(const Value& root, const ValueVisitor& visit) {
    Walker(visit).enter(root, false, 0);
}

std::vector<NamedTensor> listTensors(const Value& root) {
    std::vector<NamedTensor> tensors;
    std::size_t listedBytes = 0;
    walk(root, [&](const std::string& path, const Value& value) {
        if (value.kind != Value::Kind::Tensor) {
            return;
        }
        listedBytes += sizeof(NamedTensor) + path.size();
        if (listedBytes > kMaxListedBytes) {
            throw Error(
                fmt::format("its tensors' names exceed the limit of {}", formatBytes(kMaxListedBytes)),
                "Save the weights alone, with state_dict().");
        }
        tensors.push_back({path, value.tensor()});
    });
    return tensors;
}

} // namespace loupe
