// Greedy text generation with GPT-2, from token ids to token ids. The weights and the key-value
// cache stay on the device, and each step writes its keys and values into the cache in place.
//
// Usage: gpt2 BACKEND MODEL.safetensors COUNT TOKEN...   with config.json in the model's folder
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"
#include "safetensors.h"

enum { MOST_LAYERS = 64, MOST_ARGUMENTS = 6 + 14 * MOST_LAYERS };

// The first arguments of a step: its tokens, their position, and a cache of keys and one of values
// for each layer. The weights follow. The results are the next values of all but the weights.
enum { TOKENS, POSITION, CACHES };

typedef struct {
  hlo_client *client;
  safetensors *file;
  const char *prefix;  // of every tensor's name
  int layers, state_count, argument_count;
  int64_t heads, head_width, capacity;  // the cache holds `capacity` tokens
  double epsilon;
  hlo_buffer *arguments[MOST_ARGUMENTS];

  // Of the step that is being built:
  hlo_builder *b;
  int layer;  // -1 outside the layers
  hlo_op *position, *results[CACHES + 2 * MOST_LAYERS];
} model;

// ---- Arguments

// A parameter with a buffer behind it. Every step asks for the same ones, and shares the buffers.
static hlo_op *argument(model *m, int number, const tensor *t, const char *name) {
  hlo_op *parameter = hlo_parameter(m->b, number, t->type, t->rank, t->dims, name);
  if (parameter && !m->arguments[number])
    MUST(hlo_buffer_create_from, m->client, hlo_op_shape(parameter), t->elements,
         &m->arguments[number]);
  return parameter;
}

typedef struct {
  char text[96];
} tensor_name;

static tensor_name name_of(const model *m, int layer, const char *part, const char *kind) {
  tensor_name name;
  if (layer < 0)
    (void)snprintf(name.text, sizeof name, "%s%s.%s", m->prefix, part, kind);
  else
    (void)snprintf(name.text, sizeof name, "%sh.%d.%s.%s", m->prefix, layer, part, kind);
  return name;
}

static hlo_op *weight(model *m, const char *part, const char *kind) {
  tensor_name name = name_of(m, m->layer, part, kind);
  tensor t = safetensors_get(m->file, name.text);
  return hlo_convert(argument(m, m->argument_count++, &t, name.text), HLO_F32);
}

// Adds [heads, tokens, head width] to a cache, which starts as zeros, and returns the whole cache.
static hlo_op *remember(model *m, int number, hlo_op *x) {
  tensor zeros = {HLO_F32, 3, {m->heads, m->capacity, m->head_width}, NULL};
  hlo_op *cache = hlo_donate(argument(m, number, &zeros, "cache"), number);
  return m->results[number] = hlo_update_in_dim(cache, x, 1, m->position);
}

// ---- The network, on x of [tokens, width]

static hlo_op *normalise(model *m, hlo_op *x, const char *part) {
  hlo_op *scale = weight(m, part, "weight");
  return hlo_layer_norm(x, scale, weight(m, part, "bias"), -1, m->epsilon);
}

static hlo_op *dense(model *m, hlo_op *x, const char *part) {
  x = hlo_dot(x, weight(m, part, "weight"));
  return hlo_add(x, weight(m, part, "bias"));
}

// `hidden` says which places of the cache lie after each token.
static hlo_op *attend(model *m, hlo_op *x, int64_t tokens, hlo_op *hidden) {
  x = hlo_reshape(dense(m, x, "attn.c_attn"), INTS(tokens, 3 * m->heads, m->head_width));
  x = hlo_transpose(x, INTS(1, 0, 2));
  hlo_op *parts[3];
  for (int i = 0; i < 3; i++) parts[i] = hlo_slice_in_dim(x, 0, i * m->heads, (i + 1) * m->heads);
  hlo_op *keys = remember(m, CACHES + 2 * m->layer, parts[1]);
  hlo_op *values = remember(m, CACHES + 2 * m->layer + 1, parts[2]);

  hlo_op *scores = hlo_gemm(parts[0], keys, NULL, 1 / sqrt((double)m->head_width), 0, false, true);
  scores = hlo_select(hidden, hlo_scalar_like(scores, -INFINITY), scores);
  x = hlo_transpose(hlo_matmul(hlo_softmax(scores, -1), values, false, false), INTS(1, 0, 2));
  return dense(m, hlo_reshape(x, INTS(tokens, m->heads * m->head_width)), "attn.c_proj");
}

