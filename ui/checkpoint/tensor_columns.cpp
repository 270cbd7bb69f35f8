#include "ui/checkpoint/tensor_columns.h"

#include <QRegularExpression>

#include <array>
#include <cmath>

namespace loupe {
namespace {

template <auto Figure>
double measured(const TensorRow& row) {
    return row.statistics && row.statistics->finiteCount > 0 ? std::invoke(Figure, *row.statistics) : NAN;
}

std::string asNumber(const TensorRow& /*row*/, double figure) {
    if (std::isnan(figure)) {
        return {};
    }
    return std::abs(figure) < 1e4 && std::abs(figure) >= 1000 ? fmt::format("{:.0f}", figure)
                                                              : fmt::format("{:.3g}", figure);
}

std::string asCount(const TensorRow& /*row*/, double figure) {
    return std::isnan(figure) ? "" : formatCount(std::llround(figure));
}

double percentOfZeros(const TensorRow& row) {
    return row.statistics && row.statistics->count() > 0
               ? 100.0 * static_cast<double>(row.statistics->zeroCount) /
                     static_cast<double>(row.statistics->count())
               : NAN;
}

} // namespace

std::span<const TensorColumn> tensorColumns() {
    using Row = const TensorRow&;
    static constexpr auto kColumns = std::to_array<TensorColumn>({
        {"Name", "name", 178, nullptr, [](Row row, double) { return row.node.path.toStdString(); }},
        {"Type", "dtype", 70, nullptr,
         [](Row row, double) { return row.tensor != nullptr ? describeType(*row.tensor) : ""; }},
        {"Shape", "shape", 128, nullptr,
         [](Row row, double) { return row.tensor != nullptr ? formatShape(row.tensor->shape) : ""; }},
        {"Elements", "elements", 94, [](Row row) -> double { return row.node.totals.elements; }, asCount},
        {"Size", "bytes", 84, [](Row row) -> double { return row.node.totals.bytes; },
         [](Row row, double) { return formatBytes(row.node.totals.bytes); }},
        {"Max |x|", "abs_max", 74, measured<&Statistics::absMax>, asNumber},
        {"Std", "std", 78, measured<&Statistics::deviation>, asNumber},
        {"Mean", "mean", 84, measured<&Statistics::mean>, asNumber},
        {"Zeros", "zero_percent", 66, percentOfZeros,
         [](Row, double figure) { return std::isnan(figure) ? "" : fmt::format("{:.1f}%", figure); }},
        {"NaN, inf", "non_finite", 84,
         [](Row row) -> double {
             return row.statistics ? static_cast<double>(row.statistics->nanCount + row.statistics->infCount)
                                   : NAN;
         },
         asCount},
    });
    return kColumns;
}

std::optional<NumberFilter> NumberFilter::parse(const QString& text) {
    static const QRegularExpression kCondition(QRegularExpression::anchoredPattern(
        "(<=|>=|!=|<|>|=|)=?([-+]?[\\d.]+(?:e[-+]?\\d+)?)(?:([kmgt])(i?)b?|b|%|)"));
    static const QRegularExpression kIgnored("\\s|,(?=\\d{3}(?!\\d))");
    const auto match = kCondition.match(text.toLower().remove(kIgnored));
    bool isNumber = false;
    NumberFilter filter;
    filter.m_relation = match.captured(1);
    filter.m_bound = match.captured(2).toDouble(&isNumber);
    if (!match.captured(3).isEmpty()) {
        filter.m_bound *= std::pow(match.captured(4).isEmpty() ? 1000 : 1024,
                                   QString("kmgt").indexOf(match.captured(3)) + 1);
    }
    return isNumber ? std::optional(filter) : std::nullopt;
}

bool NumberFilter::accepts(double figure) const {
    if (m_relation == "!=") {
        return figure < m_bound || figure > m_bound;
    }
    return (figure == m_bound && m_relation != "<" && m_relation != ">") ||
           (figure < m_bound && m_relation.startsWith('<')) ||
           (figure > m_bound && m_relation.startsWith('>'));
}

} // namespace loupe
