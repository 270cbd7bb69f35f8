#include "ui/saliency/saliency_maps.h"

#include "core/jobs/saliency/saliency_picture.h"
#include "ui/widgets/parts.h"

#include <tuple>

namespace loupe {
namespace {

bool suits(const SaliencyModel& model, const SaliencyOptions& options) {
    try {
        checkOptions(model, options);
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

QString SaliencyMaps::Result::title() const {
    SaliencyRequest request = subject->prepared.request;
    request.options = options;
    return shown(titleOfMap(explanation, request, "“{}”"));
}

SaliencyMaps::SaliencyMaps(const SaliencySession& session, JobRunner& runner)
    : m_session(session),
      m_job(runner, {.failed =
                         [this](const Error& error) {
                             running() = {m_runningId, running().options, nullptr, false, error};
                             computeNext();
                             emit failed(error);
                         },
                     .cancelled = [this] { settleAfterCancel(); }}) {
    connect(&session, &SaliencySession::changed, this, &SaliencyMaps::followSubject);
}

void SaliencyMaps::followSubject() {
    if (m_subject == m_session.subject()) {
        return;
    }
    const auto before = std::exchange(m_subject, m_session.subject());
    m_job.abandon();
    if (m_subject) {
        const std::string usual = usualMethodFor(m_subject->model().classifier);
        if (std::string& first = m_maps.front().options.method;
            first == std::exchange(m_usualMethod, usual)) {
            first = usual;
        }
    }
    for (Map& map : m_maps) {
        if (!m_subject || !before || before->prepared.input != m_subject->prepared.input) {
            map.options.box.reset();
            map.options.region.reset();
        }
        const bool keepsChoices = m_subject && before && before->modelSource() == m_subject->modelSource() &&
                                  suits(m_subject->model(), map.options);
        // Side by side, the classes are what is being compared, so they stay from picture to picture.
        if (!keepsChoices || (m_maps.size() == 1 && before->picture() != m_subject->picture())) {
            map.options.target.clear();
        }
        map.options.layer = keepsChoices ? map.options.layer : "";
        map = {map.id, map.options, m_subject ? map.result : nullptr};
    }
    computeNext();
}

void SaliencyMaps::setOptions(const SaliencyOptions& options) {
    m_maps[m_current] = {current().id, options, current().result};
    if (m_runningId == current().id) {
        m_job.abandon();
    }
    computeNext();
}

void SaliencyMaps::setAll(const std::vector<SaliencyOptions>& maps) {
    if (maps.empty()) {
        return;
    }
    m_job.abandon();
    m_maps.clear();
    m_current = 0;
    for (const SaliencyOptions& options : maps) {
        m_maps.push_back({++m_lastId, options});
    }
    computeNext();
}

void SaliencyMaps::add() {
    SaliencyOptions options = current().options;
    options.layer.clear();
    const auto unused = std::ranges::find_if(methodTable(), [&](const Method& method) {
        return !method.isSlow && (!m_subject || method.suits(m_subject->model().classifier)) &&
               std::ranges::none_of(m_maps, [&](const Map& map) { return map.options.method == method.id; });
    });
    if (unused != methodTable().end()) {
        options.method = unused->id;
    }
    m_current = m_maps.size();
    m_maps.push_back({++m_lastId, options});
    computeNext();
}

void SaliencyMaps::remove(std::size_t index) {
    if (m_runningId == m_maps[index].id) {
        m_job.abandon();
    }
    m_maps.erase(m_maps.begin() + static_cast<std::ptrdiff_t>(index));
    m_current -= m_current > 0 && m_current >= index ? 1 : 0;
    computeNext();
}

void SaliencyMaps::setCurrent(std::size_t index) {
    if (std::exchange(m_current, index) != index) {
        emit changed();
    }
}

SaliencyMaps::Map& SaliencyMaps::running() {
    return *std::ranges::find(m_maps, m_runningId, &Map::id);
}

void SaliencyMaps::computeNext() {
    const auto isRunning = [this](const Map& map) { return m_job.isRunning() && map.id == m_runningId; };
    const Map& next = *std::ranges::min_element(m_maps, {}, [&](const Map& map) {
        return std::tuple(!map.isAwaited, findMethod(map.options.method).isSlow, !isRunning(map));
    });
    if (m_subject && !m_subject->lacksLike() && next.isAwaited && !isRunning(next)) {
        m_runningId = next.id;
        m_job.startInParts(
            [subject = m_subject, options = next.options](const Progress& progress, const auto& deliver) {
                const auto wrapped = [&](Explanation explanation) {
                    return std::make_shared<const Result>(Result{subject, options, std::move(explanation)});
                };
                SaliencyRequest request = subject->prepared.request;
                request.options = options;
                return wrapped(run(request, subject->prepared, progress, [&](Explanation partial) {
                                   deliver(wrapped(std::move(partial)));
                               }).explanation);
            },
            [this](const std::shared_ptr<const Result>& partial) {
                running().result = partial;
                emit changed();
            },
            [this](std::shared_ptr<const Result> result) {
                running().result = std::move(result);
                running().isAwaited = false;
                computeNext();
            });
    }
    emit changed();
}

/// The choices go back to those of the map on show, so that the controls never misdescribe it.
void SaliencyMaps::settleAfterCancel() {
    for (Map& map : m_maps) {
        map.isAwaited = false;
        map.result = map.result && map.result->subject == m_subject ? map.result : nullptr;
        map.options = map.result ? map.result->options : map.options;
    }
    emit changed();
}

} // namespace loupe
