#include "tests/support/stand_in_python.h"

#include <fmt/format.h>

namespace loupe::test {
namespace {

constexpr const char* kModelSource = R"(import torch.nn as nn
class Settings:
    def __init__(self, rate): pass
class Block(nn.Module):
    pass
class Net(nn.Module):
    def __init__(self, classes: int,
                 widths=(8, 16)):
        pass
)";

constexpr const char* kStandInScript = R"sh(#!/bin/sh
cat "$2/request.json" >> '{log}' && echo >> '{log}'
if grep -q Broken "$2/request.json"; then
    printf '%s' '{{"words": "NameError: name Broken is not defined", "traceback": "  File model.py, line 3\n"}}' > "$2/failure.json"
    exit 1
fi
test -s "$2/model.safetensors" && cp '{export}' "$2/model.pt2"
stamp=$(stat -c '%s, %.9Y' '{source}' | tr -d .)
echo '{{"title": "Net", "prefixes": [""], "notes": ["line 9 was left out"], "sources": {{"{source}": ['"$stamp"']}}}}' > "$2/made.json"
)sh";

} // namespace

StandInPython::StandInPython() {
    m_scratch.write("model.py", kModelSource);
    m_scratch.write("requests", "");
    m_scratch.write("env/lib/python3.11/site-packages/torch/__init__.py", "");
    m_scratch.write("env/bin/python3", fmt::format(fmt::runtime(kStandInScript),
                                                   fmt::arg("log", (m_scratch / "requests").string()),
                                                   fmt::arg("export", fixture("exported/net.pt2").string()),
                                                   fmt::arg("source", source().string())));
    std::filesystem::permissions(python(), std::filesystem::perms::owner_all);
}

QStringList StandInPython::requests() const {
    return qt(contentOf(m_scratch / "requests")).split('\n', Qt::SkipEmptyParts);
}

void StandInPython::editSource() const {
    m_scratch.write("model.py", std::string(kModelSource) + "# changed\n");
}

} // namespace loupe::test
