#include "core/text/counting/aligner.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace loupe {
namespace {

constexpr std::size_t kStrip = 64;

} // namespace

template <class Work>
void Aligner::forEachStrip(SymbolView reference, Work work) {
    for (std::size_t begin = 0; begin < reference.size(); begin += kStrip) {
        m_progress.throwIfCancelled();
        const SymbolView strip = reference.subspan(begin, std::min(kStrip, reference.size() - begin));
        for (std::size_t bit = 0; bit < strip.size(); ++bit) {
            m_positions[strip[bit]] |= Bits{1} << bit;
        }
        work(strip.size());
        for (const SymbolId symbol : strip) {
            m_positions[symbol] = 0;
        }
    }
}

/// Myers (1999). The edge holds the differences between neighbours in the last row.
std::size_t Aligner::editDistance(SymbolView reference, SymbolView candidate) {
    m_edge.assign(candidate.size(), 1);
    forEachStrip(reference, [&](std::size_t height) {
        Bits risesDown = ~Bits{0};
        Bits fallsDown = 0;
        for (std::size_t column = 0; column < candidate.size(); ++column) {
            const Bits risesAbove = m_edge[column] > 0 ? 1 : 0;
            const Bits fallsAbove = m_edge[column] < 0 ? 1 : 0;
            const Bits equal = m_positions[candidate[column]];
            const Bits freeDown = equal | fallsDown;
            const Bits seeds = equal | fallsAbove;
            const Bits freeAcross = (((seeds & risesDown) + risesDown) ^ risesDown) | seeds;
            const Bits risesAcross = fallsDown | ~(freeAcross | risesDown);
            const Bits fallsAcross = risesDown & freeAcross;
            m_edge[column] = static_cast<std::int8_t>((risesAcross >> (height - 1) & 1U) -
                                                      (fallsAcross >> (height - 1) & 1U));
            const Bits rises = risesAcross << 1U | risesAbove;
            risesDown = fallsAcross << 1U | fallsAbove | ~(freeDown | rises);
            fallsDown = rises & freeDown;
        }
    });
    return std::accumulate(m_edge.begin(), m_edge.end(), std::ssize(reference));
}

/// Crochemore et al. (2001). The edge holds the carries of one long addition.
std::size_t Aligner::advanceCommon(SymbolView reference, SymbolView candidate, Edge& carries) {
    std::size_t length = 0;
    m_columns.resize(candidate.size());
    forEachStrip(reference, [&](std::size_t) {
        Bits flat = ~Bits{0};
        for (std::size_t column = 0; column < candidate.size(); ++column) {
            const Bits matches = flat & m_positions[candidate[column]];
            const Bits partial = flat + matches;
            const Bits sum = partial + static_cast<Bits>(carries[column]);
            carries[column] = partial < flat || sum < partial ? 1 : 0;
            flat = m_columns[column] = sum | (flat - matches);
        }
        length += std::popcount(~flat);
    });
    return length;
}

std::size_t Aligner::commonLength(SymbolView reference, SymbolView candidate) {
    m_edge.assign(candidate.size(), 0);
    return advanceCommon(reference, candidate, m_edge);
}

void Aligner::markCommon(SymbolView reference, SymbolView candidate, std::vector<bool>& marks) {
    m_edge.assign(candidate.size(), 0);
    traceBack(reference, 0, candidate, m_edge, marks);
}

/// Walks from the ends of both texts, shortening `candidate`. A long reference is halved, and its later
/// half is computed from the edge that the earlier one leaves.
void Aligner::traceBack(SymbolView reference, std::size_t offset, SymbolView& candidate, Edge& carries,
                        std::vector<bool>& marks) {
    if (reference.size() > kStrip) {
        const std::size_t half = (reference.size() + kStrip - 1) / kStrip / 2 * kStrip;
        Edge middle = carries;
        advanceCommon(reference.first(half), candidate, middle);
        traceBack(reference.subspan(half), offset + half, candidate, middle, marks);
        traceBack(reference.first(half), offset, candidate, carries, marks);
        return;
    }
    advanceCommon(reference, candidate, carries);
    for (std::size_t row = reference.size(); row > 0 && !candidate.empty();) {
        const bool equal = reference[row - 1] == candidate.back();
        const bool flat = (m_columns[candidate.size() - 1] >> (row - 1) & 1U) != 0;
        if (equal) {
            marks[offset + row - 1] = true;
        }
        row -= equal || flat ? 1 : 0;
        candidate = candidate.first(candidate.size() - (equal || !flat ? 1 : 0));
    }
}

} // namespace loupe
