#include "ui/text/sentence_model.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <cmath>

namespace loupe {
namespace {

constexpr std::size_t kMostListedBytes = 400;

} // namespace

void SentenceModel::reload() {
    beginResetModel();
    m_rows = static_cast<int>(m_listing.segments.size());
    endResetModel();
}

QString SentenceModel::cellText(std::size_t segment, int column) const {
    const Comparison& comparison = *m_listing.comparison;
    if (column == kTextColumn) {
        return "  " +
               isolated(
                   comparison.corpus->candidate(m_listing.focus.system, segment).substr(0, kMostListedBytes));
    }
    const auto key = static_cast<SentenceKey>(column);
    const double value = sentenceValue(comparison, m_listing.focus, key, segment);
    if (key == SentenceKey::Score || key == SentenceKey::Gap) {
        const int decimals = comparison.measures[m_listing.focus.measure].scale > 1 ? 1 : 2;
        return (key == SentenceKey::Gap && value > 0 ? "+" : "") + QString::number(value, 'f', decimals);
    }
    return QString::number(std::llround(key == SentenceKey::Number ? value : 100 * value));
}

QVariant SentenceModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || std::cmp_greater_equal(index.row(), m_listing.segments.size())) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole:
        return cellText(m_listing.segments[index.row()], index.column());
    case Qt::FontRole:
        return index.column() == kTextColumn ? QVariant() : monoFont();
    case Qt::ForegroundRole:
        return index.column() == 0 ? theme().muted : QVariant();
    case Qt::TextAlignmentRole:
        return headerData(index.column(), Qt::Horizontal, role);
    default:
        return {};
    }
}

QVariant SentenceModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) {
        return {};
    }
    const QString direction = m_listing.query.descending ? "↓" : "↑";
    const QString arrow = section == static_cast<int>(m_listing.query.sortedBy) ? direction : "";
    switch (role) {
    case Qt::DisplayRole:
        return arrow +
               QStringList{"#", tr("Score"), tr("Gap"), tr("P"), tr("R"), " " + tr("Candidate")}.value(
                   section);
    case Qt::ToolTipRole:
        return QStringList{tr("The segment's number"), tr("The sentence's own score"),
                           tr("Its score less the other system's"), tr("N-gram precision, %"),
                           tr("N-gram recall, %")}
            .value(section);
    case Qt::TextAlignmentRole:
        return (Qt::AlignVCenter | (section == kTextColumn ? Qt::AlignLeft : Qt::AlignRight)).toInt();
    default:
        return {};
    }
}

} // namespace loupe
