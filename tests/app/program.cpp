#include "tests/app/program.h"

#include <QProcess>
#include <QProcessEnvironment>

#include <algorithm>

namespace loupe::test {

std::vector<Json> Outcome::jsonLines() const {
    std::vector<Json> lines;
    for (const QString& line : out.split('\n', Qt::SkipEmptyParts)) {
        lines.push_back(Json::parse(line.toStdString()));
    }
    return lines;
}

Outcome runProgram(const std::vector<std::string>& arguments, const std::string& input) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        environment.remove(name);
    }
    QStringList words;
    std::ranges::transform(arguments, std::back_inserter(words), QString::fromStdString);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(TENSORLOUPE_PROGRAM, words);
    process.write(QByteArray::fromStdString(input));
    process.closeWriteChannel();
    // Events go on meanwhile, so that a mock hub in this process can answer.
    const bool ended = QTest::qWaitFor([&] { return process.state() == QProcess::NotRunning; }, 120'000);
    return {ended && process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput(), process.readAllStandardError()};
}

} // namespace loupe::test
