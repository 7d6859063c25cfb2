#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// Connects to the simulator, or returns -1.
static int connect_to_simulator(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const char *path = getenv("ASSAY_CHANNEL");
  if (!path) return -1;
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return connect(channel, (struct sockaddr *)&address, sizeof address) ? -1 : channel;
}
