#include "tests/support/testing.h"

#include <QDir>
#include <QLoggingCategory>

#ifdef QT_WIDGETS_LIB
#include <QApplication>
using Application = QApplication;
#else
#include <QCoreApplication>
using Application = QCoreApplication;
#endif

namespace loupe::test {
namespace {

std::vector<QObject* (*)()>& registeredTests() {
    static std::vector<QObject* (*)()> tests;
    return tests;
}

/// Settings and unpacked samples go to a scratch folder. Models stay in the user's cache, to be fetched once.
void isolateFromUser(const Scratch& home) {
    if (qEnvironmentVariableIsEmpty("HF_HOME")) {
        const QString caches = qEnvironmentVariable("XDG_CACHE_HOME", QDir::homePath() + "/.cache");
        qputenv("HF_HOME", (caches + "/huggingface").toUtf8());
    }
    qputenv("XDG_CONFIG_HOME", (home / "config").c_str());
    qputenv("XDG_CACHE_HOME", (home / "cache").c_str());
    qputenv("XDG_RUNTIME_DIR", (home / "").c_str());
    qputenv("QT_QPA_PLATFORM", "offscreen");
}

} // namespace

bool registerTest(QObject* (*make)()) noexcept {
    registeredTests().push_back(make);
    return true;
}

} // namespace loupe::test

int main(int count, char** words) {
    const loupe::test::Scratch home;
    loupe::test::isolateFromUser(home);
    const Application application(count, words);
    QLoggingCategory::setFilterRules("qt.gui.imageio*=false");
    Application::setOrganizationName("tensorloupe");

    QStringList arguments = Application::arguments();
    const QString only = arguments.value(1).endsWith("Test") ? arguments.takeAt(1) : QString();
    arguments << "-nocrashhandler"; // Qt's loops for ever if a second class crashes
    int run = 0;
    int failed = 0;
    for (const auto make : loupe::test::registeredTests()) {
        const std::unique_ptr<QObject> test(make());
        if (only.isEmpty() || only == QString(test->metaObject()->className()).section(':', -1)) {
            ++run;
            failed += QTest::qExec(test.get(), arguments);
        }
    }
    return run == 0 || failed > 0 ? 1 : 0;
}
