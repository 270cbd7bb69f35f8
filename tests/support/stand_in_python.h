#pragma once

#include "tests/support/testing.h"

namespace loupe::test {

/// A shell script in the place of a Python with torch, which the tests do without. It answers with a fixture,
/// and fails as Python would if the module is named Broken. tests/fixtures/check_python.py checks the real
/// one.
class StandInPython {
public:
    StandInPython();

    Path python() const { return m_scratch / "env/bin/python3"; }
    /// It defines Block and Net, beside an environment that has torch.
    Path source() const { return m_scratch / "model.py"; }
    /// For XDG_CACHE_HOME.
    Path cache() const { return m_scratch / "cache"; }
    /// The request.json of each run.
    QStringList requests() const;
    void editSource() const;

private:
    Scratch m_scratch;
};

} // namespace loupe::test
