#pragma once

#include "ui/text/text_session.h"

#include <QScrollArea>

class QBoxLayout;

namespace loupe {

/// The open files with their roles, and for a table the choice of columns.
class TextFilesPanel final : public QScrollArea {
    Q_OBJECT

public:
    explicit TextFilesPanel(TextSession& session);

signals:
    void browseRequested();

private:
    void rebuild();
    QLayout* makeFileRow(std::size_t index);
    QLayout* makeColumnRow(const TextFile& file, TextRole role);
    QLayout* makeFieldRow(const QString& title, std::string ColumnChoice::* choice,
                          const QStringList& others);
    void addColumnChoices(QBoxLayout& rows);

    TextSession& m_session;
};

} // namespace loupe
