#pragma once

#include "core/generation/generator.h"
#include "core/text/bootstrap.h"
#include "core/text/input/column_names.h"
#include "ui/shell/job_runner.h"
#include "ui/text/generation.h"

namespace loupe {

/// The texts that the page has, and their scores, without its widgets.
class TextSession final : public QObject {
    Q_OBJECT

public:
    struct OpenFile {
        QString path;
        TextRole role = TextRole::Unknown;
        std::shared_ptr<const TextFile> file;
        bool isRoleChosen = false; ///< otherwise it is guessed again as files come
    };

    struct Typed {
        QString reference;
        QString candidate;
        bool byLine = true; ///< otherwise each text is one segment
    };

    enum class Source { Typed, Files, Generated };

    explicit TextSession(JobRunner& runner);

    /// One file joins those that are open, and several replace them. If one cannot be read, nothing changes.
    void openFiles(const QStringList& paths);
    void removeFile(std::size_t index);
    void setRole(std::size_t index, TextRole role);
    void setColumns(const ColumnChoice& columns);
    void reload();
    void setTyped(const Typed& typed);
    void setSource(Source source);
    Generation& generation() { return m_generation; }
    const Generation& generation() const { return m_generation; }
    void setOptions(const CompareOptions& options);
    void testSignificance();

    const std::vector<OpenFile>& files() const { return m_files; }
    const ColumnChoice& columns() const { return m_columns; }
    const CompareOptions& options() const { return m_options; }
    Source source() const { return m_source; }
    bool isBusy() const { return m_reading.isRunning() || m_scoring.isRunning(); }
    /// While scoring runs, the one before it. Null if the texts are not complete.
    const std::shared_ptr<const Comparison>& comparison() const { return m_comparison; }
    const std::shared_ptr<const Bootstrap>& bootstrap() const { return m_bootstrap; }
    /// Large sets are tested only when the user asks.
    bool awaitsTest() const;
    /// What the user must add before there is anything to score; empty if they have not begun.
    const QString& lacking() const { return m_lacking; }

signals:
    void filesChanged();
    void changed();
    void failed(const loupe::Error& error);

private:
    void adoptFiles(std::vector<OpenFile> added);
    void readAgain(const ColumnChoice& columns);
    std::function<Corpus()> corpusOfFiles();
    std::function<Corpus()> corpusOfTyped();
    std::function<Corpus()> corpusOfGenerated();
    void scoreAgain();
    void adoptComparison(std::shared_ptr<const Comparison> comparison);

    std::vector<OpenFile> m_files;
    ColumnChoice m_columns;
    Typed m_typed;
    Source m_source = Source::Typed;
    Generation m_generation;
    CompareOptions m_options;
    QString m_lacking;
    std::shared_ptr<const Comparison> m_comparison;
    std::shared_ptr<const Bootstrap> m_bootstrap;
    Job m_reading;
    Job m_scoring;
    Job m_testing;
};

} // namespace loupe
