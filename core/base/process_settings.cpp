#include "core/base/process_settings.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>

namespace loupe {

void allowManyOpenFiles() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void keepFreedMemory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

} // namespace loupe
