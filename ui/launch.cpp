#include "ui/launch.h"

#include "core/base/output_file.h"
#include "core/image/qt/picture_file.h"
#include "ui/pages.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QCursor>
#include <QMessageLogContext>
#include <QSettings>
#include <QTemporaryDir>
#include <QTimer>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <utility>

namespace loupe {
namespace {

bool hasDisplay() {
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

/// Qt aborts when it cannot reach the display.
void exitInsteadOfAborting(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
    if (type == QtFatalMsg && QApplication::screens().isEmpty()) {
        std::fputs(
            "tensorloupe: the window cannot open on this display. Check DISPLAY, or use a subcommand.\n",
            stderr);
        std::_Exit(2);
    }
    if (!message.contains("XDG_RUNTIME_DIR") && !message.contains("propagateSizeHints")) {
        std::fprintf(stderr, "%s\n", qPrintable(message));
    }
}

bool prefersDark(const std::string& asked) {
    const QString name =
        asked.empty() ? QSettings().value("theme").toString() : QString::fromStdString(asked);
    return name.isEmpty() ? QApplication::palette().window().color().lightness() < 128 : name == "dark";
}

void saveScreenshot(MainWindow& window, const JobRunner& runner, const WindowOptions& options) {
    // Wrapped text takes several turns of the event loop to find its height, so the picture must hold still.
    QApplication::setCursorFlashTime(0);
    QTimer poll;
    QImage picture;
    int quietTicks = 0;
    QObject::connect(&poll, &QTimer::timeout, [&] {
        const QImage before = std::exchange(picture, runner.isBusy() ? QImage() : window.grab().toImage());
        quietTicks = !picture.isNull() && picture == before ? quietTicks + 1 : 0;
        poll.start(); // a whole pause, however long the drawing took
        if (quietTicks == 2) {
            QApplication::exit();
        }
    });
    poll.start(20);
    QApplication::exec();

    std::vector<Path> inputs = window.currentPage().inputs();
    inputs.insert(inputs.end(), options.files.begin(), options.files.end());
    refuseToOverwrite(inputs, {options.screenshot});
    writeFile(options.screenshot, encodePng(window.grab().toImage()));
    if (const auto error = window.currentPage().errors().error()) {
        throw Error(*error);
    }
}

} // namespace

std::vector<std::string> pageIds() {
    std::vector<std::string> ids;
    std::ranges::transform(pageTable(), std::back_inserter(ids), &PageKind::id);
    return ids;
}

void runWindow(const WindowOptions& options) {
    if (!hasDisplay()) {
        if (options.screenshot.empty()) {
            throw Error("there is no display for the window",
                        "Use a subcommand (see --help), or --screenshot OUT.png.");
        }
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    int count = 1;
    std::string name = "tensorloupe";
    std::array<char*, 2> arguments{name.data(), nullptr};
    qInstallMessageHandler(exitInsteadOfAborting);
    const QApplication application(count, arguments.data());
    QApplication::setOrganizationName("tensorloupe");
    QApplication::setDesktopFileName("tensorloupe");
    std::setlocale(LC_NUMERIC, "C"); // Qt took the user's, in which libraries would misread 0.5

    // A screenshot looks the same for everyone, and leaves the user's settings alone.
    std::optional<QTemporaryDir> blankSettings;
    if (!options.screenshot.empty()) {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, blankSettings.emplace().path());
    }
    applyTheme(prefersDark(options.theme));

    JobRunner runner;
    MainWindow window(pageTable(), runner);
    QStringList files;
    std::ranges::transform(options.files, std::back_inserter(files), QString::fromStdString);
    window.openUnordered(files, QString::fromStdString(options.page));
    if (QApplication::platformName() == "offscreen") {
        QCursor::setPos(-100, -100); // it starts over the first button, which would light up
    }
    window.show();
    if (options.screenshot.empty()) {
        QApplication::exec();
    } else {
        saveScreenshot(window, runner, options);
    }
}

} // namespace loupe
