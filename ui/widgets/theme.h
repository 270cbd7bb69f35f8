#pragma once

#include "core/image/qt/blended.h"

#include <QColor>
#include <QFont>
#include <QIcon>

namespace loupe {

/// The colours that the palette, the style sheet, the icons and everything drawn by hand share.
struct Theme {
    bool dark = false;
    QColor window;
    QColor panel;
    QColor raised;
    QColor border;
    QColor text;
    QColor muted;
    QColor accent;
    QColor warning;
    QColor error;
};

const Theme& theme();
void applyTheme(bool dark);

QColor translucent(QColor colour, float alpha);
/// Tells systems, methods or types apart. The first is the accent.
QColor seriesColour(std::size_t index);
/// A dot in that colour.
QIcon seriesIcon(std::size_t index);

/// For shapes and numbers.
QFont monoFont();

/// An icon from the resources, drawn in whichever theme is current when it is painted.
QIcon themedIcon(const QString& name, QColor Theme::* colour = &Theme::muted);
/// Errors and warnings differ in shape as well as colour.
QIcon findingIcon(bool isError);

} // namespace loupe
