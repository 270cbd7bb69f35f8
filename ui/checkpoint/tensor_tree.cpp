#include "ui/checkpoint/tensor_tree.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace loupe {
namespace {

// Views recurse over the tree, and rows deeper than this would be indented out of sight anyway.
constexpr int kDeepestGroup = 24;

class Grouper {
public:
    explicit Grouper(const std::vector<NamedTensor>& tensors) : m_tensors(tensors) {}

    TensorTree group(const std::vector<std::string>& first) {
        std::vector<int> all(m_tensors.size());
        std::iota(all.begin(), all.end(), 0);
        std::unordered_map<std::string_view, std::size_t> places;
        for (const std::string& name : first) {
            places.emplace(name, places.size());
        }
        std::ranges::stable_sort(all, {}, [&](int tensor) {
            const auto found = places.find(m_tensors[tensor].name);
            return found == places.end() ? places.size() : found->second;
        });
        m_tree.nodes.emplace_back();
        addChildren(TensorTree::kRoot, all, 0, 0);
        return std::move(m_tree);
    }

private:
    struct Bucket {
        std::string_view part;
        std::vector<int> members;
    };

    /// With its separator, so that a tensor "a" and a group "a." stay apart.
    std::string_view partAt(int tensor, std::size_t offset) const {
        const std::string_view rest = std::string_view(m_tensors[tensor].name).substr(offset);
        const auto separator = rest.find_first_of("./");
        return separator == std::string_view::npos ? rest : rest.substr(0, separator + 1);
    }

    static bool isGroup(std::string_view part) { return part.ends_with('.') || part.ends_with('/'); }

    std::vector<Bucket> bucketsOf(const std::vector<int>& members, std::size_t offset, int depth) const {
        std::vector<Bucket> buckets;
        std::unordered_map<std::string_view, std::size_t> places;
        for (const int tensor : members) {
            const std::string_view part = partAt(tensor, offset);
            const bool groups = isGroup(part) && depth < kDeepestGroup;
            const std::size_t place =
                groups ? places.try_emplace(part, buckets.size()).first->second : buckets.size();
            if (place == buckets.size()) {
                buckets.push_back({part});
            }
            buckets[place].members.push_back(tensor);
        }
        const auto number = [](const Bucket& bucket) {
            return parseInteger(bucket.part.substr(0, bucket.part.find_first_of("./")));
        };
        if (std::ranges::all_of(buckets, [&](const Bucket& bucket) { return number(bucket).has_value(); })) {
            std::ranges::stable_sort(buckets, {}, number);
        }
        return buckets;
    }

    std::size_t sharedLength(const std::vector<int>& members, std::size_t offset) const {
        for (;;) {
            const std::string_view part = partAt(members.front(), offset);
            if (!isGroup(part) ||
                !std::ranges::all_of(members, [&](int other) { return partAt(other, offset) == part; })) {
                return offset;
            }
            offset += part.size();
        }
    }

    void addChildren(int parent, const std::vector<int>& members, std::size_t offset, int depth) {
        for (const Bucket& bucket : bucketsOf(members, offset, depth)) {
            const NamedTensor& first = m_tensors[bucket.members.front()];
            const bool isLeaf = bucket.members.size() == 1;
            const std::size_t end = isLeaf ? first.name.size() : sharedLength(bucket.members, offset) - 1;
            const std::string_view path = std::string_view(first.name).substr(0, end);

            const int node = static_cast<int>(m_tree.nodes.size());
            m_tree.nodes.push_back(
                {.label = shown(path.substr(offset)), .path = shown(path), .parent = parent});
            if (isLeaf) {
                m_tree.nodes[node].tensor = bucket.members.front();
                m_tree.nodes[node].totals = {first.tensor->elementCount(), first.tensor->byteCount()};
            } else {
                addChildren(node, bucket.members, end + 1, depth + 1);
            }
            TensorTree::Node& above = m_tree.nodes[parent];
            above.children.push_back(node);
            above.totals.elements += m_tree.nodes[node].totals.elements;
            above.totals.bytes += m_tree.nodes[node].totals.bytes;
        }
    }

    const std::vector<NamedTensor>& m_tensors;
    TensorTree m_tree;
};

} // namespace

TensorTree groupTensors(const std::vector<NamedTensor>& tensors, const std::vector<std::string>& first) {
    return Grouper(tensors).group(first);
}

} // namespace loupe
