#include "core/engine/architectures/vision/timm_settings.h"

#include "core/base/text.h"
#include "core/saliency/setup/timm_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace loupe {
namespace {

/// A line for each name: its family and its settings, or "-" if it is not built. scripts/list_timm.py writes
/// it.
constexpr std::string_view kTimmTable =
#include "timm.txt.inc"
    ;

/// The weights' shapes show these, or they act only in training.
constexpr std::string_view kHarmlessTimmArguments =
    "num_classes in_chans *_rate weight_init fix_init zero_init_last head_init_scale bn_momentum "
    "memory_efficient scriptable exportable no_jit "
    "pretrained* checkpoint_path cache_dir device dtype "
    "embed_dim depth mlp_ratio qkv_bias proj_bias init_values class_token reg_tokens patch_size pre_norm "
    "fc_norm no_embed_class "
    "img_size dynamic_img_size strict_img_size depths dims kernel_sizes ls_init_value use_grn conv_mlp "
    "conv_bias head_hidden_size "
    "layers channels cardinality base_width stem_width block_reduce_first down_kernel_size avg_down "
    "replace_stem_pool "
    "growth_rate block_config bn_size channel_multiplier depth_multiplier num_features stem_size "
    "stem_kernel_size fix_stem head_bias";

struct TimmArgument {
    const char* key;
    const char* assumption;
    std::string_view families;
};

constexpr auto kTimmArguments = std::to_array<TimmArgument>({
    {"global_pool", "global-pool", "ResNet ViT ConvNeXt DenseNet MobileNet VGG"},
    {"act_layer", "activation", "ResNet ViT ConvNeXt MobileNet"},
    {"num_heads", "heads", "ViT"},
    {"norm_eps", "norm-eps", "ConvNeXt"},
    {"bn_eps", "norm-eps", "MobileNet"},
    {"pad_type", "padding", "MobileNet"},
    {"output_stride", "output-stride", "ResNet"},
    {"aa_layer", "anti-alias", "ResNet"},
});

std::vector<std::string_view> timmLineFor(std::string_view name) {
    return timmLineIn(kTimmTable, name.substr(0, name.find('.'))); // a tag names weights
}

void stateTimmLine(const std::vector<std::string_view>& line, const std::string& origin,
                   Assumptions& assumptions) {
    for (const std::string_view setting : std::span(line).subspan(2)) {
        const auto parts = split(setting, "=");
        assumptions.state(std::string(parts.front()), statedIn(origin, std::string(parts.back())));
    }
}

Misfit unbuiltTimm(const std::string& name, const std::string& origin) {
    return Misfit(
        fmt::format("{} calls it {}, which is not one of the timm architectures that are built from weights",
                    origin, inQuotes(name)));
}

std::string inOurWords(const Json& value) {
    const std::map<std::string, std::string> spellings{{"", "even"},
                                                       {"gelu_tanh", "gelu_pytorch_tanh"},
                                                       {"hard_swish", "hardswish"},
                                                       {"blurpool", "blur"},
                                                       {"avgpool", "avg"},
                                                       {"fast", "avg"},
                                                       {"fastavg", "avg"},
                                                       {"fast_avg", "avg"}};
    const std::string text = plainText(value);
    return spellings.contains(text) ? spellings.at(text) : text;
}

void stateTimmArguments(std::string_view family, const ConfigView& arguments, Assumptions& assumptions) {
    for (const auto& [key, assumption, families] : kTimmArguments) {
        if (contains(families, family) && !arguments[key].is_null()) {
            const bool isUnpooled =
                plainText(arguments[key]).empty() && std::string_view(key) == "global_pool";
            assumptions.state(assumption, statedIn(fmt::format("{} in {}", key, arguments.origin()),
                                                   isUnpooled ? "none" : inOurWords(arguments[key])));
        }
    }
    arguments.ignore(kHarmlessTimmArguments);
    arguments.ignore(family == "ResNet" ? "stem_type" : "");
    arguments.expect("stem_type", {"", "patch"});
    arguments.expect("output_stride", {32});
    arguments.expect("act_layer", {"relu"});
    arguments.expect("norm_layer", {"batchnorm2d", "batchnorm"});
    arguments.expect("pos_embed", {"learn"});
    for (const char* key : {"qk_norm", "scale_attn_norm", "scale_mlp_norm", "pool_include_prefix",
                            "dynamic_img_pad", "head_norm_first", "head_norm", "features_only"}) {
        arguments.expect(key, {false});
    }
    arguments.expect("final_norm", {true});
    try {
        arguments.refuseUnread({});
    } catch (const Error& error) {
        throw Misfit(error.cause());
    }
}

} // namespace

void stateTimmConfig(const Architecture& architecture, const ModelConfig& config, Assumptions& assumptions) {
    const auto line = timmLineFor(config.architecture());
    if (line.empty() || line[1] != architecture.family || architecture.configType != "timm") {
        throw unbuiltTimm(config.architecture(), config.origin);
    }
    stateTimmLine(line, config.origin, assumptions);
    stateTimmArguments(architecture.family,
                       ConfigView({{"global_pool", member(config.config, "global_pool")}}, config.origin),
                       assumptions);
    stateTimmArguments(architecture.family,
                       ConfigView(member(config.config, "model_args"), config.origin + "'s model_args"),
                       assumptions);
}

void stateTimmTraining(const Architecture& architecture, const TrainingSettings& training,
                       Assumptions& assumptions) {
    const auto named =
        training.find("arch model model_name architecture backbone backbone_name encoder encoder_name",
                      [](const Statement& each) {
                          return each.value.is_string() && !timmLineFor(plainText(each.value)).empty();
                      });
    if (!named || architecture.configType != "timm") {
        return;
    }
    const std::string origin = "the checkpoint's " + named->path;
    const auto line = timmLineFor(plainText(named->value));
    if (line[1] == "-") {
        throw unbuiltTimm(plainText(named->value), origin);
    }
    if (line[1] != architecture.family) {
        return; // it names another network of the run, such as a teacher
    }
    // Scripts borrow these names for ResNets of their own, so what all of them share stays a guess.
    const bool isPlainResNet =
        std::ranges::count(line, "activation=relu") + std::ranges::count(line, "anti-alias=none") == 2;
    if (!isPlainResNet) {
        stateTimmLine(line, origin, assumptions);
    }

    const auto isSet = [](const Statement& each) { return !each.value.empty(); };
    const auto given = training.find("model_kwargs", isSet);
    Json arguments = given && given->value.is_object() ? given->value : Json::object();
    for (const auto& [key, argument] : {std::pair("gp", "global_pool"), {"bn_eps", "bn_eps"}}) {
        if (const auto stated = training.find(key, isSet)) {
            arguments[argument] = stated->value;
        }
    }
    stateTimmArguments(architecture.family, ConfigView(arguments, "the checkpoint"), assumptions);
}

} // namespace loupe
