#include "ui/saliency/activations_view.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/npy.h"
#include "core/image/qt/colour_map.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/tile_view.h"

#include <fmt/ranges.h>

#include <cmath>

namespace loupe {
namespace {

constexpr QRgb kNotFiniteColour = 0xFFFF00FF;

RecordCell layerCell(const LayerStatistics& layer, int column) {
    if (column == 0) {
        return {.text = shown(layer.name), .icon = layer.nonFinite > 0 ? findingIcon(true) : QIcon()};
    }
    if (column == 1) {
        return {shown(fmt::format(
            "{}", fmt::join(std::span(layer.shape).subspan(layer.shape.size() > 1 ? 1 : 0), "×")))};
    }
    const double value =
        std::array{layer.mean, layer.deviation, layer.zeroShare, layer.least, layer.most}.at(column - 2);
    return {column == 4 && !std::isnan(value) ? QString("%1%").arg(qRound(100 * value))
                                              : QString::number(value, 'g', 3),
            value};
}

std::span<const float> channelOf(const FloatArray& maps, std::size_t channel) {
    const std::size_t area = maps.shape[1] * maps.shape[2];
    return std::span(maps.values).subspan(channel * area, area);
}

/// Without the farthest thousandth at each end, which would leave every other tile blank.
std::pair<float, float> usualRange(const std::vector<float>& values) {
    std::vector<float> sample;
    for (std::size_t index = 0; index < values.size(); index += values.size() / 100'000 * 2 + 1) {
        if (std::isfinite(values[index])) {
            sample.push_back(values[index]);
        }
    }
    std::ranges::sort(sample);
    return sample.empty()
               ? std::pair(0.0F, 0.0F)
               : std::pair(sample[sample.size() / 1000], sample[sample.size() - 1 - sample.size() / 1000]);
}

TileView::Tile channelTile(const FloatArray& maps, std::size_t channel, std::pair<float, float> range) {
    const std::span values = channelOf(maps, channel);
    QImage image(static_cast<int>(maps.shape[2]), static_cast<int>(maps.shape[1]), QImage::Format_RGB32);
    std::ranges::transform(values, reinterpret_cast<QRgb*>(image.bits()), [&](float value) {
        return std::isfinite(value)
                   ? colourMaps().front().at((value - range.first) / (range.second - range.first))
                   : kNotFiniteColour;
    });
    const auto [least, most] = std::ranges::minmax(values);
    return {
        .image = image,
        .caption = QString::number(channel),
        .toolTip =
            QObject::tr("Channel %1, from %2 to %3").arg(channel).arg(least, 0, 'g', 4).arg(most, 0, 'g', 4)};
}

} // namespace

ActivationsView::ActivationsView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : SaliencyView(session, maps), m_filter(new FilterBox(tr("Filter the layers"))),
      m_alarm(makeParagraph({}, "alarm")),
      m_table(new RecordTable(tr("Layers' statistics"), {{tr("Layer"), RecordColumn::Name, 150},
                                                         {tr("Shape"), RecordColumn::Number, 104},
                                                         {tr("Mean"), RecordColumn::Number, 76},
                                                         {tr("Std"), RecordColumn::Number, 68},
                                                         {tr("Zeros"), RecordColumn::Number, 56},
                                                         {tr("Min"), RecordColumn::Number, 76},
                                                         {tr("Max"), RecordColumn::Number, 76}})),
      m_title(new ElidedLabel("strong")), m_order(makeComboBox(tr("Order of the channels"))),
      m_tiles(new TileView(tr("Feature maps"), 78, 1)), m_scale(new ColourBar),
      m_surveying(runner, reporting()), m_mapping(runner, reporting()) {
    m_order->addItems({tr("Strongest first"), tr("By number")});
    m_alarm->hide();
    QWidget* layers =
        framed(column({column({m_filter, m_alarm}, 6, {12, 8, 12, 4}), row({m_table}, 0, {4, 0, 0, 0})}, 0),
               "panel");
    QWidget* tiles = framed(column({row({Grow{m_title}, m_order}, 8, {12, 8, 12, 4}),
                                    row({m_tiles}, 0, {7, 0, 0, 0}), row({m_scale}, 0, {12, 6, 12, 6})},
                                   0),
                            "panel");
    setLayout(column({makeSplitter("activations", Qt::Horizontal, {layers, tiles}, {470, 390}, 1)}));
    connect(m_filter, &FilterBox::patternChanged, this, [this] { m_table->setFilter(m_filter->pattern()); });
    connect(m_table, &RecordTable::recordChosen, this, &ActivationsView::chooseLayer);
    connect(m_order, &QComboBox::activated, this, &ActivationsView::showTiles);
}

void ActivationsView::refresh() {
    if (session().subject() && std::exchange(m_subject, session().subject()) != session().subject()) {
        m_mapping.abandon();
        m_maps.reset();
        m_table->setRecords(0, {});
        m_tiles->setTiles(0, {});
        m_title->clear();
        m_alarm->hide();
        emit exportsChanged();
        m_surveying.start(
            [subject = m_subject](const Progress& progress) {
                return surveyLayers(subject->model(), subject->values(), progress);
            },
            [this](LayerSurvey survey) { showSurvey(std::move(survey)); });
    }
}

void ActivationsView::showSurvey(LayerSurvey survey) {
    m_survey = std::move(survey);
    m_table->setRecords(m_survey.layers.size(), [layers = m_survey.layers](std::size_t index, int column) {
        return layerCell(layers[index], column);
    });
    m_alarm->setVisible(!m_survey.firstNonFinite.empty());
    m_alarm->setText(tr("NaN or infinity first appears in %1.").arg(shown(m_survey.firstNonFinite)));
    auto layer =
        std::ranges::find_if(m_survey.layers, [](const LayerStatistics& each) { return each.nonFinite > 0; });
    for (const std::string& name : {m_layer, m_survey.usualLayer}) {
        layer = layer != m_survey.layers.end()
                    ? layer
                    : std::ranges::find(m_survey.layers, name, &LayerStatistics::name);
    }
    if (!m_survey.layers.empty()) {
        const std::size_t index = layer != m_survey.layers.end() ? layer - m_survey.layers.begin() : 0;
        m_table->select(index);
        chooseLayer(index);
    }
}

void ActivationsView::chooseLayer(std::size_t index) {
    const std::string& name = m_survey.layers[index].name;
    m_mapping.start(
        [subject = m_subject, name](const Progress& progress) {
            return std::make_shared<FloatArray>(
                featureMaps(subject->model(), subject->values(), name, progress));
        },
        [this, name](auto channels) {
            m_layer = name;
            m_maps = std::move(channels);
            showTiles();
            emit exportsChanged();
        });
}

void ActivationsView::showTiles() {
    if (!m_maps) {
        return;
    }
    std::vector<std::pair<double, std::size_t>> order;
    while (std::cmp_less(order.size(), m_maps->shape[0])) {
        const std::span values = channelOf(*m_maps, order.size());
        const double energy = m_order->currentIndex() == 0
                                  ? std::inner_product(values.begin(), values.end(), values.begin(), 0.0)
                                  : 0;
        order.emplace_back(std::isnan(energy) ? -HUGE_VAL : -energy, order.size());
    }
    std::ranges::sort(order);
    const std::pair range = usualRange(m_maps->values);
    m_tiles->setTiles(order.size(), [channels = m_maps, order, range](std::size_t index) {
        return channelTile(*channels, order[index].second, range);
    });
    m_scale->setScale(colourMaps().front(), range.first, range.second, false);
    m_title->setText(shown(fmt::format("{}: {}", m_layer, formatCount(m_maps->shape[0], "map"))));
}

std::vector<Export> ActivationsView::exports() const {
    if (!m_maps) {
        return {};
    }
    return {
        textExport(tr("Layers' statistics (CSV)"), "layers.csv", [table = m_table] { return table->csv(); }),
        {tr("Feature maps (NumPy)"), "feature-maps.npy",
         [channels = m_maps](const Exporting& to) { writeFile(to.path, encodeNpy(*channels)); }}};
}

} // namespace loupe
