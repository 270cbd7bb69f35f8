#include "ui/saliency/activations_view.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/npy.h"
#include "core/tensor/in_memory.h"
#include "ui/tensor/tensor_pane.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"
#include "ui/widgets/theme.h"

#include <fmt/ranges.h>

#include <QSplitter>

#include <cmath>

namespace loupe {
namespace {

/// Several maps get an axis of one channel, with which they lie side by side. Anything else has the layer's
/// own shape.
Shape shapeToShow(const Shape& maps, const Shape& own) {
    if (maps[0] > 1) {
        return {maps[0], 1, maps[1], maps[2]};
    }
    return own.size() > 1 && own[0] == 1 ? Shape(own.begin() + 1, own.end()) : own;
}

RecordCell layerCell(const LayerStatistics& layer, int column) {
    if (column == 0) {
        return {.text = shown(layer.name),
                .icon = layer.statistics.nonFiniteCount() > 0 ? findingIcon(true) : QIcon()};
    }
    if (column == 1) {
        return {shown(fmt::format(
            "{}", fmt::join(std::span(layer.shape).subspan(layer.shape.size() > 1 ? 1 : 0), "×")))};
    }
    const double value =
        std::array{layer.statistics.mean(), layer.statistics.deviation(), layer.statistics.zeroShare(),
                   layer.statistics.least(), layer.statistics.most()}
            .at(column - 2);
    return {column == 4 && !std::isnan(value) ? QString("%1%").arg(qRound(100 * value))
                                              : QString::number(value, 'g', 3),
            value};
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
      m_pane(new TensorPane(runner)), m_surveying(runner, reporting()), m_mapping(runner, reporting()) {
    m_pane->showFindings({});
    m_pane->showMessage({}, {});
    m_alarm->hide();
    QWidget* layers =
        framed(column({column({m_filter, m_alarm}, 6, {12, 8, 12, 4}), row({m_table}, 0, {4, 0, 0, 0})}, 0),
               "panel");
    setLayout(column({makeSplitter("activations", Qt::Horizontal, {layers, m_pane}, {470, 390}, 1)}));
    connect(m_filter, &FilterBox::patternChanged, this, [this] { m_table->setFilter(m_filter->pattern()); });
    connect(m_table, &RecordTable::recordChosen, this, &ActivationsView::chooseLayer);
    connect(&m_pane->views(), &TensorViews::pointedAt, this, &SaliencyView::pointedAt);
    connect(m_pane, &TensorPane::failed, this, &SaliencyView::failed);
    connect(m_pane, &TensorPane::changed, this, &SaliencyView::exportsChanged);
}

void ActivationsView::refresh() {
    if (session().subject() && std::exchange(m_subject, session().subject()) != session().subject()) {
        m_mapping.abandon();
        m_maps.reset();
        m_table->setRecords(0, {});
        m_pane->showMessage(tr("Running the model…"), {});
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
    auto layer = std::ranges::find_if(
        m_survey.layers, [](const LayerStatistics& each) { return each.statistics.nonFiniteCount() > 0; });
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
        [this, name, own = m_survey.layers[index].shape](auto channels) {
            m_layer = name;
            m_maps = std::move(channels);
            m_pane->showSubject(
                {name, tensorOf(DType::Float32, shapeToShow(m_maps->shape, own), m_maps->values)});
            emit exportsChanged();
        });
}

void ActivationsView::amend(SaliencyRequest& request) const {
    request = session().result().prepared.request;
    request.listsLayers = true;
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
