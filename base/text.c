#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void make_room(hlo_text *text, size_t length) {
  text->capacity = 2 * text->length + length + 1;
  char *moved = HLO_NEW(text->job, char, text->capacity);
  if (text->chars) memcpy(moved, text->chars, text->length);
  text->chars = moved;
}

void hlo_text_append(hlo_text *text, const char *chars, size_t length) {
  if (length >= text->capacity - text->length) make_room(text, length);
  memcpy(text->chars + text->length, chars, length);
  text->length += length;
  text->chars[text->length] = '\0';
}

static void print_list(hlo_text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t room = text->capacity - text->length;
  int length = vsnprintf(room ? text->chars + text->length : NULL, room, format, again);
  va_end(again);
  if (length < 0) hlo_job_fail(text->job, HLO_OUT_OF_MEMORY, "text is too long");
  if ((size_t)length >= room) {
    make_room(text, (size_t)length);
    (void)vsnprintf(text->chars + text->length, (size_t)length + 1, format, arguments);
  }
  text->length += (size_t)length;
}

void hlo_print(hlo_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(text, format, arguments);
  va_end(arguments);
}

char *hlo_format(hlo_job *job, const char *format, ...) {
  hlo_text text = {.job = job};
  va_list arguments;
  va_start(arguments, format);
  print_list(&text, format, arguments);
  va_end(arguments);
  return text.chars;
}

char *hlo_text_export(const hlo_text *text) {
  return hlo_job_require(text->job, strdup(text->chars ? text->chars : ""));
}

void hlo_string_destroy(char *text) { free(text); }
