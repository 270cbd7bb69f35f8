#include "ui/saliency/gallery_view.h"

#include "core/base/text.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPushButton>

#include <ranges>

namespace loupe {
namespace {

constexpr std::size_t kMostHotSpotsShown = 3;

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

PictureFilter filterOf(const HotSpot& spot) {
    return {QObject::tr("The pictures of “%1” that the framed place decides").arg(shown(spot.before.label)),
            [decided = spot.decided](std::size_t place, const JudgedPicture&) {
                return std::ranges::count(decided, place) > 0;
            },
            sharesOf(spot.box, spot.input)};
}

} // namespace

GalleryView::GalleryView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey)
    : FolderView(session, maps, survey), m_summary(new ElidedLabel("title")), m_remark(makeParagraph()),
      m_method(makeComboBox(tr("Method of the thumbnails' maps"))),
      m_showAll(new QPushButton(tr("Show all"))), m_findings(column({}, 0)),
      m_tiles(makeTiles(tr("Gallery"), {132, 132})) {
    m_method->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setLayout(column({m_findings,
                      column({row({Grow{m_summary}, m_showAll, m_method}), m_remark}, 2, {16, 10, 16, 8}),
                      Grow{framed(row({m_tiles}, 0, {11, 0, 0, 0}))}},
                     0));
    connect(m_tiles, &TileView::tileChosen, this, [this, &survey](std::size_t index) {
        emit pictureChosen(QString::fromStdString(survey.first().pictures[m_places[index]].picture));
    });
    connect(m_method, &QComboBox::activated, this,
            [this, &survey] { survey.setMethod(m_method->currentData().toString().toStdString()); });
    connect(m_showAll, &QPushButton::clicked, this, [this] { setFilter({}); });
    connect(&survey, &FolderSurvey::changed, this, [this] {
        if (!isVisible()) {
            m_places.clear(); // they may be gone
            m_tiles->setTiles(0, {});
        }
    });
}

void GalleryView::setFilter(const PictureFilter& filter) {
    m_filter = filter;
    m_filtered = session().request().allPictures;
    m_tiles->scrollToTop();
    showSurvey();
}

QStringList GalleryView::shownPictures(std::size_t most) const {
    QStringList pictures;
    for (const std::size_t place : m_places) {
        if (std::cmp_greater_equal(pictures.size(), most)) {
            break;
        }
        if (const JudgedPicture& judged = survey().first().pictures[place]; judged.error.empty()) {
            pictures << QString::fromStdString(judged.picture);
        }
    }
    return pictures;
}

TileView::Tile GalleryView::tileAt(std::size_t index) const {
    const JudgedFolder& folder = survey().first();
    const JudgedPicture& judged = folder.pictures[m_places[index]];
    const QString picture = QString::fromStdString(judged.picture);
    TileView::Tile tile{.caption = verdictOn(judged, folder.tally.task),
                        .detail = shortName(picture),
                        .isAlarming = judged.isMistake() || !judged.error.empty()};
    if (m_filter.marked) { // bare, since what lies there is the point
        tile.image = survey().thumbnail(judged.picture, judged.seen, folder.recipe);
        if (!tile.image.isNull()) {
            markPlace(tile.image, *m_filter.marked);
        }
    } else {
        tile.image = thumbnailWithMap(folder, m_places[index]);
    }
    if (judged.truth && judged.isMistake()) {
        tile.detail = tr("should be %1").arg(shown(judged.truth->label));
    }
    tile.toolTip = picture + '\n' + tile.caption + (judged.isMistake() ? ", " + tile.detail : QString());
    return tile;
}

void GalleryView::showSurvey() {
    const JudgedFolder& folder = survey().first();
    if (m_filtered != session().request().allPictures || (m_filter.marked && !folder.hotSpots)) {
        m_filter = {};
    }
    m_places = folder.byUrgency();
    if (m_filter.keeps) {
        std::erase_if(m_places,
                      [&](std::size_t place) { return !m_filter.keeps(place, folder.pictures[place]); });
    }
    m_tiles->updateTiles(m_places.size(), std::bind_front(&GalleryView::tileAt, this));
    const QString headline = m_filter.keeps
                                 ? tr("%1: %2").arg(m_filter.title, shown(formatCount(std::ssize(m_places))))
                                 : shown(folder.tally.headline());
    m_summary->setText(headline + survey().qualifierOf(folder));
    m_showAll->setVisible(m_filter.keeps != nullptr);
    QStringList remarks{m_filter.marked
                            ? tr("Covering the frame more than halves each one's probability.")
                            : orderOfGallery(folder.tally.task, folder.tally.accuracy.judged > 0).trimmed()};
    std::ranges::transform(survey().result().warnings, std::back_inserter(remarks), shown);
    if (survey().isSeeking()) {
        remarks << tr("Looking for hot spots…");
    } else if (folder.hotSpots && folder.hotSpots->found.empty() && folder.hotSpots->classesSearched > 0) {
        remarks << shown(folder.hotSpots->describeSearch());
    } else if (folder.hotSpots && folder.hotSpots->found.size() > kMostHotSpotsShown) {
        remarks << tr("The report has all %1 hot spots.").arg(folder.hotSpots->found.size());
    }
    m_remark->setText(remarks.join(' '));
    showMethods();
    showFindings();
}

void GalleryView::showMethods() {
    const auto& model = session().model();
    m_method->setVisible(model != nullptr && !m_filter.marked);
    if (!model || m_method->view()->isVisible()) {
        return;
    }
    m_method->clear();
    for (const Method& method : methodTable()) {
        if (method.suits(model->classifier)) {
            m_method->addItem(shown(method.title), shown(method.id));
        }
    }
    m_method->setCurrentIndex(m_method->findData(shown(survey().first().method)));
}

void GalleryView::showFindings() {
    struct Notice {
        QString text;
        QString button;
        std::function<void()> act;
    };
    std::vector<Notice> findings;
    const std::vector<HotSpot> spots = survey().first().hotSpots.value_or(HotSpots()).found;
    for (const HotSpot& spot : spots | std::views::take(kMostHotSpotsShown)) {
        findings.push_back({tr("A hot spot, which may be a shortcut. %1").arg(shown(spot.describe())),
                            tr("Show the place"), [this, filter = filterOf(spot)] { setFilter(filter); }});
    }
    if (const auto crop =
            session().model() ? doubtfulCropOf(*session().model(), survey().first()) : std::nullopt) {
        findings.push_back({shown(crop->description), tr("Show it the whole pictures"),
                            [this, whole = crop->forWholePictures] {
                                ChosenModel model = session().chosenModel();
                                for (const auto& [name, value] : whole) {
                                    model.options.overrides[name] = value;
                                }
                                session().loadModel(model);
                            }});
    }
    QStringList texts;
    std::ranges::transform(findings, std::back_inserter(texts), &Notice::text);
    if (std::exchange(m_findingTexts, texts) == texts) {
        return;
    }
    while (m_findings->count() > 0) {
        delete m_findings->itemAt(0)->widget();
    }
    for (const auto& [text, title, act] : findings) {
        auto* icon = new QLabel;
        icon->setPixmap(findingIcon(false).pixmap(QSize(18, 18), devicePixelRatio()));
        auto* button = new QPushButton(title);
        connect(button, &QPushButton::clicked, this, act,
                Qt::QueuedConnection); // which may remove the button
        m_findings->addWidget(
            framed(row({icon, Grow{makeParagraph(text, "")}, button}, 10, {16, 7, 16, 7}), "warning"));
    }
}

} // namespace loupe
