#include "ui/shell/status_bar.h"

#include "ui/shell/job_runner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QProgressBar>
#include <QTimer>

namespace loupe {

StatusBar::StatusBar(JobRunner& runner)
    : m_runner(runner), m_text(new ElidedLabel), m_activity(new ElidedLabel("muted")),
      m_progress(new QProgressBar), m_messageTimer(new QTimer(this)), m_jobDelay(new QTimer(this)) {
    setProperty("surface", "bottom");
    setFixedHeight(32);
    m_text->setAccessibleName(tr("Status"));
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(140);

    auto* cancel = new QAction(tr("Cancel"), this);
    cancel->setShortcut(Qt::Key_Escape);
    connect(cancel, &QAction::triggered, this, [this] {
        m_runner.cancelAll();
        showMessage(tr("Cancelled"));
    });
    m_job = framed(row({m_activity, m_progress, makeToolButton(cancel, Qt::ToolButtonTextOnly)}));
    setLayout(row({Grow{m_text}, m_job}, 16, {14, 0, 6, 0}));
    m_job->hide();

    m_messageTimer->setSingleShot(true);
    m_messageTimer->setInterval(5000);
    connect(m_messageTimer, &QTimer::timeout, m_text, &QLabel::clear);
    m_jobDelay->setSingleShot(true);
    m_jobDelay->setInterval(150); // or panning a heat map would make it flicker
    connect(m_jobDelay, &QTimer::timeout, m_job, &QWidget::show);
    connect(&runner, &JobRunner::changed, this, &StatusBar::showStep);
}

void StatusBar::showReadout(const QString& text) {
    if (!text.isEmpty() || !m_messageTimer->isActive()) {
        m_messageTimer->stop();
        m_text->setFont(monoFont());
        m_text->setText(text);
    }
}

void StatusBar::showMessage(const QString& text) {
    m_text->setFont(font());
    m_text->setText(text);
    m_messageTimer->start();
}

void StatusBar::showStep() {
    constexpr int kSteps = 1000;
    const auto step = m_runner.step();
    if (!step) {
        m_jobDelay->stop();
        m_job->hide();
        return;
    }
    if (m_job->isHidden() && !m_jobDelay->isActive()) {
        m_jobDelay->start();
    }
    m_activity->setText(shown(step->activity));
    m_progress->setMaximum(step->total > 0 ? kSteps : 0);
    m_progress->setValue(step->total > 0 ? qRound(static_cast<double>(step->done) / step->total * kSteps)
                                         : 0);
}

} // namespace loupe
