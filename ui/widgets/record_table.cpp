#include "ui/widgets/record_table.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>

#include <QAbstractTableModel>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QItemSelectionModel>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QScopedValueRollback>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace loupe {

class RecordModel final : public QAbstractTableModel {
public:
    RecordModel(std::vector<RecordColumn> columns, QObject* parent)
        : QAbstractTableModel(parent), m_columns(std::move(columns)) {}

    const std::vector<std::size_t>& shownRecords() const { return m_shown; }
    bool isFiltered() const { return m_count > 0 && m_shown.empty(); }

    void setRecords(std::size_t count, RecordTable::CellAt cellAt) {
        beginResetModel();
        m_count = count;
        m_cellAt = std::move(cellAt);
        arrange();
        endResetModel();
    }

    void setFilter(const QString& pattern) {
        if (std::exchange(m_pattern, pattern) != pattern) {
            setRecords(m_count, m_cellAt);
        }
    }

    void sort(int column, Qt::SortOrder order) override {
        m_sortColumn = column;
        m_sortOrder = order;
        setRecords(m_count, m_cellAt);
    }

    CsvRow cellsOf(int row) const {
        CsvRow cells;
        for (int column = 0; column < columnCount(); ++column) {
            const RecordCell cell =
                row < 0 ? RecordCell{m_columns[column].title} : m_cellAt(m_shown[row], column);
            cells.push_back(std::isnan(cell.number) ? cell.text.toStdString()
                                                    : fmt::format("{}", cell.number));
        }
        return cells;
    }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_shown.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const auto cell = [&] { return m_cellAt(m_shown[index.row()], index.column()); };
        switch (role) {
        case Qt::DisplayRole:
            return cell().text;
        case Qt::ToolTipRole:
            return isNumeric(index.column()) ? QVariant() : plainToolTip(cell().text);
        case Qt::DecorationRole:
            return cell().icon.isNull() ? QVariant() : cell().icon;
        case Qt::FontRole:
            return isNumeric(index.column()) ? monoFont() : QVariant();
        case Qt::TextAlignmentRole:
            return headerData(index.column(), Qt::Horizontal, role);
        case BarDelegate::kShareRole:
            return std::isnan(cell().share) ? QVariant() : cell().share;
        default:
            return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation == Qt::Horizontal && role == Qt::TextAlignmentRole) {
            return (Qt::AlignVCenter | (isNumeric(section) ? Qt::AlignRight : Qt::AlignLeft)).toInt();
        }
        return orientation == Qt::Horizontal && role == Qt::DisplayRole ? m_columns[section].title
                                                                        : QVariant();
    }

private:
    bool isNumeric(int column) const { return m_columns[column].kind >= RecordColumn::Number; }

    void arrange() {
        const QRegularExpression filter(m_pattern, QRegularExpression::CaseInsensitiveOption);
        m_shown.clear();
        for (std::size_t record = 0; record < m_count; ++record) {
            bool matches = m_pattern.isEmpty();
            for (int column = 0; !matches && column < columnCount(); ++column) {
                matches = !isNumeric(column) && filter.match(m_cellAt(record, column).text).hasMatch();
            }
            if (matches) {
                m_shown.push_back(record);
            }
        }
        if (m_sortColumn < 0) {
            return;
        }
        std::vector<std::pair<double, std::string>> keys(m_count);
        for (const std::size_t record : m_shown) {
            const RecordCell cell = m_cellAt(record, m_sortColumn);
            keys[record] = {std::isnan(cell.number) ? -HUGE_VAL : cell.number, cell.text.toStdString()};
        }
        std::ranges::stable_sort(m_shown, [&](std::size_t a, std::size_t b) {
            const auto& [first, second] =
                m_sortOrder == Qt::AscendingOrder ? std::tie(keys[a], keys[b]) : std::tie(keys[b], keys[a]);
            return first.first != second.first ? first.first < second.first
                                               : isNaturallyBefore(first.second, second.second);
        });
    }

    std::vector<RecordColumn> m_columns;
    std::size_t m_count = 0;
    RecordTable::CellAt m_cellAt;
    std::vector<std::size_t> m_shown;
    QString m_pattern;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

