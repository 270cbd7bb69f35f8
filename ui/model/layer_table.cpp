#include "ui/model/layer_table.h"

#include "core/base/csv.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace loupe {

class LayerTableModel final : public QAbstractItemModel {
public:
    enum Column { Name, Output, Parameters, Macs, Figure, ColumnCount };

    using QAbstractItemModel::QAbstractItemModel;

    void setScene(const GraphScene& scene, bool hasSameParts) {
        if (hasSameParts) {
            m_scene = scene;
            emit headerDataChanged(Qt::Horizontal, Figure, Figure);
            return;
        }
        beginResetModel();
        m_scene = scene;
        endResetModel();
    }

    static int partOf(const QModelIndex& index) { return static_cast<int>(index.internalId()); }

    QModelIndex indexOf(int part) const {
        if (part <= Network::kRoot) {
            return {};
        }
        const std::vector<int>& siblings = parts()[parts()[part].parent].children;
        return createIndex(static_cast<int>(std::ranges::lower_bound(siblings, part) - siblings.begin()), 0,
                           part);
    }

    QModelIndex index(int row, int column, const QModelIndex& parent) const override {
        return hasIndex(row, column, parent) ? createIndex(row, column, parts()[partOf(parent)].children[row])
                                             : QModelIndex();
    }
    QModelIndex parent(const QModelIndex& child) const override {
        return indexOf(parts()[partOf(child)].parent);
    }
    int rowCount(const QModelIndex& parent) const override {
        return m_scene.network && parent.column() <= 0
                   ? static_cast<int>(parts()[partOf(parent)].children.size())
                   : 0;
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return ColumnCount; }

    QVariant headerData(int column, Qt::Orientation /*orientation*/, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return alignmentOf(column);
        }
        const QString figure = QStringList{"",
                                           "",
                                           "",
                                           tr("RMS"),
                                           tr("Findings"),
                                           tr("Change"),
                                           tr("RMS"),
                                           tr("Gradient"),
                                           tr("Dead"),
                                           tr("Differs")}
                                   .at(static_cast<int>(m_scene.tint));
        return role == Qt::DisplayRole
                   ? QStringList{tr("Layer"), tr("Output"), tr("Params"), tr("MACs"), figure}.at(column)
                   : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const Part& part = parts()[partOf(index)];
        switch (role) {
        case Qt::DisplayRole:
            return shown(textOf(partOf(index), index.column()));
        case Qt::ToolTipRole:
            return plainToolTip(shown(index.column() == Parameters
                                          ? formatCount(part.counts.parameters, "parameter")
                                      : index.column() == Macs ? formatCount(part.counts.macs, "multiply-add")
                                      : index.column() == Output ? textOf(partOf(index), Output)
                                                                 : part.name));
        case Qt::TextAlignmentRole:
            return alignmentOf(index.column());
        case Qt::FontRole:
            return index.column() == Name ? QVariant() : monoFont();
        case Qt::ForegroundRole:
            return index.column() == Output || (index.column() == Name && part.name.empty()) ? theme().muted
                                                                                             : theme().text;
        default:
            return {};
        }
    }

private:
    const std::vector<Part>& parts() const { return m_scene.network->parts; }

    static int alignmentOf(int column) {
        return ((column <= Output ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
    }

    std::string textOf(int place, int column) const {
        const Network& network = *m_scene.network;
        const Part& part = parts()[place];
        switch (column) {
        case Name:
            if (part.kind == Part::Kind::Repeat) {
                return fmt::format("{}  × {}", part.label, part.children.size());
            }
            return part.label.empty() ? titleOf(network.outline, *network.nodeOf(place)) : part.label;
        case Output:
            return shapeLabel(network.outputShapeOf(place));
        case Parameters:
            return part.counts.parameters == 0 ? "" : shortCount(part.counts.parameters);
        case Macs:
            return part.counts.macs == 0 && part.counts.hasAllMacs ? "" : shortMacs(part.counts);
        default:
            return formatFigure(m_scene.tint, m_scene.figures[place]);
        }
    }

    GraphScene m_scene;
};

LayerTable::LayerTable() : m_model(new LayerTableModel(this)) {
    setAccessibleName(tr("Layers"));
    setModel(m_model);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setIndentation(14);
    setTextElideMode(Qt::ElideMiddle);
    header()->setStretchLastSection(false);
    header()->setSectionsMovable(false);
    header()->setSectionResizeMode(LayerTableModel::Name, QHeaderView::Stretch);
    for (int column = LayerTableModel::Output; const int width : {108, 62, 66, 70}) {
        setColumnWidth(column++, width);
    }
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (!m_isSelecting && index.isValid()) {
                    emit partChosen(LayerTableModel::partOf(index));
                }
            });
    connect(this, &QTreeView::activated, this, [this](const QModelIndex& index) {
        if (!m_model->hasChildren(index.siblingAtColumn(0))) {
            emit partOpened();
        }
    });
}

void LayerTable::showScene(const GraphScene& scene, const Folding& folding, bool keepsPlace) {
    m_model->setScene(scene, keepsPlace);
    setColumnHidden(LayerTableModel::Output, !scene.network->hasGraph());
    setColumnHidden(LayerTableModel::Macs, !scene.network->hasGraph());
    setColumnHidden(LayerTableModel::Figure, scene.tint <= Tint::Macs);
    for (const Drawing::Box& box : scene.drawing->boxes) {
        if (!keepsPlace && folding.isOpen(box.part) && box.badge.empty()) {
            expand(m_model->indexOf(box.part));
        }
    }
    viewport()->update();
}

void LayerTable::select(int part) {
    const QScopedValueRollback selecting(m_isSelecting, true);
    setCurrentIndex(m_model->indexOf(part));
    scrollTo(currentIndex());
}

std::string layersAsCsv(const Network& network) {
    std::string csv =
        csvLine({"layer", "output_shape", "parameters", "macs", "total_parameters", "total_macs"});
    const auto macsOf = [&](const Counts& counts) {
        return counts.hasAllMacs && network.hasGraph() ? std::to_string(counts.macs) : "";
    };
    for (const LayerRow& layer : network.layers) {
        csv +=
            csvLine({layer.name, shapeLabel(layer.output ? network.outline.shapeOf(*layer.output) : nullptr),
                     std::to_string(layer.own.parameters), macsOf(layer.own),
                     std::to_string(layer.total.parameters), macsOf(layer.total)});
    }
    return csv;
}

} // namespace loupe
