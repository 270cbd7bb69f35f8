#pragma once

#include "ui/shell/page.h"

#include <QPointer>
#include <QWidget>

#include <list>
#include <span>

class QStackedWidget;
class QTabBar;

namespace loupe {

/// The open documents, each with a page of its own. Those of the kind on show are tabs, if there are several.
/// A kind is a place in the table of pages, and always has a current tab, which may be empty.
class DocumentTabs final : public QWidget {
    Q_OBJECT
public:
    DocumentTabs(std::span<const PageKind> kinds, JobRunner& runner);

    int shownKind() const { return m_shownKind; }
    Page& shownPage() const;
    /// Of the kind's current tab. It is made when first needed, so that the window opens sooner.
    Page& pageOf(int kind);
    /// A document starts its work when it is first shown.
    void showKind(int kind);

    // These two make a tab the current one of its kind.
    void add(int kind, const Document& document);
    /// The tab that has these files, else the current one if they add to it, else an empty one. Null where
    /// a tab opens them again by itself.
    Page* pageToOpen(int kind, const FileSet& files, bool mayJoin);

    void showNewTab();
    void closeShown();
    void showNeighbour(int step);

    bool hasDocuments(int kind) const;
    /// All that are not empty.
    std::vector<Document> documents() const;
    /// With its page's id.
    Document documentOf(const Page& page) const;
    void updateRecentEntries() const;
    void savePreferences() const;

signals:
    void pageMade(loupe::Page* page);
    void pageClosing(loupe::Page* page);
    void shownChanged();

private:
    struct Tab {
        int kind = 0;
        Page* page = nullptr;
        std::optional<Document> waiting;
        bool wasGivenFiles = false; ///< its page may look empty while it sorts them
        QPointer<Page> droppedOn;   ///< where its files went, before they got this tab
    };
    using Place = std::list<Tab>::iterator;

    Document documentAt(const Tab& tab) const;
    /// Empty if the tab is.
    QString titleAt(const Tab& tab) const;
    std::vector<Place> tabsOf(int kind);
    void addEmpty(int kind);
    void returnTo(Place tab);
    void close(Place tab);
    void returnIfRefused(const Page* page);
    void refreshBar();

    std::span<const PageKind> m_kinds;
    JobRunner& m_runner;
    std::list<Tab> m_tabs;
    std::vector<Place> m_current; ///< for each kind
    int m_shownKind = 0;
    QTabBar* m_bar;
    QWidget* m_barRow;
    QStackedWidget* m_pages;
};

} // namespace loupe
