#include "ui/tagging/type_chart.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"

#include <algorithm>
#include <map>

namespace loupe {
namespace {

std::vector<int> worstTypesFirst(const TaggingReview& review) {
    std::vector<int> types;
    for (const auto& [type, counts] : review.scores->types) {
        types.push_back(type);
    }
    std::ranges::stable_sort(types, {}, [&](int type) { return review.scores->types.at(type).measures().f; });
    return types;
}

void showTypes(const TaggingReview& review, BarChart& chart) {
    QStringList names;
    std::vector<BarChart::Series> series{{QObject::tr("Precision"), 0}, {QObject::tr("Recall"), 0, true}};
    for (const int type : worstTypesFirst(review)) {
        const auto& counts = review.scores->types.at(type);
        const SpanMeasures measures = counts.measures();
        names << shown(review.tagged->typeName(type)) + QString("\nF1 %1").arg(100 * measures.f, 0, 'f', 1);
        series[0].values.push_back(100 * measures.precision);
        series[1].values.push_back(100 * measures.recall);
        const QString name = shown(review.tagged->typeName(type));
        series[0].readouts << QObject::tr("%1: precision %2%, %3 of %4 predicted")
                                  .arg(name)
                                  .arg(100 * measures.precision, 0, 'f', 1)
                                  .arg(counts.correct)
                                  .arg(counts.predicted);
        series[1].readouts << QObject::tr("%1: recall %2%, %3 of %4 gold")
                                  .arg(name)
                                  .arg(100 * measures.recall, 0, 'f', 1)
                                  .arg(counts.correct)
                                  .arg(counts.gold);
    }
    chart.showBars(QObject::tr("Precision (filled) and recall (hollow), in %"), {}, names, series);
}

} // namespace

BarChart* makeTypeChart(TaggingFocus& focus) {
    auto* chart = new BarChart(QObject::tr("Precision and recall by type"));
    QObject::connect(&focus, &TaggingFocus::reviewChanged, chart, [&focus, chart] {
        if (focus.review() && focus.review()->scores) {
            showTypes(*focus.review(), *chart);
        }
    });
    QObject::connect(chart, &BarChart::chosen, &focus, [&focus](std::size_t mark) {
        const int type = worstTypesFirst(*focus.review()).at(mark / 2);
        TaggingFilter filter{TaggingFilter::AnyError};
        if (mark % 2 == 0) {
            filter.predictedType = type;
        } else {
            filter.goldType = type;
        }
        focus.setFilter(filter, (mark % 2 == 0 ? QObject::tr("wrongly taken for %1")
                                               : QObject::tr("%1 that was not found"))
                                    .arg(shown(focus.tagged().typeName(type))));
    });
    return chart;
}

QString describeWorstType(const TaggingReview& review) {
    const std::vector<int> types = review.scores ? worstTypesFirst(review) : std::vector<int>();
    if (types.empty()) {
        return {};
    }
    const int worst = types.front();
    std::map<QString, std::int64_t> errors;
    for (const auto& [kind, count] : review.confusions) {
        const auto [outcome, gold, predicted] = kind;
        if (outcome == SpanOutcome::Correct || (gold != worst && predicted != worst)) {
            continue;
        }
        errors[outcome == SpanOutcome::WrongBoundary ? QObject::tr("with a wrong boundary")
               : outcome != SpanOutcome::WrongType   ? kSpanOutcomeNames.at(static_cast<std::size_t>(outcome))
               : gold == worst                       ? QObject::tr("taken for another type")
                                                     : QObject::tr("of another type taken for it")] += count;
    }
    std::vector<std::pair<QString, std::int64_t>> ranked(errors.begin(), errors.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& error) { return error.second; });
    QStringList parts;
    for (const auto& [name, count] : ranked) {
        parts << shown(formatCount(count)) + ' ' + name;
    }
    return parts.isEmpty() ? QString()
                           : QObject::tr("The worst is %1: %2.")
                                 .arg(shown(review.tagged->typeName(worst)), parts.join(", "));
}

} // namespace loupe
