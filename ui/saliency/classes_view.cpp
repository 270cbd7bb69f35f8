#include "ui/saliency/classes_view.h"

#include "core/base/text.h"
#include "core/jobs/saliency/folder_report.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"
#include "ui/widgets/theme.h"

#include <QSplitter>

#include <ranges>

namespace loupe {
namespace {

constexpr int kMeanMapSide = 96;
constexpr std::size_t kMostWideColumns = 6;

QString countOfPictures(std::size_t count) {
    return shown(formatCount(static_cast<std::int64_t>(count), "picture"));
}

RecordCell classCell(const ClassTally& own, int column) {
    const auto count = [](std::size_t number) {
        return RecordCell{QString::number(number), static_cast<double>(number)};
    };
    switch (column) {
    case 0:
        return {shown(own.label)};
    case 1:
        return count(own.pictures);
    case 2:
        return own.pictures == 0 ? RecordCell()
                                 : RecordCell{QString::number(100 * own.accuracy(), 'f', 1) + '%',
                                              own.accuracy(), own.accuracy()};
    default:
        return count(own.predicted);
    }
}

} // namespace

ClassesView::ClassesView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey)
    : FolderView(session, maps, survey), m_summary(new ElidedLabel("title")),
      m_aboutMaps(new ElidedLabel("muted")),
      m_table(new RecordTable(tr("Accuracy by class"), {{tr("Class")},
                                                        {tr("Pictures"), RecordColumn::Number, 72},
                                                        {tr("Top-1"), RecordColumn::Bar, 100},
                                                        {tr("Predicted"), RecordColumn::Number, 80}})),
      m_confusion(new CellGrid(tr("Confusion"))),
      m_confusionPane(framed(column(
          {makeParagraph(tr("Rows are the true classes, and columns the predictions.")), Grow{m_confusion}},
          4, {12, 6, 8, 0}))),
      m_meanMaps(makeTiles(tr("Mean maps"), {kMeanMapSide, kMeanMapSide})), m_scale(new ColourBar) {
    m_meanMaps->setWrapping(false);
    m_meanMaps->setFixedHeight(kMeanMapSide + 58);
    m_scale->setFixedWidth(140);
    m_table->setMinimumHeight(56); // these two give way in a low window
    m_confusionPane->setMinimumHeight(56);
    m_confusion->viewport()->setCursor(Qt::PointingHandCursor);
    setLayout(column(
        {column({m_summary, makeParagraph(tr("Click a class, a cell or a map to see its pictures."))}, 2,
                {16, 12, 16, 8}),
         Grow{makeSplitter("saliency-classes", Qt::Horizontal,
                           {framed(row({m_table}, 0, {8, 0, 8, 0})), m_confusionPane}, {470, 420})},
         framed(column({row({Grow{m_aboutMaps}, m_scale}, 8, {5, 8, 16, 0}), m_meanMaps}, 0, {11, 0, 0, 0}),
                "bottom")},
        0));
    connect(m_table, &RecordTable::recordOpened, this, &ClassesView::chooseClass);
    connect(m_confusion, &CellGrid::chosen, this, [this](Cell, Cell cell) {
        return cell.column < 0 ? chooseClass(cell.row) : chooseConfusion(cell.row, cell.column);
    });
    connect(m_confusion, &CellGrid::pointedAt, this, &SaliencyView::pointedAt);
    connect(m_meanMaps, &TileView::tileChosen, this,
            [this](std::size_t index) { choosePredicted(m_mapped[index]); });
}

void ClassesView::showSurvey() {
    m_tally = survey().first().tally;
    m_classes.clear();
    std::ranges::copy(std::views::keys(m_tally.classes), std::back_inserter(m_classes));
    m_summary->setText(shown(m_tally.headline()) + survey().qualifierOf(survey().first()));
    showTable();
    showConfusion();
    showMeanMaps();
}

void ClassesView::showTable() {
    m_table->setRecords(m_classes.size(),
                        [this](std::size_t place, int column) { return classCell(classAt(place), column); });
}

