/// Policies: networks that give a chunk of actions for an observation. Every `options` and `monitor` may be NULL.
///
/// An observation has one array for each input feature, under its name, in the robot's own units. An image is
/// [3, height, width] or [height, width, 3] in RGB order: floats from 0 to 1, or bytes. In a batch every array has one
/// more axis in front.
#ifndef WAZA_POLICY_H
#define WAZA_POLICY_H

#include "arrays.h"
#include "skill.h"

typedef enum waza_feature_kind {
    WAZA_FEATURE_STATE,
    WAZA_FEATURE_ENVIRONMENT,
    WAZA_FEATURE_CAMERA,
    WAZA_FEATURE_ACTION,
} waza_feature_kind;

/// What a feature's two statistics are.
typedef enum waza_normalisation {
    WAZA_MEAN_STD,
    WAZA_MIN_MAX,
    WAZA_QUANTILES,  ///< The 1st and 99th percentiles.
    WAZA_QUANTILE10, ///< The 10th and 90th.
    WAZA_IDENTITY,   ///< It has none, and is used as it is.
} waza_normalisation;

typedef struct waza_feature {
    const char *name;
    waza_feature_kind kind;
    waza_normalisation normalisation;
    size_t size;                 ///< Its numbers; for a camera, 3.
    size_t height, width;        ///< Of a camera; else 0.
    const double *statistics[2]; ///< [size] each.
    const char *alias;           ///< Another name that an observation may use; or NULL.
} waza_feature;

typedef struct waza_policy_info {
    /// The state and the environment's state, where it has them; the cameras, in the order of their tokens; the action.
    const waza_feature *features;
    size_t feature_count;
    size_t chunk_size, action_size;
    bool has_int8;
} waza_policy_info;
/// Fails only for a skill that is not a policy. The pointers last as long as the skill.
WAZA_API waza_status waza_policy_inspect(const waza_skill *skill, waza_policy_info *info, waza_error *err);
/// The weights, float32, under LeRobot's names and in its shapes. They last as long as the skill; NULL for no policy.
WAZA_API const waza_arrays *waza_policy_weights(const waza_skill *skill);
/// Writes a checkpoint folder that LeRobot loads. It must not exist yet, and appears whole or not at all.
WAZA_API waza_status waza_policy_export(const waza_skill *skill, const char *folder, waza_error *err);

// ---- ACT ----

typedef enum waza_backbone { WAZA_RESNET18, WAZA_RESNET34, WAZA_RESNET50 } waza_backbone;
typedef enum waza_activation { WAZA_RELU, WAZA_GELU } waza_activation;

/// The names and defaults are those of LeRobot's config.json.
typedef struct waza_act_options {
    int chunk_size, n_action_steps;
    double temporal_ensemble_coeff; ///< Infinite for none.
    waza_backbone vision_backbone;
    int dim_model, n_heads, dim_feedforward, n_encoder_layers, n_decoder_layers;
    waza_activation feedforward_activation;
    bool pre_norm, use_vae;
    int latent_dim, n_vae_encoder_layers;
    double dropout, kl_weight;
    double optimizer_lr, optimizer_lr_backbone, optimizer_weight_decay;
} waza_act_options;
WAZA_API const waza_option_table waza_act_table;
WAZA_API waza_act_options waza_act_defaults(void);
/// An untrained ACT. `features` needs one action, and something to observe. `backbone` holds a ResNet's weights under
/// torchvision's names, to start from; with NULL those are random too.
WAZA_API waza_status waza_act_create(const waza_feature *features, size_t feature_count,
                                     const waza_act_options *options, const waza_arrays *backbone, uint64_t seed,
                                     waza_skill **out, waza_error *err);

// ---- Predicting ----

typedef enum waza_backend {
    WAZA_BACKEND_CPU, ///< The best of AVX-512, AVX2 and oneDNN that this processor runs.
    WAZA_BACKEND_REFERENCE,
    WAZA_BACKEND_AVX512,
    WAZA_BACKEND_AVX2,
    WAZA_BACKEND_ONEDNN,
    WAZA_BACKEND_CUDA, ///< The first NVIDIA GPU that CUDA_VISIBLE_DEVICES shows.
} waza_backend;
typedef enum waza_precision { WAZA_PRECISION_AUTO, WAZA_PRECISION_FP32, WAZA_PRECISION_INT8 } waza_precision;

