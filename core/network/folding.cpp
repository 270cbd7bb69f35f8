#include "core/network/folding.h"

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

constexpr std::size_t kUsualBoxes = 22;
constexpr std::size_t kUsualTiles = 80;

} // namespace

Folding::Folding(const Network& network) : m_states(network.parts.size()) {
    m_states[Network::kRoot].isOpen = true;
}

Folding Folding::usual(const Network& network) {
    Folding folding(network);
    while (true) {
        const std::vector<int> boxes = folding.closedBoxes(network);
        const auto sizeOf = [&](int part) { return network.parts[part].end - part; };
        Folding allOpened = folding;
        Folding mainOpened = folding;
        for (const int part : boxes) {
            allOpened.setOpen(network, part, network.parts[part].main < 0);
            // A wrapper around nearly everything tells nothing while it is closed.
            const bool isWrapper = network.parts[part].kind == Part::Kind::Module &&
                                   boxes.size() < kUsualBoxes &&
                                   sizeOf(part) > sizeOf(Network::kRoot) * 3 / 4;
            mainOpened.setOpen(network, part, isWrapper);
        }
        const bool hasRoom =
            allOpened.closedBoxes(network).size() <= (network.hasGraph() ? kUsualBoxes : kUsualTiles);
        if (const Folding& next = hasRoom ? allOpened : mainOpened; next != folding) {
            folding = next;
        } else {
            return folding;
        }
    }
}

Folding Folding::toDepth(const Network& network, int depth) {
    Folding folding(network);
    std::vector<int> depths(network.parts.size());
    for (int part = 1; part < std::ssize(network.parts); ++part) {
        const int parent = network.parts[part].parent;
        depths[part] = depths[parent] + (network.parts[parent].kind == Part::Kind::Repeat ? 0 : 1);
        folding.setOpen(network, part, depths[part] <= depth);
    }
    return folding;
}

void Folding::setOpen(const Network& network, int part, bool isOpen) {
    m_states[part].isOpen = part == Network::kRoot || (isOpen && network.parts[part].isGroup());
}

void Folding::setShowsAll(const Network& network, int repeat, bool showsAll) {
    m_states[repeat].showsAll = showsAll;
    setOpen(network, repeat, true);
}

void Folding::setMember(const Network& network, int repeat, int member) {
    const std::vector<int>& members = network.parts[repeat].children;
    const int before = members[std::exchange(m_states[repeat].member, member)];
    if (before != members[member] && !showsAll(repeat)) {
        std::copy(m_states.begin() + before, m_states.begin() + network.parts[before].end,
                  m_states.begin() + members[member]);
    }
}

void Folding::reveal(const Network& network, int part) {
    const int group = network.parts[part].parent;
    if (group < 0) {
        return;
    }
    reveal(network, group);
    setOpen(network, group, true);
    if (network.parts[group].kind == Part::Kind::Repeat) {
        const std::vector<int>& members = network.parts[group].children;
        setMember(network, group, static_cast<int>(std::ranges::find(members, part) - members.begin()));
    }
}

bool Folding::showsOne(const Network& network, int part) const {
    return network.parts[part].kind == Part::Kind::Repeat && isOpen(part) && !showsAll(part);
}

const std::vector<int>& Folding::shownIn(const Network& network, int group) const {
    const std::vector<int>& children = network.parts[group].children;
    if (!showsOne(network, group)) {
        return children;
    }
    const int member = children[memberOf(group)];
    return network.parts[member].children;
}

std::vector<int> Folding::closedBoxes(const Network& network) const {
    std::vector<int> boxes;
    for (std::vector<int> waiting{Network::kRoot}; !waiting.empty();) {
        const int group = waiting.back();
        waiting.pop_back();
        for (const int part : shownIn(network, group)) {
            (isOpen(part) ? waiting : boxes).push_back(part);
        }
    }
    return boxes;
}

std::vector<int> Folding::standIns(const Network& network) const {
    std::vector<int> standIns(network.parts.size());
    const auto visit = [&](const auto& self, int part) -> void {
        const Part& group = network.parts[part];
        if (!isOpen(part)) {
            std::fill(standIns.begin() + part, standIns.begin() + group.end, part);
            return;
        }
        standIns[part] = part;
        for (const int child : shownIn(network, part)) {
            self(self, child);
        }
        if (showsOne(network, part)) {
            const int shown = group.children[memberOf(part)];
            standIns[shown] = part;
            for (const int member : group.children) {
                for (int offset = 0; offset < network.parts[shown].end - shown; ++offset) {
                    standIns[member + offset] = standIns[shown + offset];
                }
            }
        }
    };
    visit(visit, Network::kRoot);
    return standIns;
}

} // namespace loupe
