#pragma once

#include "ui/batch/batch_session.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace loupe {

/// The text to build batches from, and the collator's options.
class BuildPanel final : public QWidget {
    Q_OBJECT

public:
    explicit BuildPanel(BatchSession& session);

private:
    QWidget* makeSource();
    /// Keeps an editor on the options in force, which go back when a job is cancelled.
    void follow(QWidget* editor, const std::function<void(const BuildOptions&)>& show);
    QSpinBox* makeCount(const QString& name, std::int64_t BuildOptions::* option, int least);
    QLineEdit* makeTokenField(const QString& name, const QString& placeholder,
                              std::string BuildOptions::* option);
    QCheckBox* makeSwitch(const QString& title, bool BuildOptions::* option);
    QComboBox* makeSideBox();

    BatchSession& m_session;
};

} // namespace loupe
