// Boost.Test's main(), less the debug heap that Wine's headers do not declare.

#include <windows.h>

#include <crtdbg.h>

#define GetExceptionCode _exception_code
#define GetExceptionInformation (EXCEPTION_POINTERS*)_exception_info
#define _CRTDBG_LEAK_CHECK_DF 0
#define _CrtSetReportFile(...) 0
#define _CrtSetReportHook(...) nullptr
using _CRT_REPORT_HOOK = void*;

#define WEFT_HEADER_ONLY_BOOST_TEST
#include "support/main.cpp"