namespace {

class NameDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideLeft;
    }
};

} // namespace

RecordTable::RecordTable(const QString& name, const std::vector<RecordColumn>& columns)
    : m_model(new RecordModel(columns, this)) {
    setAccessibleName(name);
    setModel(m_model);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setSelectionMode(ExtendedSelection);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    header()->setStretchLastSection(false);
    setSortingEnabled(true);
    for (int column = 0; column < std::ssize(columns); ++column) {
        if (columns[column].width == 0) {
            m_stretched.append(column);
        } else {
            setColumnWidth(column, columns[column].width);
        }
        if (columns[column].kind == RecordColumn::Bar) {
            setItemDelegateForColumn(column, new BarDelegate(this));
        } else if (columns[column].kind == RecordColumn::Name) {
            setItemDelegateForColumn(column, new NameDelegate(this));
        }
    }
    const auto choose = [this](const QModelIndex& index) {
        if (index.isValid() && !m_selecting) {
            emit recordChosen(m_model->shownRecords()[index.row()]);
        }
    };
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, choose);
    connect(this, &QTreeView::clicked, this, choose); // also on the current row, to go back to it
    for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
        connect(this, signal, this, [this](const QModelIndex& index) {
            if (index.isValid()) {
                emit recordOpened(m_model->shownRecords()[index.row()]);
            }
        });
    }
}

void RecordTable::setRecords(std::size_t count, CellAt cellAt, const QString& emptyText) {
    m_emptyText = emptyText;
    m_model->setRecords(count, std::move(cellAt));
}

void RecordTable::setFilter(const QString& pattern) {
    m_model->setFilter(pattern);
}

void RecordTable::select(std::size_t record) {
    const QScopedValueRollback quiet(m_selecting, true);
    const std::vector<std::size_t>& records = shownRecords();
    selectionModel()->setCurrentIndex(
        m_model->index(static_cast<int>(std::ranges::find(records, record) - records.begin()), 0),
        QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void RecordTable::fitRows(int most) {
    ensurePolished();
    const int rows = std::min(m_model->rowCount(), most);
    setFixedHeight(header()->sizeHint().height() + rows * sizeHintForRow(0) + 2);
}

const std::vector<std::size_t>& RecordTable::shownRecords() const {
    return m_model->shownRecords();
}

std::string RecordTable::csv() const {
    std::string text;
    for (int row = -1; row < m_model->rowCount(); ++row) {
        text += csvLine(m_model->cellsOf(row));
    }
    return text;
}

void RecordTable::keyPressEvent(QKeyEvent* event) {
    if (!event->matches(QKeySequence::Copy)) {
        return QTreeView::keyPressEvent(event);
    }
    std::string text;
    for (const QModelIndex& row : selectionModel()->selectedRows()) {
        text += csvLine(m_model->cellsOf(row.row()), '\t');
    }
    QApplication::clipboard()->setText(QString::fromStdString(text));
}

void RecordTable::resizeEvent(QResizeEvent* event) {
    constexpr double kLeastShare = 0.35; // QHeaderView::Stretch would squeeze a name to nothing
    constexpr int kRoomForName = 150;
    int room = viewport()->width() - header()->length();
    for (const int column : m_stretched) {
        room += columnWidth(column);
    }
    for (const int column : m_stretched) {
        setColumnWidth(column, std::max(room / static_cast<int>(m_stretched.size()),
                                        std::min(qRound(kLeastShare * viewport()->width()), kRoomForName)));
    }
    QTreeView::resizeEvent(event);
}

void RecordTable::paintEvent(QPaintEvent* event) {
    QTreeView::paintEvent(event);
    if (m_model->rowCount() == 0) {
        QPainter painter(viewport());
        painter.setPen(theme().muted);
        painter.drawText(viewport()->rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         m_model->isFiltered() ? tr("Nothing matches the filter.") : m_emptyText);
    }
}

} // namespace loupe
