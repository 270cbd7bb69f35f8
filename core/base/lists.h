#pragma once

#include <iterator>
#include <vector>

namespace loupe {

template <class Item, class Items>
void append(std::vector<Item>& list, const Items& more) {
    list.insert(list.end(), std::begin(more), std::end(more));
}

} // namespace loupe
