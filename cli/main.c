// The hlofuse program: parses its command line and calls a verb.
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/verbs.h"

static const char help[] =
    "Usage:\n"
    "  hlofuse run PROGRAM [INPUT.npy ...] [--output-dir DIR]\n"
    "  hlofuse bench PROGRAM [INPUT.npy ...] [--seconds S | --runs N] [--json] [--profile]\n"
    "  hlofuse check FILE_OR_FOLDER ...   run self-checking StableHLO files\n"
    "  hlofuse dump PROGRAM [--stage STAGE]\n"
    "  hlofuse compile PROGRAM -o NAME [--target TARGET] [--cpu CPU]   write NAME.o and NAME.h\n"
    "  hlofuse ops          list the composition ops\n"
    "  hlofuse devices      list the OpenCL devices\n"
    "\n"
    "PROGRAM is a file of StableHLO (text or bytecode) or HLO text, or --compose with a chain of "
    "ops:\n"
    "  hlofuse run --compose Relu,Sqrt,Tanh x.npy\n"
    "  --plugin FILE      add the ops of a plugin; ops then lists them too\n"
    "\n"
    "run prints the results. bench draws missing inputs at random.\n"
    "  --output-dir DIR   save the results as DIR/0.npy, DIR/1.npy, ... instead\n"
    "  --seconds S        how long to time the program for (default: 1)\n"
    "  --runs N           time exactly N executions instead\n"
    "  --json             print the figures as one JSON object\n"
    "  --profile          also give each kernel's time, bytes and operations\n"
    "  --stage STAGE      hlo (the default), composed, fused, dot, kernel, llvm, asm or opencl\n"
    "  -o, --output NAME  the path of the two files; its last part names the function\n"
    "  --target TARGET    x86_64-linux-gnu or aarch64-linux-gnu (default: this machine's)\n"
    "  --cpu CPU          native (the default on this target), generic, x86-64 or x86-64-v2 to "
    "-v4\n"
    "\n"
    "For run, bench, check and dump:\n" CLIENT_OPTIONS_HELP
    "  --no-fusion        give each op a kernel of its own\n"
    "  --cache-dir DIR    keep compiled code in DIR (default: HLOFUSE_CACHE_DIR, but none for "
    "bench)\n"
    "Of these, compile takes --threads, --vector-bits, --fast-math and --no-fusion.\n"
    "\n"
    "  --help, --version\n";

static const struct option options[] = {CLIENT_OPTIONS,
                                        {"no-fusion", no_argument, NULL, 'n'},
                                        {"compose", required_argument, NULL, 'c'},
                                        {"plugin", required_argument, NULL, 'P'},
                                        {"output-dir", required_argument, NULL, 'O'},
                                        {"seconds", required_argument, NULL, 's'},
                                        {"runs", required_argument, NULL, 'r'},
                                        {"json", no_argument, NULL, 'j'},
                                        {"profile", no_argument, NULL, 'p'},
                                        {"stage", required_argument, NULL, 'g'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"target", required_argument, NULL, 'T'},
                                        {"cpu", required_argument, NULL, 'C'},
                                        {"cache-dir", required_argument, NULL, 'D'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'v'},
                                        {0}};

typedef struct {
  const char *name;
  void (*perform)(const command *c);
  bool takes_program;
  const char *options;  // the codes of those that it takes
} verb;

#define COMMON "btdwfnDP"
static const verb verbs[] = {
    {"run", verb_run, true, COMMON "cO"},         {"bench", verb_bench, true, COMMON "csrjp"},
    {"check", verb_check, false, COMMON},         {"dump", verb_dump, true, COMMON "cg"},
    {"compile", verb_compile, true, "twfnPcoTC"}, {"ops", verb_ops, false, COMMON},
    {"devices", verb_devices, false, COMMON}};

static const char *const stages[] = {[HLO_DUMP_HLO] = "hlo",       [HLO_DUMP_COMPOSED] = "composed",
                                     [HLO_DUMP_FUSED] = "fused",   [HLO_DUMP_KERNEL] = "kernel",
                                     [HLO_DUMP_LLVM] = "llvm",     [HLO_DUMP_ASM] = "asm",
                                     [HLO_DUMP_OPENCL] = "opencl", [HLO_DUMP_DOT] = "dot"};

