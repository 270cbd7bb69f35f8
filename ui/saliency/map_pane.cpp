#include "ui/saliency/map_pane.h"

#include "core/base/lists.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "ui/saliency/found_marks.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QFocusEvent>
#include <QMouseEvent>

namespace loupe {
namespace {

constexpr double kOutdatedOpacity = 0.45;
constexpr double kCroppedAwayOpacity = 0.4;
constexpr double kMaskOpacity = 0.5;

} // namespace

std::vector<PictureView::Sheet> sheetsOf(const SaliencySubject& subject) {
    const ModelInput& input = subject.input().input;
    std::vector<PictureView::Sheet> sheets;
    if (!subject.photo.isNull()) {
        const auto& [left, top, size] = input.photoRect;
        sheets.push_back({subject.photo, QRect(left, top, size.width, size.height), kCroppedAwayOpacity});
    }
    sheets.push_back({toImage(input.seen), QRect(0, 0, input.seen.size.width, input.seen.size.height)});
    return sheets;
}

MapPane::MapPane(Viewport& viewport, const QString& name)
    : m_title(new ElidedLabel("strong")),
      m_close(makeToolButton(new QAction(themedIcon("close"), tr("Close %1").arg(name), this),
                             Qt::ToolButtonIconOnly)),
      m_view(new PictureView(viewport)), m_scale(new ColourBar), m_note(makeParagraph()) {
    m_view->setAccessibleName(name);
    m_view->setMinimumSize(40, 40);
    m_view->installEventFilter(this);
    m_close->setIconSize({14, 14});
    m_close->hide();
    m_title->setFixedHeight(26);
    m_note->setAlignment(Qt::AlignTop);
    setLayout(column({row({Grow{m_title}, m_close}, 0), Grow{m_view}, 4, m_scale, m_note}, 0, {7, 3, 7, 5}));
    connect(m_close, &QToolButton::triggered, this, &MapPane::closed);
}

void MapPane::showPhoto(const SaliencySubject& subject, const SaliencyMaps::Result* result) {
    const PixelSize seen = subject.input().input.seen.size;
    const auto& photo = subject.input().photo;
    m_title->setText(shortName(subject.picture()));
    std::vector<PictureView::Sheet> sheets = sheetsOf(subject);
    const QRectF input = sheets.back().rect;
    const QRectF whole = input.united(sheets.front().rect);
    std::vector<PictureView::Outline> outlines;
    QString note =
        (whole == input ? tr("What the model sees: %1 × %2 pixels")
                        : tr("The model sees the frame: %1 × %2 pixels"))
            .arg(seen.width)
            .arg(seen.height) +
        (photo ? tr(", from %1 × %2.").arg(photo->picture.size.width).arg(photo->picture.size.height)
               : tr(", given as an array."));
    if (whole != input) {
        outlines.emplace_back().path.addRect(input);
    }
    if (result != nullptr && result->explanation.task == Task::Segmentation) {
        sheets.push_back({maskOf(result->explanation.found, seen), input, kMaskOpacity});
        outlines.push_back({outlineOfTarget(result->explanation, result->options, seen)});
        note += tr(" Click a class, or drag out a region.");
    } else if (result != nullptr && result->explanation.task == Task::Detection) {
        append(outlines, boxesOf(result->explanation.found));
        note += tr(" Click a box to explain it.");
    }
    m_note->setText(note);
    m_note->setFixedHeight(70);
    m_scale->hide();
    m_view->setFrame(whole);
    m_view->setOutlines(std::move(outlines));
    m_view->setSheets(std::move(sheets));
}

void MapPane::showMap(const SaliencyMaps::Map& map, const SaliencySubject& subject,
                      const OverlayStyle& style) {
    const auto result =
        map.result && map.result->subject->picture() == subject.picture() ? map.result : nullptr;
    if (result && (result != m_result || style.colours != m_colours)) {
        const Heat& heat = result->explanation.heat;
        m_heat = colourHeat(heat, result->subject->input().input.seen.size, *style.colours);
        m_scale->setScale(*style.colours, heat.bottom, heat.top, heat.clipped);
    }
    m_result = result;
    m_colours = style.colours;
    const bool isOutdated =
        map.isAwaited && (!result || result->explanation.share == 1 || result->options != map.options);
    std::vector<PictureView::Sheet> sheets = sheetsOf(subject);
    if (result) {
        sheets.push_back({m_heat, sheets.back().rect, style.opacity * (isOutdated ? kOutdatedOpacity : 1)});
    } else {
        sheets.back().opacity = kOutdatedOpacity;
    }
    std::vector<PictureView::Outline> outlines;
    if (result) {
        outlines.push_back({outlineOfTarget(result->explanation, result->options,
                                            result->subject->input().input.seen.size)});
    }
    m_view->setOutlines(std::move(outlines));
    m_view->setSheets(sheets);
    m_scale->setVisible(result != nullptr);
    m_note->setFixedHeight(result ? 38 : 70);
    m_title->setEnabled(!isOutdated);
    describe(map);
}

void MapPane::describe(const SaliencyMaps::Map& map) {
    const Method& method = m_result ? m_result->explanation.method() : findMethod(map.options.method);
    QString title = shown(method.title);
    QString note = shown(method.summary);
    if (map.error) {
        note = shown(map.error->what());
        note[0] = note[0].toUpper();
    } else if (!m_result) {
        note = map.isAwaited ? note : tr("Cancelled. Press F5 to compute it.");
    } else {
        const Explanation& explanation = m_result->explanation;
        title = m_result->title();
        if (const QString layer = shown(explanation.layer); !layer.isEmpty()) {
            title += (layer.front().isDigit() ? tr(" at layer %1") : tr(" at %1")).arg(layer);
        }
        if (explanation.share < 1) {
            note = (map.isAwaited ? tr("A partial map: %1% so far.") : tr("A partial map, stopped at %1%."))
                       .arg(static_cast<int>(100 * explanation.share));
        } else if (explanation.completeness) {
            note += tr(" Gap: %1%.").arg(100 * explanation.completeness->relativeGap(), 0, 'f', 1);
        }
    }
    m_title->setText(title);
    m_title->setToolTip(plainToolTip(title));
    m_note->setText(note);
    m_note->setToolTip(plainToolTip(note));
    if (const char* role = map.error ? "caution" : "muted"; m_note->property("role") != role) {
        restyle(m_note, "role", role);
    }
}

void MapPane::setChoosable(bool amongSeveral, bool isCurrent) {
    m_close->setVisible(amongSeveral);
    if (const char* surface = amongSeveral && isCurrent ? "chosen" : "unchosen";
        property("surface") != surface) {
        restyle(this, "surface", surface);
    }
}

QString MapPane::pointAt(std::optional<QPoint> pixel) {
    if (!pixel || !m_result) {
        m_scale->mark(qQNaN());
        return {};
    }
    const Heat& heat = m_result->explanation.heat;
    const PixelSize seen = m_result->subject->input().input.seen.size;
    const int x = std::min(pixel->x(), seen.width - 1) * heat.size.width / seen.width;
    const int y = std::min(pixel->y(), seen.height - 1) * heat.size.height / seen.height;
    m_scale->mark(heat.at(x, y));
    const QString ofPixel =
        m_result->explanation.method().heat == HeatKind::Pixels ? tr("largest |value| = ") : tr("value = ");
    return (heat.size == seen ? ofPixel : tr("cell [%1, %2] = ").arg(y).arg(x)) +
           QString::number(heat.at(x, y), 'g', 5);
}

bool MapPane::eventFilter(QObject* /*watched*/, QEvent* event) {
    const bool isTabbedTo = event->type() == QEvent::FocusIn &&
                            (static_cast<QFocusEvent*>(event)->reason() == Qt::TabFocusReason ||
                             static_cast<QFocusEvent*>(event)->reason() == Qt::BacktabFocusReason);
    if (event->type() == QEvent::MouseButtonPress || isTabbedTo) {
        emit chosen();
    }
    return false;
}

void MapPane::mousePressEvent(QMouseEvent* /*event*/) {
    emit chosen();
}

} // namespace loupe
