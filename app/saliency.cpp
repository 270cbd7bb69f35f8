#include "app/engine_start.h"
#include "app/saliency_printing.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/jobs/saliency/channel_patches.h"
#include "core/jobs/saliency/folder_report.h"
#include "core/jobs/saliency/saliency_figure.h"
#include "core/jobs/saliency/saliency_series.h"
#include "core/jobs/saliency/shard_lines.h"
#include "core/jobs/saliency/stored_line.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

std::vector<std::string> methodsListedIn(const SaliencyRequest& request) {
    std::vector<std::string> methods{request.options.method};
    append(methods, request.moreMethods);
    return methods;
}

ExitStatus statusAfter(const std::vector<Error>& failures) {
    std::ranges::for_each(failures, printError);
    return failures.empty() ? Done : BadInput;
}

ExitStatus rankInTerminal(const SaliencySeries& series, bool asJson, const Progress& progress) {
    const SaliencyRequest& request = series.loaded().request;
    const MethodRanking ranking = rankMethods(
        series.loaded(), series.pictures(), request.options,
        request.options.method.empty() ? std::vector<std::string>() : methodsListedIn(request), progress);
    if (asJson) {
        printJson(jsonOf(ranking, series.warnings()));
    } else {
        printRanking(ranking);
        printModel(series.model(), /*nothingWritten=*/false);
    }
    return statusAfter(ranking.failures);
}

ExitStatus listPatches(const SaliencySeries& series, std::int64_t channel, bool asJson,
                       const Progress& progress) {
    const std::vector<std::string> pictures = series.pictures();
    const auto [top, failures] =
        findChannelPatches(series.loaded(), pictures, series.loaded().request.options.layer, progress);
    JsonLine object{{"layer", top.layer},
                    {"channel", channel},
                    {"patches", JsonLine::array()},
                    {"warnings", series.warnings()}};
    std::vector<std::vector<std::string>> rows{
        {fmt::format("Channel {} of {}", channel, top.layer), "Value", "Place in the photo"}};
    for (const auto& [picture, value, place] : patchesOfChannel(top, channel)) {
        object["patches"].push_back({{"image", pictures[picture]},
                                     {"value", value},
                                     {"place", {place.left, place.top, place.right, place.bottom}}});
        rows.push_back({pictures[picture], formatNumber(value),
                        fmt::format("x {:.0f}% to {:.0f}%, y {:.0f}% to {:.0f}%", 100 * place.left,
                                    100 * place.right, 100 * place.top, 100 * place.bottom)});
    }
    if (asJson) {
        printJson(object);
    } else {
        printTable(rows, "lrl");
    }
    return statusAfter(failures);
}

/// Prints each picture's result as it comes, and gathers the folder's.
class PictureResults {
public:
    PictureResults(const SaliencySeries& series, bool asJson)
        : m_series(series), m_request(series.loaded().request), m_asJson(asJson),
          m_folder{.first = JudgedFolder::of(series.loaded(), m_request.options),
                   .warnings = series.warnings()} {
        if (series.second() != nullptr) {
            m_folder.second = JudgedFolder::of(*series.second(), m_request.options);
        }
    }

    void take(const SaliencySeries::Explained& explained) {
        const SaliencyResult& result = explained.result;
        if (result.failure) {
            printError(*result.failure); // one bad picture does not stop the rest
        }
        const bool showsMap = !m_request.summarises || !result.input || !result.input->photo;
        for (const std::string& warning : showsMap ? result.warnings() : result.input->photo->notes) {
            printWarnings({fmt::format("{}: {}", result.request.images.front(), warning)});
        }
        if (result.layers) {
            return m_asJson ? printJson(jsonOf(result, {}, {}))
                            : printLayers(result.request.images.front(), *result.layers);
        }
        const JudgedPicture judged = judgeResult(result, explained.trueClass);
        const JudgedPicture bySecond =
            explained.bySecond != nullptr ? judgeResult(*explained.bySecond, explained.trueClass) : judged;
        if (!result.failure && !m_request.summarises) {
            print(explained, judged, bySecond);
        }
        if (m_request.summarises || !m_request.reports.empty() || !m_request.figure.empty() ||
            m_folder.second) {
            m_folder.first.add(judged);
        } else {
            m_folder.first.tally.add(judged); // so that memory does not grow with the folder
        }
        if (m_folder.second) {
            m_folder.second->add(bySecond);
        }
    }

