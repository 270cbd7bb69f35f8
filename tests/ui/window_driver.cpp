#include "tests/ui/window_driver.h"

#include "ui/pages.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/theme.h"

#include <QtWidgets>

#include <algorithm>

namespace loupe::test {

WindowDriver::WindowDriver(bool keepSettings) {
    if (!keepSettings) {
        QSettings().clear();
    }
    applyTheme(false);
    m_window = std::make_unique<MainWindow>(pageTable(), m_runner);
    m_window->show();
    m_window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
}

void WindowDriver::settle() {
    do {
        QVERIFY(QTest::qWaitFor([&] { return !m_runner.isBusy(); }, 60'000));
        QTest::qWait(1);
    } while (m_runner.isBusy());
}

void WindowDriver::drop(const std::vector<Path>& files) {
    QList<QUrl> urls;
    for (const Path& file : files) {
        urls << QUrl::fromLocalFile(qt(file));
    }
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window->windowHandle(), &enter);
    QApplication::sendEvent(m_window->windowHandle(), &release);
    settle();
}

void WindowDriver::click(const QString& name) {
    auto& button = find<QAbstractButton>(name);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    settle();
}

void WindowDriver::clickRow(QAbstractItemView& view, const QModelIndex& index) {
    QVERIFY(index.isValid());
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    settle();
}

void WindowDriver::choose(const QString& name, const QString& item) {
    auto& box = find<QComboBox>(name);
    QVERIFY2(box.findText(item) >= 0, qPrintable(item));
    QTest::keyClick(&box, Qt::Key_Space);
    box.view()->setCurrentIndex(rowNamed(*box.view(), item));
    QTest::keyClick(box.view(), Qt::Key_Return);
    settle();
}

void WindowDriver::chooseTab(const QString& name, const QString& title) {
    auto& tabs = find<QTabBar>(name);
    int tab = 0;
    while (tab < tabs.count() && tabs.tabText(tab).section("  ", 0, 0) != title) {
        ++tab;
    }
    QVERIFY2(tab < tabs.count(), qPrintable(title));
    QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
    settle();
}

void WindowDriver::type(const QString& name, const QString& text) {
    auto& field = find<QLineEdit>(name);
    field.setFocus();
    QTest::keySequence(&field, QKeySequence::SelectAll);
    QTest::keyClick(&field, Qt::Key_Delete);
    QTest::keyClicks(&field, text);
    QTest::keyClick(&field, Qt::Key_Return);
    settle();
}

void WindowDriver::press(const QKeySequence& keys) {
    m_window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    QTest::keySequence(m_window.get(), keys);
    settle();
}

void WindowDriver::exportAs(const QString& title, const Path& path,
                            const std::function<void(QDialog&)>& fillIn) {
    m_menuChoice = title;
    answeringDialogs([this] { click("Export"); }, path, fillIn);
}

void WindowDriver::answeringDialogs(const std::function<void()>& act, const Path& path,
                                    const std::function<void(QDialog&)>& fillIn) {
    QTimer answer; // menus and dialogs run event loops of their own
    QObject::connect(&answer, &QTimer::timeout, [&] {
        if (auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget())) {
            const QList<QAction*> actions = menu->actions();
            const auto found = std::ranges::find_if(
                actions, [&](QAction* action) { return action->text().startsWith(m_menuChoice); });
            menu->setActiveAction(found == actions.end() ? nullptr : *found);
            QTimer::singleShot(0, menu, [menu] {
                QTest::keyClick(menu, menu->activeAction() ? Qt::Key_Return : Qt::Key_Escape);
            });
        } else if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
            dialog->setOption(QFileDialog::DontConfirmOverwrite);
            auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
            name->setText(qt(path));
            QTest::keyClick(name, Qt::Key_Return);
        } else if (auto* options = qobject_cast<QDialog*>(QApplication::activeModalWidget())) {
            fillIn(*options);
            QTest::keyClick(options, Qt::Key_Return);
        }
    });
    answer.start(20);
    act();
}

QWidget& WindowDriver::findWidget(const QMetaObject& type, const QString& name) const {
    for (QWidget* widget : m_window->findChildren<QWidget*>()) {
        const auto* button = qobject_cast<QAbstractButton*>(widget);
        if (widget->isVisible() && widget->metaObject()->inherits(&type) &&
            (widget->accessibleName() == name || (button != nullptr && button->text() == name))) {
            return *widget;
        }
    }
    throw std::runtime_error("nothing visible is named " + name.toStdString());
}

QString WindowDriver::visibleText() const {
    QStringList texts;
    for (const QLabel* label : m_window->findChildren<QLabel*>()) {
        if (label->isVisible()) {
            texts << label->text();
        }
    }
    return texts.join('|');
}

QString WindowDriver::error() const {
    return m_window->currentPage().errors().text();
}

QString WindowDriver::copiedCommand() {
    QApplication::clipboard()->clear();
    click("Copy as command");
    return QApplication::clipboard()->text();
}

QModelIndex rowNamed(const QAbstractItemView& view, const QString& text) {
    const QAbstractItemModel& model = *view.model();
    return model.match(model.index(0, 0), Qt::DisplayRole, text, 1, Qt::MatchFixedString | Qt::MatchRecursive)
        .value(0);
}

void clickCell(CellGrid& grid, Cell cell) {
    QApplication::processEvents();
    grid.reveal(cell);
    QTest::mouseClick(grid.viewport(), Qt::LeftButton, {}, grid.rectOf(cell).center().toPoint());
}

} // namespace loupe::test
