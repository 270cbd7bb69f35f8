#include "core/base/text.h"
#include "core/checkpoint/checks/checks.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

// Times the typical channel. It finds the few known outlier dimensions of BERT and GPT-2, and little else.
constexpr float kOutlierRatio = 25;
constexpr std::size_t kFewestChannels = 4;

/// A NaN hides its channel's size, and a constant tensor has a finding of its own.
bool hasChannels(const Examined& examined, std::size_t axis) {
    const Statistics& statistics = examined.statistics;
    const std::int64_t channels = std::ssize(examined.peaks[axis]);
    return std::cmp_greater_equal(channels, kFewestChannels) && channels < statistics.count() &&
           statistics.finiteCount == statistics.count() && statistics.min < statistics.max;
}

const char* channelNoun(const Examined& examined, std::size_t axis) {
    if (examined.tensor.shape.size() == 2) {
        return axis == 0 ? "rows" : "columns";
    }
    return axis == 0 ? "channels of axis 0" : "channels of axis 1";
}

std::vector<std::int64_t> channelsWhere(const std::vector<float>& peaks, const auto& matches) {
    std::vector<std::int64_t> channels;
    for (std::int64_t channel = 0; channel < std::ssize(peaks); ++channel) {
        if (matches(peaks[channel])) {
            channels.push_back(channel);
        }
    }
    return channels;
}

/// "2 of 64 rows (7, 12) are"
std::string channelsText(const Examined& examined, std::size_t axis,
                         const std::vector<std::int64_t>& channels) {
    const auto listed = std::span(channels).first(std::min<std::size_t>(channels.size(), 5));
    return fmt::format("{} of {} {} ({}{}) {}", formatCount(std::ssize(channels)),
                       formatCount(examined.tensor.shape[axis]), channelNoun(examined, axis),
                       fmt::join(listed, ", "), listed.size() < channels.size() ? ", …" : "",
                       channels.size() == 1 ? "is" : "are");
}

/// Of those that are not all zero. Weight decay leaves many channels of a healthy model almost zero, so
/// the typical one is the upper quartile, not the median.
float typicalPeak(std::vector<float> peaks) {
    std::erase(peaks, 0.0F);
    const auto typical = peaks.begin() + (std::ssize(peaks) - 1) * 3 / 4;
    std::ranges::nth_element(peaks, typical);
    return peaks.empty() ? 0 : *typical;
}

} // namespace

std::optional<Symptom> findDeadChannels(const Examined& examined) {
    if (contains(examined.name, "lora_embedding_A")) { // it starts at zero, and stays so for unseen tokens
        return std::nullopt;
    }
    for (const std::size_t axis : {0, 1}) {
        if (!hasChannels(examined, axis) || std::holds_alternative<Sparse>(examined.tensor.encoding)) {
            continue;
        }
        // Exactly zero: weight decay leaves a tenth of a healthy ResNet's early channels within 1e-10 of it.
        const auto dead = channelsWhere(examined.peaks[axis], [](float peak) { return peak == 0; });
        const bool isPadding =
            dead.size() == 1 && axis == 0 && dead[0] <= 3 && contains(lowerCase(examined.name), "emb");
        if (!dead.empty() && !isPadding) {
            return Symptom{channelsText(examined, axis, dead) + " dead: all zero.",
                           dead.front() * rowMajorStrides(examined.tensor.shape)[axis]};
        }
    }
    return std::nullopt;
}

std::optional<Symptom> findOutlierChannels(const Examined& examined) {
    std::optional<Symptom> found;
    std::size_t fewest = SIZE_MAX;
    for (const std::size_t axis : {0, 1}) {
        if (!hasChannels(examined, axis)) {
            continue;
        }
        const float typical = typicalPeak(examined.peaks[axis]);
        const auto outliers =
            channelsWhere(examined.peaks[axis], [&](float peak) { return peak > kOutlierRatio * typical; });
        if (!outliers.empty() && outliers.size() < fewest) {
            fewest = outliers.size();
            found = Symptom{fmt::format("{} far larger than the rest: up to {}, where {} is typical.",
                                        channelsText(examined, axis, outliers),
                                        formatNumber(examined.statistics.absMax), formatNumber(typical)),
                            examined.statistics.absMaxAt()};
        }
    }
    return found;
}

} // namespace loupe
