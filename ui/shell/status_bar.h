#pragma once

#include <QFrame>

class QLabel;
class QProgressBar;
class QTimer;

namespace loupe {

class JobRunner;

/// The value under the pointer and passing messages at the left; the running job and Cancel at the right.
class StatusBar final : public QFrame {
    Q_OBJECT
public:
    explicit StatusBar(JobRunner& runner);

    void showReadout(const QString& text);
    /// For a few seconds.
    void showMessage(const QString& text);

private:
    void showStep();

    JobRunner& m_runner;
    QLabel* m_text;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QWidget* m_job;
    QTimer* m_messageTimer;
    QTimer* m_jobDelay;
};

} // namespace loupe
