#include "ui/tagging/tagging_focus.h"

namespace loupe {

void TaggingFocus::setReview(std::shared_ptr<const TaggingReview> review,
                             std::shared_ptr<const ScoredTagger> rival) {
    if (review == m_review) {
        return;
    }
    const bool isSameText = review && m_review && review->tagged == m_review->tagged;
    const bool hasGrown =
        review && m_review && review->tagged->size() == m_review->tagged->size() + 1; // by a typed line
    m_review = std::move(review);
    m_rival = m_review ? std::move(rival) : nullptr;
    m_sentence += hasGrown && m_review->tagged->gold.empty() ? m_review->tagged->size() - 1 - m_sentence : 0;
    emit reviewChanged();
    isSameText ? setFilter(m_filter, m_origin)
               : setFilter({m_rival ? TaggingFilter::Differing : TaggingFilter::All});
}

void TaggingFocus::setFilter(const TaggingFilter& filter, const QString& origin) {
    m_filter = filter;
    m_origin = origin;
    m_listed = m_review ? m_review->sentencesFor(m_filter) : Integers();
    m_sentence = m_listed.empty()                                   ? -1
                 : std::ranges::binary_search(m_listed, m_sentence) ? m_sentence
                                                                    : m_listed.front();
    emit listChanged();
    choose(m_sentence);
}

void TaggingFocus::choose(std::int64_t sentence) {
    m_sentence = sentence;
    clearPins();
}

void TaggingFocus::togglePin(std::int64_t step, TagId tag) {
    const auto pin = m_pins.find(step);
    if (pin != m_pins.end() && pin->second == tag) {
        m_pins.erase(pin);
    } else {
        m_pins[step] = tag;
    }
    decodeAgain();
}

void TaggingFocus::clearPins() {
    m_pins.clear();
    decodeAgain();
}

void TaggingFocus::decodeAgain() {
    constexpr std::size_t kMostMovesAtOnce = 200'000'000; // about a quarter of a second
    const bool hasScores = m_sentence >= 0 && !tagged().emissionsOf(m_sentence).empty() &&
                           tagged().emissionsOf(m_sentence).size() * tagged().tags.size() < kMostMovesAtOnce;
    m_lattice = hasScores ? latticeOf(tagged(), m_sentence, m_pins) : Lattice();
    emit sentenceChanged();
}

std::span<const TagId> TaggingFocus::path() const {
    return m_lattice.paths.empty() ? tagged().of(tagged().predicted, m_sentence)
                                   : m_lattice.paths.front().tags;
}

} // namespace loupe
