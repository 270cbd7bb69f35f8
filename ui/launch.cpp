#include "ui/launch.h"

#include "core/base/output_file.h"
#include "core/hub/hub.h"
#include "core/image/qt/picture_file.h"
#include "ui/pages.h"
#include "ui/shell/main_window.h"
#include "ui/shell/window_socket.h"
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

WindowSocket::Message messageOf(const WindowOptions& options) {
    WindowSocket::Message message{.page = QString::fromStdString(options.page),
                                  .theme = QString::fromStdString(options.theme)};
    for (const std::string& file : options.files) {
        message.files << QString::fromStdString(
            isHubName(file) || file.empty() ? file : std::filesystem::absolute(file).string());
    }
    return message;
}

void takeOver(MainWindow& window, const WindowSocket::Message& message) {
    if (!message.theme.isEmpty()) {
        applyTheme(message.theme == "dark");
    }
    window.openApart(message.files, message.page);
    window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
    window.raise();
    window.activateWindow();
}

void waitUntilStill(MainWindow& window, const JobRunner& runner) {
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
}

void saveScreenshot(MainWindow& window, const WindowOptions& options) {
    std::vector<Path> inputs = window.currentPage().inputs();
    inputs.insert(inputs.end(), options.files.begin(), options.files.end());
    refuseToOverwrite(inputs, {options.screenshot});
    writeFile(options.screenshot, encodePng(window.grab().toImage()));
}

} // namespace

std::vector<std::string> pageIds() {
    std::vector<std::string> ids;
    std::ranges::transform(pageTable(), std::back_inserter(ids), &PageKind::id);
    return ids;
}

void runWindow(const WindowOptions& options) {
    const bool isForUser = options.screenshot.empty() && !options.takeCommandLine;
    if (!hasDisplay()) {
        if (isForUser) {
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
    if (!isForUser) {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, blankSettings.emplace().path());
    }
    const bool isUsualWindow = isForUser && !options.isApart;
    const WindowSocket::Message request = messageOf(options);
    std::optional<WindowSocket> socket;
    if (isUsualWindow && socket.emplace().handOver(request)) {
        return;
    }
    applyTheme(prefersDark(options.theme));

    JobRunner runner;
    MainWindow window(pageTable(), runner);
    if (isUsualWindow) {
        window.continueSession(/*showsLast=*/request.files.isEmpty() && request.page.isEmpty());
        QObject::connect(&*socket, &WindowSocket::received, &window,
                         [&window](const WindowSocket::Message& message) { takeOver(window, message); });
    }
    window.openApart(request.files, request.page);
    if (QApplication::platformName() == "offscreen") {
        QCursor::setPos(-100, -100); // it starts over the first button, which would light up
    }
    window.show();
    if (isForUser) {
        QApplication::exec();
        return;
    }
    waitUntilStill(window, runner);
    if (options.takeCommandLine) {
        options.takeCommandLine(window.currentPage().commandLine());
    } else {
        saveScreenshot(window, options);
    }
    if (const auto error = window.currentPage().errors().error()) {
        throw Error(*error);
    }
}

} // namespace loupe
