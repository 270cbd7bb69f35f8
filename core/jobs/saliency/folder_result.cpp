#include "core/jobs/saliency/folder_result.h"

#include "core/base/csv.h"
#include "core/base/lists.h"
#include "core/jobs/saliency/saliency_picture.h"

#include <numeric>

namespace loupe {
namespace {

/// Beyond it the full matrix is millions of zeros, and only the list of its other cells is given.
constexpr std::size_t kMostClassesInMatrix = 2000;

PixelRect rescaledPlace(const PixelRect& place, PixelSize from, PixelSize to) {
    return {place.left * to.width / from.width,
            place.top * to.height / from.height,
            {place.size.width * to.width / from.width, place.size.height * to.height / from.height}};
}

/// The search goes class by class, and covers each of a class's pictures many times.
class PictureCoverer {
public:
    PictureCoverer(const SaliencyResult& loaded, std::span<const JudgedPicture> pictures, Progress progress)
        : m_loaded(loaded), m_pictures(pictures), m_progress(std::move(progress)) {}

    const ModelInput& inputOf(std::size_t picture) {
        constexpr std::size_t kMostKept = 16;
        if (!m_inputs.contains(picture)) {
            if (m_inputs.size() == kMostKept) {
                m_inputs.clear();
            }
            m_inputs[picture] = readSaliencyInput(m_pictures[picture].picture, m_loaded.model->recipe,
                                                  m_loaded.request.stretch)
                                    .input;
        }
        return m_inputs.at(picture);
    }

    /// The places are on an input of the `usual` size, and go to the same shares of another.
    std::vector<double> cover(PixelSize usual, std::size_t picture, std::int64_t index,
                              std::vector<PixelRect> places) {
        const ModelInput& input = inputOf(picture);
        for (PixelRect& place : places) {
            place = rescaledPlace(place, usual, input.seen.size);
        }
        return coverPlaces(*m_loaded.model, input.values, index, places, m_progress);
    }

