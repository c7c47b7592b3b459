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
  link_args += '-Wl,--script=' + meson.current_source_dir() / 'static_layout.ld'
  main += files('static_json.cpp', 'static_openssl.cpp')
  wrapped = ['ossl_default_provider_init', 'EC_GFp_sm2p256_method', 'ossl_vaes_vpclmulqdq_capable']
  # Earlier releases have no zstd, and crash on a null compression method.
  if openssl.version().version_compare('>=3.2')
    wrapped += ['COMP_zlib', 'COMP_zlib_oneshot', 'BIO_f_zlib', 'ossl_comp_zlib_cleanup']
    wrapped += ['COMP_zstd_oneshot', 'BIO_f_zstd', 'ossl_comp_zstd_cleanup']
  endif
  foreach function : wrapped
    link_args += '-Wl,--wrap=' + function
  endforeach
endif

executable(
  'webhook-init',
  main,
  include_directories: src,
  link_with: built,
  dependencies: libraries,
  link_args: link_args,
  link_depends: 'static_layout.ld',
  install: true,
)
