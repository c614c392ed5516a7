// What Microsoft's header has, and Wine's lacks.
#pragma once
#include_next <stdlib.h>

#include <corecrt_wctype.h>

extern "C" {
_ACRTIMP int ___mb_cur_max_func(), ___mb_cur_max_l_func(_locale_t), *__sys_nerr();
_ACRTIMP int _islower_l(int, _locale_t), _isupper_l(int, _locale_t), _isdigit_l(int, _locale_t),
    _isxdigit_l(int, _locale_t);
_ACRTIMP int _iswcntrl_l(wint_t, _locale_t), _iswxdigit_l(wint_t, _locale_t);
_ACRTIMP float _strtof_l(const char*, char**, _locale_t);
_ACRTIMP double _strtod_l(const char*, char**, _locale_t);
_ACRTIMP long double wcstold(const wchar_t*, wchar_t**);
_ACRTIMP const unsigned short* __pctype_func();
_ACRTIMP size_t _strftime_l(char*, size_t, const char*, const struct tm*, _locale_t);
_ACRTIMP errno_t wcrtomb_s(size_t*, char*, size_t, wchar_t, int*);
}

#define MB_CUR_MAX ___mb_cur_max_func()
#define _sys_nerr (*__sys_nerr())
