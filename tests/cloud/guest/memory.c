/* Preloaded into slurmd, which then finds INSTANCE_MEMORY_MIB of memory. */
#include <stdlib.h>
#include <unistd.h>

long __sysconf(int name);

long sysconf(int name) {
  const char* mib = getenv("INSTANCE_MEMORY_MIB");
  if (name != _SC_PHYS_PAGES || mib == NULL) return __sysconf(name);
  return atol(mib) * 1024 * 1024 / __sysconf(_SC_PAGESIZE);
}
