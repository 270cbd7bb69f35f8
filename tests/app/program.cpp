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

Outcome runCommand(const std::vector<std::string>& command, const std::string& input) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        environment.remove(name);
    }
    QStringList words;
    std::ranges::transform(command, std::back_inserter(words), QString::fromStdString);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(words.front(), words.mid(1));
    process.write(QByteArray::fromStdString(input));
    process.closeWriteChannel();
    // Events go on meanwhile, so that a mock hub in this process can answer.
    const bool ended = QTest::qWaitFor([&] { return process.state() == QProcess::NotRunning; }, 120'000);
    return {ended && process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput(), process.readAllStandardError()};
}

Outcome runProgramUnder(std::vector<std::string> starter, const std::vector<std::string>& arguments,
                        const std::string& input) {
    starter.emplace_back(TENSORLOUPE_PROGRAM);
    starter.insert(starter.end(), arguments.begin(), arguments.end());
    return runCommand(starter, input);
}

Outcome runProgram(const std::vector<std::string>& arguments, const std::string& input) {
    return runProgramUnder({}, arguments, input);
}

} // namespace loupe::test
