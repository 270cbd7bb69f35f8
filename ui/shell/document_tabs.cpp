#include "ui/shell/document_tabs.h"

#include "core/jobs/workspace/workspace.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace loupe {
namespace {

constexpr int kWidestTabTitle = 250;

bool hasAllOf(const Document& document, const QStringList& sources) {
    const std::vector<std::string> held = document.allFiles();
    return document.title == recentTitle(sources).toStdString() && // which has their order
           std::ranges::all_of(stdStrings(sources), [&](const std::string& source) {
               return std::ranges::binary_search(held, source);
           });
}

/// Every run has a last.ckpt, so its folder is what tells two tabs apart.
QString withFolder(const QString& title, const QStringList& files) {
    const QString folder = files.value(0).section('/', -2, -2);
    return folder.isEmpty() || title.startsWith("hf:") ? title : shown(folder.toStdString()) + '/' + title;
}

} // namespace

DocumentTabs::DocumentTabs(std::span<const PageKind> kinds, JobRunner& runner)
    : m_kinds(kinds), m_runner(runner), m_bar(makeTabBar(tr("Documents"), {})), m_pages(new QStackedWidget) {
    for (int kind = 0; kind < std::ssize(kinds); ++kind) {
        m_current.push_back(m_tabs.insert(m_tabs.end(), {kind}));
    }
    m_bar->setProperty("role", "documents");
    m_bar->setTabsClosable(true);
    m_bar->setUsesScrollButtons(true);
    m_bar->setFocusPolicy(Qt::TabFocus);
    auto* another = new QAction(themedIcon("add"), tr("New tab"), this);
    m_barRow = framed(
        row({m_bar, makeToolButton(another, Qt::ToolButtonIconOnly), Stretch{}}, 4, {8, 0, 8, 0}), "tabs");
    setLayout(column({m_barRow, Grow{m_pages}}, 0));

    connect(another, &QAction::triggered, this, &DocumentTabs::showNewTab);
    connect(m_bar, &QTabBar::currentChanged, this, [this](int index) {
        m_current[m_shownKind] = tabsOf(m_shownKind).at(index);
        showKind(m_shownKind);
    });
    connect(m_bar, &QTabBar::tabCloseRequested, this, [this](int index) {
        close(tabsOf(m_shownKind).at(index));
        showKind(m_shownKind);
    });
}

Page& DocumentTabs::shownPage() const {
    return *static_cast<Page*>(m_pages->currentWidget());
}

Page& DocumentTabs::pageOf(int kind) {
    Tab& tab = *m_current[kind];
    if (tab.page != nullptr) {
        return *tab.page;
    }
    savePreferences(); // so that the new page starts with the latest
    tab.page = m_kinds[kind].make(m_runner);
    m_pages->addWidget(tab.page);
    QSettings settings;
    settings.beginGroup(m_kinds[kind].id);
    tab.page->restoreState(settings);
    connect(tab.page, &Page::changed, this, &DocumentTabs::refreshBar);
    connect(
        &tab.page->errors(), &Banner::errorShown, this, [this, page = tab.page] { returnIfRefused(page); },
        Qt::QueuedConnection);
    connect(tab.page, &Page::relocated, this, [this](const std::string& missing, const std::string& found) {
        for (Tab& other : m_tabs) {
            if (other.waiting) {
                other.waiting->relocate(missing, found);
            }
        }
    });
    emit pageMade(tab.page);
    return *tab.page;
}

void DocumentTabs::showKind(int kind) {
    Page& page = pageOf(kind);
    if (&page != m_pages->currentWidget() && m_pages->isAncestorOf(window()->focusWidget())) {
        window()->setFocus(); // or the focus would pass to the rail's first button
    }
    savePreferences();
    m_shownKind = kind;
    m_pages->setCurrentWidget(&page);
    if (std::optional<Document> waiting = std::exchange(m_current[kind]->waiting, std::nullopt)) {
        page.restore(std::move(*waiting));
    }
    refreshBar();
    emit shownChanged();
}

