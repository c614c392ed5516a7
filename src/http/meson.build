# 7.87 is the first that can abort a transfer without waiting for its name lookup.
libcurl = dependency('libcurl', version: '>=7.87', required: get_option('http'))
weft_http_dep = dependency('', required: false)
http_decoder_args = ['-lz']
zlib = dependency('zlib', required: get_option('http'))
if not (libcurl.found() and zlib.found())
  subdir_done()
endif

http_decoders = [zlib]
http_args = []
foreach name, macro : {'libbrotlidec': 'WEFT_BROTLI', 'libzstd': 'WEFT_ZSTD'}
  decoder = dependency(name, required: false)
  if decoder.found()
    http_decoders += decoder
    http_decoder_args += '-l' + name.substring(3)
    http_args += '-D' + macro
  endif
endforeach

weft_http_lib = static_library(
  'weft-http',
  sources_of['weft-http'],
  include_directories: [public_include, private_include],
  cpp_args: weft_user_args + weft_common_args + http_args,
  dependencies: [libcurl, http_decoders, threads],
  override_options: weft_overrides,
  pic: true,
  install: not meson.is_subproject(),
)

weft_http_dep = declare_dependency(link_with: weft_http_lib, dependencies: weft_dep)
