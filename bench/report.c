// The results as a table or as JSON, printed as they come.
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/suite.h"

static void print_json_string(const char *text) {
  putchar('"');
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  putchar('"');
}

void report_start(const report *r, const char *device, const char *clock, const timing *call) {
  if (r->json) {
    printf("{\"version\": \"%s\", \"clock\": \"%s\", \"device\": ", hlo_version(), clock);
    print_json_string(device);
    if (call)
      printf(",\n \"call\": {\"median_ns\": %.1f, \"mean_ns\": %.1f}", 1e9 * call->median,
             1e9 * call->mean);
    printf(",\n \"cases\": [");
    return;
  }
  printf("hlofuse %s on %s, timed by the %s's clock\n", hlo_version(), device, clock);
  if (call)
    printf("hlo_execute of a 16-element chain: %.1f ns median, %.1f ns mean\n", 1e9 * call->median,
           1e9 * call->mean);
}

// A device's clock may be too coarse to see a tiny kernel, and JSON has no infinity.
static double per(double amount, double seconds) { return amount / fmax(seconds, 1e-9); }

static double copy_bandwidth(const bench_case *c, const measurement *m) {
  return per(2.0 * (double)c->elements * hlo_type_size(c->type), m->copy_seconds);
}

static void print_json_variant(const char *name, const bench_case *c, const measurement *m,
                               const variant *v) {
  printf(
      ",\n   \"%s\": {\"compile_ms\": %.3f, \"kernels\": %d, \"median_us\": %.4f, \"mean_us\": "
      "%.4f, "
      "\"elements_per_second\": %.4g, \"share_of_copy\": %.4f}",
      name, 1e3 * v->compile_seconds, v->kernels, 1e6 * v->run.median, 1e6 * v->run.mean,
      per((double)c->elements, v->run.median), per(m->copy_seconds, v->run.median));
}

static void print_json_case(const report *r, const bench_case *c, const measurement *m) {
  printf(
      "%s\n  {\"name\": \"%s\", \"type\": \"%s\", \"elements\": %lld, \"copy_bytes_per_second\": "
      "%.4g",
      r->rows ? "," : "", c->name, hlo_type_name(c->type), (long long)c->elements,
      copy_bandwidth(c, m));
  print_json_variant("fused", c, m, &m->fused);
  if (!c->graph) print_json_variant("unfused", c, m, &m->unfused);
  printf("}");
}

static void print_row(const report *r, const bench_case *c, const measurement *m) {
  if (!r->rows)
    printf("\n%-24s %10s %11s %11s %8s %7s %9s %11s %7s\n", "", "compile ms", "median us",
           "mean us", "Gelem/s", "of copy", "copy GB/s", "unfused us", "gain");
  double median = m->fused.run.median, unfused = m->unfused.run.median;
  printf("%-24s %10.1f %11.3f %11.3f %8.2f %6.0f%% %9.1f", c->name, 1e3 * m->fused.compile_seconds,
         1e6 * median, 1e6 * m->fused.run.mean, 1e-9 * per((double)c->elements, median),
         100 * per(m->copy_seconds, median), 1e-9 * copy_bandwidth(c, m));
  if (!c->graph) printf(" %11.3f %6.2fx", 1e6 * unfused, per(unfused, median));
  putchar('\n');
}

void report_case(report *r, const bench_case *c, const measurement *m) {
  if (r->json)
    print_json_case(r, c, m);
  else
    print_row(r, c, m);
  r->rows++;
  finish_output();
}

void report_finish(const report *r) {
  if (r->json) printf("]}\n");
}

void show_progress(int done, int total, const char *name) {
  if (!isatty(STDERR_FILENO)) return;
  (void)fprintf(stderr, "\r\033[K");
  if (name) (void)fprintf(stderr, "[%d/%d] %s", done + 1, total, name);
}
