#pragma once

#include "core/jobs/options.h"
#include "core/jobs/workspace/document.h"

namespace loupe {

// A document holds a request under its options' names, less their dashes. It never holds an output or a
// Python to run, and its module is not taken from it: the user is asked first.

Document documentOf(const std::vector<ChosenOption>& chosen);
/// Throws for a name that the table lacks.
void takeOptions(const Document& document, const OptionTable& table);
/// As FILE.py:EXPRESSION; empty if the document has none.
std::string moduleOf(const Document& document);

template <class Request>
Document documentOf(BindOptions<Request> bind, std::type_identity_t<Request> request) {
    return documentOf(chosenOptionsOf(bind, std::move(request)));
}

template <class Request>
Request requestIn(const Document& document, BindOptions<Request> bind) {
    Request request;
    OptionTable table;
    bind(request, table);
    takeOptions(document, table);
    return request;
}

} // namespace loupe
