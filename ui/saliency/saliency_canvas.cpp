#include "ui/saliency/saliency_canvas.h"

#include "ui/saliency/found_marks.h"
#include "ui/saliency/map_pane.h"

namespace loupe {
namespace {

constexpr int kCanvasMargin = 8;
constexpr int kPaneMargins = 14;
constexpr int kNarrowestPane = 300;
constexpr int kNarrowestPhoto = 220;

struct PaneGrid {
    int columns = 1;
    int rows = 1;
    QSize picture{0, 0};
    QSize pane;

    QSize size() const { return {columns * pane.width(), rows * pane.height()}; }
    QRect rectOf(int index) const {
        return {QPoint(index % columns * pane.width(), index / columns * pane.height()), pane};
    }
};

/// In as many columns as make the pictures largest.
PaneGrid largestGrid(int count, QSize room, QSizeF shape) {
    PaneGrid grid;
    for (int columns = 1; columns <= count; ++columns) {
        const int rows = (count + columns - 1) / columns;
        const QSize cell(room.width() / columns - kPaneMargins,
                         room.height() / rows - MapPane::kChromeHeight);
        if (const QSize fitted = shape.scaled(cell, Qt::KeepAspectRatio).toSize();
            fitted.width() > grid.picture.width()) {
            grid = {columns, rows, fitted};
        }
    }
    grid.pane = {
        std::min(std::max(grid.picture.width() + kPaneMargins, kNarrowestPane), room.width() / grid.columns),
        grid.picture.height() + MapPane::kChromeHeight};
    return grid;
}

} // namespace

SaliencyCanvas::SaliencyCanvas(SaliencySession& session, SaliencyMaps& maps)
    : SaliencyView(session, maps), m_viewport(new Viewport(this)),
      m_photo(new MapPane(*m_viewport, tr("What the model sees"))) {
    m_photo->setParent(this);
    m_photo->setChoosable(false, false);
    connect(&m_photo->view(), &PictureView::clicked, this, &SaliencyCanvas::chooseAt);
    connect(&m_photo->view(), &PictureView::regionDrawn, this, &SaliencyCanvas::chooseRegion);
    connect(m_viewport, &Viewport::changed, this, &SaliencyCanvas::readOut);
}

void SaliencyCanvas::setOverlayStyle(const OverlayStyle& style) {
    m_style = style;
    refresh();
}

void SaliencyCanvas::addPane() {
    const std::size_t index = m_panes.size();
    MapPane* pane = m_panes.emplace_back(
        new MapPane(*m_viewport, index == 0 ? tr("Saliency map") : tr("Saliency map %1").arg(index + 1)));
    pane->setParent(this);
    connect(pane, &MapPane::chosen, this, [this, index] { maps().setCurrent(index); });
    connect(pane, &MapPane::closed, this, [this, index] { maps().remove(index); });
}

void SaliencyCanvas::refresh() {
    const auto& subject = session().subject();
    if (!subject) {
        return;
    }
    const std::vector<PictureView::Sheet> sheets = sheetsOf(*subject);
    m_viewport->setScene(sheets.back().rect, sheets.back().rect.united(sheets.front().rect));
    m_photo->showPhoto(*subject, currentResult());
    m_photo->view().setDrawsRegions(subject->model().classifier.task == Task::Segmentation);
    const std::vector<SaliencyMaps::Map>& all = maps().all();
    while (m_panes.size() < all.size()) {
        addPane();
    }
    for (std::size_t index = 0; index < m_panes.size(); ++index) {
        m_panes[index]->setVisible(index < all.size());
        if (index < all.size()) {
            m_panes[index]->showMap(all[index], *subject, m_style);
            m_panes[index]->setChoosable(all.size() > 1, index == maps().currentIndex());
        }
    }
    placePanes();
    readOut();
}

const SaliencyMaps::Result* SaliencyCanvas::currentResult() const {
    const auto& result = maps().current().result;
    return result && result->subject == session().subject() ? result.get() : nullptr;
}

void SaliencyCanvas::chooseAt(const QPointF& point) {
    const SaliencyMaps::Result* result = currentResult();
    if (result == nullptr || !m_viewport->focus().contains(point)) {
        return;
    }
    const Found& found = result->explanation.found;
    const PixelSize size = result->subject->input().input.seen.size;
    SaliencyOptions options = maps().current().options;
    if (const std::optional<std::int64_t> box = boxAt(found, point)) {
        options.box = box;
        options.target.clear();
    } else if (!found.classOfPixel.empty()) {
        const std::int64_t x = std::min(static_cast<int>(point.x()), size.width - 1);
        const std::int64_t y = std::min(static_cast<int>(point.y()), size.height - 1);
        options.target = std::to_string(found.classOfPixel[y * size.width + x]);
        options.region.reset();
    }
    if (options != maps().current().options) {
        emit optionsChosen(options);
    }
}

void SaliencyCanvas::chooseRegion(const QRectF& drawn) {
    const QRect region = drawn.intersected(m_viewport->focus()).toAlignedRect();
    if (!region.isEmpty()) {
        SaliencyOptions options = maps().current().options;
        options.region = {region.left(), region.top(), {region.width(), region.height()}};
        emit optionsChosen(options);
    }
}

/// The photo takes a pane like the maps', or a narrow column if that leaves them larger.
void SaliencyCanvas::placePanes() {
    const int count = static_cast<int>(std::min(maps().all().size(), m_panes.size()));
    const QRect room = rect().marginsRemoved({kCanvasMargin, kCanvasMargin, kCanvasMargin, kCanvasMargin});
    const QSizeF shape = m_viewport->focus().size();
    const PaneGrid withPhoto = largestGrid(count + 1, room.size(), shape);
    const PaneGrid beside = largestGrid(count, room.size() - QSize(kNarrowestPhoto, 0), shape);
    const bool isPhotoClicked = session().model() && !isOneRow(session().model()->classifier.task);
    if (count == 0 || isPhotoClicked || beside.picture.width() <= withPhoto.picture.width()) {
        const QPoint corner = room.center() - QRect({}, withPhoto.size()).center();
        for (int index = 0; index <= count; ++index) {
            (index == 0 ? m_photo : m_panes[index - 1])
                ->setGeometry(withPhoto.rectOf(index).translated(corner));
        }
        return;
    }
    const int photoWidth = std::min(room.width() - beside.size().width(), beside.pane.width());
    const QPoint corner = room.center() - QRect({}, beside.size() + QSize(photoWidth, 0)).center();
    m_photo->setGeometry(
        {corner, QSize(photoWidth,
                       std::min(beside.pane.height(), photoWidth - kPaneMargins + MapPane::kChromeHeight))});
    for (int index = 0; index < count; ++index) {
        m_panes[index]->setGeometry(beside.rectOf(index).translated(corner + QPoint(photoWidth, 0)));
    }
}

void SaliencyCanvas::resizeEvent(QResizeEvent* /*event*/) {
    placePanes();
}

void SaliencyCanvas::readOut() {
    const auto pointer = m_viewport->pointer();
    std::optional<QPoint> pixel;
    QString text;
    if (pointer && session().subject()) {
        const Picture& seen = session().subject()->input().input.seen;
        pixel = {std::min(static_cast<int>(pointer->x()), seen.size.width - 1),
                 std::min(static_cast<int>(pointer->y()), seen.size.height - 1)};
        const std::uint8_t* colour = seen.pixel(pixel->x(), pixel->y());
        text = QString::fromStdString(fmt::format("x {}  y {}   rgb {} {} {}   ", pixel->x(), pixel->y(),
                                                  colour[0], colour[1], colour[2]));
    }
    for (std::size_t index = 0; index < m_panes.size(); ++index) {
        const QString value = m_panes[index]->pointAt(pixel);
        text += index == maps().currentIndex() ? value : QString();
    }
    emit pointedAt(text);
}

} // namespace loupe