typedef struct waza_predictor_options {
    waza_precision precision; ///< By default int8 for a skill from waza_policy_quantize(), and fp32 for any other.
    waza_backend backend;
} waza_predictor_options;
WAZA_API const waza_option_table waza_predictor_table;

/// A policy made ready to run. It needs nothing more from its skill, and serves one thread at a time.
typedef struct waza_predictor waza_predictor;
WAZA_API waza_status waza_predictor_create(const waza_skill *skill, const waza_predictor_options *options,
                                           waza_predictor **out, waza_error *err);
/// Fills `actions` [chunk_size, action_size], in the robot's units; on an error it is untouched. It allocates nothing.
WAZA_API waza_status waza_predictor_run(waza_predictor *predictor, const waza_arrays *observation, double *actions,
                                        waza_error *err);
/// Each operation's time and speed on the last observation, as a JSON object. Release `*json` with waza_free().
WAZA_API waza_status waza_predictor_profile(waza_predictor *predictor, char **json, waza_error *err);
WAZA_API void waza_predictor_destroy(waza_predictor *predictor); ///< Accepts NULL.

typedef struct waza_quantize_report {
    double error;     ///< The largest difference from fp32 on those observations, as a share of that action's spread.
    size_t layers[3]; ///< How many have weights of 8, 16 and 32 bits.
} waza_quantize_report;
/// The same policy for integer arithmetic. Layers get more bits, the most sensitive first, until the error on the batch
/// `observations` is within half of `tolerance`, which leaves room for others. A `tolerance` of 0 gives 0.01.
WAZA_API waza_status waza_policy_quantize(const waza_skill *skill, const waza_arrays *observations, double tolerance,
                                          const waza_monitor *monitor, waza_skill **out, waza_quantize_report *report,
                                          waza_error *err);

// ---- Training ----

typedef enum waza_schedule { WAZA_SCHEDULE_CONSTANT, WAZA_SCHEDULE_LINEAR, WAZA_SCHEDULE_COSINE } waza_schedule;

/// AdamW. The learning rates and the decay are the policy's own.
typedef struct waza_optimizer_options {
    double beta1, beta2, epsilon;
    double clip; ///< The largest norm of the whole gradient; 0 for any.
    waza_schedule schedule;
    int steps;      ///< Where a falling schedule reaches 0.
    int warm_up;    ///< Steps over which the rates first rise.
    double average; ///< The memory of a running average of the weights, such as 0.999; 0 for none.
} waza_optimizer_options;
WAZA_API const waza_option_table waza_optimizer_table;

typedef struct waza_trainer_options {
    waza_optimizer_options optimizer;
    int batch_size;
    int seed;
    waza_backend backend;
} waza_trainer_options;
WAZA_API const waza_option_table waza_trainer_table;
WAZA_API waza_trainer_options waza_trainer_defaults(void);

typedef struct waza_step_report {
    double loss, l1_loss, kl_loss;
    double gradient_norm; ///< Before clipping.
    double learning_rate;
} waza_step_report;

/// Trains its own copy of a policy, and serves one thread at a time.
typedef struct waza_trainer waza_trainer;
WAZA_API waza_status waza_trainer_create(const waza_skill *skill, const waza_trainer_options *options,
                                         waza_trainer **out, waza_error *err);
/// One step on a batch of observations with their actions [batch, chunk_size, action_size]. It may also hold
/// "action_is_pad" [batch, chunk_size], and "latent_noise" [batch, latent_dim] in place of a random draw.
/// On an error the weights are unchanged. `report` may be NULL.
WAZA_API waza_status waza_trainer_step(waza_trainer *trainer, const waza_arrays *batch, waza_step_report *report,
                                       waza_error *err);
/// The last step's gradients, before clipping, named like the weights. They last until the next step.
/// NULL if a GPU has failed.
WAZA_API const waza_arrays *waza_trainer_gradients(const waza_trainer *trainer);
/// The policy as trained so far; with averaging, the average.
WAZA_API waza_status waza_trainer_skill(const waza_trainer *trainer, waza_skill **out, waza_error *err);
/// As waza_predictor_profile(), for the forward and backward pass on the last batch.
WAZA_API waza_status waza_trainer_profile(waza_trainer *trainer, char **json, waza_error *err);
WAZA_API void waza_trainer_destroy(waza_trainer *trainer); ///< Accepts NULL.

#endif
