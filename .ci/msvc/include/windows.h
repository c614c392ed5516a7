// What Microsoft's header has, and Wine's lacks.
#pragma once
#include_next <windows.h>

extern "C" WINBASEAPI WORD WINAPI RtlCaptureStackBackTrace(ULONG, ULONG, void**, ULONG*);
extern "C" WINBASEAPI BOOL WINAPI SetThreadStackGuarantee(ULONG*);
