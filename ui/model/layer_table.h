#pragma once

#include "core/jobs/model/scene.h"

#include <QTreeView>

namespace loupe {

class LayerTableModel;

/// A network's parts as a tree, with their shapes and counts, and the figure that the drawing is coloured by.
class LayerTable final : public QTreeView {
    Q_OBJECT
public:
    LayerTable();

    void showScene(const GraphScene& scene, const Folding& folding, bool keepsPlace);
    /// It emits nothing.
    void select(int part);

signals:
    void partChosen(int part);
    /// By a double click or Return.
    void partOpened();

private:
    LayerTableModel* m_model;
    bool m_isSelecting = false;
};

/// A row for each layer, as the subcommand's JSON has them.
std::string layersAsCsv(const Network& network);

} // namespace loupe
