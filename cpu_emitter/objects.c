#include "cpu_emitter/objects.h"

#include <stdlib.h>

// Costs are in values of the kernel IR. Each object has LLVM set up its passes again, so their
// number grows as the square root of the total, and that share of the time shrinks.
enum { SPLIT_COST = 64, LOOP_COST = 8, MOST_OBJECTS = 64 };

typedef struct piece {
  const hlo_function *function;  // NULL for the entry
  int64_t cost;
  int number, object;
} piece;

typedef struct object {
  struct build *build;
  int64_t cost;
  hlo_arena arena;  // owns the bytes
  hlo_bytes bytes;
  hlo_error error;
} object;

typedef struct build {
  const hlo_objects_request *request;
  HLO_LIST(piece) pieces;
  object *objects;
  int object_count;
  atomic_int objects_taken;
  bool is_parallel;
} build;

static int64_t block_cost(const hlo_block *block) {
  int64_t cost = 0;
  for (int i = 0; i < block->values.count; i++) {
    const hlo_value *x = block->values.at[i];
    cost += x->body ? LOOP_COST + block_cost(x->body) : !hlo_ir_is_constant(x);
  }
  return cost;
}

static void add_piece(hlo_job *job, build *b, const hlo_function *f, int64_t cost) {
  HLO_PUSH(job, b->pieces, (piece){f, cost, .number = b->pieces.count});
}

static void list_pieces(hlo_job *job, build *b) {
  const hlo_unit *unit = b->request->unit;
  const hlo_program *program = b->request->program;
  for (int i = 0; i < unit->shared.count; i++)
    add_piece(job, b, unit->shared.at[i], block_cost(&unit->shared.at[i]->body));
  for (int i = 0; i < unit->kernels.count; i++)
    add_piece(job, b, unit->kernels.at[i], block_cost(&unit->kernels.at[i]->body));
  int64_t places = 0;
  for (int i = 0; i < program->launches.count; i++) places += program->launches.at[i].place_count;
  add_piece(job, b, NULL, places / 2);
}

static int costliest_first(const void *a, const void *b) {
  const piece *p = a, *q = b;
  return p->cost != q->cost ? (p->cost < q->cost) - (p->cost > q->cost) : p->number - q->number;
}

static void free_object(void *o) { hlo_arena_free(&((object *)o)->arena); }

// The objects get about equal costs, and a power of two of them shares out well among threads. A
// second is worth having only if the costliest piece leaves enough for it.
static void share_out(hlo_job *job, build *b) {
  qsort(b->pieces.at, (size_t)b->pieces.count, sizeof(piece), costliest_first);
  int64_t rest = 0;
  for (int i = 1; i < b->pieces.count; i++) rest += b->pieces.at[i].cost;
  int count = rest < SPLIT_COST ? 1 : 2;
  while (count < MOST_OBJECTS && 4 * count * count * SPLIT_COST <= rest) count *= 2;
  b->object_count = count < b->pieces.count ? count : b->pieces.count;
  b->objects = HLO_NEW(job, object, b->object_count);
  for (int i = 0; i < b->object_count; i++) {
    b->objects[i].build = b;
    hlo_job_adopt(job, free_object, &b->objects[i]);
  }
  for (int i = 0; i < b->pieces.count; i++) {
    int least = 0;
    for (int k = 1; k < b->object_count; k++)
      if (b->objects[k].cost < b->objects[least].cost) least = k;
    b->pieces.at[i].object = least;
    b->objects[least].cost += b->pieces.at[i].cost;
  }
}

static void compile_object(hlo_job *job, void *context) {
  object *o = context;
  build *b = o->build;
  const hlo_objects_request *r = b->request;
  hlo_codegen *g = hlo_codegen_create(job, r->cpu);
  for (int i = 0; i < r->unit->shared.count; i++) hlo_codegen_declare(g, r->unit->shared.at[i]);
  for (int i = 0; i < b->pieces.count; i++) {
    const piece *p = &b->pieces.at[i];
    if (&b->objects[p->object] != o) continue;
    // Only the entry calls kernels. Declaring them in every object would take quadratic time.
    for (int k = 0; !p->function && k < r->unit->kernels.count; k++)
      if (!LLVMGetNamedFunction(g->module, r->unit->kernels.at[k]->name))
        hlo_codegen_declare(g, r->unit->kernels.at[k]);
    if (p->function)
      hlo_codegen_define(g, p->function, b->object_count > 1);
    else
      b->is_parallel = hlo_codegen_entry(g, HLO_ENTRY_NAME, r->program, r->unit, r->tallies);
  }
  o->bytes = hlo_machine_object(r->machine, g, &o->arena);
}

// An hlo_kernel. Whatever its tasks, a thread takes objects in order, so the costliest start first.
static void compile_objects(void *const *buffers, int64_t first, int64_t end, void *workspace) {
  (void)first, (void)end, (void)workspace;
  build *b = buffers[0];
  for (int i; (i = b->objects_taken++) < b->object_count;)
    (void)hlo_job_run(compile_object, &b->objects[i], &b->objects[i].error);
}

bool hlo_compile_objects(hlo_job *job, const hlo_objects_request *request, hlo_record *record) {
  build b = {.request = request};
  list_pieces(job, &b);
  share_out(job, &b);
  if (b.object_count > 1) {
    hlo_pool_start(request->pool);
    hlo_pool_run(request->pool, compile_objects, (void *[]){&b}, b.object_count, 1, NULL);
  } else {
    compile_objects((void *[]){&b}, 0, 1, NULL);
  }
  for (int i = 0; i < b.object_count; i++) {
    const hlo_error *error = &b.objects[i].error;
    if (error->status != HLO_OK) hlo_job_fail(job, error->status, "%s", error->message);
    HLO_PUSH(job, *record, b.objects[i].bytes);
  }
  return b.is_parallel;
}
