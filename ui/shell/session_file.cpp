#include "ui/shell/session_file.h"

#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/jobs/workspace/workspace.h"

#include <QDateTime>
#include <QDir>
#include <QSettings>

namespace loupe {

SessionFile::SessionFile()
    : m_path(QFileInfo(QSettings().fileName()).dir().filePath("session.json")), m_lock(m_path + ".lock") {
    const QString folder = QFileInfo(m_path).path();
    QDir().mkpath(folder);
    // It holds what the user has typed.
    QFile::setPermissions(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    m_lock.tryLock(0);
}

std::vector<Document> SessionFile::read() {
    if (!m_lock.isLocked() || !QFile::exists(m_path)) {
        return {};
    }
    try {
        return m_kept = keptDocumentsIn(readTextFile(m_path.toStdString()));
    } catch (const Error& error) {
        const QString aside = m_path + QDateTime::currentDateTime().toString(".yyyy-MM-dd-hhmmss");
        QFile::rename(m_path, aside);
        throw Error("the last session did not open: " + error.cause(),
                    "It is kept as " + aside.toStdString() + ".");
    }
}

bool SessionFile::keep(const std::vector<Document>& documents) {
    if (m_kept == documents) {
        return false;
    }
    if (m_lock.isLocked()) {
        writeFile(m_path.toStdString(), keptTextOf(documents));
    }
    m_kept = documents; // only now, so that a failed write is tried again
    return true;
}

} // namespace loupe
