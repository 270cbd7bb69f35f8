#include "ui/saliency/gallery_entry.h"

#include "core/base/csv.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/folder_classes.h"
#include "ui/widgets/parts.h"

#include <QBuffer>

namespace loupe {
namespace {

constexpr int kGalleryThumbnailSide = 192;

} // namespace

std::pair<int, double> GalleryEntry::urgency() const {
    return isMistake() ? std::pair(0, -top.probability) : std::pair(error.isEmpty() ? 2 : 1, top.probability);
}

GalleryEntry judgePicture(const SaliencyModel& model, const QString& picture,
                          std::optional<std::int64_t> trueClass, const std::vector<float>& like,
                          const Progress& progress) {
    GalleryEntry entry{picture};
    try {
        const ModelInput input = readSaliencyInput(picture.toStdString(), model.recipe).input;
        QBuffer buffer(&entry.thumbnail);
        const QImage seen = toImage(input.seen);
        (seen.width() > kGalleryThumbnailSide
             ? seen.scaledToWidth(kGalleryThumbnailSide, Qt::SmoothTransformation)
             : seen)
            .save(&buffer, "jpg", 85);
        const std::vector<double> probabilities = predict(model, input.values, progress, like);
        const std::vector<Prediction> first = likeliest(model, probabilities, 2);
        const bool skipsFirst = model.classifier.task == Task::Segmentation &&
                                first.front().index == backgroundOf(model) && first.back().probability > 0;
        entry.top = skipsFirst ? first.back() : first.front();
        if (trueClass && hasTrueClass(model.classifier.task)) {
            entry.truth = {*trueClass, model.labels[*trueClass], probabilities[*trueClass]};
            entry.rankOfTruth = rankOfClass(probabilities, *trueClass);
        }
    } catch (const Error& error) {
        if (error.kind() == Error::Kind::EngineStopped) {
            throw;
        }
        entry.error = shown(error.cause());
    }
    return entry;
}

std::string galleryAsCsv(const std::vector<GalleryEntry>& entries, Task task) {
    std::string csv =
        csvLine({"picture", "predicted",
                 givesValues(task) ? "value" : (task == Task::Segmentation ? "share" : "probability"),
                 "true_class", "true_probability", "true_rank", "error"});
    for (const GalleryEntry& entry : entries) {
        CsvRow cells{entry.picture.toStdString(), entry.top.label,
                     entry.error.isEmpty() ? fmt::format("{}", entry.top.probability) : ""};
        if (entry.truth) {
            cells.insert(cells.end(), {entry.truth->label, fmt::format("{}", entry.truth->probability),
                                       std::to_string(entry.rankOfTruth + 1)});
        }
        cells.resize(6);
        cells.push_back(entry.error.toStdString());
        csv += csvLine(cells);
    }
    return csv;
}

} // namespace loupe
