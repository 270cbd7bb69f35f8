#include "ui/shell/window_socket.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QDeadlineTimer>
#include <QLocalSocket>
#include <QSettings>
#include <QStandardPaths>
#include <QThread>

namespace loupe {
namespace {

constexpr int kHandOverMs = 10'000;
constexpr int kConnectAgainMs = 50;

/// Qt gives the runtime folder only if it is the user's own, and closed to everyone else.
QString socketPath() {
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::RuntimeLocation);
    const QByteArray seat =
        qgetenv("DISPLAY") + '|' + qgetenv("WAYLAND_DISPLAY") + '|' + QSettings().fileName().toUtf8();
    return folder.isEmpty() ? QString()
                            : folder + "/tensorloupe-" +
                                  QCryptographicHash::hash(seat, QCryptographicHash::Sha1).toHex().left(12);
}

} // namespace

WindowSocket::WindowSocket() : m_path(socketPath()), m_lock(m_path + ".lock") {}

bool WindowSocket::handOver(const Message& message) {
    // The lock decides between two that start together, and is free again after a crash.
    for (const QDeadlineTimer deadline(kHandOverMs); !m_path.isEmpty() && !deadline.hasExpired();
         QThread::msleep(kConnectAgainMs)) {
        if (m_lock.tryLock(0) || m_lock.error() != QLockFile::LockFailedError) {
            listen();
            return false;
        }
        QLocalSocket socket;
        socket.connectToServer(m_path);
        if (socket.waitForConnected(kConnectAgainMs)) {
            QDataStream stream(&socket);
            stream << message.files << message.page << message.theme;
            if (socket.waitForReadyRead(static_cast<int>(deadline.remainingTime()))) {
                return true;
            }
        }
    }
    return false;
}

void WindowSocket::listen() {
    QLocalServer::removeServer(m_path);
    m_server.setSocketOptions(QLocalServer::UserAccessOption);
    m_server.listen(m_path);
    connect(&m_server, &QLocalServer::newConnection, this, [this] {
        QLocalSocket* socket = m_server.nextPendingConnection();
        connect(socket, &QLocalSocket::disconnected, socket, &QObject::deleteLater);
        connect(socket, &QLocalSocket::readyRead, this, [this, socket] {
            Message message;
            QDataStream stream(socket);
            stream.startTransaction();
            stream >> message.files >> message.page >> message.theme;
            if (stream.commitTransaction()) {
                socket->putChar('\n');
                socket->flush();
                emit received(message);
            }
        });
    });
}

} // namespace loupe
