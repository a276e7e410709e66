// How many threads the process has cores for.
#ifndef HLO_BASE_CORES_H
#define HLO_BASE_CORES_H

// OMP_NUM_THREADS, or else one for each core that the affinity mask and the CPU quota allow.
int hlo_default_threads(void);

// The tightest CPU quota of a process's control groups and their ancestors, in cores, rounded up;
// INT_MAX if there is none. `memberships` is its /proc/PID/cgroup, and `mount` is /sys/fs/cgroup.
int hlo_quota_cores(const char *memberships, const char *mount);

#endif
