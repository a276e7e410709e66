// Command-line values and usage errors.
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/harness.h"

static _Noreturn void suggest_help(void) {
  (void)fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
  exit(EXIT_USAGE);
}

void usage_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vwarnx(format, arguments);
  va_end(arguments);
  suggest_help();
}

void option_error(int code, char *const *argv) {
  if (code == ':') usage_error("%s needs a value", argv[optind - 1]);
  if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
    usage_error("unknown option '-%c'", optopt);
  usage_error("unknown option '%s'", argv[optind - 1]);
}

int parse_count(const char *option, const char *text, int least, int most) {
  char *end;
  long long value = strtoll(text, &end, 10);
  if (end == text || *end || value < least || value > most)
    usage_error("%s takes a whole number from %d to %d, not '%s'", option, least, most, text);
  return (int)value;
}

double parse_seconds(const char *text) {
  char *end;
  double value = strtod(text, &end);
  if (*end || !isfinite(value) || value <= 0)
    usage_error("--seconds takes a positive number, not '%s'", text);
  return value;
}

int parse_choice(const char *option, const char *text, int count, const char *const *names) {
  char choices[256] = "";
  for (int i = 0; i < count; i++) {
    if (!strcmp(text, names[i])) return i;
    size_t used = strlen(choices);
    (void)snprintf(choices + used, sizeof choices - used, "%s%s",
                   !i              ? ""
                   : i + 1 < count ? ", "
                                   : " or ",
                   names[i]);
  }
  usage_error("%s is %s, not '%s'", option, choices, text);
}

bool apply_client_option(client_settings *settings, int code, const char *value) {
  static const char *const backends[] = {[HLO_BACKEND_CPU] = "cpu",
                                         [HLO_BACKEND_OPENCL] = "opencl",
                                         [HLO_BACKEND_REFERENCE] = "reference"};
  static const char *const widths[] = {"128", "256", "512"};
  hlo_options *options = settings->options;
  switch (code) {
    case 'b':
      settings->backend = parse_choice("--backend", value, COUNT(backends), backends);
      break;
    case 't':
      hlo_options_set_threads(options, parse_count("--threads", value, 0, HLO_MAX_THREADS));
      break;
    case 'd': hlo_options_set_device(options, parse_count("--device", value, 0, INT_MAX)); break;
    case 'w':
      hlo_options_set_vector_bits(
          options, 128 << parse_choice("--vector-bits", value, COUNT(widths), widths));
      break;
    case 'f': hlo_options_set_fast_math(options, true); break;
    default: return false;
  }
  return true;
}
