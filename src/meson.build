src = include_directories('.')
libraries = [boost, libfmt, openssl, yaml, threads]
precompiled = get_option('b_pch') ? ['../tests/pch/product_headers.hpp'] : []

# `./dev lint` checks which of the earlier directories each may include.
directories = ['base', 'pki', 'rotation', 'http', 'kube', 'manifests', 'convert', 'adapters', 'commands']
all_sources = []
foreach directory : directories
  subdir(directory)
  all_sources += sources
endforeach

# The image's build has no repository, and is given the commit.
commit = vcs_tag(
  input: 'commit.cpp.in',
  output: 'commit.cpp',
  command: [
    'sh',
    '-c',
    'printenv WEBHOOK_INIT_COMMIT | grep . || (cd "$0" && git --git-dir=.git describe --always --dirty --abbrev=40 --exclude="*")',
    meson.project_source_root(),
  ],
  fallback: 'unknown',
)

# One library, since a unity build and a precompiled header each pay for the shared headers once for each target.
built = static_library(
  'webhook_init',
  all_sources,
  include_directories: src,
  cpp_pch: precompiled,
  link_with: static_library('commit', commit),
  dependencies: libraries,
)

main = files('main.cpp')
link_args = ['-Wl,--gc-sections', '-Wl,-z,relro,-z,now,-z,noexecstack']
if get_option('prefer_static')
  link_args += ['-static-pie'] + cpp.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
  main += files('static_json.cpp')
endif

executable(
  'webhook-init',
  main,
  include_directories: src,
  link_with: built,
  dependencies: libraries,
  link_args: link_args,
  install: true,
)
