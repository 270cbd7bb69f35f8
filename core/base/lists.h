#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace loupe {

template <class Item, class Items>
void append(std::vector<Item>& list, const Items& more) {
    list.insert(list.end(), std::begin(more), std::end(more));
}

/// All of them, or `most` at equal distances from the first on.
template <class Item>
std::vector<Item> evenlySpaced(const std::vector<Item>& items, std::size_t most) {
    const std::size_t count = std::min(items.size(), most);
    std::vector<Item> some;
    for (std::size_t place = 0; place < count; ++place) {
        some.push_back(items[place * items.size() / count]);
    }
    return some;
}

} // namespace loupe
