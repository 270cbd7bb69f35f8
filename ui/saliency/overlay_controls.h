#pragma once

#include "core/image/qt/overlay.h"

#include <QAction>
#include <QWidget>

class QComboBox;
class QSlider;

namespace loupe {

/// How maps are drawn.
class OverlayControls final : public QWidget {
    Q_OBJECT

public:
    OverlayControls();

    OverlayStyle overlayStyle() const;
    void setOverlayStyle(const QString& colours, double opacity);

    void offerFit(bool isOffered) { m_fit->setEnabled(isOffered); }

signals:
    void overlayStyleChanged();
    void fitRequested();

private:
    QSlider* m_opacity;
    QComboBox* m_colours;
    QAction* m_fit;
};

} // namespace loupe