    FolderResult finish() {
        if (m_heldLine) {
            markLastOfShard(*m_heldLine);
            printJson(*m_heldLine);
        }
        return std::move(m_folder);
    }

private:
    void print(const SaliencySeries::Explained& explained, const JudgedPicture& judged,
               const JudgedPicture& bySecond) {
        if (!m_asJson) {
            printExplanation(explained.result);
            if (explained.bySecond != nullptr) {
                printSecondOpinion(*explained.bySecond, judged.flipsIn(bySecond));
            }
            return;
        }
        const auto lineOf = [&](const SaliencyResult& result, const JudgedPicture& own,
                                const std::vector<std::string>& warnings) {
            JsonLine line = jsonOf(result, explained.trueClass, warnings);
            if (m_request.allImages || !m_request.shard.empty()) {
                addGalleryFields(result, own, line);
            }
            return line;
        };
        JsonLine line = lineOf(explained.result, judged, m_series.warnings());
        if (explained.bySecond != nullptr) {
            line["flipped"] = judged.flipsIn(bySecond);
            line["against"] = lineOf(*explained.bySecond, bySecond, {});
        }
        if (m_request.shard.empty()) {
            return printJson(line);
        }
        addShardFields({Shard::parse(m_request.shard), m_series.sizeOfAllShards(), explained.placeAmongAll},
                       line);
        if (const std::optional<JsonLine> before = std::exchange(m_heldLine, std::move(line))) {
            printJson(*before);
        }
    }

    const SaliencySeries& m_series;
    const SaliencyRequest& m_request;
    bool m_asJson;
    FolderResult m_folder;
    std::optional<JsonLine> m_heldLine; ///< until it is known whether it is the shard's last
};

void noteWritten(const std::string& output, bool asJson) {
    if (!asJson) {
        printLine("wrote " + printable(output));
    }
}

void summarise(FolderResult& folder, const SaliencySeries& series, bool asJson, const Progress& progress) {
    const SaliencyRequest& request = series.loaded().request;
    const auto isPage = [](const std::string& report) { return !lowerCase(report).ends_with(".csv"); };
    if (request.summarises || std::ranges::any_of(request.reports, isPage)) {
        folder.first.hotSpots = seekHotSpots(series.loaded(), folder.first.pictures, progress);
        if (folder.second && series.second() != nullptr) {
            folder.second->hotSpots = seekHotSpots(*series.second(), folder.second->pictures, progress);
        }
    }
    if (const std::optional<DoubtfulCrop> crop = doubtfulCropOf(series.model(), folder.first)) {
        folder.warnings.push_back(
            fmt::format("{} If it was trained on whole pictures, give --resize {} --crop none.",
                        crop->description, crop->forWholePictures.at("resize")));
        printWarnings({folder.warnings.back()});
    }
    if (request.summarises && asJson) {
        JsonLine object = jsonOf(folder);
        addAssumptions(series.model().assumptions, object);
        printJson(object);
    } else if (request.summarises) {
        printSummary(folder);
    }
    for (const std::string& report : request.reports) {
        writeFolderReport(folder, request.style, report, progress);
        noteWritten(report, asJson);
    }
}

