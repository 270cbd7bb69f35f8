#include "core/checkpoint/survey.h"

#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

/// A best score starts at infinity, a graph's constants are bounds too, and an additive mask is zeros and
/// minus infinity.
bool mayBeInfinite(const Checkpoint& checkpoint, const Examined& examined, TensorRole role) {
    const Statistics& statistics = examined.statistics;
    const bool isLikeMask = statistics.finiteCount > 0 && statistics.infCount > 0 && statistics.absMax == 0;
    return role == TensorRole::Bookkeeping || role == TensorRole::Table ||
           (checkpoint.format == "onnx" && (statistics.count() == 1 || isLikeMask));
}

std::vector<Finding> findingsIn(const Checkpoint& checkpoint, const Examined& examined, TensorRole role) {
    std::vector<Finding> findings;
    const bool isInfinityFine = mayBeInfinite(checkpoint, examined, role);
    const bool isOfModel =
        role <= TensorRole::RunningStatistic && role != TensorRole::Codes && !isInfinityFine;
    // Codes may be stored as floats, whatever their bits then spell.
    const bool hasOnlyBits = role == TensorRole::Codes && traits(examined.tensor.dtype).bytes > 1;
    for (const Check& check : checkTable()) {
        const bool isExcused = hasOnlyBits || (isInfinityFine && check.id == "inf");
        const bool applies = (isOfModel || check.appliesToTrainingState) && !isExcused;
        if (auto symptom = applies ? check.look(examined) : std::nullopt) {
            findings.push_back({check.id, check.isError, examined.name, std::move(symptom->message)});
            if (symptom->position >= 0) {
                findings.back().index = indexAt(symptom->position, examined.tensor.shape);
            }
        }
    }
    return findings;
}

Finding checksumFinding(const std::string& tensor, const std::string& fault) {
    return {"checksum", true, tensor, asSentence(fault)};
}

std::vector<Finding> errorsInFile(const Path& file, const std::string& filter, const Progress& progress,
                                  std::set<Path>& covered) {
    try {
        Checkpoint other = openCheckpoint(file, progress);
        covered.insert(other.files.begin(), other.files.end());
        std::erase_if(other.tensors, [passes = NameFilter(filter)](const NamedTensor& named) {
            return !passes.matches(named.name);
        });
        const std::vector<TensorSurvey> surveys = surveyCheckpoint(other, true, progress);
        std::vector<Finding> findings = allFindings(other, surveys, checkRestOf(other, progress, filter));
        std::erase_if(findings, [](const Finding& finding) { return !finding.isError; });
        return findings;
    } catch (const Error& error) {
        return {{"unreadable", true, "", asSentence(error.cause())}};
    }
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
                const NamedTensor& named = checkpoint.tensors[index];
                if (check && survey.statistics) {
                    survey.findings = findingsIn(
                        checkpoint, {named.name, *named.tensor, *survey.statistics, measurement.peaks},
                        roleOf(named));
                } else if (!measurement.wrongChecksum.empty()) {
                    survey.findings = {checksumFinding(named.name, measurement.wrongChecksum)};
                }
                if (surveyed) {
                    surveyed(index, survey);
                }
            });
    });
    return surveys;
}

std::vector<Finding> checkRestOf(const Checkpoint& checkpoint, const Progress& progress,
                                 const std::string& filter) {
    std::vector<Finding> findings;
    for (const auto& member : checkpoint.checksums) {
        const std::string fault = blaming(
            checkpoint.path, [&] { return filter.empty() ? member->verify(progress) : member->fault(); });
        if (!fault.empty()) {
            findings.push_back(checksumFinding("", fault));
        }
    }
    std::set<Path> covered(checkpoint.files.begin(), checkpoint.files.end());
    std::set<Path> files(checkpoint.otherWeights.begin(), checkpoint.otherWeights.end());
    if (!checkpoint.folder.empty()) {
        std::ranges::copy(checkpointFilesIn(checkpoint.folder), std::inserter(files, files.end()));
    }
    for (const Path& file : files) {
        for (Finding& finding : covered.contains(file) ? std::vector<Finding>()
                                                       : errorsInFile(file, filter, progress, covered)) {
            finding.file = file.lexically_relative(checkpoint.folder);
            findings.push_back(std::move(finding));
        }
    }
    return findings;
}

std::vector<Finding> allFindings(const Checkpoint& checkpoint, const std::vector<TensorSurvey>& surveys,
                                 const std::vector<Finding>& ofTheRest) {
    std::vector<Finding> findings = findUnsafeCalls(checkpoint);
    for (const TensorSurvey& survey : surveys) {
        append(findings, survey.findings);
    }
    append(findings, ofTheRest);
    std::set<std::pair<std::string, std::string>> damaged; // many tensors may view one member
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.id == "checksum" && !damaged.emplace(finding.file, finding.message).second;
    });
    std::ranges::stable_partition(findings, &Finding::isError);
    return findings;
}

std::optional<std::string> unreadWarning(const Checkpoint& checkpoint,
                                         const std::vector<TensorSurvey>& surveys) {
    const auto isUnread = [](const TensorSurvey& survey) {
        return !survey.statistics && survey.findings.empty();
    };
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
