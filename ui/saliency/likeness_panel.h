#pragma once

#include "ui/saliency/saliency_session.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace loupe {

/// The picture that an embedding is compared with, and the choice of another.
class LikenessPanel final : public QWidget {
    Q_OBJECT
public:
    explicit LikenessPanel(SaliencySession& session);

private:
    void refresh();

    SaliencySession& m_session;
    QStringList m_listed;
    QComboBox* m_choice;
    QLabel* m_picture;
};

} // namespace loupe