void DocumentTabs::add(int kind, const Document& document) {
    for (const Place tab : tabsOf(kind)) {
        const Document open = documentAt(*tab);
        if (open.files != document.files || open.options != document.options) {
            continue;
        }
        if (open.view == document.view) {
            return returnTo(tab);
        }
        close(tab); // it differs only in what is selected
    }
    const Place before = m_current[kind];
    addEmpty(kind);
    m_current[kind]->waiting = document;
    if (!before->wasGivenFiles && documentAt(*before).isEmpty()) {
        close(before); // it may hold options, which are not the document's
    }
}

Page* DocumentTabs::pageToOpen(int kind, const FileSet& files, bool mayJoin) {
    const auto isSettled = [](const Tab& tab) {
        return !tab.waiting && (tab.page == nullptr || !tab.page->isRestoring());
    };
    for (const Place tab : tabsOf(kind)) {
        if (hasAllOf(documentAt(*tab), files.all())) {
            returnTo(tab);
            if (isSettled(*tab) && !mayJoin) {
                tab->page->reload(); // which keeps what was set
            }
            return isSettled(*tab) && mayJoin ? tab->page : nullptr;
        }
    }
    const Tab& current = *m_current[kind];
    const bool fits = documentAt(current).isEmpty()
                          ? mayJoin || !current.wasGivenFiles
                          : mayJoin && isSettled(current) && !current.page->wouldReplace(files);
    if (!fits) {
        Page* before = current.page;
        addEmpty(kind);
        m_current[kind]->droppedOn = before;
    }
    m_current[kind]->wasGivenFiles = true;
    return &pageOf(kind);
}

void DocumentTabs::returnTo(Place tab) {
    m_current[tab->kind] = tab;
    if (tab->page != nullptr && tab->page->isRestoring()) {
        tab->waiting = tab->page->document(); // to try again, as it may have failed or been cancelled
    }
}

void DocumentTabs::addEmpty(int kind) {
    // A loop that calls show() must not pile documents up without end.
    const auto isUsed = [this](const Tab& tab) { return !documentAt(tab).isEmpty(); };
    if (m_tabs.size() >= kMostDocuments &&
        std::cmp_greater_equal(std::ranges::count_if(m_tabs, isUsed), kMostDocuments)) {
        close(std::ranges::find_if(
            m_tabs, [&](const Tab& tab) { return isUsed(tab) && &tab != &*m_current[tab.kind]; }));
    }
    m_current[kind] = m_tabs.insert(m_tabs.end(), {kind});
}

void DocumentTabs::showNewTab() {
    addEmpty(m_shownKind);
    showKind(m_shownKind);
}

void DocumentTabs::closeShown() {
    close(m_current[m_shownKind]);
    showKind(m_shownKind);
}

void DocumentTabs::close(Place tab) {
    const int kind = tab->kind;
    if (tabsOf(kind).size() == 1) {
        m_tabs.push_back({kind});
    }
    if (const std::vector<Place> siblings = tabsOf(kind); tab == m_current[kind]) {
        const auto own = std::ranges::find(siblings, tab);
        m_current[kind] = own + 1 == siblings.end() ? *(own - 1) : *(own + 1);
    }
    Page* page = tab->page;
    if (page != nullptr) {
        updateRecentEntries();
        savePreferences();
        emit pageClosing(page);
        page->disconnect(this);
        page->deleteLater(); // one of its own buttons may have led here
    }
    m_tabs.erase(tab);
}

/// A file that cannot open leaves no empty tab behind. Its error goes above the document that was on show.
void DocumentTabs::returnIfRefused(const Page* page) {
    const auto tab = std::ranges::find(m_tabs, page, &Tab::page);
    if (tab == m_tabs.end() || tab != m_current[tab->kind] || !tab->droppedOn) {
        return;
    }
    const auto before = std::ranges::find(m_tabs, tab->droppedOn.data(), &Tab::page);
    const std::optional<Error> error = page->errors().error();
    if (before != m_tabs.end() && error && !page->errors().hasOffers() && page->document().isEmpty()) {
        m_current[tab->kind] = before;
        close(tab);
        showKind(m_shownKind);
        before->page->errors().showError(*error);
    }
}

