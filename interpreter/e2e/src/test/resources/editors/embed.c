/* Starts R as RStudio's rsession does: with libR.so from the library path, and none of R's scripts. */
#include <dlfcn.h>

int main(void) {
  char *arguments[] = {"RStudio", "--interactive", "--no-save", "--no-readline", "--slave"};
  void *r = dlopen("libR.so", RTLD_NOW | RTLD_GLOBAL);
  int (*initialize)(int, char **) = dlsym(r, "Rf_initialize_R");
  void (*loop)(void) = dlsym(r, "Rf_mainloop");
  initialize(5, arguments);
  loop();
  return 0;
}
