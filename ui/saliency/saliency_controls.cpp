#include "ui/saliency/saliency_controls.h"

#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAbstractItemView>
#include <QAction>
#include <QSlider>

#include <algorithm>

namespace loupe {

SaliencyControls::SaliencyControls()
    : m_method(makeComboBox(tr("Method"))), m_layer(makeComboBox(tr("Layer"))),
      m_opacity(new QSlider(Qt::Horizontal)), m_colours(makeComboBox(tr("Colours"))) {
    setProperty("surface", "top");
    for (const Method& method : methodTable()) {
        m_method->addItem(shown(method.title), shown(method.id));
        m_method->setItemData(m_method->count() - 1, shown(method.summary), Qt::ToolTipRole);
    }
    for (const ColourMap& colours : colourMaps()) {
        m_colours->addItem(shown(colours.name()));
    }
    m_layer->setItemDelegate(new BarDelegate(m_layer));
    m_layer->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_layer->setMinimumContentsLength(6);
    m_layer->setMaximumWidth(230);
    m_opacity->setAccessibleName(tr("Opacity"));
    m_opacity->setRange(0, 100);
    m_opacity->setValue(qRound(100 * OverlayStyle::kUsualOpacity));
    m_opacity->setFixedWidth(100);

    auto* fit = new QAction(themedIcon("fit"), tr("Fit"), this);
    fit->setShortcut(Qt::Key_F);
    fit->setToolTip(tr("The wheel zooms and a drag pans. This fits the picture again"));
    QBoxLayout* controls =
        row({makeLabel(tr("Method"), "muted"), m_method, 6, makeLabel(tr("Layer"), "muted"), m_layer,
             Stretch{}, makeLabel(tr("Opacity"), "muted"), m_opacity, 6, m_colours, makeToolButton(fit)},
            8, {14, 7, 8, 7});
    controls->setStretchFactor(m_layer, 100);
    setLayout(controls);

    connect(m_method, &QComboBox::activated, this,
            [this] { emit methodChosen(m_method->currentData().toString().toStdString()); });
    connect(m_layer, &QComboBox::activated, this,
            [this] { emit layerChosen(m_layer->currentText().toStdString()); });
    connect(m_opacity, &QSlider::valueChanged, this, &SaliencyControls::overlayStyleChanged);
    connect(m_colours, &QComboBox::currentIndexChanged, this, &SaliencyControls::overlayStyleChanged);
    connect(fit, &QAction::triggered, this, &SaliencyControls::fitRequested);
}

void SaliencyControls::showOptions(const SaliencyOptions& options, const Explanation* explanation) {
    m_method->setCurrentIndex(m_method->findData(shown(options.method)));
    const bool usesLayer = findMethod(options.method).usesLayer;
    m_layer->setPlaceholderText(usesLayer ? tr("default") : tr("the input"));
    if (explanation != nullptr) {
        m_layer->clear();
        int widest = 0;
        for (const auto& [name, shape] : explanation->spatialLayers) {
            m_layer->addItem(shown(name));
            m_layer->setItemData(m_layer->count() - 1, QString("%1 × %2").arg(shape[2]).arg(shape[3]),
                                 BarDelegate::kFigureRole);
            widest = std::max(widest, fontMetrics().horizontalAdvance(shown(name)));
        }
        m_layer->view()->setMinimumWidth(widest + 120);
    }
    const std::string& layer =
        options.layer.empty() && explanation != nullptr ? explanation->layer : options.layer;
    m_layer->setCurrentIndex(usesLayer ? m_layer->findText(shown(layer)) : -1);
    m_layer->setEnabled(usesLayer && m_layer->count() > 0);
}

OverlayStyle SaliencyControls::overlayStyle() const {
    return {&colourMaps()[m_colours->currentIndex()], m_opacity->value() / 100.0};
}

void SaliencyControls::setOverlayStyle(const QString& colours, double opacity) {
    m_colours->setCurrentText(colours);
    m_opacity->setValue(qRound(100 * std::clamp(opacity, 0.0, 1.0)));
}

} // namespace loupe
