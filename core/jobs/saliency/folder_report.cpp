#include "core/jobs/saliency/folder_report.h"

#include "core/base/html.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/jobs/saliency/saliency_picture.h"

#include <QBuffer>

#include <ranges>

namespace loupe {
namespace {

constexpr std::size_t kMostReportedPictures = 48;
constexpr std::size_t kMostReportedRows = 100;
constexpr std::size_t kMostClassesInReportMatrix = 24;
constexpr std::size_t kExamplesOfHotSpot = 6;

constexpr std::string_view kFolderReportStyle = R"(
.tiles { display: flex; flex-wrap: wrap; gap: 14px }
figure { margin: 0; font-size: 12px; overflow-wrap: anywhere }
figcaption { width: 0; min-width: max(100%, 160px) }
figure img { width: 160px; height: 160px; object-fit: contain }
td img { height: 56px; display: block }
td, th { vertical-align: middle }
.wrong { color: var(--error) }
)";

std::string imageTag(const QImage& image, std::string_view description) {
    if (image.isNull()) {
        return {};
    }
    QBuffer buffer;
    image.save(&buffer, "jpg", 88);
    return fmt::format(R"(<img alt="{}" src="data:image/jpeg;base64,{}">)", escapeHtml(description),
                       buffer.data().toBase64().toStdString());
}

std::string leftOutNote(std::size_t shown, std::size_t all) {
    return all > shown ? fmt::format("<p class=\"muted\">The first {} of {}. The CSV has them all.</p>\n",
                                     shown, formatCount(static_cast<std::int64_t>(all)))
                       : "";
}

class FolderReport {
public:
    FolderReport(const FolderResult& result, const OverlayStyle& style, const Progress& progress)
        : m_result(result), m_style(style), m_progress(progress) {}

    std::string page() const {
        const JudgedFolder& first = m_result.first;
        std::string body = fmt::format("<p>{}. The maps are by {}.</p>\n", escapeHtml(first.tally.headline()),
                                       findMethod(first.method).title);
        for (const std::string& warning : m_result.warnings) {
            body += fmt::format("<p class=\"warning\">{}</p>\n", escapeHtml(warning));
        }
        body += hotSpots(first, "Hot spots") + classes() + confusion();
        if (m_result.second) {
            body += flips(*m_result.second) + hotSpots(*m_result.second, "Hot spots of the second model");
        }
        return htmlPage(first.model, kFolderReportStyle, body + urgentPictures());
    }

private:
    /// Null if the file cannot be read here.
    QImage thumbnail(const JudgedFolder& folder, const JudgedPicture& judged) const {
        m_progress.report("Writing the report");
        return readThumbnail(judged.picture, judged.seen, folder.recipe, folder.stretch);
    }

    std::string withMap(const JudgedFolder& folder, const JudgedPicture& judged) const {
        const QImage photo = thumbnail(folder, judged);
        return imageTag(
            photo.isNull() || !judged.error.empty() ? photo : withHeatOver(photo, judged.map.heat(), m_style),
            judged.picture);
    }

    std::string verdict(const JudgedPicture& judged) const {
        if (!judged.error.empty()) {
            return fmt::format("<span class=\"wrong\">{}</span>", escapeHtml(judged.error));
        }
        const std::string said = escapeHtml(formatOutput(m_result.first.tally.task, judged.top.probability) +
                                            ' ' + judged.top.label);
        return judged.truth && judged.isMistake()
                   ? fmt::format("<span class=\"wrong\">{}</span>, should be {}", said,
                                 escapeHtml(judged.truth->label))
                   : said;
    }

    static std::string tile(const std::string& images, const std::string& caption, const Path& picture) {
        return fmt::format("<figure>{}<figcaption>{}<br>{}</figcaption></figure>\n", images, caption,
                           escapeHtml((picture.parent_path().filename() / picture.filename()).string()));
    }

    std::string hotSpots(const JudgedFolder& folder, std::string_view title) const {
        if (!folder.hotSpots) {
            return {};
        }
        std::string html = fmt::format("<h2>{}</h2>\n", title);
        for (const HotSpot& spot : folder.hotSpots->found) {
            html += fmt::format("<p class=\"warning\">{}</p>\n<div class=\"tiles\">\n",
                                escapeHtml(spot.describe()));
            for (const std::size_t place : spot.decided | std::views::take(kExamplesOfHotSpot)) {
                const JudgedPicture& judged = folder.pictures[place];
                if (QImage photo = thumbnail(folder, judged); !photo.isNull()) {
                    markPlace(photo, sharesOf(spot.box, spot.input));
                    html += tile(imageTag(photo, judged.picture), verdict(judged), judged.picture);
                }
            }
            html += "</div>\n";
        }
        return html +
               fmt::format("<p class=\"muted\">{}</p>\n", escapeHtml(folder.hotSpots->describeSearch()));
    }

