#include "app/manuals.h"

#include "core/base/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

namespace loupe {
namespace {

using VisitCommand = std::function<void(const CLI::App& command, const std::string& words)>;

/// `words` are those that lead to a subcommand, each after a space.
void forEachCommand(const CLI::App& app, const std::string& words, const VisitCommand& visit) {
    visit(app, words);
    for (const CLI::App* subcommand : app.get_subcommands({})) {
        forEachCommand(*subcommand, words + ' ' + subcommand->get_name(), visit);
    }
}

std::vector<const CLI::Option*> listedOptions(const CLI::App& command) {
    return command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

std::string roffLine(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text) {
        escaped += letter == '\\'  ? "\\e"
                   : letter == '-' ? "\\-"
                                   : std::string(1, letter == '\n' ? ' ' : letter);
    }
    return escaped + '\n';
}

/// CLI11 writes them into the type's name, as in "TEXT:{light,dark}".
std::vector<std::string> choicesOf(const CLI::Option& option) {
    const std::string type = option.get_type_name();
    const std::vector<std::string_view> parts = split(type, "{}");
    std::vector<std::string> choices;
    for (const std::string_view choice :
         parts.size() > 2 ? split(parts[1], ",") : std::vector<std::string_view>()) {
        choices.emplace_back(choice.substr(0, choice.find("->")));
    }
    return choices;
}

std::string manEntryOf(const CLI::Option& option) {
    std::string head = option.get_name(/*positional=*/false, /*all_options=*/true);
    if (option.nonpositional() && option.get_items_expected_max() > 0) {
        const std::vector<std::string> choices = choicesOf(option);
        head += ' ' + (choices.empty() ? std::string(split(option.get_type_name(), ":")[0])
                                       : fmt::format("{}", fmt::join(choices, "|")));
    }
    const std::string usual = option.get_default_str();
    return ".TP\n.B " + roffLine(head) +
           roffLine(option.get_description() + (usual.empty() ? "" : " (default: " + usual + ")"));
}

} // namespace

std::string manPageOf(const CLI::App& app) {
    std::string page = R"(.TH TENSORLOUPE 1 "" "tensorloupe )" TENSORLOUPE_VERSION R"("
.SH NAME
tensorloupe \- see inside checkpoints, saliency maps, batches, tags and translations
.SH SYNOPSIS
.B tensorloupe
[\fIOPTION\fR...] [\fIFILE\fR...]
.br
.B tensorloupe
\fISUBCOMMAND\fR [\fIOPTION\fR...] \fIARGUMENT\fR...
.SH DESCRIPTION
)";
    forEachCommand(app, "", [&](const CLI::App& command, const std::string& words) {
        page += (words.empty() ? "" : ".SS tensorloupe" + words + '\n') + roffLine(command.get_description());
        for (const CLI::Option* option : listedOptions(command)) {
            page += option != command.get_help_ptr() || words.empty() ? manEntryOf(*option) : "";
        }
    });
    return page + R"(.SH EXIT STATUS
0 when done; 1 when done, and a check found something; 2 for bad usage or bad input.
.SH ENVIRONMENT
.TP
.B TENSORLOUPE_LIBTORCH
A folder with LibTorch, for running models, to use in place of a download.
.TP
.B HF_HOME, HF_TOKEN, HF_HUB_OFFLINE
As for Hugging Face's own tools.
.SH FILES
.TP
.I ~/.cache/tensorloupe
LibTorch and the samples.
.TP
.I ~/.config/tensorloupe/tensorloupe.conf
The window's settings.
.SH SEE ALSO
The manual, in share/doc/tensorloupe under the installation's prefix.
)";
}

std::string bashCompletionOf(const CLI::App& app) {
    std::string table;
    forEachCommand(app, "", [&](const CLI::App& command, const std::string& words) {
        std::vector<std::string> next;
        for (const CLI::App* subcommand : command.get_subcommands({})) {
            next.push_back(subcommand->get_name());
        }
        for (const CLI::Option* option : listedOptions(command)) {
            for (const std::string& name : option->get_lnames()) {
                next.push_back("--" + name);
                if (const std::vector<std::string> choices = choicesOf(*option); !choices.empty()) {
                    table += fmt::format("        ['tensorloupe{} --{}']='{}'\n", words, name,
                                         fmt::join(choices, " "));
                }
            }
        }
        table += fmt::format("        ['tensorloupe{}']='{}'\n", words, fmt::join(next, " "));
    });
    return "# shellcheck shell=bash\n_tensorloupe() {\n    local -A after=(\n" + table + R"sh(    )
    local command=tensorloupe word typed=${COMP_WORDS[COMP_CWORD]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -* && -n ${after["$command $word"]:-} ]] && command+=" $word"
    done
    local offered=${after["$command ${COMP_WORDS[COMP_CWORD - 1]}"]:-}
    if [[ -z $offered ]]; then
        offered=${after[$command]}
        [[ $typed == -* ]] || offered=${offered%%--*}
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$typed")
}
complete -o default -F _tensorloupe tensorloupe
)sh";
}

} // namespace loupe
