// The names that fragments in the docs use without declaring. A fragment may declare its own.
#include <hlofuse/hlofuse.h>
#include <math.h>
#include <stdio.h>

int report(const hlo_error *error);

extern hlo_attributes *attributes;
extern hlo_builder *b, *condition_builder;
extern hlo_client *client;
extern hlo_error error;
extern hlo_executable *executable, *step;
extern hlo_module *module, *condition, *body;
extern hlo_registry *registry;
extern hlo_status status;
extern hlo_op *bias, *column, *filter, *images, *labels, *loss, *matrix, *row, *w, *wanted;
extern hlo_op *gradients[], *position[];
extern float data[], host_x[], new_row[];
extern int at, count, provided;

// Names whose meaning depends on the page.
#if defined(PAGE_CLIENT)
extern float x[], y[];
#elif defined(PAGE_OPENCL)
extern hlo_buffer *x;
#elif defined(PAGE_COLLECTIVES)
extern hlo_op *weights[];
#else
extern hlo_op *x, *weights;
#endif
