#pragma once

#include "core/network/network.h"

namespace loupe {

/// Which groups of a network are open. An open repeat shows one of its members, or all.
class Folding {
public:
    Folding() = default;
    /// Open as far as a screen has room for.
    static Folding usual(const Network& network);
    /// With this many levels of modules open; 0 shows the outermost ones closed.
    static Folding toDepth(const Network& network, int depth);

    bool isOpen(int part) const { return m_states[part].isOpen; }
    bool showsAll(int repeat) const { return m_states[repeat].showsAll; }
    /// The place among a repeat's members of the one that stands for them all.
    int memberOf(int repeat) const { return m_states[repeat].member; }

    void setOpen(const Network& network, int part, bool isOpen);
    void setShowsAll(const Network& network, int repeat, bool showsAll);
    /// The new member is opened as the one before was.
    void setMember(const Network& network, int repeat, int member);
    /// Opens what lies around a part, so that it has a box of its own.
    void reveal(const Network& network, int part);

    /// The parts that have a box inside an open group. Those of a repeat's one member stand directly in it.
    const std::vector<int>& shownIn(const Network& network, int group) const;
    /// For each part, the one whose box stands for it: itself, a closed group around it, or its twin in the
    /// member that a repeat shows.
    std::vector<int> standIns(const Network& network) const;

    bool operator==(const Folding&) const = default;

private:
    struct State {
        bool isOpen = false;
        bool showsAll = false;
        int member = 0;

        bool operator==(const State&) const = default;
    };

    explicit Folding(const Network& network);
    bool showsOne(const Network& network, int part) const;
    std::vector<int> closedBoxes(const Network& network) const;

    std::vector<State> m_states;
};

} // namespace loupe
