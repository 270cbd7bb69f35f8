#include "ui/model/graph_view.h"

#include "ui/model/graph_walk.h"
#include "ui/model/minimap.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/view_keys.h"

#include <QApplication>
#include <QMenu>
#include <QPainter>
#include <QWheelEvent>

namespace loupe {
namespace {

constexpr double kZoomStep = 1.25;
constexpr int kInset = 10;

SceneColours coloursOfTheme() {
    const Theme& now = theme();
    return {now.dark,
            now.dark ? now.window : blended(now.window, now.panel, 0.6F),
            now.dark ? now.raised : now.panel,
            blended(now.border, now.muted, 0.12F),
            now.text,
            now.muted,
            now.accent,
            now.warning,
            now.error};
}

QString readoutOf(const GraphScene& scene, int part) {
    const Network& network = *scene.network;
    QStringList words{shown(network.parts[part].name), shown(shapeLabel(network.outputShapeOf(part)))};
    if (const Outline::Node* node = network.nodeOf(part); node != nullptr && !node->op.empty()) {
        words.insert(1, shown(titleOf(network.outline, *node)));
    }
    if (const std::int64_t parameters = network.parts[part].counts.parameters; parameters > 0) {
        words << shown(formatCount(parameters, "parameter"));
    }
    if (!std::isnan(scene.figures[part]) && scene.tint != Tint::Parameters) {
        words << shown(
            fmt::format("{}: {}", titleOf(scene.tint), formatFigure(scene.tint, scene.figures[part])));
    }
    words.removeAll(QString());
    return words.join("    ");
}

} // namespace

GraphView::GraphView() : m_minimap(new Minimap(this)) {
    setAccessibleName(tr("Graph"));
    setAccessibleDescription(tr("The arrow keys follow the edges. Return opens or closes a module."));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(240, 160);
    m_minimap->hide();
    connect(m_minimap, &Minimap::placeChosen, this, [this](const QPointF& place) {
        m_camera.centreOn(place);
        followCamera();
    });
}

void GraphView::showScene(GraphScene scene, Folding folding, bool keepsPlace) {
    m_scene = std::move(scene);
    m_folding = std::move(folding);
    m_camera.setScene(m_scene.bounds());
    if (!keepsPlace) {
        m_selected = -1;
        m_found.clear();
    }
    refreshEmphasis();
    refreshMinimap();
    if (!keepsPlace || m_isAtStart) {
        goToStart();
    }
}

void GraphView::goToStart() {
    if (m_scene.network->hasGraph()) {
        m_camera.start(m_scene.drawing->boxes.front().area.middle());
    } else {
        m_camera.fit();
    }
    if (m_selected >= 0) {
        m_camera.bringIntoView(rectOf(m_scene.drawing->boxes[m_emphasis.selected].area));
    }
    followCamera();
    m_isAtStart = true;
}

void GraphView::select(int part) {
    m_selected = part;
    Folding revealed = m_folding;
    if (part >= 0) {
        revealed.reveal(*m_scene.network, part);
    }
    if (revealed != m_folding) {
        refold(revealed, part);
    }
    refreshEmphasis();
    if (part >= 0) {
        m_camera.bringIntoView(rectOf(m_scene.drawing->boxes[m_emphasis.selected].area));
        followCamera();
    }
}

void GraphView::markFound(const std::vector<int>& parts) {
    m_found = parts;
    refreshEmphasis();
    refreshMinimap();
}

void GraphView::refreshEmphasis() {
    const Drawing& drawing = *m_scene.drawing;
    m_emphasis = {.selected = m_selected < 0 ? -1 : drawing.boxOfPart[m_selected]};
    m_emphasis.found.resize(m_found.empty() ? 0 : drawing.boxes.size());
    for (const int part : m_found) {
        m_emphasis.found[drawing.boxOfPart[part]] = true;
    }
    update();
}

void GraphView::refreshMinimap() {
    m_minimap->showScene(m_scene, coloursOfTheme(), m_emphasis,
                         {110, std::clamp(height() - 8 * kInset, 40, 280)});
    m_minimap->move(width() - m_minimap->width() - kInset, kInset);
    m_minimap->frame(m_camera.visible());
    m_minimap->setVisible(!m_camera.showsAll());
}

void GraphView::followCamera() {
    m_isAtStart = false;
    m_minimap->frame(m_camera.visible());
    m_minimap->setVisible(!m_camera.showsAll() || m_minimap->underMouse());
    update();
}

void GraphView::fit() {
    m_camera.fit();
    followCamera();
}

void GraphView::zoomBy(double factor) {
    const bool seesSelected = m_selected >= 0 && QRectF(rect()).contains(rectOfPart(m_selected).center());
    m_camera.zoomTo(m_camera.zoom() * factor,
                    seesSelected ? rectOfPart(m_selected).center() : QRectF(rect()).center());
    followCamera();
}

QRectF GraphView::rectOfPart(int part) const {
    return m_camera.toView().mapRect(rectOf(m_scene.drawing->boxes[m_scene.drawing->boxOfPart[part]].area));
}

int GraphView::boxUnder(const QPointF& position) const {
    const QPointF place = m_camera.toView().inverted().map(position);
    return boxAt(*m_scene.drawing, {place.x(), place.y()});
}

int GraphView::partInMiddle() const {
    const QPointF middle = m_camera.visible().center();
    return std::ranges::min(m_scene.drawing->boxes, {},
                            [&](const Drawing::Box& box) {
                                return box.isOpen ? INFINITY
                                                  : (rectOf(box.area).center() - middle).manhattanLength();
                            })
        .part;
}

void GraphView::refold(const Folding& folding, int anchor) {
    // The edge that enters a box is what the eye holds on to.
    const auto entryOf = [&] {
        const Drawing::Box& box = m_scene.drawing->boxes[m_scene.drawing->boxOfPart[anchor]];
        return m_camera.toView().map(
            QPointF(box.isOpen ? box.area.left + box.titleRoom : box.area.middle(), box.area.top));
    };
    const QPointF before = entryOf();
    m_folding = folding;
    m_scene.draw(m_folding);
    m_camera.setScene(m_scene.bounds());
    if (m_scene.network->hasGraph()) {
        m_camera.panBy(before - entryOf());
    }
    refreshEmphasis();
    refreshMinimap();
    followCamera();
}

void GraphView::toggle(int part) {
    Folding folding = m_folding;
    folding.setOpen(*m_scene.network, part, !m_folding.isOpen(part));
    if (folding != m_folding) {
        refold(folding, part);
        const QRectF opened = rectOf(m_scene.drawing->boxes[m_scene.drawing->boxOfPart[part]].area);
        m_camera.bringIntoView({opened.topLeft(), QSizeF(opened.width(), Drawing::kHeaderHeight)});
        followCamera();
    }
}

void GraphView::toggleRepeat(int repeat) {
    Folding folding = m_folding;
    folding.setShowsAll(*m_scene.network, repeat, !m_folding.isOpen(repeat) || !m_folding.showsAll(repeat));
    refold(folding, repeat);
}

/// Goes to the same layer in the next block of the repeat around the selection.
void GraphView::stepMember(int step) {
    const std::vector<Part>& parts = m_scene.network->parts;
    int repeat = m_selected;
    while (repeat > 0 && parts[repeat].kind != Part::Kind::Repeat) {
        repeat = parts[repeat].parent;
    }
    if (repeat <= 0) {
        return;
    }
    const std::vector<int>& members = parts[repeat].children;
    const int size = members[1] - members[0];
    const int next = (m_selected == repeat ? members[m_folding.memberOf(repeat)] : m_selected) + step * size;
    if (next > repeat && next < parts[repeat].end) {
        select(next);
        emit partChosen(next, false);
    }
}

void GraphView::openAll() {
    Folding folding = m_folding;
    for (const Drawing::Box& box : m_scene.drawing->boxes) {
        folding.setOpen(*m_scene.network, box.part, true);
    }
    refold(folding, partInMiddle());
}

void GraphView::closeInnermost() {
    int deepest = 0;
    for (const Drawing::Box& box : m_scene.drawing->boxes) {
        deepest = box.isOpen ? std::max(deepest, box.depth) : deepest;
    }
    Folding folding = m_folding;
    for (const Drawing::Box& box : m_scene.drawing->boxes) {
        folding.setOpen(*m_scene.network, box.part, box.isOpen && box.depth < deepest);
    }
    refold(folding, partInMiddle());
}

void GraphView::choose(int part, bool isClicked) {
    if (isClicked) { // nothing may move between the two clicks of a double click
        m_selected = part;
        refreshEmphasis();
    } else {
        select(part);
    }
    emit partChosen(part, isClicked);
}

void GraphView::walk(Qt::Key arrow) {
    const int next = m_selected < 0 ? -1 : boxTowards(*m_scene.drawing, m_emphasis.selected, arrow);
    if (m_selected < 0 || next >= 0) {
        choose(next >= 0     ? m_scene.drawing->boxes[next].part
               : m_isAtStart ? m_scene.drawing->boxes.front().part
                             : partInMiddle(),
               false);
    }
}

void GraphView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const SceneColours colours = coloursOfTheme();
    painter.fillRect(rect(), colours.background);
    if (!m_scene.drawing) {
        return;
    }
    painter.setTransform(m_camera.toView());
    paintScene(painter, m_scene, colours, m_camera.visible(), m_camera.zoom(), m_emphasis);
    painter.resetTransform();
    if (m_scene.tint != Tint::Kind) {
        const QRectF legend(QPointF(width() - kLegendSize.width() - 2 * kInset,
                                    height() - kLegendSize.height() - 2 * kInset + 2),
                            kLegendSize);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(theme().border);
        painter.setBrush(translucent(theme().panel, 0.94F));
        painter.drawRoundedRect(legend.adjusted(-kInset + 0.5, -7.5, kInset - 0.5, 6.5), 6, 6);
        paintLegend(painter, m_scene, colours, legend.topLeft());
        painter.setBrush(Qt::NoBrush);
    }
    paintFocusFrame(painter, *this);
}

