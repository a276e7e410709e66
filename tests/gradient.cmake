set_source_files_properties(
  gradient_rules_test.c
  PROPERTIES COMPILE_DEFINITIONS GRADIENT_CASES="${CMAKE_CURRENT_LIST_DIR}/gradient_cases.hlo")
