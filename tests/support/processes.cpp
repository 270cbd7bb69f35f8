#include "tests/support/processes.h"

#include <unistd.h>

#include <QDir>
#include <QFile>

#include <csignal>

namespace loupe::test {
namespace {

/// Its id, name, state and parent come first.
QStringList statusOf(const QString& process) {
    QFile file("/proc/" + process + "/stat");
    return file.open(QIODevice::ReadOnly) ? QString(file.readAll()).split(' ') : QStringList();
}

} // namespace

pid_t engineOf(pid_t parent) {
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
        const QStringList status = statusOf(process);
        if (status.value(1) == "(tensorloupe-eng)" && status.value(2) != "Z" &&
            status.value(3).toInt() == parent) {
            return process.toInt();
        }
    }
    return 0;
}

bool isAlive(pid_t process) {
    return statusOf(QString::number(process)).value(2, "Z") != "Z";
}

void signalEngine(int signal) {
    const pid_t engine = engineOf(::getpid());
    if (engine == 0) {
        throw std::runtime_error("no engine is running");
    }
    ::kill(engine, signal);
}

} // namespace loupe::test