void GraphView::resizeEvent(QResizeEvent* /*event*/) {
    m_camera.setViewSize(size());
    if (m_scene.drawing) {
        refreshMinimap();
        if (m_isAtStart) {
            goToStart();
        }
    }
}

void GraphView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange && m_scene.drawing) {
        refreshMinimap();
    }
}

void GraphView::leaveEvent(QEvent* /*event*/) {
    m_emphasis.hovered = -1;
    update();
    emit pointedAt({});
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    m_dragFrom = event->button() == Qt::RightButton ? std::nullopt : std::optional(event->position());
    m_hasDragged = false;
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    if (m_dragFrom && (m_hasDragged || (event->position() - *m_dragFrom).manhattanLength() > 4)) {
        m_hasDragged = true;
        setCursor(Qt::ClosedHandCursor);
        m_camera.panBy(event->position() - std::exchange(*m_dragFrom, event->position()));
        return followCamera();
    }
    const int box = boxUnder(event->position());
    if (std::exchange(m_emphasis.hovered, box) != box) {
        emit pointedAt(box < 0 ? QString() : readoutOf(m_scene, m_scene.drawing->boxes[box].part));
        update();
    }
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    unsetCursor();
    if (!std::exchange(m_dragFrom, std::nullopt) || m_hasDragged || event->button() != Qt::LeftButton) {
        return;
    }
    const int place = boxUnder(event->position());
    m_clickToggled = false;
    if (place < 0) {
        return choose(-1, true);
    }
    const Drawing::Box box = m_scene.drawing->boxes[place];
    const QPointF spot = m_camera.toView().inverted().map(event->position());
    const QRectF chevron(box.area.left, box.area.top, 24 * box.scale, 24 * box.scale);
    const bool isOnBadge = !box.badge.empty() && badgeRectOf(box).contains(spot);
    m_clickToggled = isOnBadge || (m_scene.network->parts[box.part].isGroup() && chevron.contains(spot));
    choose(box.part, true);
    if (isOnBadge) {
        toggleRepeat(box.part);
    } else if (m_clickToggled) {
        toggle(box.part);
    }
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const int box = boxUnder(event->position()); box >= 0 && !std::exchange(m_clickToggled, false)) {
        toggle(m_scene.drawing->boxes[box].part);
    }
}