static void add_ops(command *c, char *list) {
  int before = c->op_count;
  for (char *rest, *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
    c->ops = (const char **)require(
        reallocarray((void *)c->ops, (size_t)c->op_count + 1, sizeof *c->ops));
    c->ops[c->op_count++] = name;
  }
  if (c->op_count == before) usage_error("--compose takes op names, such as Relu,Sqrt,Tanh");
}

// Sets given[code] for each option that it meets.
static void parse_options(command *c, int argc, char **argv, bool *given) {
  for (int code; (code = getopt_long(argc, argv, ":ho:", options, NULL)) != -1;
       given[code] = true) {
    switch (code) {
      case 'n': hlo_options_set_fusion(c->client.options, false); break;
      case 'c': add_ops(c, optarg); break;
      case 'P': MUST(hlo_registry_load_plugin, c->registry, optarg); break;
      case 'o': c->output = optarg; break;
      case 'T': c->target = optarg; break;
      case 'C': c->cpu = optarg; break;
      case 'D': MUST(hlo_options_set_cache_dir, c->client.options, optarg); break;
      case 'O': c->output_dir = optarg; break;
      case 's': c->limit.seconds = parse_seconds(optarg); break;
      case 'r': c->limit.runs = parse_count("--runs", optarg, 1, INT_MAX); break;
      case 'j': c->json = true; break;
      case 'p':
        c->profile = true;
        hlo_options_set_profiling(c->client.options, true);
        break;
      case 'g': c->stage = parse_choice("--stage", optarg, COUNT(stages), stages); break;
      case 'h':
      case 'v': break;
      default:
        if (!apply_client_option(&c->client, code, optarg)) option_error(code, argv);
    }
  }
  if (given['s'] && given['r']) usage_error("give --seconds or --runs, not both");
  if (c->output_dir && !*c->output_dir) usage_error("--output-dir needs a folder");
  if (c->stage == HLO_DUMP_OPENCL && !given['b']) c->client.backend = HLO_BACKEND_OPENCL;
  if (given['d'] && c->client.backend != HLO_BACKEND_OPENCL)
    usage_error("--device needs --backend opencl");
}

// `words` is what is left of the command line without its options.
static const verb *parse_verb(command *c, int count, char **words, const bool *given) {
  if (!count) usage_error("give a verb: run, bench, check, dump, compile, ops or devices");
  const verb *v = verbs;
  while (strcmp(v->name, words[0]) != 0)
    if (++v == verbs + COUNT(verbs)) usage_error("unknown verb '%s'", words[0]);
  for (const struct option *o = options; o->name; o++)
    if (given[o->val] && !strchr(v->options, o->val))
      usage_error("%s takes no --%s", v->name, o->name);

  if (v->perform == verb_compile && !c->output) usage_error("compile needs -o NAME");
  if (v->perform == verb_bench && !given['D'])
    MUST(hlo_options_set_cache_dir, c->client.options, "");

  int used = 1;
  if (v->perform == verb_check) {
    if (count < 2) usage_error("check needs a file or a folder");
  } else if (!v->takes_program) {
    if (count > 1) usage_error("%s takes no file", v->name);
  } else if (!c->op_count) {
    if (count < 2) usage_error("%s needs a program", v->name);
    c->program = words[used++];
  } else if (count > 2 || (count < 2 && v->perform == verb_run)) {
    usage_error("--compose takes one input, and no program");
  }
  c->inputs = words + used;
  c->input_count = count - used;
  return v;
}

int main(int argc, char **argv) {
  command c = {.limit.seconds = 1};
  bool given[128] = {0};
  MUST(hlo_options_create, &c.client.options);
  MUST(hlo_registry_create, &c.registry);
  parse_options(&c, argc, argv, given);
  if (given['h'])
    printf("%s", help);
  else if (given['v'])
    printf("hlofuse %s\n", hlo_version());
  else
    parse_verb(&c, argc - optind, argv + optind, given)->perform(&c);
  finish_output();
  hlo_options_destroy(c.client.options);
  hlo_registry_destroy(c.registry);
  free((void *)c.ops);
  return 0;
}
