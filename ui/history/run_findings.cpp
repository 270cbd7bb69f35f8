#include "ui/history/run_findings.h"

#include "core/jobs/history/history_job.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

namespace loupe {
namespace {

QString textOf(const FoldedFinding& fold, const std::string& unit) {
    static const std::map<std::string, const char*> kTitles{{"nan", "NaN"},
                                                            {"nan-logged", "NaN in the log"},
                                                            {"loss-exploded", "The loss explodes"},
                                                            {"unreadable", "Unreadable"},
                                                            {"optimizer-reset", "Optimizer reset"},
                                                            {"jump", "Sudden jump"},
                                                            {"frozen", "Frozen"}};
    const RunFinding& finding = fold.first;
    const std::string when = finding.step && finding.id != "frozen"
                                 ? fmt::format(" at {} {}", unit, formatCount(*finding.step))
                                 : "";
    return shown(fmt::format("{}{}{}{}", kTitles.at(finding.id), when, fold.tensors.empty() ? "" : ": ",
                             fold.subject()))
               .replace('.', QStringLiteral(".\u200B")) + // so that long names wrap
           '\n' +
           shown(finding.message);
}

/// A heading, and under it an explanation in a quieter colour.
class FindingDelegate final : public QStyledItemDelegate {
public:
    explicit FindingDelegate(QListWidget* list) : QStyledItemDelegate(list), m_list(list) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int width = m_list->viewport()->width();
        const QRect room = QRect(0, 0, width, 10'000).marginsRemoved(kTextMargins);
        return {width, option.fontMetrics.boundingRect(room, kWrapping, index.data().toString()).height() +
                           kTextMargins.top() + kTextMargins.bottom()};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->fillRect(option.rect, translucent(theme().accent, 0.18F));
        }
        index.data(Qt::DecorationRole)
            .value<QIcon>()
            .paint(painter, QRect(option.rect.topLeft() + QPoint(12, 6), QSize(16, 16)));
        const QStringList lines = index.data().toString().split('\n');
        QRect room = option.rect.marginsRemoved(kTextMargins);
        for (qsizetype line = 0; line < lines.size(); ++line) {
            QRect used;
            painter->setPen(line + 1 < lines.size() ? theme().text : theme().muted);
            painter->drawText(room, kWrapping, lines[line], &used);
            room.setTop(used.bottom() + 1);
        }
    }

private:
    static constexpr QMargins kTextMargins{36, 6, 12, 6};
    static constexpr int kWrapping = Qt::TextWordWrap;

    QListWidget* m_list;
};

} // namespace

RunFindings::RunFindings() : m_title(makeLabel()), m_list(new QListWidget) {
    setProperty("surface", "panel");
    m_list->setAccessibleName(tr("Findings"));
    m_list->setFrameShape(NoFrame);
    m_list->setItemDelegate(new FindingDelegate(m_list));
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
                      : tr("No NaN, frozen layer or sudden jump."));
        icons << themedIcon("passed");
    }
    for (const std::string& remark : remarksOn(history)) {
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
