#pragma once

#include "ui/shell/session.h"
#include "ui/text/generation.h"
#include "ui/text/text_request.h"

namespace loupe {

class TextSession final : public Session<TextRequest, TextResult> {
    Q_OBJECT

public:
    using Source = TextRequest::Source;

    explicit TextSession(JobRunner& runner);

    /// One file joins those that are open, and several replace them. If one cannot be read, nothing changes.
    void openFiles(const QStringList& paths);
    /// Its files are yet to be read.
    void startOver(const TextRequest& request);
    void removeFile(std::size_t index);
    void setRole(std::size_t index, TextRole role);
    void setColumns(const ColumnChoice& columns);
    /// Or generates again.
    void readAgain();
    void setTyped(const TypedTexts& typed);
    void setSource(Source source);
    void setOptions(const CompareOptions& options);
    void testSignificance();

    Generation& generation() { return m_generation; }
    const Generation& generation() const { return m_generation; }

    const std::vector<OpenText>& files() const { return request().files; }
    const ColumnChoice& columns() const { return request().columns; }
    const CompareOptions& options() const { return request().options; }
    Source source() const { return request().source; }
    /// Not with the test of significance.
    bool isScoring() const { return m_isScoring; }

    /// While scoring runs, the one before it. Null if the texts are not complete.
    const std::shared_ptr<const Comparison>& comparison() const { return result().scores.comparison; }
    const std::shared_ptr<const Bootstrap>& bootstrap() const { return result().scores.bootstrap; }
    bool awaitsTest() const;
    QString lacking() const;

signals:
    void filesChanged();

private:
    void rescore(const Edit& edit);
    void rescoreFiles(const Edit& edit);
    void takeGenerated(TextRequest& wanted) const;
    void followGeneration();
    void replaced(const TextResult& earlier) override;
    void takenBack() override;

    Generation m_generation;
    bool m_isScoring = false;
};

} // namespace loupe
