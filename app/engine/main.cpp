// tensorloupe-engine: runs models for the program that started it, over its standard streams.

#include "core/base/process_settings.h"
#include "core/engine/server/server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

/// The loader has read it by now. The user's Python must find its own torch, and not this one.
void dropLibTorchFromLibraryPath() {
    const char* searched = std::getenv("LD_LIBRARY_PATH");
    const std::string folders = searched == nullptr ? "" : searched;
    const std::size_t colon = folders.find(':');
    if (::access((folders.substr(0, colon) + "/libc10.so").c_str(), F_OK) != 0) {
        return;
    }
    if (colon == std::string::npos) {
        ::unsetenv("LD_LIBRARY_PATH");
    } else {
        ::setenv("LD_LIBRARY_PATH", folders.substr(colon + 1).c_str(), 1);
    }
}

} // namespace

int main() {
    if (::isatty(STDIN_FILENO) != 0) {
        std::fputs("tensorloupe starts this program itself, when a model must run.\n", stderr);
        return 2;
    }
    // The end of its input ends it too, but not while it is suspended.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    dropLibTorchFromLibraryPath();
    loupe::keepFreedMemory();
    // Calls run on worker threads, whose own heaps glibc would keep giving back to the kernel.
    ::mallopt(M_ARENA_MAX, 1);

    // An idle OpenMP thread would spin for 200 ms, on a core that decoding and writing pictures need.
    ::setenv("KMP_BLOCKTIME", "200us", /*replace=*/0);

    // What a library or a script prints must not land among the messages.
    const int input = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    const int output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    const int nowhere = ::open("/dev/null", O_RDWR);
    ::dup2(nowhere, STDIN_FILENO);
    ::dup2(nowhere, STDOUT_FILENO);
    loupe::serveCalls(input, output);
}
