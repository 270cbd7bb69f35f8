#pragma once

#include "core/tokenizer/stages/parts.h"

#include <tsl/robin_map.h>

#include <array>

namespace loupe {

/// Finds the keys that a text begins with.
class Trie {
public:
    void add(std::string_view key, std::int32_t value) {
        std::uint32_t node = 0;
        for (std::size_t at = 0; at < key.size(); ++at) {
            Step& step = m_steps[edge(node, key[at])];
            step.node = step.node == 0 ? ++m_nodes : step.node;
            step.value = at + 1 == key.size() ? value : step.value;
            node = step.node;
            m_firstBytes[static_cast<unsigned char>(key[0])] = true;
        }
    }

    bool empty() const { return m_nodes == 0; }

    /// Calls `take(length, value)`, the shortest first. `text` must not be empty.
    template <class Take>
    void forEachPrefix(std::string_view text, Take take) const {
        if (!m_firstBytes[static_cast<unsigned char>(text[0])]) {
            return;
        }
        std::uint32_t node = 0;
        for (std::size_t at = 0; at < text.size(); ++at) {
            const auto step = m_steps.find(edge(node, text[at]));
            if (step == m_steps.end()) {
                return;
            }
            node = step->second.node;
            if (step->second.value >= 0) {
                take(at + 1, step->second.value);
            }
        }
    }

private:
    struct Step {
        std::uint32_t node = 0;
        std::int32_t value = -1;
    };

    static std::uint64_t edge(std::uint64_t node, unsigned char byte) { return (node << 8U) | byte; }

    tsl::robin_map<std::uint64_t, Step, MixedHash> m_steps;
    std::array<bool, 256> m_firstBytes{};
    std::uint32_t m_nodes = 0;
};

} // namespace loupe
