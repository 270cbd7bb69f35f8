#pragma once

#include "core/saliency/saliency_model.h"
#include "ui/saliency/saliency_view.h"

class QLabel;

namespace loupe {

class FilterBox;
class RecordTable;
class TensorPane;

/// Every layer's statistics on this picture, and one layer's feature maps.
class ActivationsView final : public SaliencyView {
    Q_OBJECT

public:
    ActivationsView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    std::vector<Export> exports() const override;
    void amend(SaliencyRequest& request) const override;

protected:
    void refresh() override;

private:
    void showSurvey(LayerSurvey survey);
    void chooseLayer(std::size_t index);

    std::shared_ptr<const SaliencySubject> m_subject;
    LayerSurvey m_survey;
    std::string m_layer;
    std::shared_ptr<const FloatArray> m_maps;
    FilterBox* m_filter;
    QLabel* m_alarm;
    RecordTable* m_table;
    TensorPane* m_pane;
    Job m_surveying;
    Job m_mapping;
};

} // namespace loupe
