#pragma once

#include "ui/saliency/saliency_maps.h"

#include <QAction>
#include <QFrame>

class QComboBox;
class QSpinBox;

namespace loupe {

/// The method, layer and settings of the current map.
class SaliencyControls final : public QFrame {
    Q_OBJECT

public:
    explicit SaliencyControls(SaliencyMaps& maps);

signals:
    void optionsChosen(const loupe::SaliencyOptions& options);

private:
    struct SettingEditor {
        QWidget* whole;
        QSpinBox* box;
    };

    QLayout* makeSettings();
    void refresh();
    void listLayers(const std::vector<LayerOutput>& layers);

    SaliencyMaps& m_maps;
    QComboBox* m_method;
    QComboBox* m_layer;
    QWidget* m_layerChoice;
    std::vector<SettingEditor> m_settings;
    QAction* m_add;
    QStringList m_listed;
};

} // namespace loupe
