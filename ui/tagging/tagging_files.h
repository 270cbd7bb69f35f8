#pragma once

#include "ui/tagging/tagging_session.h"

#include <QFrame>

namespace loupe {

/// Each open file with its role, which can be changed.
class TaggingFiles final : public QFrame {
    Q_OBJECT

public:
    explicit TaggingFiles(TaggingSession& session);

private:
    void rebuild();
    QLayout* makeFileRow(const std::string& file);

    TaggingSession& m_session;
    QWidget* m_rows = nullptr;
};

} // namespace loupe
