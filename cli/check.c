// The verb that runs self-checking StableHLO files.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/verbs.h"

typedef struct {
  const hlo_options *options;
  hlo_client *client;
  int passed, failed, skipped;
} tally;

static hlo_status execute(const hlo_case *c, hlo_executable *executable, hlo_error *error) {
  int count = hlo_executable_result_count(executable);
  void **results = (void **)require(calloc((size_t)count + 1, sizeof *results));
  for (int i = 0; i < count; i++) {
    // An element that is never written should not look like a right zero.
    size_t size = (size_t)hlo_shape_bytes(hlo_executable_result_shape(executable, i));
    results[i] = memset(require(malloc(size ? size : 1)), 0x5A, size);
  }
  hlo_status status = hlo_execute(executable, hlo_executable_parameter_count(executable),
                                  hlo_case_arguments(c), count, results, error);
  if (status == HLO_OK) status = hlo_case_judge(c, results, error);
  for (int i = 0; i < count; i++) free(results[i]);
  free((void *)results);
  return status;
}

static hlo_status run_case(const tally *t, const char *path, int number, hlo_error *error) {
  hlo_case *c;
  hlo_executable *executable = NULL;
  hlo_status status = hlo_case_load(path, number, &c, error);
  if (status == HLO_OK)
    status = hlo_compile(t->client, hlo_case_module(c), t->options, &executable, error);
  if (status == HLO_OK) status = execute(c, executable, error);
  hlo_executable_destroy(executable);
  hlo_case_destroy(c);
  return status;
}

// One line: the verdict, the case, and the first line of the cause.
static void report(const char *verdict, const char *path, int number, int count,
                   const char *cause) {
  printf("%s %s", verdict, path);
  if (count > 1) printf("#%d", number + 1);
  size_t length = strlen(path);
  if (!strncmp(cause, path, length) && cause[length] == ':') {
    cause += length + 1;
    printf(":%s", *cause == ' ' ? "" : " at ");
  } else {
    printf(": ");
  }
  printf("%.*s\n", (int)strcspn(cause, "\n"), cause);
  finish_output();
}

static void check_file(tally *t, const char *path) {
  int count;
  MUST(hlo_case_count, path, &count);
  for (int i = 0; i < count; i++) {
    hlo_error error;
    hlo_status status = run_case(t, path, i, &error);
    bool skipped = status == HLO_UNSUPPORTED;
    ++*(status == HLO_OK ? &t->passed : skipped ? &t->skipped : &t->failed);
    if (status != HLO_OK) report(skipped ? "SKIP" : "FAIL", path, i, count, error.message);
  }
}

static bool is_folder(const char *path, int (*describe)(const char *, struct stat *)) {
  struct stat about;
  return !describe(path, &about) && S_ISDIR(about.st_mode);
}

// Takes every .mlir and .mlirbc file under the folder, by name. Links to folders are not followed.
static void check_folder(tally *t, const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, alphasort);
  if (count < 0) err(1, "%s", folder);
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name, *suffix = strrchr(name, '.');
    char *path;
    if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
      err(1, "%s", folder);
    if (*name != '.' && is_folder(path, lstat))
      check_folder(t, path);
    else if (*name != '.' && suffix && (!strcmp(suffix, ".mlir") || !strcmp(suffix, ".mlirbc")))
      check_file(t, path);
    free(path);
    free(entries[i]);
  }
  free((void *)entries);
}

void verb_check(const command *c) {
  tally t = {.options = c->client.options};
  MUST(hlo_client_create, c->client.backend, t.options, &t.client);
  for (int i = 0; i < c->input_count; i++)
    (is_folder(c->inputs[i], stat) ? check_folder : check_file)(&t, c->inputs[i]);
  hlo_client_destroy(t.client);
  if (!t.passed && !t.failed && !t.skipped) errx(1, "found no .mlir file");
  printf("%d passed, %d failed, %d skipped\n", t.passed, t.failed, t.skipped);
  finish_output();
  if (t.failed) exit(1);
}
