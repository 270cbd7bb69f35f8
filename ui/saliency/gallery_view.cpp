#include "ui/saliency/gallery_view.h"

#include "core/base/text.h"
#include "core/saliency/folder_classes.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/tile_view.h"

#include <QDeadlineTimer>
#include <QScrollBar>

namespace loupe {
namespace {

constexpr int kGalleryBatchMilliseconds = 500;

TileView::Tile galleryTile(const GalleryEntry& entry, Task task) {
    const QString figure = givesValues(task) ? shown(formatOutput(task, entry.top.probability))
                                             : QString("%1%").arg(qRound(100 * entry.top.probability));
    TileView::Tile tile{.image = QImage::fromData(entry.thumbnail),
                        .detail = shortName(entry.picture),
                        .isAlarming = entry.isMistake() || !entry.error.isEmpty()};
    tile.caption = !entry.error.isEmpty()
                       ? entry.error
                       : (entry.isMistake() ? "✗ " : "") + figure + ' ' + shown(entry.top.label);
    if (entry.truth && entry.isMistake()) {
        tile.detail = QObject::tr("should be %1").arg(shown(entry.truth->label));
    }
    tile.toolTip = entry.picture + '\n' + tile.caption + (entry.isMistake() ? ", " + tile.detail : QString());
    return tile;
}

QString orderOfGallery(Task task, bool hasTruths) {
    switch (task) {
    case Task::Regression:
        return QObject::tr("The lowest values come first. ");
    case Task::Embedding:
        return QObject::tr("The least alike come first. ");
    case Task::Segmentation:
        return QObject::tr("By the share of their largest class, the smallest first. ");
    case Task::Detection:
        return QObject::tr("By their likeliest box, the least sure first. ");
    default:
        return hasTruths ? QObject::tr("The confident mistakes come first. Click one to see why. ")
                         : QObject::tr("The least sure come first. Put pictures in folders named after their "
                                       "classes to see the accuracy. ");
    }
}

} // namespace

GalleryView::GalleryView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : SaliencyView(session, maps), m_summary(new ElidedLabel("title")), m_remark(makeParagraph()),
      m_tiles(new TileView(tr("Gallery"), 124, 2)),
      m_job(runner, {.failed = [this](const Error& error) { emit failed(error); },
                     .cancelled = [this] { showEntries(); }}) {
    setProperty("surface", "panel");
    m_tiles->viewport()->setCursor(Qt::PointingHandCursor);
    setLayout(
        column({column({m_summary, m_remark}, 2, {16, 12, 16, 8}), row({m_tiles}, 0, {11, 0, 0, 0})}, 0));
    connect(m_tiles, &TileView::tileChosen, this,
            [this](std::size_t index) { emit pictureChosen(QString(m_entries[index].picture)); });
}

void GalleryView::refresh() {
    const auto& like = session().result().prepared.like;
    if (session().model() &&
        (m_model != session().model() || m_pictures != session().pictures() || m_like != like)) {
        m_like = like;
        m_model = session().model();
        m_pictures = session().pictures();
        judgeAll();
    }
}

void GalleryView::judgeAll() {
    const FolderClasses classes = classesOfFolders(pathsOf(m_pictures), m_model->labels);
    m_note = (QStringList(hasTrueClass(m_model->classifier.task) ? shown(classes.note) : QString()) +
              session().listingNotes())
                 .join(' ')
                 .trimmed();
    m_entries.clear();
    const auto take = [this](const std::vector<GalleryEntry>& more) {
        m_entries.insert(m_entries.end(), more.begin(), more.end());
        showEntries();
    };
    m_job.startInParts(
        [model = m_model, pictures = m_pictures, classes,
         like = m_like ? m_like->embedding : std::vector<float>()](const Progress& progress,
                                                                   const auto& deliver) {
            std::vector<GalleryEntry> fresh;
            QDeadlineTimer next(kGalleryBatchMilliseconds);
            for (int index = 0; index < pictures.size(); ++index) {
                progress.report("Classifying the pictures", index, pictures.size());
                fresh.push_back(
                    judgePicture(*model, pictures[index], classes.byPicture[index], like, progress));
                if (next.hasExpired()) {
                    deliver(std::exchange(fresh, {}));
                    next.setRemainingTime(kGalleryBatchMilliseconds);
                }
            }
            return fresh;
        },
        take, take);
    showEntries();
}

void GalleryView::showEntries() {
    std::ranges::stable_sort(m_entries, {}, &GalleryEntry::urgency);
    const int scrolled = m_tiles->verticalScrollBar()->value();
    m_tiles->setTiles(m_entries.size(), [this](std::size_t index) {
        return galleryTile(m_entries[index], m_model->classifier.task);
    });
    m_tiles->doItemsLayout();
    m_tiles->verticalScrollBar()->setValue(scrolled);
    Accuracy accuracy;
    for (const GalleryEntry& entry : m_entries) {
        if (entry.truth) {
            accuracy.add(entry.rankOfTruth);
        } else {
            ++(entry.error.isEmpty() ? accuracy.withoutClass : accuracy.unread);
        }
    }
    const QString sofar = m_job.isRunning() ? tr(", so far") : tr(", before it was stopped");
    m_summary->setText(
        shown(accuracy.judged > 0 ? accuracy.summary() : formatCount(std::ssize(m_entries), "picture")) +
        (std::ssize(m_entries) < m_pictures.size() ? sofar : QString()));
    m_remark->setText(orderOfGallery(m_model->classifier.task, accuracy.judged > 0) + m_note);
    emit exportsChanged();
}

std::vector<Export> GalleryView::exports() const {
    return {textExport(tr("Every picture's prediction (CSV)"), "predictions.csv", [this] {
        return galleryAsCsv(m_entries, m_model ? m_model->classifier.task : Task::Classes);
    })};
}

} // namespace loupe
