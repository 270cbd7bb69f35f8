#pragma once

#include "ui/saliency/folder_view.h"

class QBoxLayout;
class QComboBox;
class QLabel;
class QPushButton;

namespace loupe {

/// All the pictures with their maps and predictions, the confident mistakes first, under the hot spots.
class GalleryView final : public FolderView {
    Q_OBJECT

public:
    GalleryView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey);

    void setFilter(const PictureFilter& filter);
    /// In the order that they are shown in.
    QStringList shownPictures(std::size_t most) const;

protected:
    void showSurvey() override;

private:
    TileView::Tile tileAt(std::size_t index) const;
    void showMethods();
    void showFindings();

    PictureFilter m_filter;
    std::shared_ptr<const std::vector<std::string>> m_filtered; ///< the pictures that the filter is about
    std::vector<std::size_t> m_places;
    QStringList m_findingTexts;
    QLabel* m_summary;
    QLabel* m_remark;
    QComboBox* m_method;
    QPushButton* m_showAll;
    QBoxLayout* m_findings;
    TileView* m_tiles;
};

} // namespace loupe
