#pragma once

namespace loupe {

/// For a subcommand that runs a model. Where LibTorch is missing, it asks on the terminal and fetches it. A
/// script has nobody to ask, and is told on standard error.
void startEngine();

} // namespace loupe
