#include "core/base/credentials.h"
#include "core/checkpoint/checks/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace loupe {
namespace {

// Modules, and single functions, that run commands or code, or reach files or the network. No list of this
// kind is whole: any class that a pickle names can do the same in its own constructor.
constexpr auto kUnsafeNames = std::to_array<std::string_view>({"os",
                                                               "posix",
                                                               "nt",
                                                               "subprocess",
                                                               "commands",
                                                               "popen2",
                                                               "pty",
                                                               "sys",
                                                               "shutil",
                                                               "socket",
                                                               "ssl",
                                                               "http",
                                                               "httplib",
                                                               "urllib",
                                                               "urllib2",
                                                               "urllib3",
                                                               "requests",
                                                               "aiohttp",
                                                               "ftplib",
                                                               "smtplib",
                                                               "webbrowser",
                                                               "runpy",
                                                               "importlib",
                                                               "imp",
                                                               "pkgutil",
                                                               "pydoc",
                                                               "code",
                                                               "codeop",
                                                               "pdb",
                                                               "bdb",
                                                               "timeit",
                                                               "profile",
                                                               "cProfile",
                                                               "trace",
                                                               "ctypes",
                                                               "marshal",
                                                               "pickle",
                                                               "_pickle",
                                                               "cPickle",
                                                               "pip",
                                                               "ensurepip",
                                                               "venv",
                                                               "asyncio",
                                                               "multiprocessing",
                                                               "_posixsubprocess",
                                                               "builtins.eval",
                                                               "builtins.exec",
                                                               "builtins.execfile",
                                                               "builtins.compile",
                                                               "builtins.open",
                                                               "builtins.file",
                                                               "builtins.__import__",
                                                               "builtins.globals",
                                                               "builtins.breakpoint",
                                                               "builtins.apply",
                                                               "io.open",
                                                               "_io.open",
                                                               "_io.FileIO",
                                                               "types.CodeType",
                                                               "types.FunctionType",
                                                               "operator.attrgetter",
                                                               "operator.methodcaller",
                                                               "_operator.attrgetter",
                                                               "_operator.methodcaller",
                                                               "platform.popen",
                                                               "dill._dill._create_code",
                                                               "cloudpickle.cloudpickle._make_function",
                                                               "torch.load",
                                                               "torch.hub",
                                                               "torch.serialization.load",
                                                               "torch.utils.collect_env",
                                                               "numpy.load",
                                                               "numpy.testing._private.utils.runstring"});

bool isUnsafe(std::string_view name) {
    return std::ranges::any_of(kUnsafeNames, [&](std::string_view unsafe) {
        return name.starts_with(unsafe) && (name.size() == unsafe.size() || name[unsafe.size()] == '.');
    });
}

} // namespace

std::vector<Finding> findUnsafeCalls(const Checkpoint& checkpoint) {
    // The arena also has the calls whose results the pickle threw away.
    std::map<std::string, const Value*> named;
    for (const Value& value : checkpoint.arena->all()) {
        const bool isCall = value.kind == Value::Kind::Object;
        // It unpickles its argument. Where we have read that as a storage, no such call is left.
        const bool hidesPickle = isCall && value.text() == "torch.storage._load_from_bytes";
        if (hidesPickle || ((isCall || value.kind == Value::Kind::Symbol) && isUnsafe(value.text()))) {
            const Value*& first = named[value.text()];
            first = first == nullptr || (isCall && first->kind != Value::Kind::Object) ? &value : first;
        }
    }
    std::map<const Value*, std::string> paths;
    if (!named.empty()) {
        walk(*checkpoint.root, [&](const Visit& visit) {
            if (visit.value.kind == Value::Kind::Object && named.contains(visit.value.text())) {
                paths.emplace(&visit.value, visit.path);
            }
            return true;
        });
    }
    std::vector<Finding> findings;
    for (const auto& [name, value] : named) {
        const bool isOs =
            name.starts_with("posix.") || name.starts_with("nt."); // as os pickles its functions
        const std::string call = withoutCredentials("", describeWithItems(*value)).substr(0, 300);
        findings.push_back(
            {"unsafe-pickle", true, paths[value],
             fmt::format("Loading this file in Python would run code: it calls {}{}. Nothing was run here.",
                         call, isOs ? ", which is os" + name.substr(name.find('.')) : "")});
    }
    return findings;
}

} // namespace loupe
