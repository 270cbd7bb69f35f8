#pragma once

#include "ui/shell/page.h"
#include "ui/shell/recent_files.h"

class QListWidget;

namespace loupe {

class WelcomePage final : public Page {
    Q_OBJECT
public:
    explicit WelcomePage(JobRunner& runner);

    void reload() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeDropZone();
    QLayout* makeSampleCards();

    QList<RecentEntry> m_entries;
    QListWidget* m_recent;
    QWidget* m_recentSection;
};

} // namespace loupe
