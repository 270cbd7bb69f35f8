#include "ui/saliency/overlay_controls.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSlider>

namespace loupe {

OverlayControls::OverlayControls()
    : m_opacity(new QSlider(Qt::Horizontal)), m_colours(makeComboBox(tr("Colours"))),
      m_fit(new QAction(themedIcon("fit"), tr("Fit"), this)) {
    for (const ColourMap& colours : colourMaps()) {
        m_colours->addItem(shown(colours.name()));
    }
    m_opacity->setAccessibleName(tr("Opacity"));
    m_opacity->setToolTip(tr("The maps' opacity"));
    m_opacity->setRange(0, 100);
    m_opacity->setValue(qRound(100 * OverlayStyle::kUsualOpacity));
    m_opacity->setFixedWidth(80);
    m_fit->setShortcut(Qt::Key_F);
    m_fit->setToolTip(tr("The wheel zooms and a drag pans. This fits the picture again"));
    setLayout(row({m_opacity, 2, m_colours, makeToolButton(m_fit, Qt::ToolButtonIconOnly)}, 6));

    connect(m_opacity, &QSlider::valueChanged, this, &OverlayControls::overlayStyleChanged);
    connect(m_colours, &QComboBox::currentIndexChanged, this, &OverlayControls::overlayStyleChanged);
    connect(m_fit, &QAction::triggered, this, &OverlayControls::fitRequested);
}

OverlayStyle OverlayControls::overlayStyle() const {
    return {&colourMaps()[m_colours->currentIndex()], m_opacity->value() / 100.0};
}

void OverlayControls::setOverlayStyle(const QString& colours, double opacity) {
    m_colours->setCurrentText(colours);
    m_opacity->setValue(qRound(100 * std::clamp(opacity, 0.0, 1.0)));
}

} // namespace loupe
