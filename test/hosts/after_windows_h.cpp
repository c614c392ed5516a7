// A game that includes <windows.h> before weft. The Windows build runs it, and .ci/checks/headers.py compiles
// it everywhere else.

#ifdef _WIN32
#include <windows.h>
#endif

// libstdc++ is not written to bear these macros.
#ifndef _MSC_VER
#include <bits/stdc++.h>
#endif

#ifndef _WIN32
#define ABSOLUTE 1
#define CALLBACK
#define CONST const
#define DELETE 0x10000L
#define ERROR 0
#define FAILED(result) ((result) < 0)
#define FALSE 0
#define IGNORE 0
#define IN
#define INFINITE 0xffffffff
#define NO_ERROR 0L
#define OPTIONAL
#define OUT
#define RELATIVE 2
#define TRUE 1
#define VOID void
#define WAIT_TIMEOUT 258L
#define Yield()
#define cdecl
#define far
#define hyper long long
#define interface struct
#define near
#define pascal
// The real ones add an A or a W to the name, which would compile and then fail to link.
#define CreateEvent 0
#define CreateMutex 0
#define CreateSemaphore 0
#define GetCurrentTime 0
#define GetMessage 0
#define GetObject 0
#define PostMessage 0
#define SendMessage 0
#endif

// Microsoft's header has these too, and MinGW's leaves them out.
#define small char
#ifndef min
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif

#include <weft/await.hpp>
#include <weft/inspector.hpp>
#include <weft/save.hpp>
#include <weft/weft.hpp>
#include <weft/www.hpp>

// Nothing calls this, so the program links without the other libraries.
inline int load_in_a_step() {
    return weft::step("load", [] {
        const weft::WWW www("");
        weft::yield_(www);
        return static_cast<int>(www.status_code());
    });
}

int main() {
    weft::Scheduler scheduler;
    const auto script = scheduler.start_coroutine([] {
        double total = 0;
        weft::tween(total, 2.0, 0.5);
        weft::Generator<int> one([](weft::Generator<int>::Yield& yield) { yield(1); });
        for (const int element : one) total += element;
        return total;
    });
    for (int frame = 0; frame < 4; ++frame) scheduler.tick(0.25);
    return script.value() == 3 ? 0 : 1;
}
