// A plugin with two activations:
//
//   cc -shared -fPIC plugin.c $(pkg-config --cflags hlofuse) -o plugin.so
//   hlofuse run --plugin plugin.so --compose Neg,Mish,Exp x.npy
#include <hlofuse/plugin.h>

// x + sin(a x)^2 / a. Its gradient follows from those of its parts.
static hlo_op *snake(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                     const hlo_attributes *attributes) {
  (void)context, (void)count;
  double frequency = hlo_attributes_get_float(attributes, "frequency", 1);
  if (frequency == 0) return hlo_builder_fail(b, HLO_INVALID_ARGUMENT, "the frequency is 0");
  hlo_op *x = operands[0], *a = hlo_scalar_like(x, frequency);
  hlo_op *wave = hlo_sin(hlo_mul(a, x));
  return hlo_add(x, hlo_div(hlo_mul(wave, wave), a));
}

static hlo_op *gate(hlo_op *x) { return hlo_tanh(hlo_log1p(hlo_exp(x))); }

// Where exp overflows, the slopes of the parts multiply to NaN. This form gives 1 there.
static void mish_gradient(void *context, hlo_op *const *xs, hlo_op *y, hlo_op *seed,
                          hlo_op **gradients) {
  (void)context, (void)y;
  hlo_op *x = xs[0], *t = gate(x);
  hlo_op *gate_slope = hlo_mul(hlo_sub(hlo_scalar_like(x, 1), hlo_mul(t, t)), hlo_sigmoid(x));
  gradients[0] = hlo_mul(seed, hlo_add(t, hlo_mul(x, gate_slope)));
}

// x tanh(log(1 + e^x)).
static hlo_op *mish(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                    const hlo_attributes *attributes) {
  (void)context, (void)b, (void)attributes;
  hlo_op *y = hlo_mul(operands[0], gate(operands[0]));
  return hlo_custom_gradient(y, count, operands, mish_gradient, NULL);
}

static hlo_status add_ops(hlo_registry *registry, hlo_error *error) {
  hlo_status status = hlo_registry_add(registry, "Mish", 1, mish, NULL, error);
  if (status == HLO_OK) status = hlo_registry_add(registry, "Snake", 1, snake, NULL, error);
  if (status == HLO_OK)
    status = hlo_registry_declare_attributes(registry, "Snake", "frequency:float?", error);
  return status;
}

HLO_PLUGIN(add_ops);
