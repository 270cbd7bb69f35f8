#include "core/text/input/slips.h"

#include "core/base/text.h"
#include "core/text/input/likeness.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::int64_t kFurthestSlip = 3;
constexpr std::int64_t kProbeLength = 8;
constexpr std::int64_t kMostProbes = 100;
constexpr std::size_t kShortestTellingText = 12;

class SlipFinder {
public:
    SlipFinder(const Segments& text, const Segments& reference) : m_text(text), m_reference(reference) {}

    /// The distance at which most of some lines find their reference; 0 if there is no such other.
    std::int64_t slipIn(std::int64_t begin, std::int64_t end) const {
        std::array<std::int64_t, (2 * kFurthestSlip) + 1> votes{};
        for (std::int64_t line = begin; line < end; ++line) {
            ++votes.at(evidentSlipOf(line) + kFurthestSlip);
            if (4 * votes[kFurthestSlip] > end - begin) {
                return 0;
            }
        }
        const auto* most = std::ranges::max_element(votes);
        return *most >= 3 && 4 * *most >= 3 * (end - begin) ? most - votes.begin() - kFurthestSlip : 0;
    }

    /// Going back from `end`, the line from which the slip explains the most.
    std::int64_t startOfSlip(std::int64_t end, std::int64_t slip) const {
        constexpr double kEnoughAgainst = 3;
        std::int64_t start = end;
        double gain = 0;
        double best = 0;
        for (std::int64_t line = end - 1; line >= 0 && gain > best - kEnoughAgainst; --line) {
            const Fingerprint own(m_text[line]);
            // An extra line is like neither, so a slip must do clearly better.
            gain += likenessAt(own, line + slip) - std::max(likenessAt(own, line), kAlike);
            start = gain > best ? line : start;
            best = std::max(best, gain);
        }
        return start;
    }

private:
    double likenessAt(const Fingerprint& own, std::int64_t line) const {
        return line < 0 || line >= std::ssize(m_reference) ? 0 : own.likeness(Fingerprint(m_reference[line]));
    }

    std::int64_t evidentSlipOf(std::int64_t line) const {
        const Fingerprint own(m_text[line]);
        double best = std::max(likenessAt(own, line) + 0.1, kAlike);
        std::int64_t found = 0;
        for (std::int64_t slip = -kFurthestSlip;
             slip <= kFurthestSlip && best < 0.6 && m_text[line].size() >= kShortestTellingText; ++slip) {
            if (const double likeness = likenessAt(own, line + slip); likeness > best) {
                best = likeness;
                found = slip;
            }
        }
        return found;
    }

    const Segments& m_text;
    const Segments& m_reference;
};

} // namespace

std::string describeSlip(const NamedText& text, const NamedText& reference) {
    const SlipFinder finder(*text.segments, *reference.segments);
    const std::int64_t size = std::ssize(*text.segments);
    const std::int64_t stride = std::max(size / kMostProbes, kProbeLength / 2);
    for (std::int64_t next = 0; next < size + stride; next += stride) {
        const std::int64_t begin = std::min(next, std::max<std::int64_t>(size - (kProbeLength / 2), 0));
        const std::int64_t end = std::min(begin + kProbeLength, size);
        if (const std::int64_t slip = finder.slipIn(begin, end); slip != 0) {
            const std::int64_t line = finder.startOfSlip(end, slip) + 1;
            const char* unit = text.column.empty() ? "line" : "segment";
            return fmt::format("{0} slips at {1} {2}: from its {1} {3} on, it matches {4} from {1} {5} on. "
                               "It seems to {6} there.",
                               printable(text.file), unit, std::min(line, line + slip), line,
                               printable(reference.file), line + slip,
                               slip > 0 ? "lack " + formatCount(slip, unit)
                                        : fmt::format("have {} too many", formatCount(-slip, unit)));
        }
    }
    return {};
}

} // namespace loupe
