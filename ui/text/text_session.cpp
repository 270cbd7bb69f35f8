#include "ui/text/text_session.h"

namespace loupe {

TextSession::TextSession(JobRunner& runner) : Session(runner, scoresFor), m_generation(runner) {
    connect(&m_generation, &Generation::failed, this, &TextSession::failed);
    connect(&m_generation, &Generation::changed, this, &TextSession::followGeneration);
    connect(this, &SessionSignals::started, this,
            &SessionSignals::changed); // the page shows that it is scoring
}

void TextSession::rescore(const Edit& edit) {
    m_isScoring = true;
    change([&](TextRequest& wanted) {
        edit(wanted);
        wanted.isTestWanted = false;
    });
}

void TextSession::rescoreFiles(const Edit& edit) {
    rescore(edit);
    emit filesChanged();
}

void TextSession::followGeneration() {
    // A fast model would otherwise restart the scoring before it ever ends.
    const bool isBehind = m_isScoring && m_generation.isRunning() && m_generation.doneCount() > 0;
    if (source() == Source::Generated && !isBehind) {
        rescore([this](TextRequest& wanted) { takeGenerated(wanted); });
    }
}

void TextSession::openFiles(const QStringList& paths) {
    m_isScoring = true;
    changeWithFiles(std::bind_front(addTextFiles, paths));
}

void TextSession::startOver(const TextRequest& request) {
    m_isScoring = true;
    if (request.source != Source::Files) {
        return change([&](TextRequest& wanted) { wanted = request; });
    }
    changeWithFiles([request](TextRequest& wanted, const Progress& progress) {
        wanted = request;
        for (OpenText& each : wanted.files) {
            readWithColumns(each, wanted.columns, progress);
        }
    });
}

void TextSession::removeFile(std::size_t index) {
    rescoreFiles([index](TextRequest& wanted) {
        wanted.files.erase(wanted.files.begin() + static_cast<std::ptrdiff_t>(index));
        const auto hasColumns = [](const OpenText& each) { return each.file->format != TextFormat::Lines; };
        if (std::ranges::none_of(wanted.files, hasColumns)) {
            wanted.columns = {};
        }
    });
}

void TextSession::setRole(std::size_t index, TextRole role) {
    rescoreFiles([=](TextRequest& wanted) {
        for (OpenText& each : wanted.files) {
            each.isRoleChosen = true;
            if (role == TextRole::Source &&
                each.role == role) { // there is one source, so the two change places
                each.role = wanted.files[index].role;
            }
        }
        wanted.files[index].role = role;
    });
}

void TextSession::setColumns(const ColumnChoice& columns) {
    rescoreFiles([&](TextRequest& wanted) {
        const bool changesNames = columns.hasHeader != wanted.columns.hasHeader;
        wanted.columns = changesNames ? ColumnChoice{.hasHeader = columns.hasHeader} : columns;
    });
}

void TextSession::readAgain() {
    if (source() == Source::Generated) {
        m_generation.reload();
        return;
    }
    rescore([](TextRequest& wanted) {
        for (OpenText& each : wanted.files) {
            each.isOutdated = true;
        }
    });
}

void TextSession::setTyped(const TypedTexts& typed) {
    rescore([&](TextRequest& wanted) { wanted.typed = typed; });
}

void TextSession::takeGenerated(TextRequest& wanted) const {
    const bool isShown = wanted.source == Source::Generated;
    wanted.generated = isShown ? m_generation.corpus() : nullptr;
    wanted.isStillGenerating = isShown && m_generation.isRunning();
}

void TextSession::setSource(Source source) {
    if (source != request().source) {
        rescoreFiles([&](TextRequest& wanted) {
            wanted.source = source;
            takeGenerated(wanted);
        });
    }
}

void TextSession::setOptions(const CompareOptions& options) {
    rescore([&](TextRequest& wanted) { wanted.options = options; });
}

void TextSession::testSignificance() {
    change([](TextRequest& wanted) { wanted.isTestWanted = true; });
}

bool TextSession::awaitsTest() const {
    return comparison() && comparison()->size() >= kFewestSegmentsToResample && !bootstrap() && !isRunning();
}

QString TextSession::lacking() const {
    return source() == Source::Generated && !result().failure ? m_generation.lacking() : result().lacking;
}

void TextSession::replaced(const TextResult& earlier) {
    m_isScoring = false;
    if (source() != earlier.request.source ||
        !std::ranges::equal(files(), earlier.request.files, {}, &OpenText::file, &OpenText::file)) {
        emit filesChanged();
    }
}

void TextSession::takenBack() {
    m_isScoring = false;
    emit filesChanged();
}

} // namespace loupe
