sources = files('certificate_fields_test.cpp', 'cron_schedule_test.cpp', 'document_test.cpp', 'inventory_test.cpp', 'strings_test.cpp')
