#include "ui/text/text_explorer.h"

#include "core/text/report/html_report.h"

namespace loupe {
namespace {

constexpr std::size_t kRankedNgrams = 200;

Job::Handlers reportingTo(TextExplorer* explorer) {
    return {.failed = [explorer](const Error& error) { emit explorer->failed(error); }};
}

} // namespace

TextExplorer::TextExplorer(JobRunner& runner)
    : m_charting(runner, reportingTo(this)), m_rankingJob(runner, reportingTo(this)),
      m_listingJob(runner, reportingTo(this)) {}

void TextExplorer::setComparison(std::shared_ptr<const Comparison> comparison) {
    if (comparison == m_comparison) {
        return;
    }
    const auto before = std::exchange(m_comparison, std::move(comparison));
    m_query.filter = {};
    if (!m_comparison) {
        for (Job* job : {&m_charting, &m_rankingJob, &m_listingJob}) {
            job->abandon();
        }
        m_charts = {};
        m_listing = {};
        m_ranking = {};
        emit ranked();
        emit listed();
        return;
    }
    if (!before || before->systems.size() != m_comparison->systems.size()) {
        const TextFocus usual = usualFocus(*m_comparison);
        m_focus.system = usual.system;
        m_focus.rival = usual.rival;
        m_query.sortedBy = m_query.sortedBy == SentenceKey::Gap ? SentenceKey::Number : m_query.sortedBy;
    }
    m_focus.measure = m_focus.measure < m_comparison->measures.size() ? m_focus.measure : 0;
    refocus(true);
}

void TextExplorer::focusOnSystem(std::size_t system) {
    if (system != m_focus.system && system < m_comparison->systems.size()) {
        m_focus.rival = m_focus.rival == system ? m_focus.system : m_focus.rival;
        m_focus.system = system;
        m_query.filter =
            std::holds_alternative<PointPlace>(m_query.filter) ? SentenceFilter() : m_query.filter;
        refocus(true);
    }
}

void TextExplorer::focusOnRival(std::size_t rival) {
    if (rival == m_focus.system) {
        return focusOnSystem(m_focus.rival.value_or(rival));
    }
    m_focus.rival = rival;
    refocus(false);
}

void TextExplorer::focusOnMeasure(std::size_t measure) {
    if (measure < m_comparison->measures.size() && std::exchange(m_focus.measure, measure) != measure) {
        refocus(false);
    }
}

void TextExplorer::focusOnOrder(std::size_t order) {
    if (std::exchange(m_focus.order, order) != order) {
        m_query.filter =
            std::holds_alternative<LengthRange>(m_query.filter) ? m_query.filter : SentenceFilter();
        refocus(true);
    }
}

void TextExplorer::setFilter(const SentenceFilter& filter) {
    m_query.filter = filter;
    listAgain();
}

void TextExplorer::setSearch(const QString& pattern) {
    m_query.search = pattern.toStdString();
    listAgain();
}

void TextExplorer::sortBy(SentenceKey key, bool descending) {
    m_query.sortedBy = key;
    m_query.descending = descending;
    listAgain();
}

void TextExplorer::refocus(bool changesNgrams) {
    listAgain();
    m_charting.start(
        [comparison = m_comparison, focus = m_focus](const Progress& progress) {
            progress.report("Drawing the charts");
            return Charts{comparison, focus, sentencePoints(*comparison, focus.system, focus.order),
                          scoresByLength(*comparison, focus.measure)};
        },
        [this](Charts charts) {
            m_charts = std::move(charts);
            emit charted();
        });
    if (changesNgrams) {
        m_rankingJob.start(
            [comparison = m_comparison, focus = m_focus](const Progress& progress) {
                return rankUnmatched(*comparison, focus.system, focus.order, kRankedNgrams, progress);
            },
            [this](UnmatchedRanking ranking) {
                m_ranking = std::move(ranking);
                emit ranked();
            });
    }
    emit focused();
}

void TextExplorer::listAgain() {
    if (!m_comparison) {
        return;
    }
    m_listingJob.start(
        [comparison = m_comparison, focus = m_focus, query = m_query](const Progress& progress) {
            return Listing{comparison, focus, query, selectSentences(*comparison, focus, query, progress)};
        },
        [this](Listing listing) {
            m_listing = std::move(listing);
            emit listed();
        });
}

} // namespace loupe
