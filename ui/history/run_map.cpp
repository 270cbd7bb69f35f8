#include "ui/history/run_map.h"

#include "core/checkpoint/optimizer/parameter_order.h"
#include "core/image/qt/picture_file.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/heat_grid.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QRegularExpression>
#include <QStackedWidget>
#include <QTabBar>

#include <numeric>
#include <set>

namespace loupe {
namespace {

constexpr std::array kMapFigures{&TensorFigures::change, &TensorFigures::gradientRms, &TensorFigures::norm};

/// The file's, unless that is only alphabetical.
std::vector<std::size_t> orderOfRows(const History& history) {
    const std::vector<TensorCourse>& tensors = history.tensors;
    std::vector<std::size_t> order(tensors.size());
    std::iota(order.begin(), order.end(), 0);
    if (tensors.empty() || !std::ranges::is_sorted(tensors, {}, &TensorCourse::name)) {
        return order;
    }
    std::vector<NamedTensor> names;
    for (const TensorCourse& course : tensors) {
        names.push_back({course.name, nullptr});
    }
    if (const auto known = registrationOrders(names, history.lineup.checkpoints.front().path);
        !known.empty()) {
        return known.front();
    }
    std::ranges::sort(order, isNaturallyBefore,
                      [&](std::size_t place) -> const std::string& { return tensors[place].name; });
    return order;
}

QString readoutOf(const TensorCourse& course, const History& history, std::size_t checkpoint) {
    const TensorFigures& figures = course.figures[checkpoint];
    QString readout = shown(fmt::format("{}   {} {}", course.name, history.lineup.unit,
                                        formatCount(history.lineup.checkpoints[checkpoint].step)));
    for (const auto& [title, figure] :
         {std::pair("change", figures.change), std::pair("gradient RMS", figures.gradientRms),
          std::pair("norm", figures.norm)}) {
        readout +=
            std::isnan(figure) ? QString() : shown(fmt::format("   {} {}", title, formatNumber(figure)));
    }
    return readout + (figures.hasNan || figures.hasInfinity ? QObject::tr("   not finite") : QString());
}

} // namespace

RunMap::RunMap()
    : m_measure(makeTabBar(tr("Measure"), {tr("Change"), tr("Gradients"), tr("Norm")})),
      m_filter(new FilterBox(tr("Filter"))), m_heat(new HeatGrid(tr("Tensors by step"))),
      m_message(makeParagraph()), m_states(new QStackedWidget) {
    setProperty("surface", "panel");
    m_measure->setTabToolTip(0, tr("How far each tensor moved since the checkpoint before, over its norm"));
    m_measure->setTabToolTip(1, tr("The root mean square of the recent gradients, from Adam's state"));
    m_message->setAlignment(Qt::AlignCenter);
    m_message->setMargin(24);
    m_states->addWidget(m_heat);
    m_states->addWidget(m_message);
    auto* fit = new QAction(themedIcon("fit"), tr("Show all rows"), this);
    fit->setCheckable(true);
    connect(fit, &QAction::toggled, &m_heat->cells(), &CellGrid::setFitted);
    setLayout(column({framed(row({m_measure, Grow{m_filter}, makeToolButton(fit, Qt::ToolButtonIconOnly),
                                  m_heat->colourBar()},
                                 12, {6, 2, 12, 2}),
                             "top"),
                      Grow{m_states}},
                     0));
    keepChoice(m_measure, "measure");
    m_filter->keepAs("filter");
    connect(m_measure, &QTabBar::currentChanged, this, &RunMap::refresh);
    connect(m_filter, &FilterBox::patternChanged, this, [this] {
        refresh();
        showChoice();
    });
    connect(&m_heat->cells(), &CellGrid::pointedAt, this, &RunMap::pointedAt);
    connect(&m_heat->cells(), &CellGrid::chosen, this, [this](Cell from, Cell to, bool adds) {
        emit chosen(m_rows.at(to.row)->name, from.column, to.column, adds);
    });
}

void RunMap::showHistory(const std::shared_ptr<const History>& history, bool isComplete) {
    if (!m_history || !std::ranges::equal(m_history->tensors, history->tensors, {}, &TensorCourse::name,
                                          &TensorCourse::name)) {
        m_order = orderOfRows(*history);
    }
    m_history = history;
    m_isComplete = isComplete;
    if (isComplete && history->lineup.checkpoints.size() == 1 && m_measure->currentIndex() == 0) {
        m_measure->setCurrentIndex(2);
    }
    refresh();
}

QString RunMap::whyEmpty() const {
    if (m_history->tensors.empty()) {
        return m_isComplete ? tr("There is no checkpoint yet. One will show here as soon as it is written.")
                            : tr("Reading the checkpoints…");
    }
    if (m_rows.empty()) {
        return m_filter->text().isEmpty() ? tr("The checkpoints hold no weights.")
                                          : tr("No tensor's name matches.");
    }
    const auto hasGradient = [](const TensorCourse& course) {
        return std::ranges::any_of(course.figures,
                                   [](const TensorFigures& figures) { return figures.gradientRms >= 0; });
    };
    return m_isComplete && m_measure->currentIndex() == 1 &&
                   std::ranges::none_of(m_history->tensors, hasGradient)
               ? tr("The gradients' size comes from the state of Adam or AdamW, and this run saved none that "
                    "can be named.")
               : QString();
}

void RunMap::refresh() {
    if (!m_history) {
        return;
    }
    const QRegularExpression filter(m_filter->pattern(), QRegularExpression::CaseInsensitiveOption);
    HeatGrid::Figures figures;
    m_rows.clear();
    for (const std::size_t place : m_order) {
        const TensorCourse& course = m_history->tensors[place];
        if (course.role <= TensorRole::RunningStatistic && filter.match(shown(course.name)).hasMatch()) {
            m_rows.push_back(&course);
            figures.rows << shown(course.name);
        }
    }
    for (const RunCheckpoint& checkpoint : m_history->lineup.checkpoints) {
        figures.columns << shown(formatCount(checkpoint.step));
    }
    std::set<std::pair<std::string_view, std::int64_t>> jumps;
    for (const RunFinding& finding : m_history->findings) {
        if (finding.id == "jump") {
            jumps.emplace(finding.tensor, finding.step.value_or(0));
        }
    }
    figures.at = [this, jumps, figure = kMapFigures.at(m_measure->currentIndex())](Cell cell) {
        const TensorCourse& course = *m_rows[cell.row];
        const TensorFigures& all = course.figures[cell.column];
        const bool isBroken = all.hasNan || all.hasInfinity ||
                              (all.hasBrokenOptimizer && figure == &TensorFigures::gradientRms);
        const RunCheckpoint& checkpoint = m_history->lineup.checkpoints[cell.column];
        return HeatGrid::Figure{all.*figure, isBroken,
                                !checkpoint.fault.empty() || jumps.contains({course.name, checkpoint.step})};
    };
    figures.readout = [this](Cell cell) { return readoutOf(*m_rows[cell.row], *m_history, cell.column); };
    m_heat->showFigures(std::move(figures));
    m_message->setText(whyEmpty());
    m_states->setCurrentIndex(m_message->text().isEmpty() ? 0 : 1);
}

void RunMap::select(const std::string& tensor, std::int64_t checkpoint,
                    const std::vector<std::int64_t>& checkpoints) {
    m_choice = {tensor, checkpoint, checkpoints};
    showChoice();
}

void RunMap::showChoice() {
    const auto row = std::ranges::find(m_rows, m_choice.tensor, &TensorCourse::name);
    m_heat->select({row == m_rows.end() ? -1 : row - m_rows.begin(), m_choice.checkpoint},
                   m_choice.checkpoints);
}

void RunMap::focusSearch() {
    m_filter->focusAll();
}

std::string RunMap::namePattern() const {
    return m_filter->pattern().isEmpty() ? "" : "(?i)" + m_filter->pattern().toStdString();
}

std::string RunMap::firstTensor() const {
    const auto matrix = std::ranges::find_if(m_rows, [](const TensorCourse* course) {
        return std::ranges::count_if(course->shape, [](std::int64_t size) { return size > 1; }) > 1 &&
               elementCount(course->shape) < (1 << 24); // quick to read at every step
    });
    if (m_rows.empty()) {
        return "";
    }
    return (matrix == m_rows.end() ? m_rows.back() : *matrix)->name;
}

std::string RunMap::picture() {
    return encodePng(grab().toImage());
}

} // namespace loupe
