#include "core/saliency/folder/hot_spots.h"

#include "core/base/lists.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::size_t kFewestSurePictures = 4;
constexpr std::size_t kMostPicturesOfClass = 64;
/// All classes share this many scanned pictures, within the bounds for one.
constexpr std::size_t kScanBudget = 48;
constexpr std::size_t kFewestScanned = 3;
constexpr std::size_t kMostScanned = 12;
constexpr std::size_t kMostSpotsOfClass = 3;

// Shares of a picture's probability.
constexpr double kDecidingFall = 0.5;
constexpr double kLeastExcessFall = 0.15;
constexpr double kFallKeptInShrinking = 0.95;

/// Of the input. A larger place is where the objects usually are.
constexpr double kLargestSpot = 0.07;
constexpr double kLeastShareDecided = 0.25;
constexpr std::size_t kMostPastes = 12;
/// Of the log odds that covering takes away.
constexpr double kLeastShareCarried = 0.55;

/// Left, top, right and bottom, in steps of a 32nd of the input's sides.
using Edges = std::array<int, 4>;
constexpr int kStepsOnSide = 32;

/// Any place up to a quarter of the side lies whole in one of the squares. Strips find banners and frames.
std::vector<Edges> windowsToScan() {
    constexpr int kSide = 12;
    constexpr int kStride = 4;
    constexpr int kEnd = kStepsOnSide;
    std::vector<Edges> windows{{0, 0, kEnd, kStride},
                               {0, kEnd - kStride, kEnd, kEnd},
                               {0, 0, kStride, kEnd},
                               {kEnd - kStride, 0, kEnd, kEnd}};
    for (int top = 0; top + kSide <= kEnd; top += kStride) {
        for (int left = 0; left + kSide <= kEnd; left += kStride) {
            windows.push_back({left, top, left + kSide, top + kSide});
        }
    }
    return windows;
}

bool overlap(const Edges& a, const Edges& b) {
    return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}

bool isSmall(const Edges& place) {
    const int width = place[2] - place[0];
    const int height = place[3] - place[1];
    return std::min(width, height) <= kStepsOnSide / 8 ||
           width * height <= kLargestSpot * kStepsOnSide * kStepsOnSide;
}

struct Member {
    std::size_t picture;
    double before;
    bool isSure = false;
    bool isScanned = false;
};

class ClassSearch {
public:
    ClassSearch(Prediction of, std::vector<Member> members, PixelSize input, const CoverPicture& cover)
        : m_class(std::move(of)), m_members(std::move(members)), m_input(input), m_cover(cover) {}

    std::vector<HotSpot> run() const {
        const std::vector<Edges> windows = windowsToScan();
        std::vector<std::pair<const Member*, std::vector<double>>> scans;
        std::vector<double> sums(windows.size());
        for (const Member& member : m_members) {
            if (member.isScanned) {
                const std::vector<double>& falls =
                    scans.emplace_back(&member, fallsOf(member, windows)).second;
                std::ranges::transform(sums, falls, sums.begin(), std::plus());
            }
        }
        // Some models are upset by a cover wherever it lies.
        std::vector<double> sorted = sums;
        std::ranges::sort(sorted);
        const double least =
            sorted[sorted.size() / 2] + (kLeastExcessFall * static_cast<double>(scans.size()));

        std::vector<HotSpot> spots;
        for (std::size_t tries = 0; tries < kMostSpotsOfClass && std::ranges::max(sums) >= least; ++tries) {
            const std::size_t best = std::ranges::max_element(sums) - sums.begin();
            std::vector<const Member*> decided;
            for (const auto& [member, falls] : scans) {
                if (falls[best] > kDecidingFall) {
                    decided.push_back(member);
                }
            }
            const Edges place = decided.empty() ? windows[best] : shrunk(windows[best], decided);
            if (!decided.empty() && isSmall(place)) {
                addIfConfirmed(widened(place), spots);
            }
            for (std::size_t other = 0; other < windows.size(); ++other) {
                sums[other] = overlap(windows[other], place) ? -INFINITY : sums[other];
            }
        }
        return spots;
    }

private:
    PixelRect inPixels(const Edges& place) const {
        const auto rounded = [](int steps, int side) {
            return static_cast<int>(std::lround(1.0 * steps * side / kStepsOnSide));
        };
        const int left = rounded(place[0], m_input.width);
        const int top = rounded(place[1], m_input.height);
        return {
            left, top, {rounded(place[2], m_input.width) - left, rounded(place[3], m_input.height) - top}};
    }

