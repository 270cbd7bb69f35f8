#pragma once

#include "core/saliency/saliency_model.h"

#include <QByteArray>
#include <QString>

namespace loupe {

/// What a model made of one picture of a folder.
struct GalleryEntry {
    QString picture;
    QByteArray thumbnail; ///< a JPEG, so that thousands fit in memory
    Prediction top;
    std::optional<Prediction> truth;
    std::size_t rankOfTruth = 0;
    QString error;

    bool isMistake() const { return truth && rankOfTruth > 0; }
    /// Confident mistakes, then what could not be read, then the rest from the least sure.
    std::pair<int, double> urgency() const;
};

/// A picture that cannot be read gives an entry with its error.
GalleryEntry judgePicture(const SaliencyModel& model, const QString& picture,
                          std::optional<std::int64_t> trueClass, const std::vector<float>& like,
                          const Progress& progress);

std::string galleryAsCsv(const std::vector<GalleryEntry>& entries, Task task);

} // namespace loupe
