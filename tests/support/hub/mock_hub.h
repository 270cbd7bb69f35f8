#pragma once

#include "tests/support/testing.h"

#include <QTcpServer>

namespace loupe::test {

/// A hub on the loopback interface with the one repository "org/model", and an empty cache.
/// While it lives, this process and its children use both.
class MockHub {
public:
    static constexpr const char* kCommit = "0123456789abcdef0123456789abcdef01234567";
    enum class Fault { None, CutShort, WrongContent, SignInPage, Unavailable, Stalls, Gated, Bare404 };

    MockHub();
    ~MockHub();
    MockHub(const MockHub&) = delete;
    MockHub& operator=(const MockHub&) = delete;

    Path repository() const { return m_home / "hub/models--org--model"; }

    std::map<std::string, std::string> files;
    Fault fault = Fault::None;
    int busyAnswers = 0; ///< this many requests are told to come again
    bool honoursRange = true;
    QList<QByteArray> requests;        ///< whole, with their headers
    QList<QByteArray> storageRequests; ///< to the second server, to which weights redirect

private:
    void serve(QTcpServer& server, QList<QByteArray>& log);
    QByteArray answer(const QByteArray& request, bool asStorage);

    Scratch m_home;
    QTcpServer m_hub;
    QTcpServer m_storage;
    std::map<const char*, QByteArray> m_savedEnvironment;
};

} // namespace loupe::test
