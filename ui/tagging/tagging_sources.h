#pragma once

#include "ui/tagging/tagging_session.h"

#include <QCheckBox>
#include <QFrame>

namespace loupe {

/// The text for a model, the names of a file's tags, and all that is assumed.
class TaggingSources final : public QFrame {
    Q_OBJECT

public:
    explicit TaggingSources(TaggingSession& session);

private:
    QWidget* makeTyping();
    QWidget* makeTagField();
    QCheckBox* makeSwitch(const QString& title, const QString& meaning, bool TaggingRequest::* option);

    TaggingSession& m_session;
};

} // namespace loupe
