foreach(name problems jobs private estimators package)
  add_test(NAME python_${name}_test COMMAND ${SYSTEM_PYTHON} -B -m unittest python_${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python_${name}_test PROPERTIES TIMEOUT 300 ENVIRONMENT
    "NADIR_BIN=$<TARGET_FILE_DIR:nadir>;PYTHONPATH=${PROJECT_SOURCE_DIR}/client/python")
endforeach()
