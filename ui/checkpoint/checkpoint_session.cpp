#include "ui/checkpoint/checkpoint_session.h"

#include "core/base/lists.h"
#include "core/checkpoint/adapters/adapter.h"
#include "core/checkpoint/state_dict.h"
#include "core/hub/hub.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kSurveyBatchMs = 150;

/// One adapter among two or three files goes last, in whatever order they were dropped.
bool putAdapterLast(QStringList& sources, const Progress& progress) {
    if (sources.size() != 2 && sources.size() != 3) {
        return false;
    }
    QStringList models;
    QStringList adapters;
    for (const QString& source : sources) {
        (isAdapter(openSource(source.toStdString(), progress)) ? adapters : models) << source;
    }
    sources = adapters.size() == 1 ? models + adapters : sources;
    return adapters.size() == 1;
}

/// An optimizer knows its parameters only by number.
void nameOptimizerState(const Listing& listing, TensorTree& tree) {
    std::set<int> named;
    for (int place = 0; place < std::ssize(tree.nodes); ++place) {
        const TensorTree::Node& node = tree.nodes[place];
        const auto parameter = node.tensor < 0
                                   ? listing.parameters.end()
                                   : listing.parameters.find(listing.checkpoint.tensors[node.tensor].name);
        const int owner = node.label.contains('/') ? place : node.parent;
        if (parameter != listing.parameters.end() && !node.path.contains(shown(parameter->second)) &&
            named.insert(owner).second) {
            tree.nodes[owner].label += " · " + shown(parameter->second);
        }
    }
}

std::shared_ptr<const OpenedCheckpoints> openSources(QStringList sources, const TensorOrder& order,
                                                     const Progress& progress) {
    const bool hasAdapter = putAdapterLast(sources, progress);
    auto read = std::make_shared<OpenedCheckpoints>(
        OpenedCheckpoints{sources, run(InspectRequest{sources.front().toStdString()}, {}, progress).listing});
    read->warnings = read->a().warnings;
    if (sources.size() > 1) {
        read->b = std::make_shared<Checkpoint>(openSource(sources[1].toStdString(), progress));
        append(read->warnings, read->b->warnings);
        for (const Finding& finding : findUnsafeCalls(*read->b)) {
            read->warnings.push_back(read->b->path.filename().string() + ": " + finding.message);
        }
    }
    read->isWithAdapter = hasAdapter && sources.size() == 2;
    if (hasAdapter && sources.size() == 3) {
        read->adapter = sources.back();
    } else if (sources.size() > 2) {
        read->warnings.push_back(fmt::format(
            "The first two of {} checkpoints are compared. Average takes them all.", sources.size()));
    }
    read->tree = groupTensors(read->a().tensors, order ? *order : std::vector<std::string>());
    nameOptimizerState(*read->listing, read->tree);
    for (const TensorTree::Node& node : read->tree.nodes) {
        const NamedTensor* named = node.tensor < 0 ? nullptr : &read->a().tensors[node.tensor];
        if (named != nullptr && traits(named->tensor->dtype).kind == DTypeKind::Float &&
            named->tensor->elementCount() > 0 && !isTrainingState(named->name)) {
            read->layers.push_back(node.tensor);
        }
    }
    return read;
}

void compareOpened(CheckpointResult& result, const Progress& progress) {
    const OpenedCheckpoints& opened = *result.opened;
    const DiffRequest request{opened.sources[0].toStdString(), opened.sources[1].toStdString(),
                              result.request.diffOptions, opened.adapter.toStdString()};
    try {
        const DiffResult compared =
            run(request, {request, {opened.listing, &opened.a()}, opened.b}, progress);
        result.diff = compared.diff;
        result.verdict = compared.verdict ? compared.verdict->explanation : "";
    } catch (const Error& error) {
        result.failure = error;
    }
    result.isCompared = true;
}

