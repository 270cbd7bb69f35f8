#include "ui/tensor/tensor_views.h"

#include "core/base/text.h"
#include "core/tensor/read_values.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QKeySequence>

namespace loupe {

TensorViews::TensorViews(JobRunner& runner)
    : m_tabs(makeTabBar(tr("Views"), {tr("Heat map"), tr("Values")})), m_picker(new LayoutPicker),
      m_scale(makeComboBox(tr("Scale"))), m_range(makeComboBox(tr("Range"))), m_goTo(new QLineEdit),
      m_heatMap(new HeatMapView), m_table(new ValueTable), m_histogram(new HistogramChart),
      m_detailing(runner, {.failed = [this](const Error& error) { emit failed(error); }}) {
    for (const auto name : kValueScaleNames) {
        m_scale->addItem(QString::fromUtf8(name));
    }
    m_range->addItems({tr("typical range"), tr("whole range"), tr("chosen range")});
    m_range->setToolTip(
        tr("The typical range leaves out far outliers. Drag on the histogram to choose another."));
    m_goTo->setAccessibleName(tr("Go to index"));
    m_goTo->setPlaceholderText(tr("Go to index"));
    m_goTo->setToolTip(tr("Such as 3, 120 (Ctrl+G)"));
    m_goTo->setFixedWidth(104);
    m_histogram->setFixedHeight(92);
    addAction(tr("Go to index"), QKeySequence("Ctrl+G"), this, [this] {
        m_goTo->setFocus();
        m_goTo->selectAll();
    });
    auto* fit = new QAction(themedIcon("fit"), tr("Fit"), this);
    fit->setShortcut(Qt::Key_F);
    fit->setToolTip(tr("The wheel zooms and a drag pans. This fits the tensor again"));
    connect(fit, &QAction::triggered, m_heatMap, &HeatMapView::fit);

    auto* views = new QStackedWidget;
    views->addWidget(framed(column({m_heatMap}, 0, {14, 0, 14, 0})));
    views->addWidget(m_table);
    connect(m_tabs, &QTabBar::currentChanged, views, &QStackedWidget::setCurrentIndex);
    keepChoice(m_tabs, "tensor-view");
    keepChoice(m_scale, "scale");
    m_picker->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setLayout(
        column({framed(row({m_tabs, Stretch{}, m_scale, m_range, makeToolButton(fit, Qt::ToolButtonIconOnly)},
                           6, {6, 0, 8, 0}),
                       "top"),
                row({Grow{m_picker}, m_goTo}, 8, {14, 8, 14, 8}), Grow{views}, 8,
                framed(column({m_histogram}, 0, {0, 1, 0, 0}), "bottom")},
               0));
    connectViews();
}

void TensorViews::connectViews() {
    connect(m_picker, &LayoutPicker::layoutChosen, this, &TensorViews::layoutChosen);
    connect(m_scale, &QComboBox::currentIndexChanged, this, &TensorViews::recolour);
    connect(m_range, &QComboBox::currentIndexChanged, this, &TensorViews::recolour);
    connect(m_goTo, &QLineEdit::returnPressed, this, &TensorViews::goToTypedIndex);
    connect(m_histogram, &HistogramChart::pointedAt, this, &TensorViews::pointedAt);
    connect(
        m_histogram, &HistogramChart::rangeReset, this, [this] { m_range->setCurrentIndex(Typical); },
        Qt::QueuedConnection);
    connect(
        m_histogram, &HistogramChart::rangeChosen, this,
        [this](double low, double high) {
            m_chosenRange = {low, high};
            m_range->setCurrentIndex(Chosen);
            recolour();
        },
        Qt::QueuedConnection);
    connect(m_table, &ValueTable::failed, this, &TensorViews::failed);
    connect(m_table, &ValueTable::indexSelected, this,
            [this](const Shape& index) { pickIndex(index, false); });
    connect(m_heatMap, &HeatMapView::cellPicked, this,
            [this](Cell cell) { pickIndex(*m_sight.plane->indexOf(cell), false); });
    connect(m_heatMap, &HeatMapView::cellPointedAt, this, [this](std::optional<Cell> cell) {
        readOut(cell ? m_sight.plane->indexOf(*cell) : std::nullopt);
    });
    connect(m_heatMap, &HeatMapView::detailWanted, this, [this](const CellRect& rect, Cell step) {
        m_detailing.start([plane = m_sight.plane, rect, step](
                              const Progress& progress) { return reducePlane(*plane, rect, step, progress); },
                          [this](Reduction detail) { m_heatMap->setDetail(std::move(detail)); });
    });
}

void TensorViews::showSight(const TensorSight& sight, bool keepsRange, bool keepsZoom) {
    m_sight = sight;
    m_detailing.abandon();
    if (!keepsRange) {
        m_typicalRange = m_chosenRange = {sight.histogram.low, sight.histogram.high};
        m_range->setCurrentIndex(m_range->currentIndex() == Whole ? Whole : Typical);
    }
    m_picker->showLayout(sight.tensor->shape, sight.plane->layout());
    m_heatMap->setPlane(sight.plane, sight.pyramid);
    if (!keepsZoom) {
        m_heatMap->pick(std::nullopt);
        m_heatMap->fit();
        readOut(std::nullopt);
    }
    m_table->showPlane(sight.tensor, sight.plane->layout());
    if (const auto index = m_heatMap->picked() ? sight.plane->indexOf(*m_heatMap->picked()) : std::nullopt) {
        pickIndex(*index, false);
    }
    recolour();
}

void TensorViews::pickIndex(const Shape& index, bool zoom) {
    m_heatMap->pick(m_sight.plane->cellOf(index), zoom);
    m_table->select(index);
    readOut(index);
}

ExtractOptions TensorViews::pictureOptions() const {
    const Statistics& statistics = m_sight.statistics;
    const std::array ranges{m_typicalRange,
                            statistics.min < statistics.max ? std::pair(statistics.min, statistics.max)
                                                            : m_typicalRange,
                            m_chosenRange};
    return {m_sight.plane->layout(), ranges.at(m_range->currentIndex()),
            static_cast<ValueScale>(m_scale->currentIndex())};
}

void TensorViews::recolour() {
    if (m_sight.plane) {
        const ExtractOptions options = pictureOptions();
        const ValueColours colours(options.range->first, options.range->second, options.scale, theme().dark);
        const double margin =
            m_sight.histogram.high - m_sight.histogram.low; // so that an ordinary long tail is not ringed
        m_heatMap->setColours(colours, {m_sight.histogram.low - margin, m_sight.histogram.high + margin});
        m_histogram->showHistogram(m_sight.histogram, m_sight.statistics, colours);
    }
}

void TensorViews::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) {
        recolour();
    }
}

