# Compiles each folder of a target as one unit, which takes a third of the time: the templates of Eigen
# and fmt are then instantiated once. So the files of a folder need distinct names for what is private.
option(LINKFIT_UNITS "Compile each folder as one unit" ON)

function(linkfit_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LINKFIT_UNITS} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} includes_itself REGEX "foreach_target") # once for each instruction set
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME name)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
    endif()
  endforeach()
endfunction()