void drawFigure(const JudgedFolder& folder, const SaliencySeries& series, const Progress& progress) {
    const SaliencyRequest& request = series.loaded().request;
    std::vector<FigureColumn> columns;
    for (const SaliencyResult* loaded : {&series.loaded(), series.second()}) {
        for (const std::string& method :
             loaded != nullptr ? methodsListedIn(request) : std::vector<std::string>()) {
            columns.push_back({*loaded, request.options});
            columns.back().options.method = method;
        }
    }
    std::vector<std::string> pictures;
    for (const JudgedPicture& judged : folder.pictures) {
        if (judged.error.empty()) {
            pictures.push_back(judged.picture);
        }
    }
    writeSaliencyFigure(pictures, columns, request.style, request.figure, progress);
}

ExitStatus explainInTerminal(const SaliencySeries& series, bool asJson, const Progress& progress) {
    const SaliencyRequest& request = series.loaded().request;
    if (!request.figure.empty()) {
        checkFigure(request.figure, series.size());
    }
    ManyItems counter("Image", series.size(), progress);
    PictureResults results(series, asJson);
    series.explainAll(std::bind_front(&ManyItems::at, &counter),
                      std::bind_front(&PictureResults::take, &results));
    FolderResult folder = results.finish();
    const Accuracy accuracy = folder.first.tally.accuracy;
    if (accuracy.unread == series.size() && series.size() > 0) {
        return BadInput;
    }
    if (!asJson && !request.summarises && accuracy.judged > 0) {
        printLine("By the names of their folders: " + folder.first.tally.headline() + ".\n");
    }
    if (!asJson && !request.summarises && folder.second) {
        printLine(folder.flips().summary() + ".\n");
    }
    summarise(folder, series, asJson, progress);
    if (!request.figure.empty()) {
        drawFigure(folder.first, series, progress);
        noteWritten(request.figure, asJson);
    }
    if (!asJson && series.size() > 0) {
        const bool asksForMore =
            request.listsLayers || request.summarises || !request.figure.empty() || !request.reports.empty();
        printModel(series.model(), request.output.empty() && request.raw.empty() && !asksForMore);
    }
    return accuracy.unread > 0 ? BadInput : Done;
}

ExitStatus summariseShards(const SaliencyRequest& given, bool asJson, const Progress& progress) {
    StoredFolder stored = readShardLines(given.images, progress);
    if (!stored.gaps.empty()) {
        throw Error(fmt::to_string(fmt::join(stored.gaps, "; ")),
                    "Run those shards again, and give the files of all.");
    }
    refuseToOverwrite({given.images.begin(), given.images.end()},
                      {given.reports.begin(), given.reports.end()});
    const SaliencySeries series(requestToContinue(given, stored), progress);
    requireModelOfShards(series.loaded(), stored.result.first, progress);
    stored.result.first.recipe = series.model().recipe;
    if (stored.result.second && series.second() != nullptr) {
        requireModelOfShards(*series.second(), *stored.result.second, progress);
    }
    append(stored.result.warnings, series.warnings());
    printWarnings(stored.result.warnings);
    summarise(stored.result, series, asJson, progress);
    return Done;
}

} // namespace

ExitStatus saliencyInTerminal(const SaliencyRequest& given, bool asJson) {
    SaliencyRequest request = given;
    request.modelOptions.mayRunScript = true; // to name it on the command line is to trust it
    request.modelOptions.mayRunPython = true;
    refuseConflictingOptions(request);
    std::ranges::for_each(request.reports, refuseOtherReport);
    startEngine();
    const Progress progress = terminalProgress();
    if (std::ranges::any_of(request.images, looksLikeShardLines)) {
        return summariseShards(request, asJson, progress);
    }
    const SaliencySeries series(request, progress);
    printWarnings(series.warnings());
    if (request.channel) {
        return listPatches(series, *request.channel, asJson, progress);
    }
    return request.ranksMethods ? rankInTerminal(series, asJson, progress)
                                : explainInTerminal(series, asJson, progress);
}

} // namespace loupe
