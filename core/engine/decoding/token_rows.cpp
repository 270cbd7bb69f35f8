#include "core/engine/decoding/token_rows.h"

#include <ATen/ops/tensor.h>

namespace loupe {

NamedValues paddedInputs(const TokenRows& rows, bool padsLeft, at::Device device) {
    const std::int64_t width = std::ssize(*std::ranges::max_element(rows, {}, std::ranges::size));
    std::vector<std::int64_t> ids(rows.size() * width, -1);
    for (auto line = ids.begin(); const std::vector<TokenId>& row : rows) {
        std::ranges::copy(row, line + (padsLeft ? width - std::ssize(row) : 0));
        line += width;
    }
    const at::Tensor block = at::tensor(at::ArrayRef(ids)).view({-1, width}).to(device);
    return {{"ids", block.clamp_min(0)}, {"ids_mask", block.ge(0).to(at::kFloat)}};
}

} // namespace loupe
