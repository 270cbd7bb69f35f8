#pragma once

#include "ui/batch/batch_session.h"
#include "ui/widgets/record_table.h"

#include <QFrame>
#include <QLineEdit>

namespace loupe {

/// The page's left side: the vocabulary, and either a saved file with what is assumed about it, or the text
/// to build from.
class BatchSources final : public QFrame {
    Q_OBJECT

public:
    explicit BatchSources(BatchSession& session);

private:
    QLineEdit* makeVocabularyField();
    QLineEdit* makeModelField();
    QWidget* makeSavedPanel();
    RecordTable* makeBatchList();

    BatchSession& m_session;
};

} // namespace loupe