    std::string classes() const {
        if (m_result.first.tally.accuracy.judged == 0) {
            return {};
        }
        const std::vector<std::int64_t> all = m_result.first.tally.leastAccurateFirst();
        std::string html = R"(<h2>Classes, the least accurate first</h2>
<table><tr><th>Class</th><th class="number">Pictures</th><th class="number">Top-1</th><th class="number">Predicted</th><th>Mean map</th></tr>
)";
        for (const std::int64_t index : all | std::views::take(kMostReportedRows)) {
            const ClassTally& own = m_result.first.tally.classes.at(index);
            html += fmt::format(
                R"(<tr><td>{}</td><td class="number">{}</td><td class="number">{:.1f}%</td><td class="number">{}</td><td>{}</td></tr>)"
                "\n",
                escapeHtml(own.label), own.pictures, 100 * own.accuracy(), own.predicted,
                imageTag(meanMapOf(own, *m_style.colours), "mean map"));
        }
        return html + "</table>\n" + leftOutNote(kMostReportedRows, all.size());
    }

    std::string confusion() const {
        const FolderTally& tally = m_result.first.tally;
        if (tally.accuracy.judged == 0) {
            return {};
        }
        return "<h2>Confusion</h2>\n<table>" +
               (tally.classes.size() <= kMostClassesInReportMatrix ? matrixRows(tally)
                                                                   : commonestMistakes(tally)) +
               "</table>\n";
    }

    static std::string matrixRows(const FolderTally& tally) {
        std::string html = "<tr><th>True ↓, predicted →</th>";
        for (const auto& [index, own] : tally.classes) {
            html += fmt::format("<th class=\"number\">{}</th>", escapeHtml(own.label));
        }
        html += "</tr>\n";
        for (const auto& [truth, own] : tally.classes) {
            html += fmt::format("<tr><th>{}</th>", escapeHtml(own.label));
            for (const std::int64_t predicted : std::views::keys(tally.classes)) {
                const std::size_t count = tally.confusionAt(truth, predicted);
                html += fmt::format("<td class=\"number {}\">{}</td>",
                                    count == 0 ? "muted" : (truth == predicted ? "" : "wrong"), count);
            }
            html += "</tr>\n";
        }
        return html;
    }

    static std::string commonestMistakes(const FolderTally& tally) {
        using Cell = std::pair<std::pair<std::int64_t, std::int64_t>, std::size_t>;
        std::vector<Cell> cells(tally.confusion.begin(), tally.confusion.end());
        std::erase_if(cells, [](const Cell& cell) { return cell.first.first == cell.first.second; });
        std::ranges::stable_sort(cells, std::greater(), &Cell::second);
        std::string html =
            "<tr><th>True</th><th>Most often taken for</th><th class=\"number\">Pictures</th></tr>\n";
        for (const auto& [cell, count] : cells | std::views::take(kMostReportedRows)) {
            html += fmt::format("<tr><td>{}</td><td>{}</td><td class=\"number\">{}</td></tr>\n",
                                escapeHtml(tally.classes.at(cell.first).label),
                                escapeHtml(tally.classes.at(cell.second).label), count);
        }
        return html;
    }

    std::string flips(const JudgedFolder& second) const {
        const Flips flipped = m_result.flips();
        std::string html =
            fmt::format("<h2>Against {}</h2>\n<p>{}. {}.</p>\n<div class=\"tiles\">\n",
                        escapeHtml(second.model), escapeHtml(second.tally.headline()), flipped.summary());
        for (const std::size_t place : flipped.places | std::views::take(kMostReportedPictures)) {
            const JudgedPicture& before = m_result.first.pictures[place];
            const JudgedPicture& after = second.pictures[place];
            html += tile(withMap(m_result.first, before) + withMap(second, after),
                         verdict(before) + " → " + verdict(after), before.picture);
        }
        return html + "</div>\n" + leftOutNote(kMostReportedPictures, flipped.places.size());
    }

    std::string urgentPictures() const {
        const JudgedFolder& folder = m_result.first;
        const std::vector<std::size_t> places = folder.byUrgency();
        std::string html =
            fmt::format("<h2>{}</h2>\n<div class=\"tiles\">\n", folder.tally.accuracy.judged > 0
                                                                    ? "Pictures, the confident mistakes first"
                                                                    : "Pictures, the lowest scores first");
        for (const std::size_t place : places | std::views::take(kMostReportedPictures)) {
            const JudgedPicture& judged = folder.pictures[place];
            html += tile(withMap(folder, judged), verdict(judged), judged.picture);
        }
        return html + "</div>\n" + leftOutNote(kMostReportedPictures, places.size());
    }

    const FolderResult& m_result;
    OverlayStyle m_style;
    const Progress& m_progress;
};

} // namespace

void refuseOtherReport(const Path& output) {
    if (!isOneOf(suffixOf(output), ".html .htm .csv")) {
        throw Error("a report is a page or a table", "End its name in .html or .csv.", output);
    }
}

void writeFolderReport(const FolderResult& result, const OverlayStyle& style, const Path& output,
                       const Progress& progress) {
    refuseOtherReport(output);
    const bool isTable = suffixOf(output) == ".csv";
    writeFile(output, isTable ? csvOf(result) : FolderReport(result, style, progress).page());
}

QImage meanMapOf(const ClassTally& tally, const ColourMap& colours) {
    if (tally.maps == 0) {
        return {};
    }
    const PixelSize cells = tally.sumOfMaps.size;
    const QSize size =
        QSize(cells.width, cells.height).scaled(kThumbnailSide, kThumbnailSide, Qt::KeepAspectRatio);
    return colourHeatAtSize(tally.sumOfMaps, {size.width(), size.height()}, colours);
}

} // namespace loupe
