#pragma once

#include <cstdint>
#include <functional>

namespace loupe {

/// Shares the indexes below `count` among LibTorch's own threads, at least `grain` to each, as `work(begin,
/// end)`.
void shareIntraOp(std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& work);

/// The same in blocks of whole units, none longer than `most`. A thread that falls behind is helped.
void shareBlocks(std::int64_t count, std::int64_t unit, std::int64_t most,
                 const std::function<void(std::int64_t, std::int64_t)>& work);

} // namespace loupe
