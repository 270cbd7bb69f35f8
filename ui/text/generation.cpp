#include "ui/text/generation.h"

#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/text/input/column_names.h"
#include "ui/shell/file_set.h"

#include <QTimer>

namespace loupe {
namespace {

using GenerationPart =
    std::pair<std::shared_ptr<const Generation::Ready>, std::vector<std::vector<Generated>>>;

std::shared_ptr<const Generation::Ready> prepare(const Generation::Request& request,
                                                 const std::vector<Generation::System>& loaded,
                                                 const Progress& progress) {
    const auto lines = [&](const QString& path) {
        return std::make_shared<const TextFile>(
            readText({path.toStdString(), std::nullopt, TextFormat::Lines}, progress));
    };
    Generation::Ready ready{.inputs = lines(request.inputs), .references = lines(request.references)};
    if (ready.inputs->segments != ready.references->segments) {
        throw Error(fmt::format("it has {}, and the inputs have {}",
                                formatCount(static_cast<std::int64_t>(ready.references->segments), "line"),
                                ready.inputs->segments),
                    "Give each input one line of reference.", ready.references->name);
    }
    for (const QString& source : request.models) {
        const auto known = std::ranges::find(loaded, source, &Generation::System::source);
        const auto generator = known != loaded.end()
                                   ? known->generator
                                   : std::make_shared<const Generator>(
                                         locateLanguageModel(source.toStdString(), progress, ready.warnings),
                                         Device::Auto, progress);
        ready.systems.push_back(
            {source, generator,
             blaming(ready.inputs->name,
                     [&] { return generator->promptsFor(linesOf(*ready.inputs), request.options); }),
             generator->spellings(progress)});
        ready.warnings.insert(ready.warnings.end(), generator->warnings().begin(),
                              generator->warnings().end());
    }
    return std::make_shared<Generation::Ready>(std::move(ready));
}

/// The batches grow from one line, so that the first candidate comes at once.
void writeAll(const std::shared_ptr<const Generation::Ready>& ready, const GenerationOptions& options,
              const Progress& progress, const std::function<void(GenerationPart)>& deliver) {
    const std::size_t lines = ready->inputs->segments;
    for (std::size_t first = 0, count = 0; first < lines; first += count) {
        progress.report("Generating", first, lines);
        count = std::min({(3 * first) + 1, static_cast<std::size_t>(options.batchSize), lines - first});
        GenerationPart part{ready, {}};
        for (const Generation::System& system : ready->systems) {
            part.second.push_back(system.generator->generate(std::span(system.prompts).subspan(first, count),
                                                             options, progress));
        }
        deliver(std::move(part));
    }
}

} // namespace

Generation::Generation(JobRunner& runner)
    : m_work(runner, {.failed =
                          [this](const Error& error) {
                              emit changed();
                              emit failed(error);
                          },
                      // Later, or the scoring of what is done would be cancelled along with it.
                      .cancelled = [this] { QTimer::singleShot(0, this, &Generation::changed); }}) {}

void Generation::open(const QStringList& sources) {
    QStringList models;
    QStringList texts;
    for (const QString& source : sources) {
        (isModelSource(source) ? models : texts) << source;
    }
    const auto isReference = [](const QString& source) {
        return isNamedLikeReference(shortName(source).toStdString());
    };
    change([&](Request& request) {
        request.models = texts.isEmpty() && models.size() == 1 && !request.models.contains(models.front())
                             ? request.models + models
                         : models.isEmpty() ? request.models
                                            : models;
        if (texts.size() > 1) {
            std::ranges::stable_partition(texts, std::not_fn(isReference));
            request.inputs = texts[0];
            request.references = texts[1];
        } else if (!texts.isEmpty()) {
            (isReference(texts[0]) || (!request.inputs.isEmpty() && request.references.isEmpty())
                 ? request.references
                 : request.inputs) = texts[0];
        }
    });
}

void Generation::change(const std::function<void(Request&)>& edit) {
    edit(m_request);
    m_work.abandon();
    m_written.clear();
    if (!m_request.models.isEmpty() && !m_request.inputs.isEmpty() && !m_request.references.isEmpty()) {
        m_work.startInParts(
            [request = m_request, loaded = m_ready ? m_ready->systems : std::vector<System>()](
                const Progress& progress, const auto& deliver) {
                writeAll(prepare(request, loaded, progress), request.options, progress, deliver);
                return true;
            },
            [this](const GenerationPart& part) {
                m_ready = part.first;
                m_written.resize(part.second.size());
                for (std::size_t system = 0; system < m_written.size(); ++system) {
                    std::ranges::copy(part.second[system], std::back_inserter(m_written[system]));
                }
                emit changed();
            },
            [this](bool) { emit changed(); });
    }
    emit changed();
}

std::shared_ptr<const Corpus> Generation::corpus() const {
    if (doneCount() == 0) {
        return nullptr;
    }
    const auto named = [this](const std::string& name, const QString& file, const auto& textAt) {
        const auto segments = std::make_shared<Segments>();
        while (segments->size() < doneCount()) {
            segments->add(textAt(segments->size()));
        }
        return NamedText{name, file.toStdString(), {}, segments};
    };
    Corpus corpus{.references = {named("Reference", m_request.references,
                                       [this](std::size_t line) {
                                           return (*m_ready->references->columns[0].texts[0])[line];
                                       })},
                  .warnings = m_ready->warnings};
    for (std::size_t system = 0; system < m_written.size(); ++system) {
        const QString& source = m_ready->systems[system].source;
        const std::string name = shortName(source).section('/', -1).toStdString();
        corpus.systems.push_back(
            named(std::ranges::count(corpus.systems, name, &NamedText::name) > 0
                      ? fmt::format("{} ({})", name, system + 1)
                      : name,
                  source, [&](std::size_t line) { return onOneLine(written(system, line).text); }));
    }
    if (!isRunning() && doneCount() < m_ready->inputs->segments) {
        corpus.warnings.push_back(fmt::format(
            "Only the first {} of {} are generated and scored. Press F5 to start again.", doneCount(),
            formatCount(static_cast<std::int64_t>(m_ready->inputs->segments), "line")));
    }
    return std::make_shared<Corpus>(std::move(corpus));
}

QString Generation::lacking() const {
    if (m_request.models.isEmpty()) {
        return tr("Drop the folder of a GPT-2 or T5");
    }
    if (m_request.inputs.isEmpty() || m_request.references.isEmpty()) {
        return m_request.inputs.isEmpty() ? tr("Now drop its inputs, one on each line")
                                          : tr("Now drop the references");
    }
    return isRunning() ? tr("Generating…") : tr("Nothing was generated. Press F5 to try again");
}

QStringList Generation::commandLine(std::size_t system) const {
    const GenerationOptions& options = m_request.options;
    QStringList words{"generate", m_request.models.value(static_cast<qsizetype>(system)), m_request.inputs};
    for (const auto& [flag, number] :
         {std::pair("--max-tokens", options.maxTokens), {"--beams", options.beams}}) {
        if (number > 0) {
            words << flag << QString::number(number);
        }
    }
    if (!options.prefix.empty()) {
        words << "--prefix" << QString::fromStdString(options.prefix);
    }
    return words;
}

bool isModelSource(const QString& source) {
    return isHubName(source.toStdString()) || isFolder(source.toStdString()) ||
           (!looksLikeText(source) && looksLikeCheckpoint(source.toStdString()));
}

} // namespace loupe
