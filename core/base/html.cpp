#include "core/base/html.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; --page: #fff; --text: #1a1f27; --muted: #566070; --line: #d9dde5; --accent: #08706b; --warning: #8a5700; --error: #b92b34 }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --text: #e7eaf0; --muted: #9ba5b4; --line: #323945; --accent: #4cc9c0; --warning: #f2b24c; --error: #ff8080 }
}
body { font: 14px/1.5 Inter, system-ui, sans-serif; background: var(--page); color: var(--text); max-width: 1140px; margin: 32px auto; padding: 0 20px }
h2 { margin-top: 36px; font-size: 17px }
table { border-collapse: collapse }
th, td { text-align: start; vertical-align: top; padding: 5px 10px; border-bottom: 1px solid var(--line) }
th, small, figcaption, .muted { color: var(--muted); font-weight: normal }
.number { text-align: end; font-variant-numeric: tabular-nums; white-space: nowrap }
.warning { color: var(--warning) }
)";

} // namespace

std::string escapeHtml(std::string_view text) {
    std::string escaped;
    for (;;) {
        const std::size_t special = text.find_first_of("&<>\"'\n\t");
        escaped += printable(text.substr(0, special));
        if (special == std::string_view::npos) {
            return escaped;
        }
        escaped += fmt::format("&#{};", int{text[special]});
        text.remove_prefix(special + 1);
    }
}

std::string htmlPage(std::string_view title, std::string_view style, std::string_view body) {
    return fmt::format(R"(<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body>
<h1>{0}</h1>
{3}</body>
</html>
)",
                       escapeHtml(title), kPageStyle, style, body);
}

} // namespace loupe
