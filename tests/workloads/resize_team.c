/* resize_team SECONDS SIZE...: one parallel region of each size, each lasting SECONDS.
 *
 * So that it runs on any machine, it answers libgomp's two questions to the kernel itself: it has 16 CPUs, and every
 * binding succeeds. The teams, their places and the lines that report them are the runtime's own. Link with -rdynamic.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int pthread_getaffinity_np(pthread_t thread, size_t size, cpu_set_t *cpus) {
  CPU_ZERO_S(size, cpus);
  for (int cpu = 0; cpu < 16; cpu++) CPU_SET_S(cpu, size, cpus);
  return 0;
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cpus) { return 0; }
int pthread_attr_setaffinity_np(pthread_attr_t *attributes, size_t size, const cpu_set_t *cpus) { return 0; }

int main(int count, char **words) {
  for (int region = 2; region < count; region++) {
#pragma omp parallel num_threads(atoi(words[region]))
    usleep(atof(words[1]) * 1e6);
  }
  return 0;
}
