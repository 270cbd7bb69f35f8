#include "ui/saliency/saliency_controls.h"

#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSpinBox>

namespace loupe {

SaliencyControls::SaliencyControls(SaliencyMaps& maps)
    : m_maps(maps), m_method(makeComboBox(tr("Method"))), m_layer(makeComboBox(tr("Layer"))),
      m_layerChoice(framed(row({makeLabel(tr("Layer"), "muted"), Grow{m_layer}}))),
      m_add(new QAction(themedIcon("add"), tr("Add a map"), this)) {
    setProperty("surface", "top");
    for (const Method& method : methodTable()) {
        m_method->addItem(shown(method.title), shown(method.id));
        m_method->setItemData(m_method->count() - 1,
                              shown(method.summary) +
                                  (method.isSlow ? tr(" It runs the model many times.") : QString()),
                              Qt::ToolTipRole);
    }
    m_layer->setItemDelegate(new BarDelegate(m_layer));
    m_layer->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_layer->setMinimumContentsLength(6);
    m_layer->setPlaceholderText(tr("default"));
    m_layerChoice->setMaximumWidth(340);
    m_add->setToolTip(tr("Another method, class or layer beside this one"));
    QBoxLayout* controls = row({makeLabel(tr("Method"), "muted"), m_method, 6, m_layerChoice, makeSettings(),
                                Stretch{}, makeToolButton(m_add)},
                               8, {14, 7, 8, 7});
    controls->setStretchFactor(m_layerChoice, 100);
    setLayout(controls);

    connect(m_method, &QComboBox::activated, this, [this] {
        SaliencyOptions options = m_maps.current().options;
        options.method = m_method->currentData().toString().toStdString();
        options.layer = findMethod(options.method).usesLayer ? options.layer : "";
        options.samples = 0; // each method has its own usual count
        emit optionsChosen(options);
    });
    connect(m_layer, &QComboBox::activated, this, [this] {
        SaliencyOptions options = m_maps.current().options;
        options.layer = m_layer->currentText().toStdString();
        emit optionsChosen(options);
    });
    connect(m_add, &QAction::triggered, &maps, &SaliencyMaps::add);
    connect(&maps, &SaliencyMaps::changed, this, &SaliencyControls::refresh);
    refresh();
}

QLayout* SaliencyControls::makeSettings() {
    QBoxLayout* settings = row({}, 12);
    for (const MethodSetting& setting : methodSettings()) {
        QString title = shown(setting.name);
        title[0] = title[0].toUpper();
        auto* box = new QSpinBox;
        const bool mayBeAuto = SaliencyOptions().*setting.value < setting.least;
        box->setRange(mayBeAuto ? 0 : static_cast<int>(setting.least), static_cast<int>(setting.most));
        box->setSpecialValueText(mayBeAuto ? tr("auto") : QString());
        box->setAccessibleName(title);
        box->setToolTip(shown(setting.help));
        box->setKeyboardTracking(false);
        box->setButtonSymbols(QSpinBox::NoButtons);
        box->setFixedWidth(58);
        connect(box, &QSpinBox::valueChanged, this, [this, &setting](int value) {
            SaliencyOptions options = m_maps.current().options;
            if (std::exchange(options.*setting.value, value) != value) {
                emit optionsChosen(options);
            }
        });
        settings->addWidget(
            m_settings.emplace_back(SettingEditor{framed(row({makeLabel(title, "muted"), box}, 6)), box})
                .whole);
    }
    return settings;
}

void SaliencyControls::listLayers(const std::vector<LayerOutput>& layers) {
    QStringList described;
    for (const auto& [name, shape] : layers) {
        described << shown(name) << QString("%1 × %2").arg(shape[2]).arg(shape[3]);
    }
    if (std::exchange(m_listed, described) == described) {
        return; // or a partial map would close the open list
    }
    m_layer->clear();
    int widest = 0;
    for (int index = 0; index < described.size(); index += 2) {
        m_layer->addItem(described[index]);
        m_layer->setItemData(index / 2, described[index + 1], BarDelegate::kFigureRole);
        widest = std::max(widest, fontMetrics().horizontalAdvance(described[index]));
    }
    m_layer->view()->setMinimumWidth(widest + 120);
}

void SaliencyControls::refresh() {
    const SaliencyMaps::Map& map = m_maps.current();
    const Method& method = findMethod(map.options.method);
    m_method->setCurrentIndex(m_method->findData(shown(method.id)));
    if (map.result) {
        listLayers(map.result->explanation.spatialLayers);
    }
    m_layer->setCurrentIndex(m_layer->findText(
        shown(map.options.layer.empty() && map.result ? map.result->explanation.layer : map.options.layer)));
    m_layerChoice->setVisible(method.usesLayer);
    for (auto editor = m_settings.begin(); const MethodSetting& setting : methodSettings()) {
        editor->whole->setVisible(method.takes(setting));
        if (const auto value = static_cast<int>(map.options.*setting.value); editor->box->value() != value) {
            editor->box->setValue(value);
        }
        ++editor;
    }
    m_add->setEnabled(m_maps.all().size() < SaliencyMaps::kMost);
}

} // namespace loupe
