#include "ui/history/curve_pane.h"

#include "core/jobs/history/history_job.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

#include <QCheckBox>
#include <QComboBox>

namespace loupe {
namespace {

/// On a linear scale a loss that has exploded is one spike, and hides where that began.
bool dwarfsItsStart(const Curve& curve) {
    const auto isPositive = [](double value) { return value > 0 || std::isnan(value); };
    return !curve.values.empty() && std::ranges::all_of(curve.values, isPositive) &&
           std::ranges::any_of(curve.values,
                               [&](double value) { return value > 1000 * curve.values.front(); });
}

} // namespace

CurvePane::CurvePane(const QString& name, const std::string& preferred, int usualPlace)
    : m_preferred(preferred), m_usualPlace(usualPlace), m_list(makeComboBox(name)),
      m_logarithmic(new QCheckBox(tr("Log"))), m_chart(new CurveChart(name + tr(" chart"))) {
    setProperty("surface", "panel");
    m_list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_list->setMinimumContentsLength(8);
    m_list->setMaximumWidth(240);
    m_logarithmic->setAccessibleName(name + tr(" on a log scale"));
    setLayout(column({row({Grow{m_list}, m_logarithmic}, 8, {10, 8, 10, 0}), Grow{m_chart}}, 0));
    keepChoice(m_list, fmt::format("curve-{}", usualPlace + 1));
    keepChoice(m_logarithmic, fmt::format("curve-{}-is-log", usualPlace + 1));
    connect(m_logarithmic, &QCheckBox::toggled, m_chart, &CurveChart::setLogarithmic);
    connect(m_list, &QComboBox::activated, this, [this](int place) {
        m_chosen = m_names.at(place);
        showChosen();
    });
}

void CurvePane::showHistory(const std::shared_ptr<const History>& history) {
    m_history = history;
    if (std::vector<std::string> names = curvesByInterest(*history->curves); names != m_names) {
        m_names = std::move(names);
        m_list->clear();
        for (const std::string& name : m_names) {
            m_list->addItem(shown(name));
        }
    }
    setVisible(std::ssize(m_names) > m_usualPlace);
    showChosen();
}

void CurvePane::showChosen() {
    static const NameFilter kLoss("(?i)loss");
    static const NameFilter kHeldOutLoss(
        "(?i)^(eval|val|valid|validation|dev|test)[_/ ]?loss$|^loss[_/](eval|val|valid|validation)$");
    if (std::ssize(m_names) <= m_usualPlace) {
        m_chart->showCurves(m_history, {});
        return;
    }
    const auto varies = [&](const std::string& name) {
        const std::vector<double>& values = m_history->curves->at(name).values;
        return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
    };
    auto shownName = std::ranges::find(m_names, m_chosen);
    if (shownName == m_names.end()) {
        shownName = std::ranges::find_if(
            m_names, [&](const std::string& name) { return m_preferred.matches(name) && varies(name); });
        if (shownName == m_names.end()) {
            shownName = std::find_if(m_names.begin() + m_usualPlace, m_names.end(),
                                     [&](const std::string& name) { return !kHeldOutLoss.matches(name); });
        }
        shownName = shownName == m_names.end() ? m_names.begin() + m_usualPlace : shownName;
    }
    m_list->setCurrentIndex(static_cast<int>(shownName - m_names.begin()));
    if (std::exchange(m_shown, *shownName) != *shownName && kLoss.matches(m_shown) &&
        dwarfsItsStart(m_history->curves->at(m_shown))) {
        m_logarithmic->setChecked(true);
    }
    std::vector names{*shownName};
    const auto heldOut =
        std::ranges::find_if(m_names, [](const std::string& name) { return kHeldOutLoss.matches(name); });
    if (heldOut != m_names.end() && kLoss.matches(*shownName) && !kHeldOutLoss.matches(*shownName)) {
        names.push_back(*heldOut);
    }
    m_chart->showCurves(m_history, names);
}

} // namespace loupe
