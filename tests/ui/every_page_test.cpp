#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/pages.h"
#include "ui/widgets/heat_map_view.h"
#include "ui/widgets/picture_view.h"

#include <QtWidgets>

using namespace loupe;
using namespace loupe::test;

class EveryPageTest : public QObject {
    Q_OBJECT

private slots:
    void behavesLikeTheOthers_data() {
        QTest::addColumn<int>("page");
        for (int page = 1; page < std::ssize(pageTable()); ++page) {
            QTest::newRow(pageTable()[page].id) << page;
        }
    }

    void behavesLikeTheOthers() {
        QFETCH(const int, page);
        const Scratch scratch;
        WindowDriver app;
        app.press(QKeySequence(QString("Ctrl+%1").arg(page)));
        QVERIFY(app.visibleText().contains("drop ", Qt::CaseInsensitive));
        QVERIFY(app.find<QPushButton>("Open files…").isEnabled());
        app.click("Try the sample");
        QCOMPARE(app.window().currentPageId(), pageTable()[page].id);
        QVERIFY(app.find<QToolButton>("Export").isEnabled());
        const QString command = app.copiedCommand();
        QVERIFY(!command.isEmpty());
        app.press(QKeySequence("Ctrl+T"));
        app.press(QKeySequence("Ctrl+PgUp"));
        // What a screen of 1920 × 1080 has at 200%, less its panel.
        app.window().resize(960, 500);
        app.settle();
        QCOMPARE(app.window().minimumSizeHint().expandedTo({960, 500}), QSize(960, 500));

        app.press(QKeySequence::Find);
        QVERIFY(QApplication::focusWidget()->inherits("QLineEdit") ||
                QApplication::focusWidget()->inherits("QPlainTextEdit"));
        QCOMPARE(faultsOfTabOrder(app.window()), QStringList());

        app.window().open({qt(scratch.write("empty.pt", ""))}, pageTable()[page].id);
        app.settle();
        VERIFY_CONTAINS(app.error(), "empty.pt");
    }

    void namesStayReadableInASmallWindow() {
        WindowDriver app;
        app.drop({sample("shapes"), fixture("families/densenet")});
        app.window().resize(960, 500);
        app.settle();
        QVERIFY(app.find<QTreeView>("Changes").columnWidth(0) > 140);
    }

    void theListOfCommandsRunsOne() {
        WindowDriver app;
        app.press(QKeySequence("Ctrl+K"));
        auto& typed = app.find<QLineEdit>("Command");
        QTest::keyClicks(&typed, "to GO");
        QTest::keyClick(&typed, Qt::Key_Down);
        QTest::keyClick(&typed, Qt::Key_Return);
        QTRY_COMPARE(app.window().currentPageId(), "checkpoint");
    }

    void viewsCopyThemselves() {
        WindowDriver app;
        app.drop({sample("shapes")});
        auto& map = app.find<HeatMapView>("Heat map");
        QTest::keySequence(&map, QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->image().size(), map.size());

        app.press(QKeySequence("Ctrl+4"));
        const Scratch scratch;
        app.drop({scratch.write("lines.txt", "a cat sat\nthe cat\n")});
        auto& grid = app.find<CellGrid>("Tokens");
        clickCell(grid, {0, 0});
        QTest::keyClick(&grid, Qt::Key_Right, Qt::ShiftModifier);
        QTest::keyClick(&grid, Qt::Key_Down, Qt::ShiftModifier);
        QTest::keySequence(&grid, QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->text(), "a\tcat\nthe\tcat");
        app.type("Find a token or an id", "CAT");
        VERIFY_CONTAINS(app.visibleText(), "2 matches");
        QVERIFY(grid.content().at({1, 1}, false).isSelected && !grid.content().at({1, 0}, false).isSelected);
    }

    void theWindowAndItsPanesKeepTheirSizes() {
        const auto outerSplitter = [](WindowDriver& app) {
            app.press(QKeySequence("Ctrl+4"));
            return app.window().currentPage().findChild<QSplitter*>();
        };
        int dragged = 0;
        {
            WindowDriver app;
            app.window().resize(1280, 560);
            QSplitter* splitter = outerSplitter(app);
            const int usual = splitter->sizes().front();
            QTest::mousePress(splitter->handle(1), Qt::LeftButton, {}, {0, 50});
            QTest::mouseMove(splitter->handle(1), {30, 50});
            QTest::mouseRelease(splitter->handle(1), Qt::LeftButton, {}, {0, 50});
            dragged = splitter->sizes().front();
            QVERIFY(dragged != usual);
            QTRY_VERIFY(QSettings().contains("panes/batch"));
            app.window().close();
        }
        WindowDriver app(true);
        QCOMPARE(app.window().height(), 560);
        app.window().resize(1280, 560); // Qt fits a restored window to the offscreen platform's 800 × 600
        QCOMPARE(outerSplitter(app)->sizes().front(), dragged);
    }

private:
    /// The controls that Tab does not reach, or that a screen reader could not name.
    static QStringList faultsOfTabOrder(QWidget& window) {
        QSet<const QWidget*> reached;
        for (int press = 0; press < 200; ++press) {
            reached << QApplication::focusWidget();
            QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
        }
        QStringList faults;
        for (const QWidget* widget : window.findChildren<QWidget*>()) {
            if (!widget->isVisible() || !widget->isEnabled() || widget->focusProxy() != nullptr ||
                (widget->focusPolicy() & Qt::TabFocus) == 0) {
                continue;
            }
            const auto* button = qobject_cast<const QAbstractButton*>(widget);
            const QString name = button != nullptr && widget->accessibleName().isEmpty()
                                     ? button->text()
                                     : widget->accessibleName();
            const bool isInGroup = button != nullptr &&
                                   (button->group() != nullptr || button->autoExclusive()); // arrows reach it
            if (name.isEmpty() || (!reached.contains(widget) && !isInGroup)) {
                faults << QString(widget->metaObject()->className()) + ' ' + name;
            }
        }
        return faults;
    }
};

LOUPE_TEST(EveryPageTest);
#include "every_page_test.moc"
