#pragma once

#include "core/saliency/saliency_model.h"
#include "ui/saliency/saliency_view.h"

class QComboBox;
class QLabel;

namespace loupe {

class ColourBar;
class FilterBox;
class RecordTable;
class TileView;

/// Every layer's statistics on this picture, and one layer's feature maps.
class ActivationsView final : public SaliencyView {
    Q_OBJECT

public:
    ActivationsView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    std::vector<Export> exports() const override;

protected:
    void refresh() override;

private:
    void showSurvey(LayerSurvey survey);
    void chooseLayer(std::size_t index);
    void showTiles();

    std::shared_ptr<const SaliencySubject> m_subject;
    LayerSurvey m_survey;
    std::string m_layer;
    std::shared_ptr<const FloatArray> m_maps;
    FilterBox* m_filter;
    QLabel* m_alarm;
    RecordTable* m_table;
    QLabel* m_title;
    QComboBox* m_order;
    TileView* m_tiles;
    ColourBar* m_scale;
    Job m_surveying;
    Job m_mapping;
};

} // namespace loupe
