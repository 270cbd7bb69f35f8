#pragma once

#include "ui/saliency/gallery_entry.h"
#include "ui/saliency/saliency_view.h"

class QLabel;

namespace loupe {

class TileView;

/// All the pictures with their predictions, the confident mistakes first.
class GalleryView final : public SaliencyView {
    Q_OBJECT

public:
    GalleryView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    std::vector<Export> exports() const override;

signals:
    void pictureChosen(const QString& picture);

protected:
    void refresh() override;

private:
    void judgeAll();
    void showEntries();

    std::shared_ptr<const SaliencyModel> m_model;
    std::shared_ptr<const LikedPicture> m_like;
    QStringList m_pictures;
    std::vector<GalleryEntry> m_entries;
    QString m_note;
    QLabel* m_summary;
    QLabel* m_remark;
    TileView* m_tiles;
    Job m_job;
};

} // namespace loupe
