#pragma once

#include "core/io/overlay.h"
#include "core/saliency/explain.h"

#include <QFrame>

class QComboBox;
class QSlider;

namespace loupe {

/// The row above the canvas: method, layer, and how the map is drawn.
class SaliencyControls final : public QFrame {
    Q_OBJECT
public:
    SaliencyControls();

    /// `explanation` supplies the layers, and may be null.
    void showOptions(const SaliencyOptions& options, const Explanation* explanation);

    OverlayStyle overlayStyle() const;
    void setOverlayStyle(const QString& colours, double opacity);

signals:
    void methodChosen(const std::string& method);
    void layerChosen(const std::string& layer);
    void overlayStyleChanged();
    void fitRequested();

private:
    QComboBox* m_method;
    QComboBox* m_layer;
    QSlider* m_opacity;
    QComboBox* m_colours;
};

} // namespace loupe
