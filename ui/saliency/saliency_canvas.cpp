#include "ui/saliency/saliency_canvas.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/picture_view.h"

#include <QGridLayout>

#include <algorithm>

namespace loupe {
namespace {

constexpr double kOutdatedOpacity = 0.45;
constexpr double kCroppedAwayOpacity = 0.25;
constexpr int kCanvasMargin = 16;

QRectF rectOf(const PixelRect& rect) {
    return QRect(rect.left, rect.top, rect.size.width, rect.size.height);
}

} // namespace

SaliencyCanvas::SaliencyCanvas()
    : m_viewport(new Viewport(this)), m_photoView(new PictureView(*m_viewport)),
      m_mapView(new PictureView(*m_viewport)), m_photoTitle(new ElidedLabel("strong")),
      m_photoNote(makeParagraph()), m_mapTitle(new ElidedLabel("strong")), m_mapNote(makeParagraph()),
      m_scale(new ColourBar) {
    m_photoView->setAccessibleName(tr("What the model sees"));
    m_mapView->setAccessibleName(tr("Saliency map"));
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(kCanvasMargin, 12, kCanvasMargin, 12);
    grid->setHorizontalSpacing(kCanvasMargin);
    grid->setVerticalSpacing(8);
    grid->addWidget(m_photoTitle, 1, 0);
    grid->addWidget(m_mapTitle, 1, 1);
    grid->addWidget(m_photoView, 2, 0);
    grid->addWidget(m_mapView, 2, 1);
    grid->addWidget(m_photoNote, 3, 0, 2, 1, Qt::AlignTop);
    grid->addWidget(m_scale, 3, 1);
    grid->addWidget(m_mapNote, 4, 1, Qt::AlignTop);
    grid->setRowMinimumHeight(4, 36);
    for (const int side : {0, 1}) {
        grid->setColumnStretch(side, 1);
        grid->setRowStretch(5 * side, 1);
    }
    grid->setRowStretch(2, 1000);
    connect(m_viewport, &Viewport::changed, this, &SaliencyCanvas::readOut);
}

void SaliencyCanvas::showResult(std::shared_ptr<const SaliencySession::Result> result, bool outdated) {
    m_outdated = outdated;
    if (result != m_result) {
        m_result = std::move(result);
        const ModelInput& input = m_result->input->input;
        const Explanation& explanation = m_result->explanation;
        const QRectF crop = rectOf({.size = input.seen.size});
        m_seen = toImage(input.seen);
        m_viewport->setScene(crop, crop.united(rectOf(input.photoRect)));

        m_photoTitle->setText(shortName(m_result->picture));
        const QString seen =
            tr("What the model sees: %1 × %2 pixels").arg(m_seen.width()).arg(m_seen.height());
        m_photoNote->setText(m_result->photo.isNull()
                                 ? seen + tr(", given as an array.")
                                 : seen + tr(", from %1 × %2.")
                                              .arg(m_result->input->photo->picture.size.width)
                                              .arg(m_result->input->photo->picture.size.height));
        m_mapTitle->setText(
            tr("%1 for “%2”").arg(shown(explanation.method->title), shown(explanation.target.label)));
        m_mapNote->setText(shown(explanation.method->summary));
        colourIn();
        fitPanes();
        readOut();
    }
    stackSheets();
}

void SaliencyCanvas::setOverlayStyle(const OverlayStyle& style) {
    const bool recolours = std::exchange(m_style, style).colours != style.colours;
    if (m_result) {
        if (recolours) {
            colourIn();
        }
        stackSheets();
    }
}

void SaliencyCanvas::colourIn() {
    const Heat& heat = m_result->explanation.heat;
    m_heat = colourHeat(heat, m_result->input->input.seen.size, *m_style.colours);
    m_scale->setScale(*m_style.colours, heat.top, heat.clipped);
}

void SaliencyCanvas::stackSheets() {
    const QRectF crop = m_viewport->focus();
    std::vector<PictureView::Sheet> sheets;
    if (!m_result->photo.isNull()) {
        sheets.push_back({m_result->photo, rectOf(m_result->input->input.photoRect), kCroppedAwayOpacity});
    }
    sheets.push_back({m_seen, crop});
    m_photoView->setSheets(sheets);
    sheets.push_back({m_heat, crop, m_style.opacity * (m_outdated ? kOutdatedOpacity : 1)});
    m_mapView->setSheets(sheets);
    m_mapTitle->setEnabled(!m_outdated);
}

/// No taller than the picture, so that the titles and the scale stay next to it.
void SaliencyCanvas::fitPanes() {
    const double paneWidth = (width() - 3 * kCanvasMargin) / 2.0;
    const int tallest = qRound(paneWidth * m_viewport->focus().height() / m_viewport->focus().width());
    for (PictureView* view : {m_photoView, m_mapView}) {
        view->setMaximumHeight(std::clamp(tallest, view->minimumHeight(), QWIDGETSIZE_MAX));
    }
}

void SaliencyCanvas::resizeEvent(QResizeEvent* /*event*/) {
    fitPanes();
}

void SaliencyCanvas::readOut() {
    const auto pointer = m_viewport->pointer();
    if (!pointer || !m_result) {
        m_scale->mark(qQNaN());
        emit pointedAt({});
        return;
    }
    const Heat& heat = m_result->explanation.heat;
    const int x = std::min(static_cast<int>(pointer->x()), m_seen.width() - 1);
    const int y = std::min(static_cast<int>(pointer->y()), m_seen.height() - 1);
    const int cellX = x * heat.size.width / m_seen.width();
    const int cellY = y * heat.size.height / m_seen.height();
    const QRgb colour = m_seen.pixel(x, y);

    QString text = QString("x %1  y %2   rgb %3 %4 %5   ")
                       .arg(x)
                       .arg(y)
                       .arg(qRed(colour))
                       .arg(qGreen(colour))
                       .arg(qBlue(colour));
    text += m_result->explanation.method->usesLayer ? tr("cell [%1, %2] = ").arg(cellY).arg(cellX)
                                                    : tr("largest |value| = ");
    m_scale->mark(heat.at(cellX, cellY));
    emit pointedAt(text + QString::number(heat.at(cellX, cellY), 'g', 5));
}

} // namespace loupe
