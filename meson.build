project(
  'webhook-init',
  'cpp',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=3',
    'optimization=s',
    'debug=false',
    'b_pie=true',
    'b_pch=false',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-DWEBHOOK_INIT_VERSION="@0@"'.format(meson.project_version()),
  '-Werror=switch',
  '-Werror=unused-result',
  '-Wshadow',
  '-Wno-missing-field-initializers',
  '-ffunction-sections',
  '-fdata-sections',
  # So that the binary does not depend on where it was built.
  '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()),
  '-fstack-protector-strong',
  '-D_GLIBCXX_ASSERTIONS',
  cpp.get_supported_arguments('-fstack-clash-protection', '-fcf-protection', '-mbranch-protection=standard'),
  get_option('optimization') == '0' ? [] : ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2'],
  language: 'cpp',
)

boost = dependency(
  'boost',
  version: '>=1.81',
  modules: ['json', 'url'],
  include_type: 'system',
  static: get_option('prefer_static'),
)
openssl = dependency('openssl', version: '>=3.0')
yaml = dependency('yaml-0.1', version: '>=0.2.5')
threads = dependency('threads')
libfmt = dependency('fmt', version: '>=9.1', static: false)
if get_option('prefer_static')
  # Debian has no static fmt. Compiling it into every file is slow, so other builds link the shared one.
  libfmt = declare_dependency(compile_args: '-DFMT_HEADER_ONLY')
endif
dependency('CLI11', version: '>=2.1')

subdir('src')
if dependency('doctest', version: '>=2.4', required: false).found()
  subdir('tests')
else
  warning('doctest is not installed, so there are no tests to run')
endif
