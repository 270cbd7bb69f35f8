#pragma once

#include "tests/support/testing.h"

namespace loupe::test {

/// A hub model's folder. Empty, with the reason in `failure`, if it cannot be fetched.
Path downloaded(const std::string& name, std::string& failure, bool withTokenizer = false);

} // namespace loupe::test

/// Declares `folder`. Offline it skips the test, unless CI is "true".
#define REQUIRE_DOWNLOAD(folder, name) REQUIRE_FOLDER(folder, loupe::test::downloaded(name, downloadFailure))
/// The same for an hf: name, with its tokenizer. Any other name is a fixture's.
#define REQUIRE_LANGUAGE_MODEL(folder, name)                                                                 \
    REQUIRE_FOLDER(folder, (name).starts_with("hf:")                                                         \
                               ? loupe::test::downloaded((name).substr(3), downloadFailure, true)            \
                               : loupe::test::fixture("language") / (name))

#define REQUIRE_FOLDER(folder, located)                                                                      \
    std::string downloadFailure;                                                                             \
    const loupe::Path folder = (located);                                                                    \
    QVERIFY2(!(folder).empty() || qgetenv("CI") != "true", downloadFailure.c_str());                         \
    if ((folder).empty())                                                                                    \
    QSKIP(downloadFailure.c_str())
