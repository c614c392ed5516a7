// As a C library calls back. It is a file of its own, so that no caller can see that it may throw.
extern "C" void call_back_from_c(void (*callback)()) { callback(); }
