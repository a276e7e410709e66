#include "base/job.h"

#include <fenv.h>
#include <limits.h>
#include <locale.h>
#include <string.h>

// Its own frame, so that no local variable changes between setjmp and longjmp.
static void attempt(hlo_job *job, void (*work)(hlo_job *, void *), void *context) {
  if (setjmp(job->failure) == 0) work(job, context);
}

hlo_status hlo_job_run(void (*work)(hlo_job *job, void *context), void *context, hlo_error *error) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  locale_t host_locale = uselocale(plain);
  fenv_t host_mode;
  (void)fegetenv(&host_mode);
  (void)fesetenv(FE_DFL_ENV);

  hlo_error unwanted;
  hlo_job job = {.error = error ? error : &unwanted};
  attempt(&job, work, context);
  hlo_arena_free(&job.arena);

  (void)fesetenv(&host_mode);
  uselocale(host_locale);
  freelocale(plain);
  return job.status;
}

static _Noreturn void leave(hlo_job *job, hlo_status status) {
  job->status = status;
  longjmp(job->failure, 1);
}

void hlo_job_fail(hlo_job *job, hlo_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  hlo_fail_with_list(job->error, status, format, arguments);
  va_end(arguments);
  leave(job, status);
}

void hlo_job_check(hlo_job *job, hlo_status status) {
  if (status != HLO_OK) leave(job, status);
}

void *hlo_job_require(hlo_job *job, void *memory) {
  if (!memory) hlo_job_fail(job, HLO_OUT_OF_MEMORY, "out of memory");
  return memory;
}

void hlo_job_adopt(hlo_job *job, void (*release)(void *), void *object) {
  hlo_job_hand_to(job, &job->arena, release, object);
}

void hlo_job_hand_to(hlo_job *job, hlo_arena *owner, void (*release)(void *), void *object) {
  if (!hlo_arena_adopt(owner, release, object)) hlo_job_require(job, NULL);
}

const char *hlo_job_keep_text(hlo_job *job, hlo_arena *owner, const char *text) {
  return hlo_job_require(job, hlo_arena_copy(owner, text, strlen(text) + 1, 1));
}

void *hlo_job_grow(hlo_job *job, const void *items, int *capacity, size_t size) {
  if (*capacity > INT_MAX / 2) hlo_job_require(job, NULL);
  int grown = *capacity ? 2 * *capacity : 8;
  void *moved = hlo_job_require(job, hlo_arena_allocate(&job->arena, (size_t)grown, size));
  if (items) memcpy(moved, items, (size_t)*capacity * size);
  *capacity = grown;
  return moved;
}
