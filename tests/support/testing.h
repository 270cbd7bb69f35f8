#pragma once

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/tensor/shape.h"

#include <QTemporaryDir>
#include <QTest>

#include <functional>
#include <map>

namespace loupe::test {

bool registerTest(QObject* (*make)()) noexcept;

/// Under tests/fixtures.
Path fixture(const Path& name);
/// Under resources/samples.
Path sample(const Path& name);
/// Under TENSORLOUPE_CORPUS; empty if that is unset.
Path corpus(const Path& name = {});
/// A temporary folder.
class Scratch {
public:
    Path operator/(const Path& name) const { return Path(m_folder.path().toStdString()) / name; }
    /// Makes the folders above the file too.
    Path write(const Path& name, std::string_view bytes) const;
    /// The names of all that it holds, hidden files included.
    QStringList entries() const;

private:
    QTemporaryDir m_folder;
};

std::string contentOf(const Path& path);
QString qt(std::string_view text);
inline QString qt(const Path& path) {
    return QString::fromStdString(path.string());
}
inline QString qt(const std::string& text) {
    return QString::fromStdString(text);
}
inline QString qt(const char* text) {
    return text;
}
inline QString qt(const QString& text) {
    return text;
}

/// The message of the Error that `work` throws, or "(no error)".
std::string errorOf(const std::function<void()>& work);

/// ‖actual − expected‖ / ‖expected‖, taking one in `every` of the actual values. Infinite if the counts
/// differ.
double relativeError(const std::vector<float>& actual, const std::vector<float>& expected,
                     std::size_t every = 1);

} // namespace loupe::test

#define LOUPE_TEST(Class)                                                                                    \
    const bool kRegistered##Class = loupe::test::registerTest([]() -> QObject* { return new (Class); })

#define VERIFY_CONTAINS(text, part)                                                                          \
    do {                                                                                                     \
        const QString verifiedText = loupe::test::qt(text);                                                  \
        QVERIFY2(verifiedText.contains(loupe::test::qt(part)),                                               \
                 qPrintable(verifiedText + " lacks " + loupe::test::qt(part)));                              \
    } while (false)

#define VERIFY_FAILS(expression, part)                                                                       \
    VERIFY_CONTAINS(loupe::test::errorOf([&] { (void)(expression); }), part)

#define VERIFY_BELOW(value, limit)                                                                           \
    do {                                                                                                     \
        const double verifiedValue = (value);                                                                \
        QVERIFY2(verifiedValue < (limit), qPrintable(QString("%1 is %2").arg(#value).arg(verifiedValue)));   \
    } while (false)

#define REQUIRE_CORPUS()                                                                                     \
    if (loupe::test::corpus().empty())                                                                       \
    QSKIP("TENSORLOUPE_CORPUS does not name the folder of real files")
