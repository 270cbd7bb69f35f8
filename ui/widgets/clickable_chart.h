#pragma once

#include "ui/widgets/chart.h"

#include <optional>

namespace loupe {

/// A chart whose marks lead somewhere: by a click, or by the arrow keys and Return.
class ClickableChart : public Chart {
    Q_OBJECT

public:
    explicit ClickableChart(const QString& name);

    /// In this widget's pixels.
    virtual QRectF boundsOf(std::size_t mark) const = 0;

signals:
    void chosen(std::size_t mark);
    void pointedAt(const QString& readout);

protected:
    virtual std::size_t markCount() const = 0;
    virtual QString readoutOf(std::size_t mark) const = 0;
    /// For new marks.
    void replaceMarks(const QString& title);
    void drawTitle();

    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    std::optional<std::size_t> markNear(QPointF pixel) const;
    void pointAt(std::optional<std::size_t> mark);

    QString m_title;
    QWidget* m_ring;
    std::optional<std::size_t> m_current;
};

} // namespace loupe
