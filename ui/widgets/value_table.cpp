#include "ui/widgets/value_table.h"

#include "core/base/text.h"
#include "core/tensor/read_values.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>

#include <QAbstractTableModel>
#include <QApplication>
#include <QCache>
#include <QClipboard>
#include <QFontMetrics>
#include <QHeaderView>
#include <QItemSelectionModel>
#include <QItemSelectionRange>
#include <QKeyEvent>
#include <QScopedValueRollback>

namespace loupe {
namespace {

// A header keeps a record for each row, and counts its pixels in an int.
constexpr std::int64_t kMostTableLines = 5'000'000;
constexpr int kMostCopiedValues = 100'000;

} // namespace

class ValueModel final : public QAbstractTableModel {
public:
    explicit ValueModel(ValueTable& table) : QAbstractTableModel(&table), m_table(table) {}

    const std::optional<Plane>& plane() const { return m_plane; }

    void setPlane(Plane plane) {
        beginResetModel();
        m_plane = std::move(plane);
        m_texts.clear();
        m_failed = false;
        endResetModel();
    }

    int rowCount(const QModelIndex& parent = {}) const override { return lineCount(parent, &Cell::row); }
    int columnCount(const QModelIndex& parent = {}) const override {
        return lineCount(parent, &Cell::column);
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return int{Qt::AlignRight | Qt::AlignVCenter};
        }
        if (role == Qt::ForegroundRole && index.isValid() &&
            (textAt(index).contains("nan") || textAt(index).contains("inf"))) {
            return theme().error;
        }
        return role == Qt::DisplayRole && index.isValid() ? textAt(index) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const bool isRow = orientation == Qt::Vertical;
        if (role == Qt::TextAlignmentRole) {
            return int{Qt::AlignRight | Qt::AlignVCenter};
        }
        if (role != Qt::DisplayRole || !m_plane) {
            return {};
        }
        const Cell tile = m_plane->tileSize();
        if (const std::int64_t side = isRow ? tile.row : tile.column; tile != Cell{1, 1}) {
            return QString("%1, %2")
                .arg(section / side)
                .arg(section % side); // the channel, and the place in its kernel
        }
        if (m_plane->layout().tiled) { // a vector, wrapped
            return isRow ? QString::number(section * m_plane->size().column) : QString("+%1").arg(section);
        }
        return QString::number(section);
    }

private:
    int lineCount(const QModelIndex& parent, std::int64_t Cell::* axis) const {
        return m_plane && !parent.isValid()
                   ? static_cast<int>(std::min(m_plane->size().*axis, kMostTableLines))
                   : 0;
    }

    QString textAt(const QModelIndex& cell) const {
        const std::pair key(cell.row(), cell.column());
        const auto index = m_plane->indexOf({cell.row(), cell.column()});
        if (const QString* known = m_texts[key]; known != nullptr || !index || m_failed) {
            return known != nullptr ? *known : QString();
        }
        try {
            QString text = shown(readElementText(m_plane->tensor(), *index));
            m_texts.insert(key, new QString(text));
            return text;
        } catch (const Error& error) {
            m_failed = true; // reported later, as this is in the middle of painting
            QMetaObject::invokeMethod(
                &m_table, [table = &m_table, error] { emit table->failed(error); }, Qt::QueuedConnection);
            return {};
        }
    }

    ValueTable& m_table;
    std::optional<Plane> m_plane;
    mutable QCache<std::pair<int, int>, QString> m_texts{8000};
    mutable bool m_failed = false;
};

ValueTable::ValueTable() : m_model(new ValueModel(*this)) {
    setAccessibleName(tr("Values"));
    setModel(m_model);
    setFont(monoFont());
    setShowGrid(false);
    setWordWrap(false);
    setCornerButtonEnabled(false);
    setTabKeyNavigation(false);
    setSelectionMode(ContiguousSelection);
    verticalHeader()->setDefaultSectionSize(24);
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
        header->setHighlightSections(false);
    }
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& current) {
        if (const auto index = current.isValid() && !m_selecting
                                   ? m_model->plane()->indexOf({current.row(), current.column()})
                                   : std::nullopt) {
            emit indexSelected(*index);
        }
    });
}

void ValueTable::showPlane(const SharedTensor& tensor, const Layout& layout) {
    const DTypeTraits& type = traits(tensor->dtype);
    const int digits = type.kind == DTypeKind::Integer || type.kind == DTypeKind::Bool
                           ? 3 + type.bytes
                           : 15 * std::max(type.bytes, 4) / 4;
    horizontalHeader()->setDefaultSectionSize(
        QFontMetrics(monoFont()).horizontalAdvance('0') *
            (type.bytes == 8 && type.kind == DTypeKind::Float ? 24 : digits) +
        12);
    m_model->setPlane(Plane(tensor, layout, /*compact=*/false));
}

void ValueTable::select(const loupe::Shape& index) {
    const QScopedValueRollback quiet(m_selecting, true);
    const Cell cell = m_model->plane()->cellOf(index);
    const QModelIndex target = m_model->index(static_cast<int>(std::min(cell.row, kMostTableLines)),
                                              static_cast<int>(std::min(cell.column, kMostTableLines)));
    if (target != currentIndex()) {
        selectionModel()->setCurrentIndex(target, QItemSelectionModel::ClearAndSelect);
        scrollTo(target, PositionAtCenter);
    }
}

void ValueTable::keyPressEvent(QKeyEvent* event) {
    if (!event->matches(QKeySequence::Copy) || !selectionModel()->hasSelection()) {
        return QTableView::keyPressEvent(event);
    }
    const QItemSelectionRange range = selectionModel()->selection().front();
    if (std::int64_t{range.width()} * range.height() > kMostCopiedValues) {
        emit failed(Error(fmt::format("at most {} values can be copied", formatCount(kMostCopiedValues)),
                          "Export the tensor as CSV."));
        return;
    }
    QString text;
    for (int row = range.top(); row <= range.bottom(); ++row) {
        for (int column = range.left(); column <= range.right(); ++column) {
            text += m_model->index(row, column).data().toString() + (column == range.right() ? '\n' : '\t');
        }
    }
    QApplication::clipboard()->setText(text);
}

} // namespace loupe
