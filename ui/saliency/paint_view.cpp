#include "ui/saliency/paint_view.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/picture_view.h"
#include "ui/widgets/record_table.h"

#include <QPainter>
#include <QPushButton>
#include <QSlider>
#include <QSplitter>

namespace loupe {
namespace {

constexpr std::size_t kMovesListed = 6;
enum PaintKind { MeanColour, BlackPaint, WhitePaint };

} // namespace

PaintView::PaintView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : SaliencyView(session, maps), m_viewport(new Viewport(this)), m_view(new PictureView(*m_viewport)),
      m_size(new QSlider(Qt::Horizontal)), m_paint(makeComboBox(tr("Paint"))),
      m_moves(new RecordTable(
          tr("Predictions with the paint"),
          {{tr("Class")}, {tr("Before"), RecordColumn::Number, 66}, {tr("Now"), RecordColumn::Bar, 84}})),
      m_job(runner, reporting()) {
    m_view->setAccessibleName(tr("Picture to paint over"));
    m_size->setAccessibleName(tr("Brush"));
    m_size->setRange(1, 25);
    m_size->setValue(8);
    m_size->setFixedWidth(100);
    m_paint->addItems({tr("Mean colour"), tr("Black"), tr("White")});
    auto* wipe = new QPushButton(tr("Clear"));
    QWidget* tools = framed(
        row({makeLabel(tr("Brush"), "muted"), m_size, 6, m_paint, wipe, Stretch{}}, 8, {14, 7, 8, 7}), "top");
    QLabel* hint = makeParagraph(tr("Drag over what you think the model relies on, and see whether its "
                                    "answer changes. With the keys: arrows move, and Space paints."));
    QWidget* picture = framed(column({Grow{m_view}, hint}, 8, {16, 16, 16, 12}));
    setLayout(column({tools, Grow{makeSplitter("paint", Qt::Horizontal,
                                               {picture, framed(row({m_moves}, 0, {6, 4, 6, 0}), "panel")},
                                               {540, 320}, 0)}},
                     0));

    connect(m_view, &PictureView::stroked, this, &PaintView::stroke);
    connect(m_size, &QSlider::valueChanged, this, [this] { m_view->setBrush(brushRadius()); });
    connect(m_paint, &QComboBox::activated, this, &PaintView::applyPaint);
    connect(wipe, &QPushButton::clicked, this, &PaintView::clear);
}

double PaintView::brushRadius() const {
    return std::max(0.5, std::min(m_mask.width(), m_mask.height()) * m_size->value() / 100.0);
}

void PaintView::refresh() {
    if (!session().subject() || session().subject()->lacksLike() ||
        std::exchange(m_subject, session().subject()) == session().subject()) {
        return;
    }
    const PixelSize size = m_subject->input().input.seen.size;
    m_mask = QImage(size.width, size.height, QImage::Format_Alpha8);
    m_viewport->setScene(m_mask.rect(), m_mask.rect());
    m_view->setBrush(brushRadius());
    m_job.abandon();
    m_before.clear();
    m_moves->setRecords(0, {});
    clear();
}

void PaintView::clear() {
    m_mask.fill(0);
    applyPaint();
}

void PaintView::stroke(QPointF from, QPointF to) {
    QPainter painter(&m_mask);
    painter.setPen(QPen(Qt::black, 2 * brushRadius(), Qt::SolidLine, Qt::RoundCap));
    if (from == to) {
        painter.drawPoint(to);
    } else {
        painter.drawLine(from, to);
    }
    painter.end();
    applyPaint();
}

void PaintView::applyPaint() {
    const Recipe& recipe = m_subject->model().recipe;
    const auto level = [&](std::size_t channel) {
        return m_paint->currentIndex() == MeanColour ? recipe.mean[std::min(channel, recipe.mean.size() - 1)]
                                                     : (m_paint->currentIndex() == WhitePaint ? 1.0F : 0.0F);
    };
    const QRgb colour = QColor::fromRgbF(std::clamp(level(0), 0.0F, 1.0F), std::clamp(level(1), 0.0F, 1.0F),
                                         std::clamp(level(2), 0.0F, 1.0F))
                            .rgb();
    m_painted = m_subject->values();
    QImage picture = toImage(m_subject->input().input.seen);
    const std::size_t area = m_subject->input().input.seen.size.area();
    for (std::size_t pixel = 0; pixel < area; ++pixel) {
        const QPoint place(static_cast<int>(pixel % m_mask.width()),
                           static_cast<int>(pixel / m_mask.width()));
        if (m_mask.constScanLine(place.y())[place.x()] > 0) {
            picture.setPixel(place, colour);
            for (std::size_t channel = 0; channel < recipe.mean.size(); ++channel) {
                m_painted.values[channel * area + pixel] =
                    (level(channel) - recipe.mean[channel]) / recipe.deviation[channel];
            }
        }
    }
    m_view->setSheets({{picture, picture.rect()}});
    predictAgain();
}

/// A run that is under way finishes first, or a long stroke would show nothing until it ends.
void PaintView::predictAgain() {
    m_hasNewPaint = m_job.isRunning();
    if (m_hasNewPaint) {
        return;
    }
    m_job.start(
        [subject = m_subject, painted = m_painted, before = m_before](const Progress& progress) {
            const SaliencyModel& model = subject->model();
            const std::vector<float> like = subject->prepared.completed({}).like;
            return std::pair(before.empty() ? predict(model, subject->values(), progress, like) : before,
                             predict(model, painted, progress, like));
        },
        [this](const auto& both) {
            m_before = both.first;
            showMoves(both.second);
            if (m_hasNewPaint) {
                predictAgain();
            }
        });
}

void PaintView::showMoves(const std::vector<double>& now) {
    const SaliencyModel& model = m_subject->model();
    std::vector<Prediction> listed = likeliest(model, now, kMovesListed);
    for (const Prediction& earlier : likeliest(model, m_before, kMovesListed / 2)) {
        if (std::ranges::count(listed, earlier.index, &Prediction::index) == 0) {
            listed.push_back({earlier.index, earlier.label, now[earlier.index]});
        }
    }
    m_moves->setRecords(
        listed.size(),
        [listed, before = m_before, task = model.classifier.task](std::size_t row, int column) -> RecordCell {
            const double probability = column == 1 ? before[listed[row].index] : listed[row].probability;
            return column == 0 ? RecordCell{shown(listed[row].label)}
                               : RecordCell{shown(formatOutput(task, probability)), probability,
                                            givesValues(task) ? 0 : probability};
        });
}

} // namespace loupe
