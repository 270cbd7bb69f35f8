#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/processes.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/model/graph_view.h"

#include <unistd.h>

#include <QtWidgets>

#include <array>
#include <csignal>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

/// Files whose page shows `marker`, which follows from how they were made.
struct Scene {
    QString page;
    QStringList files;
    QString marker;
};

/// Two for each page, one after the other.
std::vector<Scene> scenesIn(const Scratch& scratch) {
    const auto lines = [&](const char* name, const char* line) {
        return qt(scratch.write(name, QByteArray(line).repeated(3000).toStdString()));
    };
    const auto table = [&](const char* name, const char* rows) {
        return qt(
            scratch.write(name, "candidate\treference\n" + QByteArray(rows).repeated(2000).toStdString()));
    };
    const auto ids = [&](const char* name, std::int64_t rows) {
        return qt(writeArrays(scratch, name,
                              {{"input_ids", {{rows, 50}, std::vector<float>(rows * 50, 7)}},
                               {"attention_mask", {{rows, 50}, std::vector<float>(rows * 50, 1)}}}));
    };
    return {{"checkpoint",
             {qt(writeArrays(scratch, "a.safetensors", {{"large", noise({900, 900})}}))},
             "[900, 900]"},
            {"checkpoint", {qt(writeArrays(scratch, "b.safetensors", {{"small", noise({7, 9})}}))}, "[7, 9]"},
            {"model",
             {qt(fixture("networks/residual.pth")), qt(fixture("networks/scaled.onnx"))},
             "first layer that differs"},
            {"model", {qt(fixture("language/t5"))}, "T5: "},
            {"saliency", {qt(sample("shapes")), qt(sample("cat.png"))}, "ResNet"},
            {"saliency", {qt(fixture("families/densenet")), qt(sample("shapes.png"))}, "DenseNet"},
            {"batch", {ids("tall.safetensors", 400)}, "400 × 50"},
            {"batch", {ids("short.safetensors", 3)}, "3 × 50"},
            {"tagging", {lines("right.conll", "Ada B-PER B-PER\nran O O\n\n")}, "F1 100.00"},
            {"tagging", {lines("wrong.conll", "Bo B-PER B-LOC\nsat O O\n\n")}, "F1 0.00"},
            {"text", {table("many.tsv", "a b c d\ta b c d\ne f g h\te f g h\n")}, "4,000 s"},
            {"text", {table("few.tsv", "a b c d\ta b c d\n")}, "2,000 s"},
            {"history", {qt(sample("run"))}, "8 checkpoints"},
            {"history", {qt(sample("run/step-100.pt")), qt(sample("run/step-200.pt"))}, "2 checkpoints"},
            {"prompt", {qt(sample("reviews")), qt(sample("review.txt"))}, "classifies text"},
            {"prompt", {qt(fixture("language/t5")), qt(sample("question.txt"))}, "writes text"}};
}

template <class Widget>
Widget* anyVisible(QWidget& page, std::mt19937& random) {
    QList<Widget*> found = page.findChildren<Widget*>();
    found.removeIf([](const Widget* widget) { return !widget->isVisible() || !widget->isEnabled(); });
    return found.isEmpty() ? nullptr : found[static_cast<qsizetype>(random() % found.size())];
}

/// A widget that is shown before it has a parent flashes up as a window, and takes the keyboard.
class StrayWindows final : public QObject {
public:
    QStringList shown;

protected:
    bool eventFilter(QObject* object, QEvent* event) override {
        const auto* widget = qobject_cast<QWidget*>(object);
        if (event->type() == QEvent::Show && widget != nullptr && widget->isWindow()) {
            shown << widget->metaObject()->className();
        }
        return false;
    }
};

