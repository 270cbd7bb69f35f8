#pragma once

#include <QKeyEvent>
#include <QWidget>

#include <string>

class QCustomPlot;

namespace loupe {

/// A QCustomPlot in the window's theme, which can be saved as a picture.
class Chart : public QWidget {
    Q_OBJECT

public:
    explicit Chart(const QString& name);

    /// `format` is "png", "svg" or "pdf".
    std::string encode(const QString& format);

protected:
    QCustomPlot& plot() const { return *m_plot; }
    /// Clears the plot, and has draw() fill it again.
    void redraw();
    /// Adds the data, in the current theme's colours.
    virtual void draw() = 0;
    /// Text at a point of the axes' rectangle, from (0, 0) at its top left to (1, 1).
    void addCaption(const QString& text, const QColor& colour, QPointF at, Qt::Alignment alignment,
                    int line = 0);

    /// On the page, a table beside the chart tells what its colours are. A saved picture needs a legend.
    void nameSeriesInExports() { m_exportsLegend = true; }

    void changeEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QCustomPlot* m_plot;
    bool m_exportsLegend = false;
};

} // namespace loupe
