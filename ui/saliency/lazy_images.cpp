#include "ui/saliency/lazy_images.h"

#include "core/base/parallel.h"

namespace loupe {
namespace {

constexpr int kMostImagesKept = 800;
/// Older wishes have been scrolled past.
constexpr std::size_t kMostImagesWanted = 300;
constexpr std::size_t kImagesAtOnce = 6;

} // namespace

LazyImages::LazyImages(JobRunner& runner)
    : m_made(kMostImagesKept), m_job(runner, {.failed = [](const Error&) {}}) {}

QImage LazyImages::at(const QString& key, Make make) {
    if (const QImage* made = m_made.object(key)) {
        return *made;
    }
    std::erase_if(m_wanted, [&](const auto& wish) { return wish.first == key; });
    m_wanted.emplace_front(key, std::move(make));
    m_wanted.resize(std::min(m_wanted.size(), kMostImagesWanted));
    // Not within a paint event, as a job's start repaints the status bar.
    QMetaObject::invokeMethod(this, &LazyImages::makeNext, Qt::QueuedConnection);
    return {};
}

void LazyImages::clear() {
    m_job.abandon();
    m_wanted.clear();
    m_made.clear();
}

void LazyImages::makeNext() {
    std::erase_if(m_wanted, [&](const auto& wish) { return m_made.contains(wish.first); });
    if (m_job.isRunning() || m_wanted.empty()) {
        return;
    }
    const std::vector wishes(m_wanted.begin(), m_wanted.begin() + static_cast<std::ptrdiff_t>(std::min(
                                                                      m_wanted.size(), kImagesAtOnce)));
    m_job.start(
        [wishes](const Progress& progress) {
            progress.report("Reading thumbnails");
            std::vector<QImage> images(wishes.size());
            parallelFor(wishes.size(), [&](std::size_t place) { images[place] = wishes[place].second(); });
            return images;
        },
        [this, wishes](const std::vector<QImage>& images) {
            for (std::size_t place = 0; place < images.size(); ++place) {
                m_made.insert(wishes[place].first, new QImage(images[place]));
            }
            makeNext();
            emit arrived();
        });
}

} // namespace loupe
