// A job is one API call's worth of work, such as parsing or compiling. It owns all its temporary
// memory and has one way out on failure, so the code inside checks no allocation and frees nothing.
// It runs in the C locale and the default floating-point mode, whatever the host has set.
//
// A failure jumps straight back to hlo_job_run: hand whatever needs releasing to hlo_job_adopt
// first, and never let a failure pass through a user's callback or a held lock.
#ifndef HLO_BASE_JOB_H
#define HLO_BASE_JOB_H

#include <setjmp.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct hlo_job {
  hlo_arena arena;
  hlo_error *error;  // never NULL, so code that recurses needs no room for one of its own
  hlo_status status;
  jmp_buf failure;
} hlo_job;

hlo_status hlo_job_run(void (*work)(hlo_job *job, void *context), void *context, hlo_error *error);

_Noreturn void hlo_job_fail(hlo_job *job, hlo_status status, const char *format, ...) HLO_PRINTF(3);
// Ends the job unless `status` is HLO_OK. The call that gave it must have been passed job->error.
void hlo_job_check(hlo_job *job, hlo_status status);
// Returns `memory`, or ends the job as out of memory if that is NULL.
void *hlo_job_require(hlo_job *job, void *memory) __attribute__((returns_nonnull));
// Calls release(object) when the job ends, either way.
void hlo_job_adopt(hlo_job *job, void (*release)(void *), void *object);

// For what outlives the job: has `owner` release the object, or gives `owner` a copy of the text.
void hlo_job_hand_to(hlo_job *job, hlo_arena *owner, void (*release)(void *), void *object);
const char *hlo_job_keep_text(hlo_job *job, hlo_arena *owner, const char *text);

// Zeroed room for `count` items, in any arena or in the job's; and a copy of `count` items.
#define HLO_NEW_IN(job, arena, type, count) \
  ((type *)hlo_job_require(job, hlo_arena_allocate(arena, (size_t)(count), sizeof(type))))
#define HLO_NEW(job, type, count) HLO_NEW_IN(job, &(job)->arena, type, count)
#define HLO_COPY(job, type, items, count) \
  ((type *)hlo_job_require(job,           \
                           hlo_arena_copy(&(job)->arena, items, (size_t)(count), sizeof(type))))

#define HLO_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// A growable array in a job's memory; zeroed, it is empty. Pushing may move the items.
#define HLO_LIST(type)   \
  struct {               \
    type *at;            \
    int count, capacity; \
  }
#define HLO_PUSH(job, list, ...)                                                         \
  do {                                                                                   \
    __typeof__(*(list).at) pushed_ = __VA_ARGS__;                                        \
    if ((list).count == (list).capacity)                                                 \
      (list).at = (__typeof__((list).at))hlo_job_grow(job, (const void *)(list).at,      \
                                                      &(list).capacity, sizeof pushed_); \
    (list).at[(list).count++] = pushed_;                                                 \
  } while (0)

void *hlo_job_grow(hlo_job *job, const void *items, int *capacity, size_t size)
    __attribute__((returns_nonnull));

#endif
