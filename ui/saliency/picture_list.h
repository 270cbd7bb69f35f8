#pragma once

#include "ui/saliency/folder_survey.h"

#include <QFrame>

namespace loupe {

class TileView;

/// The open pictures in their order, each with its thumbnail and the model's verdict.
class PictureList final : public QFrame {
    Q_OBJECT

public:
    PictureList(SaliencySession& session, FolderSurvey& survey);

signals:
    /// Just before the user's choice or removal reaches the session.
    void used();

private:
    void refresh();

    SaliencySession& m_session;
    FolderSurvey& m_survey;
    QStringList m_listed;
    bool m_isFollowing = false;
    TileView* m_tiles;
};

} // namespace loupe
