sources = files(
  'audit_test.cpp',
  'ownership_test.cpp',
  'record_test.cpp',
  'renewal_test.cpp',
  'revocation_test.cpp',
  'step_test.cpp',
)
