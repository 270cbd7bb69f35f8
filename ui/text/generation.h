#pragma once

#include "core/generation/generator.h"
#include "core/text/input/corpus.h"
#include "ui/shell/job_runner.h"

namespace loupe {

/// Models that write candidates for a file of inputs, and what they have written so far.
class Generation final : public QObject {
    Q_OBJECT

public:
    struct Request {
        QStringList models;
        QString inputs;
        QString references;
        GenerationOptions options;
    };
    struct System {
        QString source;
        std::shared_ptr<const Generator> generator;
        std::vector<Prompt> prompts;
        std::vector<std::string> spellings;
    };
    /// The models and the files, read and checked.
    struct Ready {
        std::vector<System> systems;
        std::shared_ptr<const TextFile> inputs;
        std::shared_ptr<const TextFile> references;
        std::vector<std::string> warnings;
    };

    explicit Generation(JobRunner& runner);

    /// Starts again, once there are a model, inputs and references.
    void change(const std::function<void(Request&)>& edit);
    /// Reads the models again too.
    void reload() {
        m_ready.reset();
        change([](const Request&) {});
    }
    /// One more model becomes a second system. Of two texts, the one not named like a reference is the
    /// inputs.
    void open(const QStringList& sources);

    const Request& request() const { return m_request; }
    bool isRunning() const { return m_work.isRunning(); }
    /// Null until the models have loaded.
    const std::shared_ptr<const Ready>& ready() const { return m_ready; }
    std::size_t doneCount() const { return m_written.empty() ? 0 : m_written.front().size(); }
    const Generated& written(std::size_t system, std::size_t line) const {
        return m_written.at(system).at(line);
    }

    /// The lines that are done, with their references. Null if there are none.
    std::shared_ptr<const Corpus> corpus() const;
    /// What must happen before there is anything to score.
    QString lacking() const;
    /// For one of the models.
    QStringList commandLine(std::size_t system) const;

signals:
    void changed();
    void failed(const loupe::Error& error);

private:
    Request m_request;
    std::shared_ptr<const Ready> m_ready;
    std::vector<std::vector<Generated>> m_written; ///< by system
    Job m_work;
};

/// A model's folder or hf: name, as against a text.
bool isModelSource(const QString& source);

} // namespace loupe
