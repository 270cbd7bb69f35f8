#pragma once

#include "ui/saliency/folder_view.h"

class QLabel;
class QStackedWidget;

namespace loupe {

class EmptyState;

/// Two models or epochs side by side on each picture, the flipped predictions first.
class TwoModelsView final : public FolderView {
    Q_OBJECT

public:
    TwoModelsView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey);

    void amend(SaliencyRequest& request) const override;
    QStringList shownPictures(std::size_t most) const;

protected:
    void showSurvey() override;

private:
    void browse();
    TileView::Tile tileAt(std::size_t index) const;

    std::vector<std::size_t> m_places;
    QStackedWidget* m_stack;
    EmptyState* m_empty;
    QLabel* m_summary;
    QLabel* m_models;
    TileView* m_tiles;
};

} // namespace loupe
