#pragma once

#include "core/text/analysis/selection.h"
#include "core/text/analysis/unmatched.h"
#include "ui/shell/export.h"
#include "ui/shell/job_runner.h"

namespace loupe {

/// What the user is looking at within a comparison, and the charts, rankings and list that follow from it.
/// Each result names the comparison and focus that it is of, because they arrive one by one.
class TextExplorer final : public QObject {
    Q_OBJECT

public:
    struct Charts {
        std::shared_ptr<const Comparison> comparison;
        TextFocus focus;
        std::vector<SentencePoint> points;
        std::vector<LengthGroup> lengths;
    };

    struct Listing {
        std::shared_ptr<const Comparison> comparison;
        TextFocus focus;
        SentenceQuery query;
        std::vector<std::uint32_t> segments;
    };

    explicit TextExplorer(JobRunner& runner);

    /// Null empties it.
    void setComparison(std::shared_ptr<const Comparison> comparison);
    void focusOnSystem(std::size_t system);
    void focusOnRival(std::size_t rival);
    void focusOnMeasure(std::size_t measure);
    void focusOnOrder(std::size_t order);
    void setFilter(const SentenceFilter& filter);
    void setSearch(const QString& pattern);
    void sortBy(SentenceKey key, bool descending);

    const std::shared_ptr<const Comparison>& comparison() const { return m_comparison; }
    const TextFocus& focus() const { return m_focus; }
    const Charts& charts() const { return m_charts; }
    const UnmatchedRanking& ranking() const { return m_ranking; }
    const Listing& listing() const { return m_listing; }

signals:
    void focused();
    void charted();
    void ranked();
    void listed();
    void failed(const loupe::Error& error);

private:
    void refocus(bool changesNgrams);
    void listAgain();

    std::shared_ptr<const Comparison> m_comparison;
    TextFocus m_focus;
    SentenceQuery m_query;
    Charts m_charts;
    UnmatchedRanking m_ranking;
    Listing m_listing;
    Job m_charting;
    Job m_rankingJob;
    Job m_listingJob;
};

} // namespace loupe