void surveyOpened(CheckpointResult& result, const Progress& progress,
                  const CheckpointSession::ShowPartial& showPartial) {
    const InspectRequest request{
        .source = result.opened->sources.front().toStdString(), .stats = true, .check = true};
    std::vector<TensorSurvey> sofar = *result.surveys;
    QDeadlineTimer due(kSurveyBatchMs);
    Inspection inspection = run(request, {request, result.opened->listing}, progress,
                                [&](std::size_t tensor, const TensorSurvey& survey) {
                                    sofar[tensor] = survey;
                                    result.isSurveyed[tensor] = true;
                                    if (due.hasExpired()) {
                                        result.surveys = std::make_shared<std::vector<TensorSurvey>>(sofar);
                                        showPartial(result);
                                        due.setRemainingTime(kSurveyBatchMs);
                                    }
                                });
    result.surveys = std::make_shared<std::vector<TensorSurvey>>(std::move(inspection.surveys));
    result.findings = std::make_shared<std::vector<Finding>>(std::move(inspection.findings));
}

CheckpointResult checkpointsFor(const CheckpointRequest& request, const CheckpointResult& earlier,
                                const Progress& progress, const CheckpointSession::ShowPartial& showPartial) {
    if (request.sources.isEmpty()) {
        return {request};
    }
    CheckpointResult result{request};
    if (earlier.opened && earlier.opened->sources == request.sources) {
        result = {.request = request,
                  .opened = earlier.opened,
                  .surveys = earlier.surveys,
                  .isSurveyed = earlier.isSurveyed,
                  .findings = earlier.findings};
    } else {
        result.opened = openSources(request.sources, request.order, progress);
        result.request.sources = result.opened->sources;
        result.surveys = std::make_shared<std::vector<TensorSurvey>>(result.opened->a().tensors.size());
        result.isSurveyed.resize(result.surveys->size());
    }
    result.isCompared = !result.opened->b;
    showPartial(result);
    if (!result.isCompared) {
        compareOpened(result, progress);
        showPartial(result);
        result.failure.reset(); // it has been shown
    }
    result.tokens = std::make_shared<std::vector<std::string>>(tokensOf(result.opened->a()));
    if (!result.findings) {
        surveyOpened(result, progress, showPartial);
    }
    return result;
}

} // namespace

CheckpointSession::CheckpointSession(JobRunner& runner) : Session(runner, checkpointsFor) {
    connect(&m_watcher, &FileWatcher::rewritten, this, &CheckpointSession::rewritten);
}

void CheckpointSession::open(const QStringList& sources, const TensorOrder& order) {
    forgetFiles();
    change([&](CheckpointRequest& wanted) {
        wanted.sources = sources;
        wanted.order = order;
    });
}

void CheckpointSession::setDiffOptions(const DiffOptions& options) {
    change([&](CheckpointRequest& wanted) { wanted.diffOptions = options; });
}

std::vector<Path> CheckpointSession::files() const {
    std::vector<Path> paths = current() ? current()->a().files : std::vector<Path>();
    if (current() && current()->b) {
        paths.insert(paths.begin() + 1, current()->b->files.begin(), current()->b->files.end());
    }
    return paths;
}

void CheckpointSession::replaced(const CheckpointResult& earlier) {
    const CheckpointResult& now = result();
    const bool isNew = now.opened != earlier.opened;
    if (isNew) {
        m_findings.clear();
        m_watcher.watch(files());
        emit opened(earlier.opened && earlier.opened->sources.front() == now.opened->sources.front());
        return;
    }
    if (now.diff != earlier.diff || now.isCompared != earlier.isCompared) {
        emit comparisonEnded();
    }
    std::vector<std::size_t> fresh;
    for (std::size_t tensor = 0; tensor < now.isSurveyed.size(); ++tensor) {
        if (now.isSurveyed[tensor] && !earlier.isSurveyed[tensor]) {
            fresh.push_back(tensor);
        }
    }
    if (!fresh.empty()) {
        emit tensorsSurveyed(fresh);
    }
    if (now.findings != earlier.findings) {
        m_findings = *now.findings;
        emit surveyEnded();
    }
}

void CheckpointSession::takenBack() {
    if (current() && !result().isCompared) {
        emit comparisonEnded();
    }
    if (current() && !isSurveyComplete()) {
        m_findings = allFindings(current()->a(), surveys());
        emit surveyEnded();
    }
}

} // namespace loupe
