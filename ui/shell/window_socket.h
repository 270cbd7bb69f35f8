#pragma once

#include <QLocalServer>
#include <QLockFile>

namespace loupe {

/// How a later start hands its files to the window that is open. There is one for each user and display.
class WindowSocket final : public QObject {
    Q_OBJECT
public:
    struct Message {
        QStringList files; ///< absolute, or hf: names
        QString page;
        QString theme;
    };

    WindowSocket();

    /// Returns false if no window took it. This process then listens, unless a window that does not answer
    /// does.
    bool handOver(const Message& message);

signals:
    void received(const loupe::WindowSocket::Message& message);

private:
    void listen();

    QString m_path; ///< empty where the user has no private folder
    QLockFile m_lock;
    QLocalServer m_server;
};

} // namespace loupe
