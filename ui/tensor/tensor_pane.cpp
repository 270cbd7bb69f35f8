#include "ui/tensor/tensor_pane.h"

#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSignalBlocker>

namespace loupe {
namespace {

QString figuresOf(const Statistics& statistics) {
    if (statistics.finiteCount == 0) {
        return QObject::tr("No value is finite.");
    }
    const std::string deviation =
        statistics.finiteCount > 1 ? "   std " + formatNumber(statistics.deviation()) : "";
    return shown(fmt::format("min {}   max {}   mean {}{}   zeros {:.1f}%", formatNumber(statistics.min),
                             formatNumber(statistics.max), formatNumber(statistics.mean()), deviation,
                             100.0 * static_cast<double>(statistics.zeroCount) /
                                 static_cast<double>(statistics.count())));
}

} // namespace

TensorPane::TensorPane(JobRunner& runner)
    : m_title(new ElidedLabel("title")), m_type(new ElidedLabel("muted")), m_figures(makeParagraph()),
      m_findings(makeParagraph({}, "caution")), m_side(makeTabBar(tr("Side"), {"A", "B", "B − A"})),
      m_views(new TensorViews(runner)), m_message(new EmptyState("checkpoint", {}, {})),
      m_states(new QStackedWidget),
      m_loading(runner,
                {.failed =
                     [this](const Error& error) {
                         showMessage(tr("The values could not be read"), {});
                         emit failed(error);
                     },
                 .cancelled =
                     [this] { showMessage(tr("Cancelled"), tr("Choose the tensor again to read it.")); }}) {
    m_type->setFont(monoFont());
    m_figures->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_heading =
        framed(column({row({Grow{framed(column({m_title, m_type}, 2))}, m_side}), m_figures, m_findings}, 4,
                      {14, 10, 8, 2}),
               "panel");
    keepChoice(m_side, "side");
    m_states->addWidget(m_message);
    m_states->addWidget(m_views);
    setLayout(column({m_heading, Grow{m_states}}, 0));
    connect(m_side, &QTabBar::currentChanged, this, [this] {
        m_pendingIndex.reset();
        load();
    });
    connect(m_views, &TensorViews::failed, this, &TensorPane::failed);
    connect(m_views, &TensorViews::indexRequested, this, &TensorPane::goTo);
    connect(m_views, &TensorViews::layoutChosen, this, [this](const Layout& chosen) {
        if (m_sight.tensor->shape == m_laidOut) { // and not chosen for the tensor before
            m_layout = chosen;
            load();
        }
    });
}

void TensorPane::showSubject(const Subject& subject, std::optional<Side> side,
                             const std::optional<Shape>& index, bool zoom) {
    if (subject.a != m_subject.a || subject.b != m_subject.b) {
        const bool comparable = subject.a && subject.b && subject.a->shape == subject.b->shape;
        m_sides = {subject.a, subject.b,
                   comparable ? differenceOf(subject.a, subject.b) : subject.difference};
    }
    m_subject = subject;
    Side shownSide = side.value_or(static_cast<Side>(m_side->currentIndex()));
    if (!m_sides[shownSide]) {
        shownSide = subject.a ? A : B;
    }
    {
        const QSignalBlocker quiet(m_side);
        for (const Side each : {A, B, Difference}) {
            m_side->setTabEnabled(each, m_sides[each] != nullptr);
        }
        m_side->setCurrentIndex(shownSide);
        m_side->setVisible(subject.b != nullptr);
    }
    m_pendingIndex = index;
    m_zoomsToIndex = zoom;
    load();
}

void TensorPane::showFindings(const std::vector<Finding>& findings) {
    QStringList lines;
    for (const Finding& finding : findings) {
        lines << (m_subject.b ? tr("In A: ") : QString()) + shown(finding.message);
    }
    restyle(m_findings, "role", std::ranges::any_of(findings, &Finding::isError) ? "alarm" : "caution");
    m_findings->setText(lines.join('\n'));
    m_findings->setVisible(!lines.isEmpty());
}

void TensorPane::showMessage(const QString& title, const QString& hint) {
    m_loading.abandon();
    m_onShow = false;
    m_heading->hide();
    m_message->setText(title, hint);
    m_states->setCurrentWidget(m_message);
    emit changed();
}

void TensorPane::goTo(const Shape& index) {
    if (m_loading.isRunning() && m_sight.tensor->shape != m_laidOut) {
        return; // it was typed for the tensor before
    }
    m_zoomsToIndex = true;
    m_pendingIndex = index;
    load();
}

void TensorPane::load() {
    const SharedTensor tensor = m_sides[m_side->currentIndex()];
    if (const std::string why = whyUnreadable(*tensor); !why.empty() || tensor->elementCount() == 0) {
        showMessage(why.empty() ? tr("This tensor is empty") : tr("This tensor cannot be drawn"),
                    why.empty() ? QString() : tr("That is because %1.").arg(shown(why)));
        return showHeading(*tensor, nullptr);
    }
    if (std::exchange(m_laidOut, tensor->shape) != tensor->shape || tensor->shape.empty()) {
        m_layout = usualLayout(tensor->shape);
    }
    for (std::size_t axis = 0; m_pendingIndex && !m_layout.tiled && axis < m_layout.fixed.size(); ++axis) {
        m_layout.fixed[axis] = axis == m_layout.rowAxis || axis == m_layout.columnAxis
                                   ? m_layout.fixed[axis]
                                   : (*m_pendingIndex)[axis];
    }
    m_loading.start(
        [sight = m_sight.tensor == tensor ? m_sight : TensorSight{tensor},
         layout = m_layout](const Progress& progress) {
            TensorSight next = sight;
            if (!next.plane) {
                next.statistics = statisticsOf(next.tensor, progress);
                next.histogram = histogramOf(*next.tensor, next.statistics, progress);
            }
            if (!next.plane || next.plane->layout() != layout) {
                next.plane = std::make_shared<Plane>(next.tensor, layout);
                next.pyramid = std::make_shared<Pyramid>(*next.plane, progress);
            }
            return next;
        },
        [this](const TensorSight& sight) { adopt(sight); });
}

void TensorPane::adopt(const TensorSight& sight) {
    const auto side = static_cast<Side>(m_side->currentIndex());
    const bool sameName = m_onShow && m_shownName == m_subject.name;
    const bool flipped = side != m_shownSide && side != Difference && m_shownSide != Difference;
    m_views->showSight(sight, sameName && (flipped || sight.tensor == m_sight.tensor), sameName);
    m_sight = sight;
    m_shownName = m_subject.name;
    m_shownSide = side;
    m_onShow = true;
    showHeading(*sight.tensor, &sight.statistics);
    m_states->setCurrentWidget(m_views);
    if (const auto index = std::exchange(m_pendingIndex, std::nullopt)) {
        layout()->activate(); // the view must have its size before it zooms
        m_views->pickIndex(*index, m_zoomsToIndex);
    }
    emit changed();
}

void TensorPane::showHeading(const StoredTensor& tensor, const Statistics* statistics) {
    m_title->setText(m_subject.name.empty() ? tr("(unnamed)") : shown(m_subject.name));
    m_title->setToolTip(plainToolTip(m_title->text()));
    m_type->setText(
        shown(fmt::format("{} {}{}", describeType(tensor), formatShape(tensor.shape),
                          traits(tensor.dtype).kind == DTypeKind::Complex ? ", real parts drawn" : "")));
    m_figures->setText(statistics != nullptr ? figuresOf(*statistics) : QString());
    m_heading->show();
}

} // namespace loupe
