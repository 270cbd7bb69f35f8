#pragma once

#include "ui/saliency/saliency_session.h"

namespace loupe {

/// The maps that stand side by side, computed one after another, the quick ones first.
class SaliencyMaps final : public QObject {
    Q_OBJECT

public:
    static constexpr std::size_t kMost = 5;

    struct Result {
        std::shared_ptr<const SaliencySubject> subject;
        SaliencyOptions options;
        Explanation explanation;

        /// Its method and its target.
        QString title() const;
    };

    struct Map {
        int id = 0;
        SaliencyOptions options;
        /// While the map is awaited, this is the one before it, or a partial one.
        std::shared_ptr<const Result> result;
        bool isAwaited = true;
        std::optional<Error> error;

        bool isComplete() const { return result && !isAwaited && result->explanation.share == 1; }
    };

    SaliencyMaps(const SaliencySession& session, JobRunner& runner);

    /// Of the current map.
    void setOptions(const SaliencyOptions& options);
    /// In the place of those that are there, unless it is empty.
    void setAll(const std::vector<SaliencyOptions>& maps);
    /// With a quick method that is not on show yet. It becomes the current one.
    void add();
    void remove(std::size_t index);
    void setCurrent(std::size_t index);

    const std::vector<Map>& all() const { return m_maps; }
    std::size_t currentIndex() const { return m_current; }
    const Map& current() const { return m_maps[m_current]; }

signals:
    void changed();
    void failed(const loupe::Error& error);

private:
    void followSubject();
    void computeNext();
    Map& running();
    void settleAfterCancel();

    const SaliencySession& m_session;
    std::shared_ptr<const SaliencySubject> m_subject;
    std::vector<Map> m_maps{1};
    std::string m_usualMethod = usualMethodFor({}); ///< for the last model
    std::size_t m_current = 0;
    int m_lastId = 0;
    int m_runningId = 0;
    Job m_job;
};

} // namespace loupe