void ClassesView::showConfusion() {
    m_confusionPane->setVisible(m_tally.accuracy.judged > 0);
    const auto countAt = [this](Cell cell) {
        return m_tally.confusionAt(m_classes[cell.row], m_classes[cell.column]);
    };
    const auto at = [this, countAt](Cell cell, bool withText) {
        const std::size_t count = countAt(cell);
        const float share =
            count == 0
                ? 0
                : 0.15F + (0.5F * static_cast<float>(count) / static_cast<float>(classAt(cell.row).pictures));
        return GridCell{
            .fill = blended(theme().window, cell.row == cell.column ? theme().accent : theme().error, share),
            .ink = theme().text,
            .lines = withText && count > 0 ? QStringList(QString::number(count)) : QStringList()};
    };
    const auto title = [this](std::int64_t place) { return shown(classAt(place).label); };
    const bool isWide = m_classes.size() <= kMostWideColumns;
    m_confusion->setContent({.size = {std::ssize(m_classes), std::ssize(m_classes)},
                             .cellSize = isWide ? QSize(72, 40) : QSize(34, 24),
                             .at = at,
                             .rowTitle = title,
                             .columnTitle = title,
                             .readout =
                                 [=](Cell cell) {
                                     return tr("%1 taken for %2: %3")
                                         .arg(title(cell.row), title(cell.column),
                                              countOfPictures(countAt(cell)));
                                 },
                             .rowTitleWidth = 96,
                             .columnTitleHeight = isWide ? 0 : 80});
}

void ClassesView::showMeanMaps() {
    m_mapped.clear();
    for (std::size_t place = 0; place < m_classes.size(); ++place) {
        if (classAt(place).maps > 0) {
            m_mapped.push_back(place);
        }
    }
    const std::string& method = survey().first().method;
    m_aboutMaps->setText(
        method.empty()
            ? QString()
            : tr("The mean %1 map of the pictures taken for each class, scaled to its highest value")
                  .arg(shown(findMethod(method).title)));
    m_scale->setScale(*overlayStyle().colours, 0, 1, /*clipped=*/false);
    m_meanMaps->updateTiles(m_mapped.size(), [this](std::size_t index) {
        const ClassTally& own = classAt(m_mapped[index]);
        return TileView::Tile{meanMapOf(own, *overlayStyle().colours), shown(own.label),
                              countOfPictures(own.maps), shown(own.label)};
    });
}

void ClassesView::chooseClass(std::size_t place) {
    if (classAt(place).pictures == 0) {
        return choosePredicted(place);
    }
    emit picturesChosen({tr("Pictures of “%1”").arg(shown(classAt(place).label)),
                         [index = m_classes[place]](std::size_t, const JudgedPicture& judged) {
                             return judged.truth && judged.truth->index == index;
                         }});
}

void ClassesView::chooseConfusion(std::size_t truth, std::size_t predicted) {
    emit picturesChosen(
        {tr("Pictures of “%1” taken for “%2”")
             .arg(shown(classAt(truth).label), shown(classAt(predicted).label)),
         [own = m_classes[truth], other = m_classes[predicted]](std::size_t, const JudgedPicture& judged) {
             return judged.truth && judged.truth->index == own && judged.top.index == other;
         }});
}

void ClassesView::choosePredicted(std::size_t place) {
    emit picturesChosen({tr("Pictures taken for “%1”").arg(shown(classAt(place).label)),
                         [index = m_classes[place]](std::size_t, const JudgedPicture& judged) {
                             return judged.error.empty() && judged.top.index == index;
                         }});
}

std::vector<Export> ClassesView::exports() const {
    std::vector<Export> all = FolderView::exports();
    if (!all.empty()) {
        all.push_back(textExport(tr("Accuracy by class (CSV)"), "classes.csv",
                                 [table = m_table] { return table->csv(); }));
    }
    return all;
}

} // namespace loupe
