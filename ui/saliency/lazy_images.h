#pragma once

#include "ui/shell/job_runner.h"

#include <QCache>
#include <QImage>

#include <deque>

namespace loupe {

/// Small pictures that are made in the background as views ask for them, the latest wish first. Only some
/// screens of them are kept, so a list may be of any length.
class LazyImages final : public QObject {
    Q_OBJECT

public:
    /// It runs on another thread, and gives a null image if it fails.
    using Make = std::function<QImage()>;

    explicit LazyImages(JobRunner& runner);

    /// Null until it has been made.
    QImage at(const QString& key, Make make);
    void clear();

signals:
    void arrived();

private:
    void makeNext();

    QCache<QString, QImage> m_made;
    std::deque<std::pair<QString, Make>> m_wanted;
    Job m_job;
};

} // namespace loupe
