#include <jemalloc/jemalloc.h>

// Large designs and host buffers spend much of their time on page faults and TLB misses, which huge
// pages avoid. jemalloc reads this at its first allocation.
// NOLINTNEXTLINE(readability-identifier-naming): jemalloc's name.
const char *malloc_conf = "thp:always";
