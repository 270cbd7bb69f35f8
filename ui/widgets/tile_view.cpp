#include "ui/widgets/tile_view.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAbstractListModel>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace loupe {

class TileModel final : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void setTiles(std::size_t count, TileView::TileAt tileAt) {
        beginResetModel();
        m_count = static_cast<int>(count);
        m_tileAt = std::move(tileAt);
        endResetModel();
    }

    TileView::Tile tileAt(const QModelIndex& index) const { return m_tileAt(index.row()); }
    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_count; }

    QVariant data(const QModelIndex& index, int role) const override {
        if (index.isValid() && role == Qt::DisplayRole) {
            return tileAt(index).caption;
        }
        return index.isValid() && role == Qt::ToolTipRole ? plainToolTip(tileAt(index).toolTip) : QVariant();
    }

private:
    int m_count = 0;
    TileView::TileAt m_tileAt;
};

namespace {

constexpr int kTilePadding = 5;
constexpr int kCaptionHeight = 15;

class TileDelegate final : public QStyledItemDelegate {
public:
    TileDelegate(QSize picture, int captionLines, QObject* parent)
        : QStyledItemDelegate(parent), m_picture(picture), m_lines(captionLines) {}

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return m_picture + QSize(2 * kTilePadding, 2 * kTilePadding + 2 + m_lines * kCaptionHeight);
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const TileView::Tile tile = static_cast<const TileModel*>(index.model())->tileAt(index);
        painter->save();
        if ((option.state & (QStyle::State_Selected | QStyle::State_MouseOver)) != 0) {
            painter->fillRect(option.rect, option.state.testFlag(QStyle::State_Selected)
                                               ? option.palette.highlight()
                                               : theme().raised);
        }
        const QRect square(option.rect.topLeft() + QPoint(kTilePadding, kTilePadding), m_picture);
        QRect fitted({}, tile.image.size().scaled(square.size(), Qt::KeepAspectRatio));
        fitted.moveCenter(square.center());
        fitted.moveBottom(square.bottom()); // next to its caption
        painter->setRenderHint(QPainter::SmoothPixmapTransform, 2 * tile.image.width() > m_picture.width());
        if (tile.image.isNull()) {
            painter->fillRect(square, theme().raised);
        } else {
            painter->drawImage(fitted, tile.image);
        }

        QFont font = option.font;
        font.setPixelSize(11);
        painter->setFont(font);
        QRect line(square.left(), square.bottom() + 3, square.width(), kCaptionHeight);
        for (const auto& [text, colour] :
             {std::pair(tile.caption, tile.isAlarming ? theme().error : theme().text),
              std::pair(tile.detail, theme().muted)}) {
            painter->setPen(colour);
            painter->drawText(line, Qt::AlignVCenter,
                              painter->fontMetrics().elidedText(text, Qt::ElideRight, square.width()));
            line.translate(0, kCaptionHeight);
        }
        painter->restore();
    }

private:
    QSize m_picture;
    int m_lines;
};

} // namespace

TileView::TileView(const QString& name, QSize picture, int captionLines) : m_model(new TileModel(this)) {
    setAccessibleName(name);
    setModel(m_model);
    setItemDelegate(new TileDelegate(picture, captionLines, this));
    setViewMode(IconMode);
    setMovement(Static);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setSelectionRectVisible(false);
    setVerticalScrollMode(ScrollPerPixel);
    verticalScrollBar()->setSingleStep(20);
    const auto choose = [this](const QModelIndex& index) { emit tileChosen(index.row()); };
    connect(this, &QListView::clicked, this, choose);
    connect(this, &QListView::activated, this, choose);
}

void TileView::setTiles(std::size_t count, TileAt tileAt) {
    m_model->setTiles(count, std::move(tileAt));
}

void TileView::updateTiles(std::size_t count, TileAt tileAt) {
    const int scrolled = verticalScrollBar()->value();
    const int current = currentIndex().row();
    setTiles(count, std::move(tileAt));
    setCurrentIndex(m_model->index(current));
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
}

} // namespace loupe