void TensorViews::readOut(const std::optional<Shape>& index) {
    try {
        const bool isNamed =
            index && m_rowNames && !index->empty() && index->front() < std::ssize(*m_rowNames);
        const std::string token = isNamed ? "   token " + inQuotes((*m_rowNames)[index->front()]) : "";
        emit pointedAt(
            index ? shown(formatShape(*index) + " = " + readElementText(*m_sight.tensor, *index) + token)
                  : QString());
    } catch (const Error& error) {
        emit pointedAt(shown(formatShape(*index) + ": " + error.cause()));
    }
}

void TensorViews::goToTypedIndex() {
    const Shape& shape = m_sight.tensor->shape;
    const std::string typed = m_goTo->text().toStdString();
    Shape index;
    bool fits = true;
    for (const std::string_view part : split(typed, ",; []()")) {
        if (!part.empty()) {
            const std::int64_t length = index.size() < shape.size() ? shape[index.size()] : 0;
            const std::int64_t number = parseInteger(part).value_or(length);
            index.push_back(number < 0 ? number + length : number); // from the end, as in Python
            fits = fits && index.back() >= 0 && index.back() < length;
        }
    }
    restyle(m_goTo, "invalid", !fits);
    if (!fits) {
        emit pointedAt(tr("%1 is not an index of %2").arg(shown(typed), shown(formatShape(shape))));
        return;
    }
    index.resize(shape.size());
    emit indexRequested(index);
}

} // namespace loupe