void DocumentTabs::showNeighbour(int step) {
    m_bar->setCurrentIndex((m_bar->currentIndex() + step + m_bar->count()) % m_bar->count());
}

std::vector<DocumentTabs::Place> DocumentTabs::tabsOf(int kind) {
    std::vector<Place> places;
    for (auto tab = m_tabs.begin(); tab != m_tabs.end(); ++tab) {
        if (tab->kind == kind) {
            places.push_back(tab);
        }
    }
    return places;
}

Document DocumentTabs::documentAt(const Tab& tab) const {
    Document document = tab.waiting ? *tab.waiting : tab.page != nullptr ? tab.page->document() : Document();
    if (!document.files.contains(Document::kGiven)) {
        document.page = m_kinds[tab.kind].id;
    }
    document.isInFront = false;
    document.isCurrent = false;
    return document;
}

QString DocumentTabs::titleAt(const Tab& tab) const {
    if (tab.page != nullptr && !tab.waiting && !tab.page->title().isEmpty()) {
        return tab.page->title(); // without describing all of it
    }
    const Document document = documentAt(tab);
    return document.isEmpty() ? QString() : titleOf(document);
}

bool DocumentTabs::hasDocuments(int kind) const {
    return std::ranges::any_of(m_tabs,
                               [&](const Tab& tab) { return tab.kind == kind && !titleAt(tab).isEmpty(); });
}

Document DocumentTabs::documentOf(const Page& page) const {
    return documentAt(*std::ranges::find(m_tabs, &page, &Tab::page));
}

std::vector<Document> DocumentTabs::documents() const {
    std::vector<Document> all;
    for (const Tab& tab : m_tabs) {
        if (Document document = documentAt(tab); !document.isEmpty()) {
            document.isInFront = &tab == &*m_current[tab.kind];
            document.isCurrent = document.isInFront && tab.kind == m_shownKind;
            all.push_back(std::move(document));
        }
    }
    return all;
}

void DocumentTabs::updateRecentEntries() const {
    QList<RecentEntry> entries;
    for (const Tab& tab : m_tabs) {
        if (tab.page != nullptr && !tab.page->isRestoring()) {
            entries.append(RecentEntry{tab.page->namedFiles(), documentAt(tab)});
        }
    }
    refreshRecentEntries(entries);
}

void DocumentTabs::savePreferences() const {
    QSettings settings;
    for (const Tab& tab : m_tabs) {
        if (tab.page != nullptr && tab.page == m_pages->currentWidget()) {
            settings.beginGroup(m_kinds[tab.kind].id);
            tab.page->saveState(settings);
        }
    }
}

void DocumentTabs::refreshBar() {
    const std::vector<Place> tabs = tabsOf(m_shownKind);
    QStringList titles;
    for (const Place tab : tabs) {
        titles << titleAt(*tab);
    }
    const QSignalBlocker quiet(m_bar);
    while (m_bar->count() != std::ssize(tabs)) {
        m_bar->count() < std::ssize(tabs) ? void(m_bar->addTab({})) : m_bar->removeTab(0);
    }
    for (int index = 0; index < m_bar->count(); ++index) {
        const Tab& tab = *tabs[index];
        const QStringList files = tab.waiting           ? qtStrings(tab.waiting->allFiles())
                                  : tab.page != nullptr ? tab.page->namedFiles()
                                                        : QStringList();
        const QString title = titles[index].isEmpty()           ? tr("New tab")
                              : titles.count(titles[index]) > 1 ? withFolder(titles[index], files)
                                                                : titles[index];
        m_bar->setTabText(
            index, fontMetrics().elidedText(title, Qt::ElideMiddle, kWidestTabTitle).replace('&', "&&"));
        m_bar->setTabToolTip(index, plainToolTip(files.join('\n')));
    }
    m_bar->setCurrentIndex(static_cast<int>(std::ranges::find(tabs, m_current[m_shownKind]) - tabs.begin()));
    m_barRow->setVisible(tabs.size() > 1);
}

} // namespace loupe
