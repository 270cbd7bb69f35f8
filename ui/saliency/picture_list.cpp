#include "ui/saliency/picture_list.h"

#include "ui/saliency/folder_view.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

#include <QScopedValueRollback>

namespace loupe {

PictureList::PictureList(SaliencySession& session, FolderSurvey& survey)
    : m_session(session), m_survey(survey), m_tiles(new TileView(tr("Pictures"), {108, 76}, 2)) {
    setProperty("surface", "panel");
    setMinimumWidth(140);
    setLayout(column({m_tiles}, 0, {5, 5, 0, 0}));
    m_tiles->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&session, &SaliencySession::changed, this, &PictureList::refresh);
    for (const auto signal : {&FolderSurvey::changed, &FolderSurvey::thumbnailsArrived}) {
        connect(&survey, signal, m_tiles->viewport(), qOverload<>(&QWidget::update));
    }
    connect(m_tiles->selectionModel(), &QItemSelectionModel::currentChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid() && !m_isFollowing) {
                    emit used();
                    m_session.setPicture(m_listed.value(index.row()));
                }
            });
    QAction* remove = m_tiles->addAction(tr("Remove from the list"), QKeySequence::Delete, this, [this] {
        emit used();
        m_session.removePicture(QString(m_session.picture()));
    });
    remove->setShortcutContext(Qt::WidgetShortcut);
    m_tiles->setContextMenuPolicy(Qt::ActionsContextMenu);
}

void PictureList::refresh() {
    const QScopedValueRollback following(m_isFollowing, true);
    if (m_listed != m_session.pictures()) {
        m_listed = m_session.pictures();
        m_tiles->setTiles(m_listed.size(), [this](std::size_t place) {
            const JudgedFolder& folder = m_survey.first();
            const QString& picture = m_listed.at(static_cast<qsizetype>(place));
            TileView::Tile tile{m_survey.thumbnail(picture.toStdString(), {0, 0, 1, 1}, folder.recipe),
                                shortName(picture),
                                {},
                                picture};
            if (place < folder.pictures.size() && folder.pictures[place].picture == picture.toStdString()) {
                const JudgedPicture& judged = folder.pictures[place];
                tile.detail = std::exchange(tile.caption, verdictOn(judged, folder.tally.task));
                tile.isAlarming = judged.isMistake() || !judged.error.empty();
            }
            return tile;
        });
    }
    m_tiles->setCurrentIndex(
        m_tiles->model()->index(static_cast<int>(m_listed.indexOf(m_session.picture())), 0));
}

} // namespace loupe
