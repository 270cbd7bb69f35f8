#include "core/base/text.h"
#include "core/checkpoint/checks/checks.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::string placeText(const Examined& examined, const char* lead, std::int64_t position) {
    return position < 0 || examined.tensor.shape.empty()
               ? ""
               : fmt::format("{} at {}", lead, formatShape(indexAt(position, examined.tensor.shape)));
}

std::optional<Symptom> countedSymptom(const Examined& examined, std::int64_t count, std::int64_t first,
                                      const char* what) {
    const std::int64_t all = examined.statistics.count();
    if (count == 0) {
        return std::nullopt;
    }
    if (count == all) {
        return Symptom{all == 1 ? fmt::format("Its value is {}.", what)
                                : fmt::format("All {} values are {}.", formatCount(all), what),
                       first};
    }
    return Symptom{fmt::format("{} of {} values {} {}{}.", formatCount(count), formatCount(all),
                               count == 1 ? "is" : "are", what,
                               placeText(examined, count == 1 ? "," : ", the first", first)),
                   first};
}

/// Biases start at 0 and norms' scales at 1, and many stay so in a healthy model.
bool isUsualStart(const Examined& examined) {
    const std::string_view key = lastKeyOf(examined.name);
    if (examined.statistics.min == 0) {
        return contains(key, "bias") || key == "running_mean" || key == "beta" || key.starts_with("b_");
    }
    return examined.statistics.min == 1 && examined.tensor.shape.size() == 1 &&
           (key == "weight" || key == "running_var" || key == "gamma" || key == "scale");
}

} // namespace

std::optional<Symptom> findNan(const Examined& examined) {
    return countedSymptom(examined, examined.statistics.nanCount, examined.statistics.firstNanAt, "NaN");
}

std::optional<Symptom> findInfinity(const Examined& examined) {
    return countedSymptom(examined, examined.statistics.infCount, examined.statistics.firstInfAt, "infinite");
}

std::optional<Symptom> findNegativeVariance(const Examined& examined) {
    const std::string_view key = lastKeyOf(examined.name);
    const Statistics& statistics = examined.statistics;
    if (statistics.min >= 0 ||
        !(key.ends_with("running_var") || key == "_variance" || key.starts_with("moving_var"))) {
        return std::nullopt;
    }
    return Symptom{fmt::format("A variance is negative ({}{}), so the batch norm's square root gives NaN.",
                               formatNumber(statistics.min), placeText(examined, "", statistics.minAt)),
                   statistics.minAt};
}

std::optional<Symptom> findFloat16Overflow(const Examined& examined) {
    constexpr double kRoundsToInfinity = 65520;
    const Statistics& statistics = examined.statistics;
    if (traits(examined.tensor.dtype).kind != DTypeKind::Float || statistics.absMax < kRoundsToInfinity) {
        return std::nullopt;
    }
    return Symptom{fmt::format("Its magnitude reaches {}{}, which overflows float16 (65,504).",
                               formatNumber(statistics.absMax),
                               placeText(examined, "", statistics.absMaxAt())),
                   statistics.absMaxAt()};
}

std::optional<Symptom> findConstant(const Examined& examined) {
    const Statistics& statistics = examined.statistics;
    const bool isConstant = statistics.count() > 1 && statistics.finiteCount == statistics.count() &&
                            statistics.min == statistics.max;
    if (!isConstant || traits(examined.tensor.dtype).kind != DTypeKind::Float || isUsualStart(examined)) {
        return std::nullopt;
    }
    return Symptom{fmt::format("All {} values are {}: it was never trained, or was overwritten.",
                               formatCount(statistics.count()), formatNumber(statistics.min))};
}

} // namespace loupe
