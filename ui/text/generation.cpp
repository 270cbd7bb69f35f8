#include "ui/text/generation.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/text/compare_job.h"
#include "core/text/input/column_names.h"

namespace loupe {
namespace {

std::shared_ptr<const ReadyModels> prepareAll(const GenerationRequest& request, const ReadyModels& earlier,
                                              const Progress& progress) {
    ReadyModels ready{.references =
                          readTextNamed(request.references.toStdString(), TextFormat::Lines, {}, progress)};
    for (const std::string& model : stdStrings(request.models)) {
        const auto known = std::ranges::find(
            earlier.systems, model, [](const PreparedGeneration& each) { return each.request.model; });
        const bool isKnown = known != earlier.systems.end();
        ready.systems.push_back(prepare({.model = model,
                                         .input = request.inputs.toStdString(),
                                         .options = request.options,
                                         .chat = request.chat},
                                        isKnown ? *known : PreparedGeneration(), progress));
        ready.spellings.push_back(isKnown ? earlier.spellings[known - earlier.systems.begin()]
                                          : ready.systems.back().generator->spellings(progress));
        if (ready.inputs().size() != ready.references->segments) {
            throw Error(
                fmt::format("it has {}, and the inputs have {}",
                            formatCount(static_cast<std::int64_t>(ready.references->segments), "line"),
                            ready.inputs().size()),
                "Give each input one line of reference.", ready.references->name);
        }
    }
    return std::make_shared<ReadyModels>(std::move(ready));
}

GenerationResult generationFor(const GenerationRequest& request, const GenerationResult& earlier,
                               const Progress& progress, const Generation::ShowPartial& showPartial) {
    GenerationResult result{request, earlier.ready};
    if (request.models.isEmpty() || request.inputs.isEmpty() || request.references.isEmpty()) {
        return result;
    }
    showPartial(result); // the earlier texts go at once
    try {
        result.ready = prepareAll(request, earlier.ready ? *earlier.ready : ReadyModels(), progress);
        GenerationResult growing = result;
        growing.written.resize(result.ready->systems.size());
        run(result.ready->systems, /*startsSmall=*/true, progress,
            [&](std::size_t system, std::vector<Generated> texts) {
                for (Generated& text : texts) {
                    growing.written[system].push_back(std::make_shared<Generated>(std::move(text)));
                }
                if (system + 1 == growing.written.size()) {
                    result = growing;
                    showPartial(result);
                }
            });
    } catch (const Error& error) {
        result.failure = error;
    }
    return result;
}

} // namespace

Generation::Generation(JobRunner& runner) : Session(runner, generationFor) {}

void Generation::open(const FileSet& files) {
    QStringList models;
    QStringList texts;
    for (const QString& source : files.all()) {
        if (files.factsOf(source).mayBeModel()) {
            models << source;
        } else {
            texts << source;
        }
    }
    const auto isReference = [](const QString& source) {
        return isNamedLikeReference(shortName(source).toStdString());
    };
    std::ranges::stable_partition(texts, std::not_fn(isReference));
    change([&](GenerationRequest& wanted) {
        if (texts.isEmpty() && models.size() == 1 && !wanted.models.contains(models.front())) {
            wanted.models += models;
        } else if (!models.isEmpty()) {
            wanted.models = models;
        }
        const bool lacksOnlyReferences = !wanted.inputs.isEmpty() && wanted.references.isEmpty();
        if (texts.size() > 1) {
            wanted.inputs = texts[0];
            wanted.references = texts[1];
        } else if (texts.size() == 1 && (isReference(texts[0]) || lacksOnlyReferences)) {
            wanted.references = texts[0];
        } else if (texts.size() == 1) {
            wanted.inputs = texts[0];
        }
    });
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
    Corpus corpus{.references = {named("Reference", result().request.references, [this](std::size_t line) {
                      return (*ready()->references->columns[0].texts[0])[line];
                  })}};
    for (std::size_t system = 0; system < result().written.size(); ++system) {
        const QString& source = result().request.models.at(static_cast<qsizetype>(system));
        const std::string name = shortName(source).section('/', -1).toStdString();
        append(corpus.warnings, ready()->systems[system].warnings);
        corpus.systems.push_back(
            named(std::ranges::count(corpus.systems, name, &NamedText::name) > 0
                      ? fmt::format("{} ({})", name, system + 1)
                      : name,
                  source, [&](std::size_t line) { return onOneLine(written(system, line).text); }));
    }
    if (!isRunning() && doneCount() < ready()->inputs().size()) {
        corpus.warnings.push_back(fmt::format(
            "Only the first {} of {} are generated and scored. Press F5 to start again.", doneCount(),
            formatCount(static_cast<std::int64_t>(ready()->inputs().size()), "line")));
    }
    return std::make_shared<Corpus>(std::move(corpus));
}

QString Generation::lacking() const {
    if (request().models.isEmpty()) {
        return tr("Drop the folder of a language model");
    }
    if (request().inputs.isEmpty() || request().references.isEmpty()) {
        return request().inputs.isEmpty() ? tr("Now drop its inputs, one on each line")
                                          : tr("Now drop the references");
    }
    return isRunning() ? tr("Generating…") : tr("Nothing was generated. Press F5 to try again");
}

CommandLine Generation::commandLine(std::size_t system) const {
    return doneCount() > 0 && system < ready()->systems.size()
               ? commandLineOf(kGenerateText, ready()->systems[system].request)
               : CommandLine();
}

} // namespace loupe
