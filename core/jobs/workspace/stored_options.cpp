#include "core/jobs/workspace/stored_options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/hub/hub.h"

namespace loupe {
namespace {

constexpr const char* kModuleKey = "module";

std::string storedNameOf(const Option& option) {
    return option.isPositional() ? lowerCase(option.flag()) : option.flag().substr(2);
}

bool isStorable(const Option& option) {
    return !option.type.starts_with("OUT") && option.flag() != "--python";
}

bool mayNameFiles(const Option& option) {
    return option.isPositional() || std::ranges::any_of(split(option.type, "|"), [](std::string_view type) {
               return type == "FILE" || type == "MODEL" || type == "ADAPTER" || type == "OTHER" ||
                      type == "IMAGE";
           });
}

/// Some options take a file or else the thing itself, as --tags does.
bool namesFile(const std::string& value) {
    return value.starts_with('/') || isHubName(value) || isFile(value) || isFolder(value);
}

void storeValues(const Option& option, const std::vector<std::string>& values, Document& document) {
    const std::string name = storedNameOf(option);
    const std::size_t moduleEnd = name == kModuleKey ? values.front().find(".py:") : std::string::npos;
    if (moduleEnd != std::string::npos) {
        document.files[name] = {values.front().substr(0, moduleEnd) + ".py"};
        document.options[name] = values.front().substr(moduleEnd + std::string_view(".py:").size());
    } else if (mayNameFiles(option) && std::ranges::any_of(values, namesFile)) {
        for (const std::string& value : values) {
            document.files[name].push_back(isHubName(value) ? value
                                                            : std::filesystem::absolute(value).string());
        }
    } else if (option.count == Option::Count::Flag) {
        document.options[name] = true;
    } else {
        document.options[name] = option.count == Option::Count::Many ? Json(values) : Json(values.front());
    }
}

const Option& optionNamed(const std::string& name, const OptionTable& table) {
    std::vector<std::string> names;
    for (const Option& option : table.all()) {
        if (isStorable(option) && names.emplace_back(storedNameOf(option)) == name) {
            return option;
        }
    }
    throw Error("this page has no option or file named " + inQuotes(name), suggestNearest(name, names));
}

void takeValues(const Option& option, const Json& stored) {
    if (option.count != Option::Count::Many && stored.is_structured() && stored.size() != 1) {
        throw Error("it takes one value", "Correct the workspace.");
    }
    for (const Json& value : stored) { // a single value is a range of one
        const bool isFlag = option.count == Option::Count::Flag;
        if (stored.is_object() || (isFlag ? !value.is_boolean() : !value.is_string() && !value.is_number())) {
            throw Error(isFlag ? "it must be true or false" : "it must be a text or a number",
                        "Correct the workspace.");
        }
        if (value == "-" && mayNameFiles(option)) {
            throw Error("a workspace cannot name standard input", "Name a file.");
        }
        if (value != false) {
            option.take(value.is_string() ? value.get<std::string>() : value.dump());
        }
    }
}

} // namespace

Document documentOf(const std::vector<ChosenOption>& chosen) {
    Document document;
    for (const auto& [option, values] : chosen) {
        if (isStorable(option) && !values.empty()) {
            storeValues(option, values, document);
        }
    }
    return document;
}

void takeOptions(const Document& document, const OptionTable& table) {
    for (const Json& stored : {Json(document.files), document.options}) {
        for (const auto& entry : stored.items()) {
            const Option& option = optionNamed(entry.key(), table);
            if (entry.key() != kModuleKey) {
                blaming(entry.key(), [&] { takeValues(option, entry.value()); });
            }
        }
    }
}

std::string moduleOf(const Document& document) {
    const std::vector<std::string> files = document.filesAs(kModuleKey);
    const Json& expression = member(document.options, kModuleKey);
    if (files.empty() && expression.is_null()) {
        return {};
    }
    if (files.size() != 1 || !files.front().ends_with(".py") || !expression.is_string()) {
        throw Error("its module needs a .py file among the files, and an expression among the options",
                    "Correct the workspace.");
    }
    return files.front() + ':' + expression.get<std::string>();
}

} // namespace loupe
