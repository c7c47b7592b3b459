sources = files('issuers_test.cpp', 'pods_test.cpp', 'stores_test.cpp', 'targets_test.cpp')
