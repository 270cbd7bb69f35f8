#include "tests/support/testing.h"

#include <QDir>

#include <cmath>
#include <fstream>

namespace loupe::test {

Path fixture(const Path& name) {
    return Path(TENSORLOUPE_SOURCE_DIR) / "tests/fixtures" / name;
}

Path sample(const Path& name) {
    return Path(TENSORLOUPE_SOURCE_DIR) / "resources/samples" / name;
}

Path corpus(const Path& name) {
    const Path folder = qgetenv("TENSORLOUPE_CORPUS").toStdString();
    return folder.empty() ? folder : folder / name;
}

Path Scratch::write(const Path& name, std::string_view bytes) const {
    Path path = *this / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

QStringList Scratch::entries() const {
    return QDir(m_folder.path()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot);
}

std::string contentOf(const Path& path) {
    return openFile(path).readAll();
}

QString qt(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text));
}

std::string errorOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "(no error)";
}

double relativeError(const std::vector<float>& actual, const std::vector<float>& expected,
                     std::size_t every) {
    if ((actual.size() + every - 1) / every != expected.size()) {
        return INFINITY;
    }
    double difference = 0;
    double size = 0;
    for (std::size_t index = 0; index < expected.size(); ++index) {
        difference += std::pow(double{actual[index * every]} - expected[index], 2);
        size += std::pow(expected[index], 2);
    }
    return difference == 0 ? 0 : std::sqrt(difference / size);
}

} // namespace loupe::test
