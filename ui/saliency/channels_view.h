#pragma once

#include "core/jobs/saliency/channel_patches.h"
#include "ui/saliency/folder_view.h"

class QComboBox;
class QLabel;

namespace loupe {

class RecordTable;

/// For a layer's channel, the patches of the open pictures that excite it most.
class ChannelsView final : public FolderView {
    Q_OBJECT

public:
    ChannelsView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey, JobRunner& runner);

    std::vector<Export> exports() const override { return {}; }
    void amend(SaliencyRequest& request) const override;

protected:
    void showSurvey() override;

private:
    void listLayers();
    void search(const std::string& layer);
    void showChannels(ChannelPatches found);
    void chooseChannel(std::size_t channel);

    std::shared_ptr<const SaliencyModel> m_model;
    std::shared_ptr<const std::vector<std::string>> m_pictures;
    TopPatches m_patches;
    std::size_t m_channel = 0;
    QComboBox* m_layer;
    RecordTable* m_channels;
    QLabel* m_title;
    QLabel* m_remark;
    TileView* m_tiles;
    Job m_job;
};

} // namespace loupe
