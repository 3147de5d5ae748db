cmake_minimum_required(VERSION 3.16)
project(condensation_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FindTarget.action
  msg/ContourMode.msg
  msg/ContourState.msg
  msg/ContourStateArray.msg
  msg/ImageOffset.msg
  msg/ParticleCloud.msg
  srv/AddTarget.srv
  srv/RemoveTarget.srv
  srv/SaveTarget.srv
  srv/SearchTarget.srv
  srv/SelectTarget.srv
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)

# Before Lyrical, ament_python_install_package clashes with rosidl over the package's own name.
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${PYTHON_INSTALL_DIR} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY msg/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/definitions)
install(PROGRAMS scripts/bin/camera_node scripts/bin/condensation scripts/bin/tracker_node DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/bin/condensation DESTINATION bin)
install(PROGRAMS examples/follower.py DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
