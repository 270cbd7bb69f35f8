#include "ui/saliency/two_models_view.h"

#include "core/jobs/saliency/saliency_picture.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"

#include <QFileDialog>
#include <QPainter>
#include <QPushButton>
#include <QStackedWidget>

namespace loupe {
namespace {

constexpr int kPairGap = 4;

QImage sideBySide(const QImage& left, const QImage& right) {
    if (left.isNull() || right.isNull()) {
        return {};
    }
    QImage pair(left.width() + kPairGap + right.width(), std::max(left.height(), right.height()),
                QImage::Format_ARGB32_Premultiplied);
    pair.fill(Qt::transparent);
    QPainter painter(&pair);
    painter.drawImage(0, 0, left);
    painter.drawImage(left.width() + kPairGap, 0, right);
    painter.end();
    return pair;
}

} // namespace

TwoModelsView::TwoModelsView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey)
    : FolderView(session, maps, survey), m_stack(new QStackedWidget),
      m_empty(new EmptyState("compare", {}, {})), m_summary(new ElidedLabel("title")),
      m_models(makeParagraph()), m_tiles(makeTiles(tr("Both models' maps"), {268, 132})) {
    auto* another = new QPushButton(tr("Another model…"));
    for (QPushButton* button : {m_empty->addButton(tr("Choose the second model…")), another}) {
        connect(button, &QPushButton::clicked, this, &TwoModelsView::browse);
    }
    m_stack->addWidget(m_empty);
    m_stack->addWidget(framed(column({column({row({Grow{m_summary}, another}), m_models}, 2, {16, 10, 16, 8}),
                                      row({m_tiles}, 0, {11, 0, 0, 0})},
                                     0)));
    setLayout(column({m_stack}));
    connect(m_tiles, &TileView::tileChosen, this, [this, &survey](std::size_t index) {
        emit pictureChosen(QString::fromStdString(survey.first().pictures[m_places[index]].picture));
    });
    connect(&survey, &FolderSurvey::changed, this, [this] {
        if (!isVisible()) {
            m_places.clear(); // they may be gone
            m_tiles->setTiles(0, {});
        }
    });
}

void TwoModelsView::browse() {
    const QString source = QFileDialog::getOpenFileName(this, tr("A second model or epoch"),
                                                        QFileInfo(session().chosenModel().source).path());
    if (!source.isEmpty()) {
        survey().setSecondModel(source);
    }
}

TileView::Tile TwoModelsView::tileAt(std::size_t index) const {
    const auto& [first, second, warnings] = survey().result();
    if (!second) {
        return {};
    }
    const std::size_t place = m_places[index];
    const JudgedPicture& before = first.pictures[place];
    const QString name = shortName(QString::fromStdString(before.picture));
    TileView::Tile tile{sideBySide(thumbnailWithMap(first, place), thumbnailWithMap(*second, place)),
                        verdictOn(before, first.tally.task) + "  →  " +
                            verdictOn(second->pictures[place], first.tally.task),
                        before.truth ? tr("%1, of %2").arg(name, shown(before.truth->label)) : name};
    tile.toolTip = QString::fromStdString(before.picture) + '\n' + tile.caption;
    tile.isAlarming =
        before.flipsIn(second->pictures[place]) && (!before.truth || second->pictures[place].isMistake());
    return tile;
}

void TwoModelsView::showSurvey() {
    const auto& [first, second, warnings] = survey().result();
    m_places.clear();
    m_stack->setCurrentIndex(second ? 1 : 0);
    if (!second) {
        m_tiles->setTiles(0, {});
        if (survey().isComparing()) {
            return m_empty->setText(tr("Running %1…").arg(shortName(survey().secondSource())), {});
        }
        return m_empty->setText(tr("Drop a second model or epoch here"),
                                tr("It sees the same pictures, with the settings that you gave the first. "
                                   "The predictions that flip come first."));
    }
    const Flips flips = survey().result().flips();
    m_places = flips.places;
    for (std::size_t place = 0; place < std::min(first.pictures.size(), second->pictures.size()); ++place) {
        if (!first.pictures[place].flipsIn(second->pictures[place])) {
            m_places.push_back(place);
        }
    }
    m_tiles->updateTiles(m_places.size(), std::bind_front(&TwoModelsView::tileAt, this));
    m_summary->setText(
        shown(flips.summary()) +
        survey().qualifierOf(first.pictures.size() < second->pictures.size() ? first : *second));
    m_models->setText(tr("Left, %1: %2.\nRight, %3: %4.")
                          .arg(shown(nameBeside(first.model, second->model)), shown(first.tally.headline()),
                               shown(nameBeside(second->model, first.model)),
                               shown(second->tally.headline())));
}

QStringList TwoModelsView::shownPictures(std::size_t most) const {
    QStringList pictures;
    for (std::size_t index = 0; index < std::min(most, m_places.size()); ++index) {
        pictures << QString::fromStdString(survey().first().pictures[m_places[index]].picture);
    }
    return pictures;
}

void TwoModelsView::amend(SaliencyRequest& request) const {
    FolderView::amend(request);
    request.against = survey().secondSource().toStdString();
}

} // namespace loupe
