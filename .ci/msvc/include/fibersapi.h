// Wine declares these in <windows.h>.
