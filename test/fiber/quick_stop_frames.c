/* Frames of C for quick_stop_test.py's chains. */

void seen(int what);

__attribute__((noinline)) int through_c(int (*next)(int), int n) { return next(n) + 1; }

static void clean_up(const int* what) { seen(*what); }

__attribute__((noinline)) int through_c_with_cleanup(int (*next)(int), int n) {
    __attribute__((cleanup(clean_up), unused)) const int what = 99;
    return next(n) + 1;
}