/// One thing that a hurried user does, without waiting for the last.
void actAtRandom(WindowDriver& app, const std::vector<Scene>& scenes, std::mt19937& random) {
    MainWindow& window = app.window();
    const auto pressIn = [&](QWidget* widget) {
        if (widget != nullptr) {
            QTest::keyClick(widget,
                            std::array{Qt::Key_Down, Qt::Key_Up, Qt::Key_Right, Qt::Key_Left}[random() % 4]);
        }
    };
    const Scene& scene = scenes[random() % scenes.size()];
    const std::vector<std::function<void()>> acts{
        [&] { window.open(scene.files); },
        [&] { window.open(scene.files, scene.page); },
        [&] { window.open({qt(sample(random() % 2 == 0 ? "names.pt" : "missing.pt"))}); },
        [&] { QTest::keyClick(&window, Qt::Key_Escape); },
        [&] { QTest::keyClick(&window, Qt::Key_F5); },
        [&] { QTest::keyClick(&window, static_cast<char>('0' + (random() % 9)), Qt::ControlModifier); },
        [&] { window.openApart(scene.files); },
        [&] { window.open({qt(fixture("workspaces/version-1.loupe"))}); },
        [&] {
            QTest::keyClick(&window,
                            std::array{Qt::Key_T, Qt::Key_W, Qt::Key_W, Qt::Key_PageUp}[random() % 4],
                            Qt::ControlModifier);
        },
        [&] {
            if (const pid_t engine = engineOf(::getpid()); engine > 0) {
                ::kill(engine, SIGKILL);
            }
        },
        [&] { pressIn(anyVisible<QTabBar>(window.currentPage(), random)); },
        [&] { pressIn(anyVisible<QComboBox>(window.currentPage(), random)); },
        [&] { pressIn(anyVisible<GraphView>(window.currentPage(), random)); },
        [&] { pressIn(anyVisible<QAbstractScrollArea>(window.currentPage(), random)); },
        [&] {
            window.resize(1000 + static_cast<int>(random() % 400), 600 + static_cast<int>(random() % 200));
        }};
    acts[random() % acts.size()]();
    QTest::qWait(random() % 3 == 0 ? static_cast<int>(random() % 40) : 0);
}

} // namespace

class StressTest : public QObject {
    Q_OBJECT

private slots:
    void hurriedUseLeavesNoStaleResult_data() {
        QTest::addColumn<unsigned>("seed");
        for (int seed = 0; seed < std::max(8, qEnvironmentVariableIntValue("TENSORLOUPE_STRESS_SEEDS"));
             ++seed) {
            QTest::addRow("%d", seed) << static_cast<unsigned>(seed);
        }
    }

    void hurriedUseLeavesNoStaleResult() {
        QFETCH(const unsigned, seed);
        const Scratch scratch;
        const std::vector<Scene> scenes = scenesIn(scratch);
        std::mt19937 random(seed);
        WindowDriver app;
        app.window().continueSession(false);
        StrayWindows strays;
        QCoreApplication::instance()->installEventFilter(&strays);
        for (int step = 0; step < 120; ++step) {
            actAtRandom(app, scenes, random);
        }
        QCOMPARE(strays.shown.join(' '), "");
        const std::size_t last = ((seed % 8) * 2UL) + (random() % 2);
        const Scene& overtaken = scenes[last ^ 1U];
        QTest::keyClick(&app.window(), '6', Qt::ControlModifier);
        app.find<QTabBar>("Source of the texts")
            .setCurrentIndex(1); // Generate would take the files as its inputs
        app.window().open(overtaken.files, overtaken.page);
        QTest::qWait(static_cast<int>(random() % 10));
        app.window().open(scenes[last].files, scenes[last].page);
        app.settle();
        QTest::qWait(100); // for a result that should have been dropped
        VERIFY_CONTAINS(app.visibleText(), scenes[last].marker);
        QVERIFY2(!app.visibleText().contains(overtaken.marker), qPrintable(app.visibleText()));

        for (const Scene& scene : scenes) {
            app.window().open(scene.files, scene.page);
        }
        QVERIFY(app.runner().isBusy());
        QVERIFY(app.window().close());
    }

    void aRewrittenFileIsReadAgainThoughAnOptionChangesMeanwhile() {
        const Scratch scratch;
        WindowDriver app;
        app.drop({scratch.write("tags.conll", "Ada B-PER B-PER\nran O O\n")});
        VERIFY_CONTAINS(app.visibleText(), "F1 100.00");
        scratch.write("tags.conll", "Ada B-PER B-LOC\nran O O\n");
        app.window().currentPage().reload();
        app.find<QCheckBox>("Strict").click();
        app.settle();
        VERIFY_CONTAINS(app.visibleText(), "F1 0.00");
    }
};

LOUPE_TEST(StressTest);
#include "stress_test.moc"