    std::vector<double> fallsOf(const Member& member, const std::vector<Edges>& places) const {
        std::vector<PixelRect> rects;
        std::ranges::transform(places, std::back_inserter(rects),
                               [&](const Edges& place) { return inPixels(place); });
        std::vector<double> falls = m_cover(member.picture, m_class.index, rects);
        for (double& fall : falls) {
            fall = 1 - (fall / member.before);
        }
        return falls;
    }

    /// Moves each edge in as far as the place keeps its effect.
    Edges shrunk(Edges place, const std::vector<const Member*>& decided) const {
        const auto effectOf = [&](const Edges& tried) {
            double sum = 0;
            for (const Member* member : decided) {
                sum += fallsOf(*member, {tried}).front();
            }
            return sum;
        };
        const double wanted = kFallKeptInShrinking * effectOf(place);
        for (std::size_t edge = 0; edge < place.size(); ++edge) {
            int tooFar = place.at((edge + 2) % place.size());
            while (std::abs(tooFar - place.at(edge)) > 1) {
                Edges tried = place;
                tried.at(edge) = (place.at(edge) + tooFar) / 2;
                if (effectOf(tried) >= wanted) {
                    place = tried;
                } else {
                    tooFar = tried.at(edge);
                }
            }
        }
        return place;
    }

    /// On other pictures the thing may lie a little aside.
    static Edges widened(const Edges& place) {
        return {std::max(place[0] - 1, 0), std::max(place[1] - 1, 0), std::min(place[2] + 1, kStepsOnSide),
                std::min(place[3] + 1, kStepsOnSide)};
    }

    void addIfConfirmed(const Edges& place, std::vector<HotSpot>& spots) const {
        HotSpot spot{.before = {m_class.index, m_class.label, 0},
                     .box = inPixels(place),
                     .input = m_input,
                     .tested = m_members.size()};
        double heldOut = 0;
        double heldOutDecided = 0;
        for (const Member& member : m_members) {
            const std::vector<double> chances =
                m_cover(member.picture, m_class.index, {PixelRect(), spot.box});
            spot.before.probability += chances[0] / static_cast<double>(spot.tested);
            spot.drop += (chances[0] - chances[1]) / static_cast<double>(spot.tested);
            const bool isDecided = member.isSure && chances[1] < (1 - kDecidingFall) * chances[0];
            if (isDecided) {
                spot.decided.push_back(member.picture);
            }
            heldOut += member.isSure && !member.isScanned ? 1 : 0;
            heldOutDecided += isDecided && !member.isScanned ? 1 : 0;
        }
        if (spot.decided.size() >= kFewestSurePictures &&
            heldOutDecided >= std::max(2.0, kLeastShareDecided * heldOut)) {
            spots.push_back(std::move(spot));
        }
    }

    Prediction m_class;
    std::vector<Member> m_members;
    PixelSize m_input;
    const CoverPicture& m_cover;
};

double logOddsOf(double probability) {
    constexpr double kLeast = 1e-12;
    const double bounded = std::clamp(probability, kLeast, 1 - kLeast);
    return std::log(bounded / (1 - bounded));
}

