#pragma once

#include "ui/saliency/folder_survey.h"
#include "ui/saliency/saliency_view.h"
#include "ui/widgets/tile_view.h"

namespace loupe {

/// Some of the judged pictures.
struct PictureFilter {
    QString title; ///< empty for all
    std::function<bool(std::size_t place, const JudgedPicture& judged)> keeps;
    std::optional<Corners> marked; ///< a place to frame on each
};

/// A tab about all the open pictures.
class FolderView : public SaliencyView {
    Q_OBJECT

public:
    FolderView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey);

    std::vector<Export> exports() const override;
    void amend(SaliencyRequest& request) const override;
    void setOverlayStyle(const OverlayStyle& style);

signals:
    void pictureChosen(const QString& picture);
    void picturesChosen(const loupe::PictureFilter& filter);

protected:
    void refresh() final;
    /// After any change to the survey, while this is on show.
    virtual void showSurvey() = 0;

    FolderSurvey& survey() const { return m_survey; }
    const OverlayStyle& overlayStyle() const { return m_style; }
    /// The map alone, until the picture has been read or if it cannot be.
    QImage thumbnailWithMap(const JudgedFolder& folder, std::size_t place) const;
    /// Which is drawn again as thumbnails arrive.
    TileView* makeTiles(const QString& name, QSize picture);

private:
    FolderSurvey& m_survey;
    OverlayStyle m_style;
    /// The thumbnails on show are all painted again whenever some arrive.
    mutable QCache<std::pair<qint64, const JudgedPicture*>, QImage> m_withMaps{300};
};

/// As in "✗ 97% cat", or its error.
QString verdictOn(const JudgedPicture& judged, Task task);

} // namespace loupe
