#include <jemalloc/jemalloc.h>

// Large designs and host buffers spend much of their time on page faults and TLB misses, which huge
// pages avoid. jemalloc reads this at its first allocation.
// NOLINTNEXTLINE(readability-identifier-naming, *-non-const-global-variables): as it declares it.
const char *malloc_conf = "thp:always";
