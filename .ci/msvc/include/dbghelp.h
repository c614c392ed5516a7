// What Microsoft's header has, and Wine's lacks.
#pragma once
#include_next <dbghelp.h>

extern "C" BOOL WINAPI SymRefreshModuleList(HANDLE);
