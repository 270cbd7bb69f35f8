#pragma once

#include "ui/text/text_session.h"

#include <QFrame>

namespace loupe {

/// Where the texts come from: two editors, files, or models that generate them.
class TextInputs final : public QFrame {
    Q_OBJECT

public:
    explicit TextInputs(TextSession& session);

signals:
    void browseRequested();
};

} // namespace loupe
