sources = files(
  'alerts.cpp',
  'certificate_fields.cpp',
  'component.cpp',
  'conversion.cpp',
  'document.cpp',
  'exemptions.cpp',
  'input_text.cpp',
  'inventory.cpp',
  'job_arguments.cpp',
  'job_options.cpp',
  'job_shapes.cpp',
  'job_values.cpp',
  'jobs.cpp',
  'lasting_cas.cpp',
  'leftovers.cpp',
  'other_targets.cpp',
  'replacements.cpp',
  'secret_users.cpp',
  'strings.cpp',
  'target_assignment.cpp',
  'upgrade_policy.cpp',
)

configure_file(
  input: 'upgrade_policy_file.hpp.in',
  output: 'upgrade_policy_file.hpp',
  configuration: {'POLICY': import('fs').read('upgrade_policy.yaml')},
)