    double paste(PixelSize usual, std::size_t picture, std::size_t source, std::int64_t index,
                 const PixelRect& place) {
        ModelInput pasted = inputOf(picture);
        const ModelInput& from = inputOf(source);
        const PixelSize own = pasted.seen.size;
        const PixelSize other = from.seen.size;
        const auto [left, top, size] = rescaledPlace(place, usual, own);
        for (std::int64_t channel = 0; channel < pasted.values.shape[1]; ++channel) {
            for (std::int64_t y = top; y < top + size.height; ++y) {
                for (std::int64_t x = left; x < left + size.width; ++x) {
                    pasted.values.values[(channel * own.area()) + (y * own.width) + x] =
                        from.values
                            .values[(channel * other.area()) + (y * other.height / own.height * other.width) +
                                    (x * other.width / own.width)];
                }
            }
        }
        return coverPlaces(*m_loaded.model, pasted.values, index, {PixelRect()}, m_progress).front();
    }

private:
    const SaliencyResult& m_loaded;
    std::span<const JudgedPicture> m_pictures;
    Progress m_progress;
    std::map<std::size_t, ModelInput> m_inputs;
};

JsonLine confusionAsJson(const JudgedFolder& folder) {
    if (folder.tally.accuracy.judged == 0 || folder.tally.classCount > kMostClassesInMatrix) {
        return {};
    }
    std::vector rows(folder.tally.classCount, std::vector<std::size_t>(folder.tally.classCount));
    for (const auto& [cell, count] : folder.tally.confusion) {
        rows.at(cell.first).at(cell.second) = count;
    }
    return rows;
}

JsonLine hotSpotsAsJson(const JudgedFolder& folder) {
    JsonLine spots = JsonLine::array();
    for (const HotSpot& spot : folder.hotSpots.value_or(HotSpots()).found) {
        const auto& [left, top, size] = spot.box;
        spots.push_back({{"index", spot.before.index},
                         {"label", spot.before.label},
                         {"box", {left, top, left + size.width, top + size.height}},
                         {"drop", spot.drop},
                         {"probability", spot.before.probability},
                         {"tested", spot.tested},
                         {"decided", spot.decided.size()}});
    }
    return spots;
}

JsonLine folderAsJson(const JudgedFolder& folder) {
    const Accuracy& accuracy = folder.tally.accuracy;
    const auto share = [](std::size_t part, std::size_t whole) {
        return whole == 0 ? JsonLine() : JsonLine(static_cast<double>(part) / static_cast<double>(whole));
    };
    JsonLine object{{"model", folder.model},
                    {"task", nameOf(folder.tally.task)},
                    {"count", folder.tally.count},
                    {"unread", accuracy.unread},
                    {"without_class", accuracy.withoutClass},
                    {"top1", share(accuracy.top1, accuracy.judged)},
                    {"top5", share(accuracy.top5, accuracy.judged)},
                    {"confusion", confusionAsJson(folder)},
                    {"confusions", JsonLine::array()},
                    {"classes", JsonLine::array()},
                    {"hot_spots", hotSpotsAsJson(folder)},
                    {"classes_searched", folder.hotSpots ? folder.hotSpots->classesSearched : 0}};
    for (const auto& [cell, count] : folder.tally.confusion) {
        object["confusions"].push_back(
            {{"true_class", cell.first}, {"predicted", cell.second}, {"count", count}});
    }
    for (const auto& [index, own] : folder.tally.classes) {
        object["classes"].push_back({{"index", index},
                                     {"label", own.label},
                                     {"count", own.pictures},
                                     {"top1", share(own.right, own.pictures)},
                                     {"predicted", own.predicted}});
    }
    return object;
}

CsvRow predictionCells(const JudgedPicture& judged) {
    return judged.error.empty() ? CsvRow{judged.top.label, fmt::format("{}", judged.top.probability)}
                                : CsvRow(2);
}

} // namespace

JudgedFolder JudgedFolder::of(const SaliencyResult& loaded, const SaliencyOptions& options) {
    return {.model = loaded.request.model,
            .method = loaded.completed(options).method,
            .recipe = loaded.model->recipe,
            .stretch = loaded.request.stretch,
            .tally = {loaded.model->classifier.task, loaded.model->labels.size()}};
}

void JudgedFolder::add(JudgedPicture picture) {
    tally.add(picture);
    pictures.push_back(std::move(picture));
}

std::vector<std::size_t> JudgedFolder::byUrgency() const {
    std::vector<std::size_t> places(pictures.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {}, [&](std::size_t place) { return pictures[place].urgency(); });
    return places;
}

JudgedPicture judgeResult(const SaliencyResult& result, std::optional<std::int64_t> trueClass) {
    if (result.failure) {
        return {.picture = result.request.images.front(), .error = result.failure->cause()};
    }
    JudgedPicture judged = judgePicture(*result.model, result.explanation, trueClass);
    judged.picture = result.request.images.front();
    judged.seen = seenPartOf(result.input->input);
    return judged;
}

std::optional<HotSpots> seekHotSpots(const SaliencyResult& loaded, std::span<const JudgedPicture> pictures,
                                     const Progress& progress) {
    const auto first = std::ranges::find(pictures, "", &JudgedPicture::error);
    if (!hasTrueClass(loaded.model->classifier.task) || first == pictures.end()) {
        return std::nullopt;
    }
    PictureCoverer coverer(loaded, pictures, progress.quiet());
    const PixelSize usual = coverer.inputOf(first - pictures.begin()).seen.size;
    return findHotSpots(pictures, usual, std::bind_front(&PictureCoverer::cover, &coverer, usual),
                        std::bind_front(&PictureCoverer::paste, &coverer, usual), progress);
}

std::optional<DoubtfulCrop> doubtfulCropOf(const ModelFacts& model, const JudgedFolder& folder) {
    constexpr double kNearlyWhole = 0.9;
    const auto resize = std::ranges::find(model.assumptions, "resize", &Assumption::name);
    const bool foundNothing =
        folder.hotSpots && folder.hotSpots->classesSearched > 0 && folder.hotSpots->found.empty();
    if (!foundNothing || !model.recipe.crop || resize == model.assumptions.end() ||
        resize->source != Source::Guess) {
        return std::nullopt;
    }
    double share = 0;
    for (const JudgedPicture& judged : folder.pictures) {
        share += (judged.seen.right - judged.seen.left) * (judged.seen.bottom - judged.seen.top) /
                 static_cast<double>(folder.pictures.size());
    }
    if (share > kNearlyWhole) {
        return std::nullopt;
    }
    return DoubtfulCrop{
        fmt::format("The model was shown only the central {:.0f}% of the pictures, and that crop is a guess. "
                    "A mark near an edge would be missed.",
                    100 * share),
        {{"resize", fmt::format("{}x{}", model.recipe.crop->height, model.recipe.crop->width)},
         {"crop", "none"}}};
}

JsonLine jsonOf(const FolderResult& result) {
    JsonLine object = folderAsJson(result.first);
    if (result.second) {
        object["against"] = folderAsJson(*result.second);
        object["flipped"] = JsonLine::array();
        for (const std::size_t place : result.flips().places) {
            const JudgedPicture& judged = result.first.pictures[place];
            object["flipped"].push_back(
                {{"image", judged.picture},
                 {"from", judged.top.index},
                 {"to", result.second->pictures[place].top.index},
                 {"true_class", judged.truth ? JsonLine(judged.truth->index) : JsonLine()}});
        }
    }
    object["warnings"] = result.warnings;
    return object;
}

std::string csvOf(const FolderResult& result) {
    const Task task = result.first.tally.task;
    const std::string figure =
        givesValues(task) ? "value" : (task == Task::Segmentation ? "share" : "probability");
    CsvRow header{"picture", "predicted", figure, "true_class", "true_probability", "true_rank", "error"};
    if (result.second) {
        append(header, CsvRow{"against_predicted", "against_" + figure, "flipped"});
    }
    std::string csv = csvLine(header);
    for (const std::size_t place : result.first.byUrgency()) {
        const JudgedPicture& judged = result.first.pictures[place];
        CsvRow cells{judged.picture};
        append(cells, predictionCells(judged));
        append(cells, judged.truth ? CsvRow{judged.truth->label, fmt::format("{}", judged.truth->probability),
                                            std::to_string(judged.rankOfTruth + 1)}
                                   : CsvRow(3));
        cells.push_back(judged.error);
        if (result.second && place < result.second->pictures.size()) {
            append(cells, predictionCells(result.second->pictures[place]));
            cells.emplace_back(judged.flipsIn(result.second->pictures[place]) ? "true" : "false");
        }
        cells.resize(header.size());
        csv += csvLine(cells);
    }
    return csv;
}

} // namespace loupe