void GraphView::wheelEvent(QWheelEvent* event) {
    constexpr double kOneNotch = 120;
    const QPointF turn = event->angleDelta();
    if (event->modifiers().testFlag(Qt::ControlModifier) || !m_scene.network->hasGraph()) {
        m_camera.zoomTo(m_camera.zoom() * std::pow(kZoomStep, turn.y() / kOneNotch), event->position());
    } else {
        m_camera.panBy(event->modifiers().testFlag(Qt::ShiftModifier) ? turn.transposed() : turn);
    }
    followCamera();
}

bool GraphView::handleViewKey(const QKeyEvent& event) {
    if (const int steps = zoomStepsOf(event); steps != 0) {
        zoomBy(std::pow(kZoomStep, steps));
    } else if (event.key() == Qt::Key_0) {
        zoomBy(1 / m_camera.zoom());
    } else if (event.key() == Qt::Key_PageDown || event.key() == Qt::Key_PageUp) {
        m_camera.panBy({0, height() * (event.key() == Qt::Key_PageDown ? -0.8 : 0.8)});
    } else if (const auto step = arrowStepOf(event, 80);
               step && event.modifiers().testFlag(Qt::ShiftModifier)) {
        m_camera.panBy(-QPointF(static_cast<double>(step->column), static_cast<double>(step->row)));
    } else {
        return copyPictureOn(event, *this);
    }
    followCamera();
    return true;
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    const auto key = static_cast<Qt::Key>(event->key());
    const int part = m_selected < 0 ? -1 : m_scene.drawing->boxes[m_emphasis.selected].part;
    if (handleViewKey(*event)) {
        return;
    }
    if (arrowStepOf(*event)) {
        walk(key);
    } else if (key == Qt::Key_Home || key == Qt::Key_End) {
        choose((key == Qt::Key_Home ? m_scene.drawing->boxes.front() : m_scene.drawing->boxes.back()).part,
               false);
    } else if (part >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space)) {
        toggle(part);
        emit partChosen(m_selected = part, /*isClicked=*/true);
    } else if (part >= 0 && key == Qt::Key_Backspace &&
               m_scene.network->parts[part].parent != Network::kRoot) {
        choose(m_scene.drawing->boxes[m_scene.drawing->boxOfPart[m_scene.network->parts[part].parent]].part,
               false);
    } else if (part >= 0 && (key == Qt::Key_BracketLeft || key == Qt::Key_BracketRight)) {
        stepMember(key == Qt::Key_BracketLeft ? -1 : 1);
    } else {
        event->ignore();
    }
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
    const int box =
        event->reason() == QContextMenuEvent::Mouse ? boxUnder(event->pos()) : m_emphasis.selected;
    if (box < 0 || !m_scene.network->parts[m_scene.drawing->boxes[box].part].isGroup()) {
        return;
    }
    const int part = m_scene.drawing->boxes[box].part;
    choose(part, true);
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto offer = [&, network = m_scene.network](const QString& title,
                                                      const std::function<void()>& act) {
        menu->addAction(title, this, [=, this] { // a reload may have ended meanwhile
            if (network == m_scene.network) {
                act();
            }
        });
    };
    offer(m_folding.isOpen(part) ? tr("Close\tReturn") : tr("Open\tReturn"), [=, this] { toggle(part); });
    if (m_scene.network->parts[part].kind == Part::Kind::Repeat) {
        const bool showsAll = m_folding.isOpen(part) && m_folding.showsAll(part);
        offer(showsAll ? tr("Show one block for all") : tr("Show every block"),
              [=, this] { toggleRepeat(part); });
        offer(tr("Next block\t]"), [this] { stepMember(1); });
        offer(tr("Previous block\t["), [this] { stepMember(-1); });
    }
    menu->popup(event->globalPos());
}

} // namespace loupe
