/* NVTX ranges of every kind around sleeps, for nsys to trace. The argument is the number of steps. */
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t sweep = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  sweep.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  sweep.message.registered = nvtxDomainRegisterStringA(domain, "sweep");

  nvtxRangeId_t whole = nvtxRangeStartA("whole");
  for (int step = 0; step < (argc > 1 ? atoi(argv[1]) : 3); step++) {
    nvtxRangePushA("step");
    usleep(10000);
    nvtxDomainRangePushEx(domain, &sweep);
    usleep(5000);
    nvtxDomainRangePop(domain);
    nvtxRangePop();
  }
  nvtxRangeEnd(whole);
  return 0;
}
