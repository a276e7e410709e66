# The OpenCL backend.
option(HLOFUSE_OPENCL "Build the OpenCL backend" ON)
if(HLOFUSE_OPENCL)
  find_package(OpenCL REQUIRED)
  hlofuse_add_folders(gpu_emitter)
  target_compile_definitions(hlofuse_objects PUBLIC HLOFUSE_OPENCL CL_TARGET_OPENCL_VERSION=120)
  list(APPEND dependencies OpenCL::OpenCL)
endif()
