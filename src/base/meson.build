weft_sources += files('assert.cpp')
