#include "ui/checkpoint/checkpoint_session.h"

#include "core/checkpoint/state_dict.h"
#include "core/hub/hub.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kSurveyBatchMs = 150;

std::shared_ptr<const CheckpointSession::Opened> openSources(const QStringList& sources,
                                                             const Progress& progress) {
    auto read = std::make_shared<CheckpointSession::Opened>(
        CheckpointSession::Opened{sources, openSource(sources.front().toStdString(), progress)});
    read->warnings = read->a.warnings;
    if (sources.size() > 1) {
        read->b = openSource(sources[1].toStdString(), progress);
        read->warnings.insert(read->warnings.end(), read->b->warnings.begin(), read->b->warnings.end());
        for (const Finding& finding : findUnsafeCalls(*read->b)) {
            read->warnings.push_back(read->b->path.filename().string() + ": " + finding.message);
        }
    }
    if (sources.size() > 2) {
        read->warnings.push_back(fmt::format(
            "The first two of {} checkpoints are compared. Average takes them all.", sources.size()));
    }
    read->tree = groupTensors(read->a.tensors);
    for (const TensorTree::Node& node : read->tree.nodes) {
        const NamedTensor* named = node.tensor < 0 ? nullptr : &read->a.tensors[node.tensor];
        if (named != nullptr && traits(named->tensor->dtype).kind == DTypeKind::Float &&
            named->tensor->elementCount() > 0 && !isTrainingState(named->name)) {
            read->layers.push_back(node.tensor);
        }
    }
    read->settings = allSettings(read->a, read->warnings);
    return read;
}

} // namespace

CheckpointSession::CheckpointSession(JobRunner& runner)
    : m_opening(runner, {.failed =
                             [this](const Error& error) {
                                 emit changed();
                                 emit failed(error);
                             },
                         .cancelled = [this] { emit changed(); }}),
      m_surveying(runner, {.failed =
                               [this](const Error& error) {
                                   endSurvey();
                                   emit failed(error);
                               },
                           .cancelled = [this] { endSurvey(); }}),
      m_comparing(runner, {.failed =
                               [this](const Error& error) {
                                   emit comparisonEnded();
                                   emit failed(error);
                               },
                           .cancelled = [this] { emit comparisonEnded(); }}) {
    connect(&m_watcher, &FileWatcher::rewritten, this, &CheckpointSession::rewritten);
}

void CheckpointSession::open(const QStringList& sources) {
    m_wanted = sources;
    m_opening.start([sources](const Progress& progress) { return openSources(sources, progress); },
                    [this](auto read) { adopt(std::move(read)); });
    emit changed();
}

void CheckpointSession::reload() {
    if (!m_wanted.isEmpty()) {
        open(m_opened ? m_opened->sources : QStringList(m_wanted));
    }
}

QStringList CheckpointSession::sources() const {
    if (m_opening.isRunning()) {
        return m_wanted;
    }
    return m_opened ? m_opened->sources : QStringList();
}

std::vector<Path> CheckpointSession::files() const {
    std::vector<Path> paths = m_opened ? m_opened->a.files : std::vector<Path>();
    if (m_opened && m_opened->b) {
        paths.insert(paths.begin() + 1, m_opened->b->files.begin(), m_opened->b->files.end());
    }
    return paths;
}

void CheckpointSession::adopt(std::shared_ptr<const Opened> read) {
    const bool again = m_opened && m_opened->sources.front() == read->sources.front();
    m_opened = std::move(read);
    m_surveys.assign(m_opened->a.tensors.size(), {});
    m_findings.clear();
    m_surveyComplete = false;
    m_watcher.watch(files());
    startComparison();
    startSurvey();
    emit opened(again);
    emit changed();
}

void CheckpointSession::startSurvey() {
    struct Surveyed {
        std::vector<std::pair<std::size_t, TensorSurvey>> tensors;
        std::vector<Finding> ofTheRest;
    };
    const auto take = [this](const Surveyed& batch) {
        std::vector<std::size_t> tensors;
        for (const auto& [tensor, survey] : batch.tensors) {
            m_surveys[tensors.emplace_back(tensor)] = survey;
        }
        emit tensorsSurveyed(tensors);
    };
    m_surveying.startInParts(
        [opened = m_opened](const Progress& progress, const std::function<void(Surveyed)>& deliver) {
            Surveyed batch;
            QDeadlineTimer due(kSurveyBatchMs);
            surveyCheckpoint(opened->a, true, progress, [&](std::size_t tensor, const TensorSurvey& survey) {
                batch.tensors.emplace_back(tensor, survey);
                if (due.hasExpired()) {
                    deliver(std::exchange(batch, {}));
                    due.setRemainingTime(kSurveyBatchMs);
                }
            });
            deliver(std::exchange(batch, {}));
            batch.ofTheRest = checkRestOf(opened->a, progress);
            return batch;
        },
        take,
        [this](const Surveyed& last) {
            m_surveyComplete = true;
            endSurvey(last.ofTheRest);
        });
}

void CheckpointSession::endSurvey(const std::vector<Finding>& ofTheRest) {
    m_findings = allFindings(m_opened->a, m_surveys, ofTheRest);
    emit surveyEnded();
    emit changed();
}

void CheckpointSession::setDiffOptions(const DiffOptions& options) {
    m_diffOptions = options;
    startComparison();
    emit comparisonEnded();
}

void CheckpointSession::startComparison() {
    m_diff.reset();
    m_comparing.abandon();
    if (m_opened->b) {
        m_comparing.start(
            [opened = m_opened, options = m_diffOptions](const Progress& progress) {
                return std::make_shared<const Diff>(
                    diffCheckpoints(opened->a, *opened->b, options, progress));
            },
            [this](auto diff) {
                m_diff = std::move(diff);
                emit comparisonEnded();
                emit changed();
            });
    }
}

} // namespace loupe
