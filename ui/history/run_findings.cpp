#include "ui/history/run_findings.h"

#include "core/jobs/history/history_job.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QListWidget>

namespace loupe {
namespace {

QString textOf(const FoldedFinding& fold, const std::string& unit) {
    static const std::map<std::string, const char*> kTitles{{"nan", "NaN"},
                                                            {"nan-logged", "NaN in the log"},
                                                            {"unreadable", "Unreadable"},
                                                            {"optimizer-reset", "Optimizer reset"},
                                                            {"jump", "Sudden jump"},
                                                            {"frozen", "Frozen"}};
    const RunFinding& finding = fold.first;
    const std::string when = finding.step && finding.id != "frozen"
                                 ? fmt::format(" at {} {}", unit, formatCount(*finding.step))
                                 : "";
    return shown(fmt::format("{}{}{}{}", kTitles.at(finding.id), when, fold.tensors.empty() ? "" : ": ",
                             fold.subject())) +
           QChar::LineSeparator + shown(finding.message);
}

} // namespace

RunFindings::RunFindings() : m_title(makeLabel()), m_list(new QListWidget) {
    setProperty("surface", "panel");
    m_list->setAccessibleName(tr("Findings"));
    m_list->setFrameShape(NoFrame);
    m_list->setWordWrap(true);
    m_list->setSpacing(2);
    m_list->setTextElideMode(Qt::ElideNone);
    m_list->setResizeMode(QListView::Adjust);
    m_list->setVerticalScrollMode(QListView::ScrollPerPixel);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLayout(column({row({m_title}, 0, {12, 12, 12, 4}), Grow{m_list}}, 0));
    const auto choose = [this] {
        if (const int place = m_list->currentRow(); place >= 0 && place < std::ssize(m_findings)) {
            emit chosen(m_findings[place].first);
        }
    };
    connect(m_list, &QListWidget::itemSelectionChanged, this, choose);
    connect(m_list, &QListWidget::itemClicked, this, choose);
}

void RunFindings::showHistory(const History& history, bool isComplete) {
    m_findings = isComplete ? folded(history.findings) : std::vector<FoldedFinding>();
    QStringList texts;
    QList<QIcon> icons;
    for (const FoldedFinding& fold : m_findings) {
        texts << textOf(fold, history.lineup.unit);
        icons << findingIcon(fold.first.isError);
    }
    if (isComplete && m_findings.empty()) {
        texts << (history.lineup.checkpoints.size() < 2
                      ? tr("Nothing is wrong so far. It takes two checkpoints to see what moves.")
                      : tr("No NaN, frozen layer, sudden jump or optimizer reset."));
        icons << themedIcon("passed");
    }
    for (const std::string& remark : remarksOnSetAside(history)) {
        texts << shown(remark);
        icons << themedIcon("checkpoint");
    }
    m_title->setText(m_findings.empty() ? tr("Findings") : tr("Findings  %1").arg(m_findings.size()));
    if (std::exchange(m_texts, texts) == texts) {
        return;
    }
    const QSignalBlocker quiet(m_list);
    m_list->clear();
    for (qsizetype place = 0; place < texts.size(); ++place) {
        auto* item = new QListWidgetItem(icons[place], texts[place], m_list);
        item->setFlags(place < std::ssize(m_findings) ? Qt::ItemIsEnabled | Qt::ItemIsSelectable
                                                      : Qt::ItemIsEnabled);
    }
}

} // namespace loupe
