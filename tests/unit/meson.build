# One row a test: NAME is built from test_NAME.c, with the dependencies that its row lists.
unit_tests = {
  'block_map': [analysis_dep],
  'cache': [cache_dep],
  'cache_model': [cache_dep],
  'cache_property': [cache_dep, declare_dependency(sources: 'naive-cache.c')],
  'codec': [trace_dep],
  'debug_info': [symbols_dep],
  'emit': [
    zydis,
    declare_dependency(sources: '../../collector/emit.c', include_directories: collector_include),
  ],
  'expansion': [trace_dep],
  'harness': [],
  'heap_tables': [analysis_dep],
  'object_seeking': [analysis_dep],
  'offload': [analysis_dep],
  'perf_ring': [declare_dependency(sources: '../../src/record/perf-ring.c')],
  'pipeline': [analysis_dep],
  'player': [analysis_dep],
  'reuse': [cache_dep],
  'symbol_names': [symbols_dep],
  'trace': [trace_dep],
  'tracker': [analysis_dep],
  'wild_traces': [analysis_dep],
  'words': [analysis_dep],
}

# Sanitising the views would add minutes to CI, so it is done only when asked for.
if get_option('b_sanitize') == 'none' or get_option('sanitize_views')
  unit_tests += {
    'calls_views': [views_dep, declare_dependency(sources: 'explored.c')],
    'code_panes': [views_dep, declare_dependency(sources: 'explored.c')],
    'layout_editor': [views_dep, declare_dependency(sources: 'explored.c')],
    'replay': [views_dep],
    'store': [views_dep],
    'views': [views_dep],
    'views_trace': [views_dep],
  }
endif

harness_dep = declare_dependency(
  link_with: static_library('harness', 'harness.c', dependencies: [dependency('cunit'), glib]),
  include_directories: src_include,
  dependencies: [dependency('cunit', include_type: 'system'), glib, libm],
)

# Where tests that record find glimpses. A sanitised build makes only the tests.
programs_dir = meson.project_build_root()
if get_option('b_sanitize') != 'none'
  programs_dir = meson.project_source_root() / 'build'
endif

unit_programs = []
foreach name, dependencies : unit_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    dependencies: [harness_dep, dependencies],
    build_by_default: false,
  )
  test(
    name,
    program,
    protocol: 'tap',
    suite: 'unit',
    timeout: 300,
    env: {
      'G_TEST_SRCDIR': meson.project_source_root(),
      'G_TEST_BUILDDIR': programs_dir,
      'GLIMPSES_BUILD': programs_dir,
    },
  )
  unit_programs += program
endforeach
alias_target('unit-tests', unit_programs)
