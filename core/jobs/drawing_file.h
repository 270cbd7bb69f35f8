#pragma once

#include "core/base/file.h"

#include <QFont>
#include <QSizeF>

#include <functional>

class QPainter;

namespace loupe {

/// A figure on white, for print. Painting it needs a QGuiApplication, for its fonts.
struct PrintedDrawing {
    QString title;
    QSizeF size;
    double pixelScale = 3; ///< of a PNG, unless it would be too large
    /// In the units of `size`. `scale` is the device's.
    std::function<void(QPainter& painter, double scale)> paint;
    std::string adviceIfTooLarge;
};

QFont drawingFont(int pixels, QFont::Weight weight = QFont::Normal);

/// Throws unless it ends in .svg, .pdf or .png.
void refuseOtherFigure(const Path& output);
void writeDrawing(const PrintedDrawing& drawing, const Path& output);

} // namespace loupe
