#pragma once

#include "core/base/parallel.h"
#include "core/tensor/box.h"

#include <algorithm>
#include <map>

namespace loupe {

/// One pass over many tensors on all cores, in constant memory. Large tensors are shared among threads.
///
/// `makeFolder(tensor)` gives an object whose `add(box)` is called for a run of that tensor's chunks. Each
/// one's `result()` is joined to the next by `merge()`, in order, so that sums do not depend on the threads.
/// `finish(tensor, result)` is called from one thread at a time.
template <class MakeFolder, class Finish>
void sweep(const std::vector<Chunks>& tensors, const Progress& progress, const std::string& activity,
           MakeFolder makeFolder, Finish finish) {
    using Folder = std::invoke_result_t<MakeFolder, std::size_t>;
    constexpr std::int64_t kElementsInRun = 1 << 24;
    struct Run {
        std::size_t tensor;
        std::int64_t first;
        std::int64_t end;
    };
    std::vector<Run> runs;
    std::vector<std::size_t> firstRun;
    std::uint64_t total = 0;
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
        const std::int64_t count = tensors[tensor].count();
        const std::int64_t step =
            count == 0 ? 1
                       : std::max<std::int64_t>(kElementsInRun / elementCount(tensors[tensor][0].size), 1);
        firstRun.push_back(runs.size());
        for (std::int64_t first = 0; first == 0 || first < count; first += step) {
            runs.push_back({tensor, first, std::min(first + step, count)});
        }
        total += elementCount(tensors[tensor].shape());
    }
    firstRun.push_back(runs.size());

    Tally tally(progress, activity, total);
    std::mutex finishing;
    std::vector<std::size_t> merged(tensors.size(), 1); // how many runs a tensor's first result stands for
    std::map<std::size_t, decltype(std::declval<Folder>().result())> results;
    parallelFor(runs.size(), [&](std::size_t number) {
        const auto [tensor, first, end] = runs[number];
        Folder folder = makeFolder(tensor);
        for (std::int64_t chunk = first; chunk < end; ++chunk) {
            const Box box = tensors[tensor][chunk];
            folder.add(box);
            tally.add(elementCount(box.size));
        }
        const std::scoped_lock lock(finishing);
        results.emplace(number, std::move(folder).result());
        const auto whole = results.find(firstRun[tensor]);
        const std::size_t runCount = firstRun[tensor + 1] - firstRun[tensor];
        while (whole != results.end() && merged[tensor] < runCount &&
               results.contains(whole->first + merged[tensor])) {
            whole->second.merge(results.extract(whole->first + merged[tensor]++).mapped());
        }
        if (whole != results.end() && merged[tensor] == runCount) {
            finish(tensor, std::move(results.extract(whole).mapped()));
        }
    });
}

} // namespace loupe
