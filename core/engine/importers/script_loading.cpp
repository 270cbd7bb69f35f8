#include "core/engine/importers/script_loading.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <caffe2/serialize/inline_container.h>
#include <fmt/format.h>
#include <torch/csrc/jit/frontend/parser.h>
#include <torch/csrc/jit/frontend/tree_views.h>
#include <torch/csrc/jit/operator_upgraders/upgraders_entry.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/csrc/jit/serialization/import_read.h>
#include <torch/csrc/jit/serialization/import_source.h>

namespace loupe {
namespace {

/// Throws for a call in code that the compiler evaluates, unless it only spells a value.
void refuseCallsIn(const torch::jit::TreeRef& tree) {
    if (tree->kind() == torch::jit::TK_APPLY) {
        const torch::jit::Expr callee = torch::jit::Apply(tree).callee();
        const auto nameOf = [](const torch::jit::Expr& name) {
            return name.kind() == torch::jit::TK_VAR ? torch::jit::Var(name).name().name() : "";
        };
        const std::string name = callee.kind() == '.' ? nameOf(torch::jit::Select(callee).value()) + '.' +
                                                            torch::jit::Select(callee).selector().name()
                                                      : nameOf(callee);
        if (name != "float" && name != "annotate" && name != "torch.device") {
            throw Error(fmt::format("a default value in its code calls {}, which would run as it loads",
                                    inQuotes(name)),
                        "PyTorch writes no such file. Do not load it.");
        }
    }
    std::ranges::for_each(tree->trees(), refuseCallsIn);
}

/// All but the bodies of functions is evaluated.
void refuseEvaluatedCalls(const torch::jit::TreeRef& tree) {
    if (tree->kind() == torch::jit::TK_DEF) {
        return refuseCallsIn(torch::jit::Def(tree).decl().tree());
    }
    if (tree->kind() == torch::jit::TK_APPLY) {
        return refuseCallsIn(tree);
    }
    std::ranges::for_each(tree->trees(), refuseEvaluatedCalls);
}

void vetSource(const std::shared_ptr<torch::jit::Source>& source) {
    torch::jit::Parser parser(source);
    for (torch::jit::Lexer& lexer = parser.lexer(); lexer.cur().kind != torch::jit::TK_EOF;) {
        if (lexer.cur().kind == torch::jit::TK_CLASS_DEF) {
            refuseEvaluatedCalls(parser.parseClass());
        } else if (lexer.cur().kind == torch::jit::TK_DEF) {
            refuseEvaluatedCalls(parser.parseFunction(/*is_method=*/false));
        } else {
            lexer.next(); // old files begin with a version and imports, which the compiler passes over
        }
    }
}

std::shared_ptr<torch::jit::Source> sourceIn(caffe2::serialize::PyTorchStreamReader& archive,
                                             std::string qualifier) {
    std::ranges::replace(qualifier, '.', '/');
    const std::string name = fmt::format("code/{}.py", qualifier);
    if (!archive.hasRecord(name)) {
        return nullptr;
    }
    const auto [bytes, size] = archive.getRecord(name);
    auto source = std::make_shared<torch::jit::Source>(
        std::string_view(static_cast<const char*>(bytes.get()), size), name, 1);
    vetSource(source);
    return source;
}

torch::jit::Module loadVetted(const Path& path, at::Device device, const RunScriptFunction& run) {
    torch::jit::populate_upgraders_graph_map();
    caffe2::serialize::PyTorchStreamReader archive(path.string());
    const auto unit = std::make_shared<torch::jit::CompilationUnit>();
    std::vector<c10::IValue> constants;
    const torch::jit::SourceImporter importer(
        unit, &constants, [&](const std::string& qualifier) { return sourceIn(archive, qualifier); },
        archive.version());
    const auto findType = [&](const c10::QualifiedName& name) {
        if (name.qualifiedName().starts_with(
                "__torch__.torch.classes.")) { // these are C++, and restore themselves
            throw Error(fmt::format("it holds an object of the unsupported class {}", inQuotes(name.name())),
                        "Export the model before it is quantised or optimised for inference.")
                .ofKind(Error::Kind::Unsupported);
        }
        return c10::StrongTypePtr(unit, importer.loadType(name));
    };
    const auto makeObject = [&](const c10::StrongTypePtr& type, c10::IValue state) {
        const auto ownClass = type.type_->expect<c10::ClassType>();
        torch::jit::Function* restore = ownClass->findMethod("__setstate__");
        if (restore == nullptr) {
            return torch::jit::ObjLoaderFunc(type, std::move(state));
        }
        auto object = c10::ivalue::Object::create(type, ownClass->numAttributes());
        run(*restore, {object, state});
        return object;
    };
    const auto read = [&](const char* name) {
        return torch::jit::readArchiveAndTensors(name, "", "", findType, makeObject, device, archive);
    };
    constants = read("constants").toTupleRef().elements().vec();
    return read("data").toObject();
}

} // namespace

torch::jit::Module loadScript(const Path& path, at::Device device, const RunScriptFunction& run) {
    try {
        return loadVetted(path, device, run);
    } catch (const Error&) {
        throw;
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& exception) {
        const std::string_view message = trimmed(exception.what());
        throw Error(
            "LibTorch cannot load it: " +
                printable(message.substr(0, std::min<std::size_t>(message.find('\n'), 300))),
            "A model that uses operators from outside PyTorch, such as torchvision's, cannot run here.");
    }
}

} // namespace loupe
