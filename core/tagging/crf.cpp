#include "core/tagging/crf.h"

#include "core/base/vectorised.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// Within these, what a double loses to underflow cannot show in the result.
constexpr double kSmallestScale = 1e-100;
constexpr double kLargestBeta = 1e100;

LOUPE_VECTORISED void multiplyInto(const double* vector, const double* matrix, std::size_t size,
                                   double* product) {
    std::fill_n(product, size, 0.0);
    for (std::size_t row = 0; row < size; ++row) {
        const double factor = vector[row];
#pragma omp simd
        for (std::size_t column = 0; column < size; ++column) {
            product[column] += factor * matrix[(row * size) + column];
        }
    }
}

template <class Term>
double logSumExp(std::size_t count, Term term) {
    double highest = kImpossible;
    for (std::size_t index = 0; index < count; ++index) {
        highest = std::max(highest, term(index));
    }
    double sum = 0;
    for (std::size_t index = 0; index < count && highest > kImpossible; ++index) {
        sum += std::exp(term(index) - highest);
    }
    return highest + std::log(sum);
}

} // namespace

Crf Crf::constrainedTo(const TagSet& set) const {
    Crf constrained = *this;
    const Tag edge;
    for (std::size_t from = 0; from < tags; ++from) {
        constrained.start[from] = set.allows(edge, set[from]) ? start[from] : kImpossible;
        constrained.end[from] = set.allows(set[from], edge) ? end[from] : kImpossible;
        for (std::size_t to = 0; to < tags; ++to) {
            constrained.moves[(from * tags) + to] =
                set.allows(set[from], set[to]) ? move(from, to) : kImpossible;
        }
    }
    return constrained;
}

CrfDecoder::CrfDecoder(const Crf& crf)
    : m_crf(crf), m_highestMove(std::max(std::ranges::max(crf.moves), -1e30)), m_weights(crf.moves.size()),
      m_weightsBackward(crf.moves.size()) {
    for (std::size_t from = 0; from < crf.tags; ++from) {
        for (std::size_t to = 0; to < crf.tags; ++to) {
            m_weights[(from * crf.tags) + to] = m_weightsBackward[(to * crf.tags) + from] =
                std::exp(crf.move(from, to) - m_highestMove);
        }
    }
}

double CrfDecoder::marginalise(std::span<const float> emissions) {
    m_alpha.resize(emissions.size());
    m_factors.resize(emissions.size());
    const std::optional<double> scaled = marginaliseScaled(emissions);
    return scaled ? *scaled : marginaliseInLogs(emissions);
}

/// With probabilities, rescaled at each step, it takes one exp for each tag and not one for each move.
std::optional<double> CrfDecoder::marginaliseScaled(std::span<const float> emissions) {
    const std::size_t tags = m_crf.tags;
    const std::size_t steps = emissions.size() / tags;
    m_scales.resize(steps);
    double logPartition = m_highestMove * static_cast<double>(steps - 1);
    for (std::size_t step = 0; step < steps; ++step) {
        const std::span factors = std::span(m_factors).subspan(step * tags, tags);
        const std::span alpha = std::span(m_alpha).subspan(step * tags, tags);
        for (std::size_t tag = 0; tag < tags; ++tag) {
            factors[tag] = emissions[(step * tags) + tag] + (step == 0 ? m_crf.start[tag] : 0) +
                           (step + 1 == steps ? m_crf.end[tag] : 0);
        }
        const double highest = std::ranges::max(factors);
        if (step == 0) {
            std::ranges::fill(alpha, 1.0);
        } else {
            multiplyInto(alpha.data() - tags, m_weights.data(), tags, alpha.data());
        }
        double scale = 0;
        for (std::size_t tag = 0; tag < tags; ++tag) {
            factors[tag] = std::exp(factors[tag] - highest);
            scale += alpha[tag] *= factors[tag];
        }
        if (!(scale > kSmallestScale)) {
            return std::nullopt;
        }
        std::ranges::for_each(alpha,
                              [inverse = m_scales[step] = 1 / scale](double& value) { value *= inverse; });
        logPartition += highest + std::log(scale);
    }
    std::vector<double> beta(tags, 1.0);
    std::vector<double> weighted(tags);
    for (std::size_t step = steps - 1; step > 0; --step) {
        for (std::size_t tag = 0; tag < tags; ++tag) {
            weighted[tag] = beta[tag] * m_factors[(step * tags) + tag] * m_scales[step];
        }
        multiplyInto(weighted.data(), m_weightsBackward.data(), tags, beta.data());
        if (std::ranges::max(beta) > kLargestBeta) {
            return std::nullopt;
        }
        for (std::size_t tag = 0; tag < tags; ++tag) {
            m_alpha[((step - 1) * tags) + tag] *= beta[tag];
        }
    }
    return logPartition;
}

double CrfDecoder::marginaliseInLogs(std::span<const float> emissions) {
    const std::size_t tags = m_crf.tags;
    const std::size_t last = emissions.size() - tags;
    std::vector<double>& beta = m_factors;
    for (std::size_t at = 0; at <= last; at += tags) {
        const std::size_t back = last - at;
        for (std::size_t tag = 0; tag < tags; ++tag) {
            m_alpha[at + tag] =
                emissions[at + tag] + (at == 0 ? m_crf.start[tag] : logSumExp(tags, [&](std::size_t from) {
                    return m_alpha[at - tags + from] + m_crf.move(from, tag);
                }));
            beta[back + tag] = at == 0 ? m_crf.end[tag] : logSumExp(tags, [&](std::size_t to) {
                return m_crf.move(tag, to) + emissions[back + tags + to] + beta[back + tags + to];
            });
        }
    }
    const double logPartition =
        logSumExp(tags, [&](std::size_t tag) { return m_alpha[last + tag] + m_crf.end[tag]; });
    std::ranges::transform(m_alpha, beta, m_alpha.begin(), [&](double forward, double backward) {
        return std::exp(forward + backward - logPartition);
    });
    return logPartition;
}

} // namespace loupe
