// An entry is a file named for its key. It holds the digest of the key and the fields, and then
// each field after its size. It is written under another name and renamed, so no reader sees a
// part.
#include "base/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

// Begins the name of every file of ours, written or not. Others in the folder are left alone.
#define PREFIX "hlofuse-"
enum { KEY_DIGITS = 32 };
// Each store lists the folder, so that must stay short.
enum { MOST_ENTRIES = 4096 };

struct hlo_cache {
  const char *folder;
  int64_t most_bytes;
  const char *version;
};

// `path` ends in a slash. Only their owner may put code in them.
static bool make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(path, S_IRWXU) && errno != EEXIST) return false;
    *slash = '/';
  }
  return true;
}

const hlo_cache *hlo_cache_open(hlo_job *job, const char *folder, int64_t most_bytes,
                                const char *version, hlo_arena *owner) {
  char *path = hlo_format(job, "%s/", folder);
  // The process may change its working directory.
  char *absolute = make_folders(path) ? realpath(path, NULL) : NULL;
  if (!absolute)
    hlo_job_fail(job, HLO_IO_ERROR, "the cache's folder, %s: %s", folder, strerror(errno));
  hlo_job_hand_to(job, owner, free, absolute);
  hlo_cache *cache = HLO_NEW_IN(job, owner, hlo_cache, 1);
  *cache = (hlo_cache){absolute, most_bytes, hlo_job_keep_text(job, owner, version)};
  return cache;
}

static char *path_of(hlo_job *job, const hlo_cache *cache, hlo_digest key) {
  hlo_digest_add_text(&key, cache->version);
  return hlo_format(job, "%s/" PREFIX "%016" PRIx64 "%016" PRIx64, cache->folder, key.high,
                    key.low);
}

static hlo_digest checksum(const hlo_cache *cache, hlo_digest key, hlo_record record) {
  hlo_digest_add_text(&key, cache->version);
  for (int i = 0; i < record.count; i++) hlo_digest_add(&key, record.at[i].at, record.at[i].size);
  return key;
}

static void close_file(void *file) { (void)fclose(file); }

// Empty if the file ends inside a field.
static hlo_record read_fields(hlo_job *job, FILE *file, uint64_t bytes_left) {
  hlo_record record = {0};
  for (uint64_t size = 0; bytes_left; bytes_left -= sizeof size + size) {
    if (bytes_left < sizeof size || fread(&size, sizeof size, 1, file) != 1 ||
        size > bytes_left - sizeof size)
      return (hlo_record){0};
    char *field = HLO_NEW(job, char, size);
    if (fread(field, 1, size, file) != size) return (hlo_record){0};
    HLO_PUSH(job, record, (hlo_bytes){field, size});
  }
  return record;
}

hlo_record hlo_cache_find(hlo_job *job, const hlo_cache *cache, hlo_digest key) {
  FILE *file = fopen(path_of(job, cache, key), "rbe");
  if (!file) return (hlo_record){0};
  hlo_job_adopt(job, close_file, file);
  struct stat status;
  hlo_digest stored;
  if (fread(&stored, sizeof stored, 1, file) != 1 || fstat(fileno(file), &status) ||
      status.st_size < (off_t)sizeof stored)
    return (hlo_record){0};
  hlo_record record = read_fields(job, file, (uint64_t)status.st_size - sizeof stored);
  hlo_digest actual = checksum(cache, key, record);
  if (memcmp(&stored, &actual, sizeof stored) != 0) return (hlo_record){0};
  (void)futimens(fileno(file), NULL);
  return record;
}

// Closes the file, and returns whether all was written.
static bool write_entry(int descriptor, hlo_digest sum, hlo_record record) {
  FILE *file = fdopen(descriptor, "wb");
  if (!file) {
    close(descriptor);
    return false;
  }
  bool written = fwrite(&sum, sizeof sum, 1, file) == 1;
  for (int i = 0; written && i < record.count; i++) {
    uint64_t size = record.at[i].size;
    written = fwrite(&size, sizeof size, 1, file) == 1 &&
              (!size || fwrite(record.at[i].at, size, 1, file) == 1);
  }
  return fclose(file) == 0 && written;
}

typedef struct entry {
  const char *name;
  int64_t bytes, used;  // the latter in nanoseconds
} entry;

static int latest_first(const void *a, const void *b) {
  const entry *p = a, *q = b;
  return (p->used < q->used) - (p->used > q->used);
}

static bool is_ours(const char *name) {
  return !strncmp(name, PREFIX, strlen(PREFIX)) &&
         strspn(name + strlen(PREFIX), "0123456789abcdef") == KEY_DIGITS;
}

static void close_folder(void *folder) { closedir(folder); }

// What a writer that died has left behind ages and goes like an entry.
static void trim(hlo_job *job, const hlo_cache *cache) {
  DIR *folder = opendir(cache->folder);
  if (!folder) return;
  hlo_job_adopt(job, close_folder, folder);
  int descriptor = dirfd(folder);
  if (descriptor < 0) return;
  HLO_LIST(entry) entries = {0};
  for (const struct dirent *file; (file = readdir(folder));) {
    struct stat s;
    if (is_ours(file->d_name) && !fstatat(descriptor, file->d_name, &s, AT_SYMLINK_NOFOLLOW))
      HLO_PUSH(job, entries,
               (entry){hlo_job_keep_text(job, &job->arena, file->d_name), s.st_size,
                       s.st_mtim.tv_sec * 1000000000 + s.st_mtim.tv_nsec});
  }
  if (entries.count) qsort(entries.at, (size_t)entries.count, sizeof(entry), latest_first);
  int64_t total = 0;
  for (int i = 0; i < entries.count; i++) {
    total += entries.at[i].bytes;
    if (total > cache->most_bytes || i >= MOST_ENTRIES)
      (void)unlinkat(descriptor, entries.at[i].name, 0);
  }
}

void hlo_cache_store(hlo_job *job, const hlo_cache *cache, hlo_digest key, hlo_record record) {
  uint64_t bytes = sizeof key;
  for (int i = 0; i < record.count; i++) bytes += sizeof(uint64_t) + record.at[i].size;
  if (bytes > (uint64_t)cache->most_bytes) return;
  const char *path = path_of(job, cache, key);
  char *unfinished = hlo_format(job, "%s.XXXXXX", path);
  int descriptor = mkostemp(unfinished, O_CLOEXEC);
  if (descriptor < 0) return;
  if (!write_entry(descriptor, checksum(cache, key, record), record) || rename(unfinished, path))
    (void)unlink(unfinished);
  trim(job, cache);
}
