#include "ui/text/sentence_list.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "ui/text/sentence_model.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>

#include <QAbstractItemView>
#include <QApplication>
#include <QClipboard>
#include <QFontMetrics>
#include <QHeaderView>
#include <QItemSelectionModel>
#include <QItemSelectionRange>
#include <QTableView>

namespace loupe {

SentenceList::SentenceList(TextExplorer& explorer)
    : m_explorer(explorer), m_model(new SentenceModel(explorer.listing(), this)), m_table(new QTableView),
      m_search(new FilterBox(tr("Find text"))), m_summary(new ElidedLabel),
      m_showAll(makeToolButton(new QAction(themedIcon("close"), tr("Show all sentences"), this),
                               Qt::ToolButtonIconOnly)) {
    setProperty("surface", "panel");
    setUpTable();
    m_search->setFixedWidth(136);
    setLayout(column(
        {row({Grow{m_summary}, m_showAll, m_search}, 4, {14, 6, 8, 2}), row({m_table}, 0, {6, 0, 0, 0})}, 0));
    keepSelection();
    connect(m_search, &FilterBox::patternChanged, this,
            [this] { m_explorer.setSearch(m_search->pattern()); });
    connect(m_showAll, &QToolButton::triggered, this, [this] { m_explorer.setFilter({}); });
    connect(&explorer, &TextExplorer::listed, this, &SentenceList::refresh);
}

void SentenceList::keepSelection() {
    static const std::vector<std::string> kSortKeys{"number", "score", "gap", "precision", "recall"};
    m_search->keepAs("search");
    keepChoice(
        this, "sort",
        [this] {
            return (m_sorting.second ? "-" : "") + kSortKeys.at(static_cast<std::size_t>(m_sorting.first));
        },
        [this](const Json& stored) {
            const std::string name = stored;
            const bool descends = name.starts_with('-');
            const auto key = std::ranges::find(kSortKeys, name.substr(descends ? 1 : 0));
            if (key != kSortKeys.end() && m_explorer.comparison() &&
                (*key != "gap" || m_explorer.focus().rival)) {
                m_sorting = {static_cast<SentenceKey>(key - kSortKeys.begin()), descends};
                m_explorer.sortBy(m_sorting.first, descends);
            }
        });
    keepChoice(
        this, "sentence", [this] { return m_current ? Json(*m_current) : Json(); },
        [this](const Json& segment) {
            m_current = segment.get<std::uint32_t>();
            if (m_explorer.comparison()) {
                m_explorer.sortBy(m_sorting.first, m_sorting.second); // the new list keeps the current one
            }
        });
}

void SentenceList::setUpTable() {
    m_table->setAccessibleName(tr("Sentences"));
    m_table->setModel(m_model);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setTabKeyNavigation(false);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(26);
    m_table->addAction(tr("Copy"), QKeySequence::Copy, this, &SentenceList::copyRows)
        ->setShortcutContext(Qt::WidgetShortcut);
    m_table->setContextMenuPolicy(Qt::ActionsContextMenu);
    QHeaderView* header = m_table->horizontalHeader();
    header->setStretchLastSection(true);
    header->setHighlightSections(false);
    header->setMinimumSectionSize(20);
    for (int column = 0; const int width : {46, 64, 58, 38, 38}) {
        m_table->setColumnWidth(column++, width);
    }
    connect(header, &QHeaderView::sectionClicked, this, [this](int column) {
        const SentenceKey key =
            column == SentenceModel::kTextColumn ? SentenceKey::Number : static_cast<SentenceKey>(column);
        m_explorer.sortBy(key, m_sorting == std::pair(key, false));
    });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid()) {
                    m_current = m_explorer.listing().segments[index.row()];
                    emit sentenceChosen(m_current);
                }
            });
}

void SentenceList::refresh() {
    const TextExplorer::Listing& listing = m_explorer.listing();
    m_model->reload();
    const std::string filter = describeFilter(listing.query.filter, listing.focus.order);
    m_summary->setText(shown(formatCount(std::ssize(listing.segments), "sentence") + ' ' + filter));
    m_summary->setToolTip(plainToolTip(m_summary->text()));
    m_showAll->setVisible(!filter.empty());
    m_table->setColumnHidden(static_cast<int>(SentenceKey::Gap), !listing.focus.rival);
    if (listing.segments.empty()) {
        emit sentenceChosen(std::nullopt);
        return;
    }
    m_table->setColumnWidth(0, QFontMetrics(monoFont())
                                       .horizontalAdvance(QString::number(
                                           std::max<std::size_t>(listing.comparison->size(), 100))) +
                                   16);
    // Sorting asks for what is at the top; any other change keeps the sentence on show, if it is still
    // listed.
    const std::pair sorting(listing.query.sortedBy, listing.query.descending);
    const auto kept = std::exchange(m_sorting, sorting) == sorting
                          ? std::ranges::find(listing.segments, m_current.value_or(0))
                          : listing.segments.end();
    const QModelIndex current = m_model->index(
        kept == listing.segments.end() ? 0 : static_cast<int>(kept - listing.segments.begin()), 0);
    m_table->setCurrentIndex(current);
    m_table->scrollTo(current);
}

void SentenceList::copyRows() const {
    const TextExplorer::Listing& listing = m_explorer.listing();
    std::string text;
    for (const QItemSelectionRange& range : m_table->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            const std::uint32_t segment = listing.segments[row];
            text +=
                csvLine({std::to_string(segment + 1),
                         fmt::format("{}", sentenceValue(*listing.comparison, listing.focus,
                                                         SentenceKey::Score, segment)),
                         std::string(listing.comparison->corpus->candidate(listing.focus.system, segment)),
                         std::string(listing.comparison->corpus->reference(segment))},
                        '\t');
        }
    }
    QApplication::clipboard()->setText(QString::fromStdString(text));
}

void SentenceList::focusSearch() {
    m_search->focusAll();
}

} // namespace loupe
