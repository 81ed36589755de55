libdeflate = dependency('libdeflate', include_type: 'system')
lz4 = dependency('liblz4', include_type: 'system')

trace_library = static_library(
  'trace',
  files(
    'codec.c',
    'core-clocks.c',
    'cursor.c',
    'decoder.c',
    'differences.c',
    'encoder.c',
    'expansion.c',
    'integers.c',
    'irregular.c',
    'long-matches.c',
    'merge.c',
    'packing.c',
    'part.c',
    'places.c',
    'rank-clocks.c',
    'read-ahead.c',
    'records.c',
    'setting.c',
    'together.c',
    'trace.c',
    'writer.c',
  ),
  dependencies: [glib, libdeflate, lz4, zstd],
  include_directories: src_include,
)
trace_dep = declare_dependency(
  dependencies: [glib, libdeflate, lz4, zstd],
  include_directories: src_include,
  link_with: trace_library,
)
