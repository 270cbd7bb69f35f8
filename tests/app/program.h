#pragma once

#include "core/base/json.h"
#include "tests/support/testing.h"

#include <QFloat16> // QCOMPARE asks whether a Json converts to one

namespace loupe::test {

/// What the real program did.
struct Outcome {
    int status = -1; ///< -1 if it crashed or hung
    QString out;
    QString err;

    std::vector<Json> jsonLines() const;
    /// Throws unless there is exactly one.
    Json json() const { return Json::parse(out.toStdString()); }
};

/// Any program and its arguments, with no display.
Outcome runCommand(const std::vector<std::string>& command, const std::string& input = {});
/// Ours, started by a command such as env.
Outcome runProgramUnder(std::vector<std::string> starter, const std::vector<std::string>& arguments,
                        const std::string& input = {});
Outcome runProgram(const std::vector<std::string>& arguments, const std::string& input = {});

} // namespace loupe::test

#define VERIFY_REFUSED(outcome, cause)                                                                       \
    do {                                                                                                     \
        const loupe::test::Outcome& refusal = (outcome);                                                     \
        VERIFY_CONTAINS(refusal.err, cause);                                                                 \
        QCOMPARE(refusal.status, 2);                                                                         \
    } while (false)
