#pragma once

#include "ui/history/curve_chart.h"

#include <QFrame>

class QCheckBox;
class QComboBox;

namespace loupe {

/// A chart under a list of the curves that it can show. A loss comes with the loss on held-out data.
class CurvePane final : public QFrame {
    Q_OBJECT
public:
    /// Until the user chooses, it shows the first curve whose name matches `preferred`, or else the one at
    /// `usualPlace`.
    CurvePane(const QString& name, const std::string& preferred, int usualPlace);

    void showHistory(const std::shared_ptr<const History>& history);
    CurveChart& chart() const { return *m_chart; }

private:
    void showChosen();

    NameFilter m_preferred;
    int m_usualPlace;
    QComboBox* m_list;
    QCheckBox* m_logarithmic;
    CurveChart* m_chart;
    std::shared_ptr<const History> m_history;
    std::vector<std::string> m_names;
    std::string m_chosen;
    std::string m_shown;
};

} // namespace loupe
