#pragma once

#include "core/tensor/plane.h"
#include "tests/support/testing.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/cell_grid.h"

#include <QAbstractItemView>
#include <QDialog>

namespace loupe::test {

/// The real window with blank settings, worked as a user would: by drops, the mouse and keys.
class WindowDriver {
public:
    explicit WindowDriver(bool keepSettings = false);

    MainWindow& window() { return *m_window; }
    JobRunner& runner() { return m_runner; }

    /// Waits until no job runs.
    void settle();
    void drop(const std::vector<Path>& files);
    /// A visible button.
    void click(const QString& name);
    void clickRow(QAbstractItemView& view, const QModelIndex& index);
    /// Opens a combo box and picks an item.
    void choose(const QString& name, const QString& item);
    void chooseTab(const QString& name, const QString& title);
    /// Replaces a field's text and presses Return.
    void type(const QString& name, const QString& text);
    void press(const QKeySequence& keys);
    /// Picks from the Export menu and answers its file dialog, and before that any dialog of options.
    void exportAs(const QString& title, const Path& path, const std::function<void(QDialog&)>& fillIn = {});

    /// Does something that opens a file dialog, and answers that.
    void answeringDialogs(const std::function<void()>& act, const Path& path,
                          const std::function<void(QDialog&)>& fillIn = {});

    /// The visible widget with this accessible name, or button with this text. Throws if there is none.
    template <class Widget>
    Widget& find(const QString& name) {
        return static_cast<Widget&>(findWidget(Widget::staticMetaObject, name));
    }

    /// The text of every visible label.
    QString visibleText() const;
    QString error() const;
    QString copiedCommand();

private:
    QWidget& findWidget(const QMetaObject& type, const QString& name) const;

    QString m_menuChoice;
    JobRunner m_runner;
    std::unique_ptr<MainWindow> m_window;
};

void clickCell(CellGrid& grid, Cell cell);

/// The first row, at any depth, whose first cell reads `text`.
QModelIndex rowNamed(const QAbstractItemView& view, const QString& text);

} // namespace loupe::test
