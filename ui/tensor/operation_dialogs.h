#pragma once

#include "core/checkpoint/convert.h"
#include "ui/shell/export.h"

#include <QStringList>

namespace loupe {

struct ConvertChoice {
    ConvertOptions options;
    QString suffix;
};

struct AverageChoice {
    QStringList sources;
    std::vector<double> weights;
    QString suffix;
};

/// Nothing if the user cancels.
std::optional<ConvertChoice> askHowToConvert(QWidget* parent, const Checkpoint& checkpoint);
std::optional<AverageChoice> askWhatToAverage(QWidget* parent, const QStringList& sources);

/// Asks for the weights first.
Export averageExport(const QStringList& sources);

} // namespace loupe
