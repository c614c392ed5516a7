#include <weft/weft.hpp>

int main() {
    weft::install_overflow_handler();  // after your crash reporter has installed its own
}
