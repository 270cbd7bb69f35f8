#include "ui/saliency/folder_view.h"

#include "core/jobs/saliency/folder_report.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

namespace loupe {

FolderView::FolderView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey)
    : SaliencyView(session, maps), m_survey(survey) {
    setProperty("surface", "panel");
    connect(&survey, &FolderSurvey::changed, this, [this] {
        m_withMaps.clear();
        if (isVisible()) {
            showSurvey();
            emit exportsChanged();
        }
    });
}

void FolderView::refresh() {
    m_survey.want();
    showSurvey();
}

void FolderView::setOverlayStyle(const OverlayStyle& style) {
    m_style = style;
    m_withMaps.clear();
    if (isVisible()) {
        showSurvey();
    }
}

QImage FolderView::thumbnailWithMap(const JudgedFolder& folder, std::size_t place) const {
    const JudgedPicture& judged = folder.pictures[place];
    QImage photo = m_survey.thumbnail(judged.picture, judged.seen, folder.recipe);
    if (!judged.error.empty()) {
        return photo;
    }
    if (photo.isNull()) {
        const PixelSize cells = judged.map.size;
        return colourHeatAtSize(judged.map.heat(), {4 * cells.width, 4 * cells.height}, *m_style.colours);
    }
    const std::pair key(photo.cacheKey(), &judged);
    if (!m_withMaps.contains(key)) {
        m_withMaps.insert(key, new QImage(withHeatOver(photo, judged.map.heat(), m_style)));
    }
    return *m_withMaps.object(key);
}

TileView* FolderView::makeTiles(const QString& name, QSize picture) {
    auto* tiles = new TileView(name, picture, 2);
    tiles->viewport()->setCursor(Qt::PointingHandCursor);
    connect(&m_survey, &FolderSurvey::thumbnailsArrived, tiles->viewport(), qOverload<>(&QWidget::update));
    return tiles;
}

std::vector<Export> FolderView::exports() const {
    if (m_survey.first().pictures.empty()) {
        return {};
    }
    const auto prepare = [this](Export& prepared, QWidget*) {
        FolderResult result = m_survey.result();
        if (!m_survey.qualifierOf(result.first).isEmpty()) {
            result.warnings.push_back(fmt::format("Only {} of the {} pictures had been judged.",
                                                  result.first.pictures.size(), session().pictures().size()));
        }
        prepared.write = [result, style = m_style](const Exporting& to) {
            writeFolderReport(result, style, to.path, to.progress);
        };
    };
    return {{.title = tr("Report on the folder (HTML)"), .suggestedName = "report.html", .prepare = prepare},
            {.title = tr("Every picture's prediction (CSV)"),
             .suggestedName = "predictions.csv",
             .prepare = prepare}};
}

void FolderView::amend(SaliencyRequest& request) const {
    request = {.model = request.model,
               .modelOptions = request.modelOptions,
               .images = stdStrings(session().request().sources),
               .like = request.like,
               .summarises = true};
    request.options.method = survey().method();
}

QString verdictOn(const JudgedPicture& judged, Task task) {
    if (!judged.error.empty()) {
        return shown(judged.error);
    }
    const QString figure = givesValues(task) ? shown(formatOutput(task, judged.top.probability))
                                             : QString("%1%").arg(qRound(100 * judged.top.probability));
    return (judged.isMistake() ? "✗ " : "") + figure + ' ' + shown(judged.top.label);
}

} // namespace loupe
