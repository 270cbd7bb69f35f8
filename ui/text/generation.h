#pragma once

#include "core/jobs/text/generate_job.h"
#include "core/text/input/corpus.h"
#include "ui/shell/file_set.h"
#include "ui/shell/session.h"

namespace loupe {

inline constexpr int kMostGeneratedTokens = 100'000;
inline constexpr int kMostGenerationBeams = 256;

struct GenerationRequest {
    QStringList models;
    QString inputs;
    QString references;
    GenerationOptions options;
    ChatOptions chat;
};

/// The models and the files, read and checked.
struct ReadyModels {
    std::vector<PreparedGeneration> systems;
    std::vector<std::vector<std::string>> spellings; ///< of each system's tokens
    std::shared_ptr<const TextFile> references;

    const std::vector<std::string>& inputs() const { return systems.front().input->summaries; }
};

struct GenerationResult {
    GenerationRequest request;
    std::shared_ptr<const ReadyModels> ready;
    /// By system and line, as far as all systems have got.
    std::vector<std::vector<std::shared_ptr<const Generated>>> written;
    std::optional<Error> failure;
};

/// Models that write candidates for a file of inputs, once there are a model, inputs and references.
class Generation final : public Session<GenerationRequest, GenerationResult> {
public:
    explicit Generation(JobRunner& runner);

    /// One more model becomes a second system. Of two texts, the one not named like a reference is the
    /// inputs.
    void open(const FileSet& files);

    /// Null until the models have loaded.
    const std::shared_ptr<const ReadyModels>& ready() const { return result().ready; }
    std::size_t doneCount() const { return result().written.empty() ? 0 : result().written.front().size(); }
    const Generated& written(std::size_t system, std::size_t line) const {
        return *result().written.at(system).at(line);
    }

    /// The lines that are done, with their references. Null if there are none.
    std::shared_ptr<const Corpus> corpus() const;
    /// What must happen before there is anything to score.
    QString lacking() const;
    /// For one of the models.
    CommandLine commandLine(std::size_t system) const;
};

} // namespace loupe
