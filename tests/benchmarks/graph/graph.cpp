// Times the Model page on one file, in the real window: from the drop to the first drawing, opening groups,
// and frames while it is zoomed out and in and dragged, with every module open.
#include "core/protocol/engine_process.h"
#include "ui/model/graph_view.h"
#include "ui/pages.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/theme.h"

#include <QtWidgets>

using namespace loupe;

namespace {

double millisecondsOf(const std::function<void()>& act) {
    QElapsedTimer clock;
    clock.start();
    act();
    QApplication::processEvents(); // paints it
    return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

/// Not by getrusage(), which counts the memory of the Python that started this.
double peakMegabytes() {
    QFile status("/proc/self/status");
    status.open(QIODevice::ReadOnly);
    return QRegularExpression(R"(VmHWM:\s*(\d+))").match(status.readAll()).captured(1).toDouble() * 1024 /
           1e6;
}

double timeOfEvent(GraphView& view, QEvent&& event) {
    return millisecondsOf([&] { QApplication::sendEvent(&view, &event); });
}

/// With every other one open, which is the most to lay out.
std::vector<double> openingTimesOf(GraphView& view) {
    const std::vector<Part>& parts = view.scene().network->parts;
    std::vector<double> times;
    for (int part = 1; part < std::ssize(parts) && times.size() < 20; ++part) {
        if (parts[part].isGroup()) {
            view.select(part);
            for (int press = 0; press < 2; ++press) {
                times.push_back(
                    timeOfEvent(view, QKeyEvent(QEvent::KeyPress, Qt::Key_Return, Qt::NoModifier)));
            }
        }
    }
    std::ranges::sort(times);
    return times;
}

std::vector<double> frameTimesOf(GraphView& view) {
    std::vector<double> times;
    const QPointF centre = view.rect().center();
    const int steps = qRound(std::log(2 / view.zoom()) / std::log(1.25));
    for (int step = 0; step < 2 * steps; ++step) {
        times.push_back(
            timeOfEvent(view, QWheelEvent(centre, centre, {}, {0, step < steps ? 120 : -120}, Qt::NoButton,
                                          Qt::ControlModifier, Qt::NoScrollPhase, false)));
        timeOfEvent(
            view, QMouseEvent(QEvent::MouseButtonPress, centre, centre, Qt::LeftButton, Qt::LeftButton, {}));
        for (const int move : {1, 2, 3, 4, 3, 2, 1, 0}) {
            const QPointF to = centre + QPointF(10, 30) * move;
            times.push_back(
                timeOfEvent(view, QMouseEvent(QEvent::MouseMove, to, to, Qt::NoButton, Qt::LeftButton, {})));
        }
    }
    std::ranges::sort(times);
    return times;
}

void openEverything(GraphView& view) {
    GraphScene scene = view.scene();
    Folding folding = Folding::toDepth(*scene.network, 100);
    for (int part = 0; part < std::ssize(scene.network->parts); ++part) {
        folding.setShowsAll(*scene.network, part, true);
    }
    scene.draw(folding);
    view.showScene(scene, folding, true);
    view.fit();
}

} // namespace

int main(int count, char** words) { // NOLINT(bugprone-exception-escape): a failure should end it
    const QApplication application(count, words);
    const QTemporaryDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
    applyTheme(true);
    JobRunner runner;
    MainWindow window(pageTable(), runner);
    window.resize(1920, 1080);
    window.show();
    QApplication::processEvents();

    const double drawn = millisecondsOf([&] {
        window.open({QApplication::arguments().at(1)}, "model");
        while (runner.isBusy()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    });
    GraphView& view = *window.findChild<GraphView*>();
    const double opened = millisecondsOf([&] { openEverything(view); });
    const std::vector<double> frames = frameTimesOf(view);
    const std::vector<double> openings = openingTimesOf(view);
    fmt::print("  {} nodes: drawn {:.0f} ms after the drop, all opened in {:.0f} ms; "
               "95% of {} frames within {:.1f} ms; {:.0f} MB\n",
               view.scene().network->outline.nodes.size(), drawn, opened, frames.size(),
               frames[frames.size() * 95 / 100], peakMegabytes());
    if (!openings.empty()) {
        fmt::print("    one group: {:.0f} ms in the median, {:.0f} ms at most\n",
                   openings[openings.size() / 2], openings.back());
    }
    stopEngine();
}
