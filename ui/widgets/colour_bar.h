#pragma once

#include "core/image/qt/colour_map.h"

#include <QWidget>

namespace loupe {

/// The scale of a map.
class ColourBar final : public QWidget {
public:
    ColourBar();

    /// `clipped` says that larger values share the top colour.
    void setScale(const ColourMap& colours, double bottom, double top, bool clipped);
    /// Only its ends are labelled.
    void setLogScale(const ColourMap& colours, double bottom, double top);
    /// Points at a value on the bar; NaN points at none.
    void mark(double value);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    const ColourMap* m_colours = &colourMaps().front();
    double m_bottom = 0;
    double m_top = 0;
    bool m_clipped = false;
    bool m_isLogarithmic = false;
    double m_marked = qQNaN();
};

} // namespace loupe
