#include "core/checkpoint/survey.h"

#include "core/base/text.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

std::vector<Finding> findingsIn(const Examined& examined) {
    std::vector<Finding> findings;
    const bool trainingState = isTrainingState(examined.name);
    for (const Check& check : checkTable()) {
        if (auto symptom =
                check.appliesToTrainingState || !trainingState ? check.look(examined) : std::nullopt) {
            findings.push_back({check.id, check.isError, examined.name, std::move(symptom->message)});
            if (symptom->position >= 0) {
                findings.back().index = indexAt(symptom->position, examined.tensor.shape);
            }
        }
    }
    return findings;
}

} // namespace

std::vector<TensorSurvey>
surveyCheckpoint(const Checkpoint& checkpoint, bool check, const Progress& progress,
                 const std::function<void(std::size_t, const TensorSurvey&)>& surveyed) {
    refuseEndlessReading(checkpoint);
    std::vector<TensorSurvey> surveys(checkpoint.tensors.size());
    blaming(checkpoint.path, [&] {
        measureTensors(
            checkpoint.tensors, check, progress, [&](std::size_t index, const Measurement& measurement) {
                TensorSurvey& survey = surveys[index];
                survey.statistics = measurement.statistics;
                if (check && survey.statistics) {
                    survey.findings =
                        findingsIn({checkpoint.tensors[index].name, *checkpoint.tensors[index].tensor,
                                    *survey.statistics, measurement.peaks});
                }
                if (surveyed) {
                    surveyed(index, survey);
                }
            });
    });
    return surveys;
}

std::vector<Finding> allFindings(const Checkpoint& checkpoint, const std::vector<TensorSurvey>& surveys) {
    std::vector<Finding> findings = findUnsafeCalls(checkpoint);
    for (const TensorSurvey& survey : surveys) {
        findings.insert(findings.end(), survey.findings.begin(), survey.findings.end());
    }
    std::ranges::stable_partition(findings, &Finding::isError);
    return findings;
}

std::optional<std::string> unreadWarning(const Checkpoint& checkpoint,
                                         const std::vector<TensorSurvey>& surveys) {
    const auto isUnread = [](const TensorSurvey& survey) { return !survey.statistics; };
    const auto first = std::ranges::find_if(surveys, isUnread);
    if (first == surveys.end()) {
        return std::nullopt;
    }
    const NamedTensor& example = checkpoint.tensors[first - surveys.begin()];
    return fmt::format("The values of {} were not read, such as {}: {}.",
                       formatCount(std::ranges::count_if(surveys, isUnread), "tensor"),
                       inQuotes(example.name), whyUnreadable(*example.tensor));
}

} // namespace loupe
