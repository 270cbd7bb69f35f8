// tensorloupe-engine: runs models for the program that started it, over its standard streams.

#include "core/base/process_settings.h"
#include "core/engine/server/server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main() {
    if (::isatty(STDIN_FILENO) != 0) {
        std::fputs("tensorloupe starts this program itself, when a model must run.\n", stderr);
        return 2;
    }
    // The end of its input ends it too, but not while it is suspended.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    loupe::keepFreedMemory();
    // Calls run on worker threads, whose own heaps glibc would keep giving back to the kernel.
    ::mallopt(M_ARENA_MAX, 1);

    // What a library or a script prints must not land among the messages.
    const int input = ::dup(STDIN_FILENO);
    const int output = ::dup(STDOUT_FILENO);
    const int nowhere = ::open("/dev/null", O_RDWR);
    ::dup2(nowhere, STDIN_FILENO);
    ::dup2(nowhere, STDOUT_FILENO);
    loupe::serveCalls(input, output);
}