/// A cover also upsets a model by cutting an object's outline. What lies in a real hot spot speaks for the
/// class in other classes' pictures too. True if there are none to try.
bool carriesClassAlong(const HotSpot& spot, std::span<const JudgedPicture> pictures,
                       const CoverPicture& cover, const PastePlace& paste) {
    const std::int64_t index = spot.before.index;
    std::vector<std::size_t> others;
    for (std::size_t place = 0; place < pictures.size(); ++place) {
        const JudgedPicture& judged = pictures[place];
        if (judged.error.empty() && judged.top.index != index &&
            judged.truth.value_or(judged.top).index != index) {
            others.push_back(place);
        }
    }
    double gained = 0;
    double lost = 0;
    for (std::size_t turn = 0; const std::size_t other : evenlySpaced(others, kMostPastes)) {
        const std::size_t source = spot.decided[turn++ % spot.decided.size()];
        const std::vector<double> ofSource = cover(source, index, {PixelRect(), spot.box});
        lost += logOddsOf(ofSource[0]) - logOddsOf(ofSource[1]);
        gained += logOddsOf(paste(other, source, index, spot.box)) -
                  logOddsOf(std::ranges::max(cover(other, index, {PixelRect(), spot.box})));
    }
    return gained >= kLeastShareCarried * lost;
}

} // namespace

std::string HotSpot::describe() const {
    return fmt::format("Covering x {} to {}, y {} to {} lowers the mean probability of {} from {:.0f}% to "
                       "{:.0f}%, and more than halves it on {} of {}.",
                       box.left, box.left + box.size.width, box.top, box.top + box.size.height,
                       inQuotes(before.label), 100 * before.probability,
                       std::max(100 * (before.probability - drop), 0.0), decided.size(),
                       formatCount(static_cast<std::int64_t>(tested), "picture"));
}

std::string HotSpots::describeSearch() const {
    const auto classes = [](std::size_t count) {
        return formatCount(static_cast<std::int64_t>(count), "class", "classes");
    };
    if (classesSearched == 0) {
        return fmt::format("Hot spots are sought in classes with {} or more pictures that the model gets "
                           "right, and there is none.",
                           kFewestSurePictures);
    }
    return fmt::format(
        "{} hot spot was found in {}{}.", found.empty() ? "No" : "No other", classes(classesSearched),
        classesTooSmall == 0 ? ""
                             : fmt::format("; {} with under {} right pictures could not be searched",
                                           classesTooSmall, kFewestSurePictures));
}

HotSpots findHotSpots(std::span<const JudgedPicture> pictures, PixelSize input, const CoverPicture& cover,
                      const PastePlace& paste, const Progress& progress) {
    const bool hasTruths =
        std::ranges::any_of(pictures, [](const JudgedPicture& each) { return each.truth.has_value(); });
    std::map<std::int64_t, std::pair<Prediction, std::vector<Member>>> classes;
    for (std::size_t place = 0; place < pictures.size(); ++place) {
        const JudgedPicture& judged = pictures[place];
        if (judged.error.empty() && judged.truth.has_value() == hasTruths) {
            const Prediction own = judged.truth.value_or(judged.top);
            classes[own.index].first = own;
            classes[own.index].second.push_back(
                {place, own.probability, !judged.isMistake() && own.probability > 0});
        }
    }
    HotSpots result;
    const std::size_t mostScanned =
        std::clamp(kScanBudget / std::max<std::size_t>(classes.size(), 1), kFewestScanned, kMostScanned);
    for (const auto& [index, ofClass] : classes) {
        progress.report("Looking for hot spots", result.classesSearched + result.classesTooSmall,
                        classes.size());
        std::vector<Member> members = evenlySpaced(ofClass.second, kMostPicturesOfClass);
        std::vector<Member*> sure;
        for (Member& member : members) {
            if (member.isSure) {
                sure.push_back(&member);
            }
        }
        if (sure.size() < kFewestSurePictures) {
            ++result.classesTooSmall;
            continue;
        }
        for (Member* member : evenlySpaced(sure, std::min(mostScanned, sure.size() / 2))) {
            member->isScanned = true;
        }
        for (HotSpot& spot : ClassSearch(ofClass.first, members, input, cover).run()) {
            if (carriesClassAlong(spot, pictures, cover, paste)) {
                result.found.push_back(std::move(spot));
            }
        }
        ++result.classesSearched;
    }
    std::ranges::stable_sort(result.found, std::greater(), &HotSpot::drop);
    return result;
}

} // namespace loupe
