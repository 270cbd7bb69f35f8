#pragma once

#include "core/image/qt/tensor_picture.h"
#include "ui/shell/job_runner.h"
#include "ui/tensor/layout_picker.h"
#include "ui/widgets/heat_map_view.h"
#include "ui/widgets/histogram_chart.h"
#include "ui/widgets/value_table.h"

#include <QLineEdit>
#include <QStackedWidget>
#include <QTabBar>

namespace loupe {

/// What the views need of one tensor, read in the background.
struct TensorSight {
    SharedTensor tensor;
    Statistics statistics;
    Histogram histogram;
    std::shared_ptr<const Plane> plane;
    std::shared_ptr<const Pyramid> pyramid;
};

/// A tensor as a heat map or a table, over its histogram. One element is picked in both.
class TensorViews final : public QWidget {
    Q_OBJECT

public:
    explicit TensorViews(JobRunner& runner);

    /// `keepsRange` keeps the colours of the tensor before, so that the two can be compared by eye.
    void showSight(const TensorSight& sight, bool keepsRange, bool keepsZoom);
    /// It must lie in the plane on show.
    void pickIndex(const Shape& index, bool zoom);
    /// The picture as it is shown.
    ExtractOptions pictureOptions() const;
    Chart& histogram() const { return *m_histogram; }

    /// For the readout, as an embedding's tokens. It may be null.
    void nameRows(std::shared_ptr<const std::vector<std::string>> names) { m_rowNames = std::move(names); }

signals:
    void layoutChosen(const loupe::Layout& chosen);
    void indexRequested(const loupe::Shape& index);
    void pointedAt(const QString& readout);
    void failed(const loupe::Error& error);

protected:
    void changeEvent(QEvent* event) override;

private:
    enum Range { Typical, Whole, Chosen };

    void connectViews();
    void recolour();
    void readOut(const std::optional<Shape>& index);
    void goToTypedIndex();

    TensorSight m_sight;
    std::shared_ptr<const std::vector<std::string>> m_rowNames;
    std::pair<double, double> m_typicalRange;
    std::pair<double, double> m_chosenRange;
    QTabBar* m_tabs;
    LayoutPicker* m_picker;
    QComboBox* m_scale;
    QComboBox* m_range;
    QLineEdit* m_goTo;
    HeatMapView* m_heatMap;
    ValueTable* m_table;
    HistogramChart* m_histogram;
    Job m_detailing;
};

} // namespace loupe
