#include "ui/saliency/channels_view.h"

#include "core/base/text.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"

#include <QSplitter>

namespace loupe {

ChannelsView::ChannelsView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey,
                           JobRunner& runner)
    : FolderView(session, maps, survey), m_layer(makeComboBox(tr("Layer of the channels"))),
      m_channels(new RecordTable(
          tr("Channels"), {{tr("Channel"), RecordColumn::Number, 72}, {tr("Highest"), RecordColumn::Bar}})),
      m_title(new ElidedLabel("title")), m_remark(makeParagraph()),
      m_tiles(makeTiles(tr("Patches"), {112, 112})),
      m_job(runner,
            {.failed =
                 [this](const Error& error) {
                     m_title->setText(tr("The search failed"));
                     emit failed(error);
                 },
             .cancelled = [this] { m_title->setText(tr("Cancelled. Choose a layer to search again.")); }}) {
    m_layer->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QWidget* choice =
        framed(column({row({makeLabel(tr("Layer"), "muted"), Grow{m_layer}}, 8, {16, 10, 10, 4}),
                       row({m_channels}, 0, {8, 0, 0, 0})},
                      0));
    QWidget* patches = framed(
        column({column({m_title, m_remark}, 2, {16, 12, 16, 8}), row({m_tiles}, 0, {11, 0, 0, 0})}, 0));
    setLayout(column({makeSplitter("saliency-channels", Qt::Horizontal, {choice, patches}, {240, 660}, 1)}));
    keepChoice(m_layer, "layer-of-channels");
    connect(m_layer, &QComboBox::activated, this, [this] { search(m_layer->currentText().toStdString()); });
    connect(m_channels, &RecordTable::recordChosen, this, &ChannelsView::chooseChannel);
    connect(m_tiles, &TileView::tileChosen, this, [this](std::size_t index) {
        emit pictureChosen(
            QString::fromStdString(m_pictures->at(m_patches.byChannel[m_channel][index].picture)));
    });
}

void ChannelsView::showSurvey() {
    const SubjectResult& now = session().result();
    if (now.prepared.model && now.request.allPictures &&
        (m_model != now.prepared.model || m_pictures != now.request.allPictures)) {
        m_model = now.prepared.model;
        m_pictures = now.request.allPictures;
        m_layer->clear();
        search({});
    }
    listLayers();
}

void ChannelsView::listLayers() {
    const auto& map = maps().current().result;
    if (m_layer->count() == 0 && map && map->subject->prepared.model == m_model) {
        for (const LayerOutput& layer : map->explanation.spatialLayers) {
            m_layer->addItem(shown(layer.name));
        }
        m_layer->setCurrentIndex(m_layer->findText(shown(m_patches.layer)));
    }
}

void ChannelsView::search(const std::string& layer) {
    m_tiles->setTiles(0, {});
    m_channels->setRecords(0, {});
    m_patches = {};
    m_title->setText(tr("Looking through the pictures…"));
    m_remark->clear();
    m_job.start(
        [loaded = session().result().prepared, pictures = m_pictures, layer](const Progress& progress) {
            return findChannelPatches(loaded, *pictures, layer, progress);
        },
        std::bind_front(&ChannelsView::showChannels, this));
}

void ChannelsView::showChannels(ChannelPatches found) {
    m_patches = std::move(found.top);
    m_layer->setCurrentText(shown(m_patches.layer));
    std::vector<double> highest;
    for (const std::vector<TopPatch>& patches : m_patches.byChannel) {
        highest.push_back(patches.empty() ? 0 : patches.front().value);
    }
    m_channels->setRecords(
        highest.size(), [highest, top = std::ranges::max(highest)](std::size_t channel, int column) {
            return column == 0 ? RecordCell{QString::number(channel), static_cast<double>(channel)}
                               : RecordCell{QString::number(highest[channel], 'g', 3), highest[channel],
                                            top > 0 ? std::max(highest[channel] / top, 0.0) : 0};
        });
    const QString unread =
        tr(" %1 could not be read.").arg(shown(formatCount(std::ssize(found.failures), "picture")));
    m_remark->setText(tr("Around its highest cell on each picture, the highest first.") +
                      (found.failures.empty() ? QString() : unread));
    const std::size_t strongest = std::ranges::max_element(highest) - highest.begin();
    m_channels->select(strongest);
    chooseChannel(strongest);
}

void ChannelsView::chooseChannel(std::size_t channel) {
    m_channel = channel;
    m_title->setText(tr("What excites channel %1 of %2").arg(channel).arg(shown(m_patches.layer)));
    m_tiles->setTiles(m_patches.byChannel[channel].size(), [this](std::size_t index) {
        const auto& [place, value, part] = m_patches.byChannel[m_channel][index];
        const Path picture = m_pictures->at(place);
        return TileView::Tile{
            survey().thumbnail(picture, part, m_model->recipe), QString::number(value, 'g', 3),
            shown((picture.parent_path().filename() / picture.filename()).string()), shown(picture.string())};
    });
    emit exportsChanged();
}

void ChannelsView::amend(SaliencyRequest& request) const {
    FolderView::amend(request);
    request.summarises = false;
    request.options = {.layer = m_patches.layer};
    request.channel = m_channel;
}

} // namespace loupe
