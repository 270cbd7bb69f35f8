#include "ui/text/text_outputs.h"

#include "core/text/report/html_report.h"
#include "core/text/report/score_tables.h"
#include "ui/widgets/parts.h"

namespace loupe {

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

} // namespace loupe
