sources = files(
  'admission_policies.cpp',
  'configurations.cpp',
  'documents.cpp',
  'exemption.cpp',
  'inputs.cpp',
  'markers/arguments.cpp',
  'markers/go_source.cpp',
  'markers/markers.cpp',
  'markers/webhook_marker.cpp',
  'object_refs.cpp',
  'policy_refs.cpp',
  'roles.cpp',
  'schema.cpp',
  'sources.cpp',
  'webhook_matching.cpp',
)

fs = import('fs')
chart_files = meson.project_source_root() / 'charts/webhook-init/files'
configure_file(
  input: 'chart_files.hpp.in',
  output: 'chart_files.hpp',
  configuration: {
    'RBAC': fs.read(chart_files / 'rbac.yaml'),
    'POLICIES': fs.read(chart_files / 'policies.yaml'),
    'ALERTS': fs.read(chart_files / 'alerts.yaml'),
    'EXEMPTION': fs.read(chart_files / 'exemption.yaml'),
    'JOBS': fs.read(chart_files / 'jobs.yaml'),
    'VALUES': fs.read(chart_files / '../values.yaml'),
  },
)