static hlo_executable *compile_step(model *m, int64_t tokens) {
  MUST(hlo_builder_create, "gpt2", &m->b);
  m->argument_count = m->state_count;
  m->layer = -1;
  hlo_op *ids = hlo_parameter(m->b, TOKENS, HLO_S32, INTS(tokens), "tokens");
  m->position = argument(m, POSITION, &(tensor){.type = HLO_S32}, "position");
  hlo_op *places = hlo_add(hlo_iota(m->b, HLO_S32, INTS(tokens), 0), m->position);
  hlo_op *hidden = hlo_iota(m->b, HLO_S32, INTS(m->capacity), 0);
  hidden = hlo_gt(hidden, hlo_expand_dims(places, 1));

  hlo_op *vocabulary = weight(m, "wte", "weight"), *x = hlo_take(vocabulary, ids, 0);
  x = hlo_add(x, hlo_take(weight(m, "wpe", "weight"), places, 0));
  for (m->layer = 0; m->layer < m->layers; m->layer++) {
    x = hlo_add(x, attend(m, normalise(m, x, "ln_1"), tokens, hidden));
    hlo_op *inner = hlo_gelu(dense(m, normalise(m, x, "ln_2"), "mlp.c_fc"), true);
    x = hlo_add(x, dense(m, inner, "mlp.c_proj"));
  }
  m->layer = -1;
  x = normalise(m, hlo_slice_in_dim(x, 0, tokens - 1, tokens), "ln_f");
  m->results[TOKENS] = hlo_argmax(hlo_fully_connected(x, vocabulary, NULL), -1, HLO_S32);
  m->results[POSITION] = hlo_add(m->position, hlo_scalar_like(m->position, (double)tokens));
  hlo_donate(m->position, POSITION);
  if (tokens == 1) hlo_donate(ids, TOKENS);

  hlo_executable *step;
  MUST(hlo_builder_compile, m->b, hlo_tuple(m->b, m->state_count, m->results), m->client, NULL,
       &step);
  hlo_builder_destroy(m->b);
  return step;
}

// ---- The program

static int32_t number_in(const char *what, const char *text, int64_t least, int64_t most) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (end == text || *end || number < least || number > most || number > INT32_MAX)
    errx(2, "%s must be from %lld to %lld, not '%s'", what, (long long)least, (long long)most,
         text);
  return (int32_t)number;
}

static tensor embedding(const model *m, const char *part) {
  tensor t = safetensors_get(m->file, name_of(m, -1, part, "weight").text);
  if (t.rank != 2) errx(1, "%s is not a matrix", part);
  return t;
}

// What the weights' shapes do not tell is in the config.json beside them.
static void read_config(model *m, const char *weights, int64_t width) {
  const char *slash = strrchr(weights, '/');
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%.*sconfig.json", slash ? (int)(slash + 1 - weights) : 0,
                 weights);
  json_error_t error;
  json_t *config = json_load_file(path, 0, &error);
  json_int_t heads;
  const char *activation = "gelu_new";
  m->epsilon = 1e-5;
  if (!config ||
      json_unpack_ex(config, &error, 0, "{s:I, s?F, s?s}", "n_head", &heads, "layer_norm_epsilon",
                     &m->epsilon, "activation_function", &activation))
    errx(1, "%s: %s", path, error.text);
  if (strcmp(activation, "gelu_new") != 0) errx(1, "%s: the activation must be gelu_new", path);
  if (heads < 1 || heads > width || width % heads)
    errx(1, "%s: n_head must divide the width, %lld", path, (long long)width);
  m->heads = heads;
  m->head_width = width / heads;
  json_decref(config);
}

static void open_model(model *m, const char *path) {
  m->file = safetensors_open(path);
  m->prefix = safetensors_has(m->file, "transformer.wte.weight") ? "transformer." : "";
  read_config(m, path, embedding(m, "wte").dims[1]);
  while (safetensors_has(m->file, name_of(m, m->layers, "ln_1", "weight").text))
    if (++m->layers > MOST_LAYERS) errx(1, "%s has more than %d layers", path, MOST_LAYERS);
  if (!m->layers) errx(1, "%s has no layers of GPT-2", path);
  m->state_count = CACHES + 2 * m->layers;
}

int main(int argc, char **argv) {
  if (argc < 5) errx(2, "usage: gpt2 BACKEND MODEL.safetensors COUNT TOKEN...");
  model m = {.client = open_client(argv[1])};
  open_model(&m, argv[2]);
  int length = argc - 4;
  int64_t words = embedding(&m, "wte").dims[0], places = embedding(&m, "wpe").dims[0];
  if (length > places) errx(2, "the model takes at most %lld tokens", (long long)places);
  int count = number_in("the count", argv[3], 1, places - length + 1);
  int32_t ids[length];
  for (int i = 0; i < length; i++) ids[i] = number_in("a token", argv[4 + i], 0, words - 1);
  m.capacity = length + count - 1;

  // One program reads the whole prompt, and the other a token at a time.
  hlo_executable *first = compile_step(&m, length), *next = compile_step(&m, 1);
  hlo_buffer *prompt, *results[CACHES + 2 * MOST_LAYERS];
  MUST(hlo_buffer_create_from, m.client, hlo_executable_parameter_shape(first, TOKENS), ids,
       &prompt);
  MUST(hlo_buffer_create, m.client, HLO_S32, INTS(1), &results[TOKENS]);
  for (int i = POSITION; i < m.state_count; i++) results[i] = m.arguments[i];

  double start = seconds();
  for (int i = 0; i < count; i++) {
    m.arguments[TOKENS] = i ? results[TOKENS] : prompt;
    MUST(hlo_execute_buffers, i ? next : first, m.argument_count, m.arguments, m.state_count,
         results);
    int32_t token;
    MUST(hlo_buffer_read, results[TOKENS], &token, true);
    printf("%d%c", token, i + 1 < count ? ' ' : '\n');
    (void)fflush(stdout);
  }
  (void)fprintf(stderr, "%.2f tokens a second\n", count / (seconds() - start));

  for (int i = POSITION; i < m.argument_count; i++) hlo_buffer_destroy(m.arguments[i]);
  hlo_buffer_destroy(results[TOKENS]);
  hlo_buffer_destroy(prompt);
  hlo_executable_destroy(first);
  hlo_executable_destroy(next);
  hlo_client_destroy(m.client);
  safetensors_close(m.file);
  return 0;
}
