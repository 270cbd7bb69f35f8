#include "ui/text/text_outputs.h"

#include "core/text/report/html_report.h"
#include "core/text/report/score_tables.h"
#include "ui/widgets/parts.h"

namespace loupe {
namespace {

QStringList scoringArguments(const CompareOptions& options) {
    const CompareOptions usual;
    QStringList arguments;
    if (options.tokenizer != usual.tokenizer) {
        arguments << "--tokenize" << shown(options.tokenizer->id);
    }
    if (options.smoothing != usual.smoothing) {
        arguments << "--smooth" << shown(kSmoothingNames.at(static_cast<std::size_t>(options.smoothing)));
    }
    if (options.lowercase) {
        arguments << "--lowercase";
    }
    if (options.keepsDebris) {
        arguments << "--keep-debris";
    }
    if (options.stem) {
        arguments << "--stem";
    }
    if (options.asciiRouge) {
        arguments << "--rouge-tokenizer" << "ascii";
    }
    return arguments;
}

} // namespace

std::vector<Export> scoreExports(const TextSession& session, const TextFocus& focus) {
    const auto& comparison = session.comparison();
    const auto& bootstrap = session.bootstrap();
    return {
        {QObject::tr("Report with everything (HTML)"), "report.html",
         [=](const Exporting& to) {
             writeFile(to.path, htmlReport(*comparison, bootstrap.get(), focus, to.progress));
         }},
        {QObject::tr("Scores (CSV)"), "scores.csv",
         [=](const Exporting& to) { writeFile(to.path, scoresAsCsv(*comparison, bootstrap.get())); }},
        {QObject::tr("Each sentence's scores (CSV)"), "sentences.csv",
         [=](const Exporting& to) { writeSentenceScores(to.path, *comparison, to.progress); }},
    };
}

QStringList compareCommandLine(const TextSession& session) {
    QStringList arguments{"compare"};
    QStringList references;
    for (const TextSession::OpenFile& open : session.files()) {
        open.role == TextRole::Candidate
            ? arguments << open.path
            : references << (open.role == TextRole::Source ? "--source" : "--ref") << open.path;
    }
    arguments << references;
    for (const std::string& name : session.columns().candidates) {
        arguments << "--column" << QString::fromStdString(name);
    }
    for (const std::string& name : session.columns().references) {
        arguments << "--ref-column" << QString::fromStdString(name);
    }
    for (const auto& [flag, name] :
         {std::pair{"--source-column", session.columns().source}, {"--id-column", session.columns().id}}) {
        arguments << (name.empty() ? QStringList() : QStringList{flag, QString::fromStdString(name)});
    }
    if (session.columns().hasHeader) {
        arguments << "--header";
    }
    if (session.bootstrap()) {
        arguments << "--bootstrap" << QString::number(session.bootstrap()->options.resamples);
    }
    return arguments << scoringArguments(session.options());
}

} // namespace loupe
